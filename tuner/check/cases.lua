-- Has a worker run each case with each algorithm, so that a kernel that crashes or hangs costs only its case. A case on
-- vectors compiles once, for its greatest length, and runs that plan at lengths around its tile. worker/process.h
-- describes the requests.
local Space = require("search.space")
local aktune = require("aktune")
local await = require("worker.await")
local catalog = require("operations.catalog")
local drafts = require("drafts")
local words = require("cli.words")

local SEGMENT = 100 -- the typical length of one

local worker, waited = aktune.new_process(), nil -- for the case in hand
local settings, report ---@type table, fun(case: table)

---@param request table
---@return table reply whose `status` is "passed", "failed" or "skipped"
local function ask(request)
  assert(aktune.ask(worker, request))
  local reply, ticks = await(worker, settings.deadline, nil, waited)
  assert(reply and (reply.status ~= "error" or request["do"] ~= "take_up"), reply and reply.reason)
  waited, reply.is_wrong = ticks, reply.status == "wrong"
  reply.is_lost = reply.status == "crash" or reply.status == "hang"
  reply.reason = reply.is_lost and reply.status .. ": " .. reply.reason or reply.reason
  reply.status = reply.status == "ok" and "passed" or reply.is_unsupported and "skipped" or "failed"
  return reply
end

---Makes the plan that the next tries run; or runs the whole of a case that has a `step`.
---@param case table
---@param named string
---@return table reply
local function begin(case, named)
  local reply = ask({ ["do"] = "take_up", device = settings.device, call = case.longest, as_given = true })
  case.named = named
  return reply.is_lost and reply or ask({ ["do"] = case.step or "plan", algorithm = named })
end

---@param name string
---@param algorithm string
---@param reply table
local function conclude(name, algorithm, reply)
  report({ name = name, algorithm = reply.algorithm or algorithm, status = reply.status, detail = reply.reason })
  waited = nil
end

---@param case table
---@param lengths integer[] those that are tried before its greatest, if it has any others
---@param tested integer rules for floats; 0 for the oracle
---@return table reply the first failure, if there is one
---@return integer length
local function try(case, lengths, tested)
  local function try_at(length)
    return ask({ ["do"] = "try", algorithm = case.named, case = case.draft_at(length), seed = settings.seed + length,
      rules = tested })
  end
  for _, length in ipairs(case.options.shape and {} or lengths) do
    local reply = length <= case.greatest and try_at(length)
    if reply and reply.status ~= "passed" then return reply, length end
  end
  return try_at(case.greatest), case.greatest
end

---Where the settings do not tell, a tile is most likely a power of two.
---@param algorithm string
---@return integer[]
local function lengths_around_tile(algorithm)
  local tile = (Space.setting_of(algorithm, "block_size") or 0) * (Space.setting_of(algorithm, "items_per_thread") or 0)
  if tile <= 1 or tile >= 1 << 31 then tile = 1 << 15 end
  return { 0, 1, 2, 33, tile - 1, tile, tile + 1, 2 * tile + 1, tile * tile + 1 }
end

---Any algorithm may be named, so only the built-in ones must keep the rules that depend on the grouping, and only
---Auto's choice the one for CPUs. The author of another will want to know all that the tuner asks.
---@param case table
---@param algorithm string
---@param variant table
---@return table reply
local function try_float_rules(case, algorithm, variant)
  local rules = case.rules
  local binding = variant.hash ~= "" and rules.causal or not variant.reproducible and rules.causal | rules.loop
    or case.choice.algorithm == algorithm and rules.of_auto or rules.of_auto & ~rules.growth
  local others = ~binding & (variant.hash ~= "" and rules.of_auto or rules.monotone)
  local reply = try(case, { 4, 77 }, binding)
  if reply.status ~= "passed" or others == 0 then return reply end
  reply = try(case, { 4, 77 }, others)
  if reply.status == "passed" or reply.is_lost then return reply end
  return { status = "skipped", reason = reply.reason .. "; so it runs only when it is named" }
end

---@param case table
---@param named string
local function check_with(case, named)
  local plan = case.options["small-tiles"] and not named:find("=")
    and begin(case, named .. " block_size=32 items_per_thread=1")
  if not plan or plan.status ~= "passed" and not plan.is_lost then plan = begin(case, named) end
  if case.step or plan.status ~= "passed" then return conclude(case.name, named, plan) end
  local algorithm = plan.algorithm
  local variant = Space.find_named(case.variants, algorithm) or { hash = "", reproducible = true }
  local reply, length = try(case, case.rule == 0 and lengths_around_tile(algorithm) or {}, case.rule)
  -- Every algorithm must keep order, but the bound on a sum's error binds only the built-in ones.
  if reply.is_wrong and case.options.rule == "bound" and variant.hash ~= "" then reply.status = "skipped" end
  if case.rule ~= 0 then return conclude(case.name, algorithm, reply) end
  if reply.status == "failed" then reply.reason = ("at length %d: %s"):format(length, reply.reason) end
  conclude(case.name, algorithm, reply)
  if reply.status == "failed" or not case.rules then return end
  conclude(case.name .. ": float rules", algorithm, try_float_rules(case, algorithm, variant))
end

---@param case table
---@param backend string
local function check_each_algorithm(case, backend)
  if settings.algorithm then return check_with(case, settings.algorithm) end
  local takers = {}
  for _, variant in ipairs(case.variants or {}) do
    for _, each in ipairs(variant.refusal and {} or variant.backends) do
      if each == backend then table.insert(takers, variant.name) end
    end
  end
  for _, name in ipairs(takers) do check_with(case, name) end
  if takers[1] then return end
  conclude(case.name, "", case.failure or { status = "skipped", reason = "no algorithm runs it on this device" })
end

---Without a `shape`, a case is a vector or has a `width`, and may have a greatest `length`. Else that is several tiles
---of the size that suits the device, which for a CPU is that of a cache. With a `rule` it is tested for that alone.
---@param operation table
---@param row string[]
---@param device table
---@return table case
local function survey(operation, row, device)
  local options = drafts.read_options(row[2], SEGMENT)
  local shape, width = options.shape and words.shape("shape", options.shape), tonumber(options.width)
  local case = { name = row[1], options = options, greatest = shape and shape[options.axis + 1]
    or tonumber(options.length) or settings.large and (1 << 24) + 77 or device.backend == "cuda" and 40009 or 600011 }
  function case.draft_at(length)
    local draft = drafts.make(operation, options, options.type, shape or { length // (width or 1), width })
    -- A callback needs no compiler, but serves only the host's own algorithm.
    draft.as_callback = device.backend == "host"
      and Space.variant_of(settings.algorithm or "partitioned") == "partitioned"
    return draft
  end
  case.longest = case.draft_at(case.greatest)
  local variants, reason, kind = aktune.variants(case.longest, device.handle)
  case.failure = reason and { status = kind == "refusal" and "skipped" or "failed", reason = reason }
  case.variants, case.rules = variants, aktune.float_rules(case.longest, device.handle)
  case.rule = options.rule and case.rules[options.rule] or 0
  case.choice = case.rules and aktune.generate(case.longest, device.handle) or {}
  return case
end

---@param device table
---@param given table the `device` by name, the `seed`, the `deadline`, `large`, and the `algorithm` if only one
---@param add_case fun(case: table) gets the `name`, `algorithm`, `status` and `detail` of each
return function(device, given, add_case)
  settings, report = given, add_case
  for _, operation in ipairs(catalog) do
    -- A step over host arrays is another device's to run.
    local is_foreign = operation.takes == "step" and device.backend == "host" and not given.algorithm
    for _, row in ipairs(is_foreign and {} or operation.cases) do
      check_each_algorithm(survey(operation, row, device), device.backend)
    end
  end
  local function check_sum(name, step, type, length)
    local note = { operation = "scan", op = "add", src = { type = type, shape = { length } }, in_place = true }
    local variants = assert(aktune.variants(note, device.handle))
    check_each_algorithm({ name = name, step = step, options = {}, variants = variants, longest = note },
      device.backend)
  end
  if device.backend == "cuda" then check_sum("adopted stream", "stream", "u32", 70001) end
  if device.backend == "cuda" then check_sum("graph replay", "graph", "u32", 70001) end
  if given.large then check_sum("2^32 + 1 elements", "past_32_bits", "u8", (1 << 32) + 1) end
  aktune.kill(worker)
end
