-- aktune explain, bench, variants and emit: the commands that look at a problem, and store nothing.
local Timing = require("search.paired_timing")
local aktune = require("aktune")
local console = require("cli.console")
local problem = require("cli.problem")
local results = require("cli.results")

local commands = {}

---A real plan, since a choice can still fall to the limits of its compiled kernel.
---@type Action
local function explain(arguments, device, call)
  local choice = assert(aktune.plan(call, device.handle, arguments.algorithm))
  choice.device, choice.name = device.id, console.text(device.name)
  return choice
end

---@type Action
local function bench(arguments, device, call)
  local race = assert(aktune.bench(call, device.handle, arguments.algorithms, arguments.seed, arguments.budget or 1))
  local function speed(times)
    local seconds = Timing.median(times)
    return seconds, seconds > 0 and race.bytes / seconds / 1e9 or 0.0
  end
  for _, entry in ipairs(race.entries) do
    entry.seconds, entry.gbps = speed(entry.samples)
    entry.copy_seconds, entry.copy_gbps = speed(race.copies)
    entry.samples = #entry.samples
  end
  return race.entries
end

---@param arguments table
function commands.explain(arguments) return problem.run(arguments, explain) end

---@param arguments table
function commands.bench(arguments) return problem.run(arguments, bench) end

---@param name string
local function copy_variant(name)
  local folder = os.getenv("AK_VARIANTS") or ""
  if folder == "" then console.misuse("--copy needs a folder: give --variants or $AK_VARIANTS") end
  local copy, failure = aktune.copy_variant(folder, name)
  if not copy then console.misuse("%s", failure) end
  results.copy(copy, folder)
end

---@param arguments table
function commands.variants(arguments)
  if arguments.copy then return copy_variant(arguments.copy) end
  local device <close> = problem.open(arguments.device)
  arguments.device = device.id
  console.answer(arguments, assert(aktune.variants(problem.describe(arguments), device.handle)), "refusal")
end

---@param arguments table
function commands.emit(arguments)
  local target = arguments.target
  local device <close> = problem.open(target and "host" or arguments.device) -- The host loads no driver.
  if arguments.resources and not target and device.backend ~= "cuda" then
    console.misuse("--resources needs a CUDA device, or --target cuda:sm_90")
  end
  local made = assert(aktune.generate(problem.describe(arguments), device.handle, arguments.algorithm, target))
  assert((made.source or "") ~= "", made.algorithm .. " is built into the library and has no kernel text; try "
    .. "--target opencl or --target cuda:sm_90")
  target = target or ("cuda:" .. device.architecture)
  console.answer(arguments, { algorithm = made.algorithm, origin = made.origin, shared_bytes = made.shared_bytes,
    source = made.source, resources = arguments.resources and assert(aktune.resources(target, made.source)) or nil })
end

return commands
