-- aktune explain, bench, variants and emit: the commands that look at a problem, and store nothing.
local Timing = require("search.paired_timing")
local aktune = require("aktune")
local console = require("cli.console")
local problem = require("cli.problem")
local results = require("cli.results")

local commands = {}

local FEWEST_ROUNDS, MOST_ROUNDS = 5, 201

---A real plan, since a choice can still fall to the limits of its compiled kernel.
---@type Action
local function explain(arguments, device, call)
  local choice = assert(aktune.plan(call, device.handle, arguments.algorithm))
  choice.device, choice.name = device.id, console.text(device.name)
  return choice
end

---@param request table as worker/process.h has it
---@return table reply
local function ask(request)
  local reply = aktune.answer(request)
  if reply.status ~= "ok" then error((reply.algorithm and reply.algorithm .. ": " or "") .. reply.reason, 0) end
  return reply
end

---Times algorithms beside a copy of the same bytes, interleaved. A wrong result is never timed.
---@type Action
local function bench(arguments, device, call)
  local _ <close> = setmetatable({}, { __close = function() ask({ ["do"] = "unload" }) end })
  local names, count = arguments.algorithms, math.max(1, #arguments.algorithms)
  local entries, copies, bytes, finish = {}, {}, 0, math.huge
  ask({ ["do"] = "load", device = device.id, call = call, seed = arguments.seed, as_given = true })
  for index = 1, count do
    local tried = ask({ ["do"] = "try", algorithm = names[index] })
    entries[index], bytes = { algorithm = tried.algorithm, origin = tried.origin, samples = {} }, tried.bytes
  end
  -- Round 0 falls outside the lists: it prepares the copy, and warms everything.
  for round = 0, MOST_ROUNDS do
    copies[round] = ask({ ["do"] = "copy" }).seconds
    -- Each takes its turn at following the copy, and so at finding the caches cold.
    for turn = round, round + count - 1 do
      local request = { ["do"] = "time", algorithm = names[turn % count + 1], resets = (call.note or call).in_place }
      entries[turn % count + 1].samples[round] = ask(request).seconds
    end
    if round == 0 then finish = aktune.now() + (arguments.budget or 1) end
    if round >= FEWEST_ROUNDS and aktune.now() >= finish then break end
  end
  local function speed(times)
    local seconds = Timing.median(times)
    return seconds, seconds > 0 and bytes / seconds / 1e9 or 0.0
  end
  for _, entry in ipairs(entries) do
    entry.seconds, entry.gbps = speed(entry.samples)
    entry.copy_seconds, entry.copy_gbps = speed(copies)
    entry.samples = #entry.samples
  end
  return entries
end

---@param arguments table
function commands.explain(arguments) return problem.run(arguments, explain) end

---@param arguments table
function commands.bench(arguments) return problem.run(arguments, bench) end

---@param name string
local function copy_variant(name)
  local folder = os.getenv("AK_VARIANTS") or ""
  if folder == "" then console.misuse("--copy needs a folder: give --variants or $AK_VARIANTS") end
  local copy, failure = aktune.ask_templates(folder, "copy", name)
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
