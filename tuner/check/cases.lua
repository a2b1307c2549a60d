-- Has a worker run each case with each algorithm, so that a kernel that crashes or hangs costs only its case. A case on
-- vectors compiles once, for its greatest length, and runs that plan at lengths around its tile. check.h describes
-- the requests.
local Space = require("search.space")
local aktune = require("aktune")
local await = require("worker.await")

local worker, waited = aktune.new_process(), nil -- for the case in hand
local settings, rules, report ---@type table, table<string, integer>, fun(case: table)

---@param case table
---@param request table
---@return table reply
local function ask(case, request)
  request["do"], request.device, request.seed, request.case = "check", settings.device, settings.seed, case.identity
  assert(aktune.ask(worker, request))
  local reply, ticks = await(worker, settings.deadline, nil, waited)
  assert(reply and reply.status ~= "error", reply and reply.reason)
  waited = ticks
  if reply.status ~= "crash" and reply.status ~= "hang" then return reply end
  return { status = "failed", reason = reply.status .. ": " .. reply.reason, is_lost = true }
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
  for _, length in ipairs(case.has_one_length and {} or lengths) do
    local reply = length <= case.greatest and ask(case, { step = "try", length = length, rules = tested })
    if reply and reply.status ~= "passed" then return reply, length end
  end
  return ask(case, { step = "try", length = case.greatest, rules = tested }), case.greatest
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
  local plan = case.wants_small_tiles and not named:find("=")
    and ask(case, { step = "plan", length = case.greatest, algorithm = named .. " block_size=32 items_per_thread=1" })
  if not plan or plan.status ~= "passed" and not plan.is_lost then
    plan = ask(case, { step = case.step or "plan", length = case.greatest, algorithm = named })
  end
  if case.step or plan.status ~= "passed" then return conclude(case.name, named, plan) end
  local algorithm = plan.algorithm
  local variant = Space.find_named(case.variants, algorithm) or { hash = "", reproducible = true }
  local reply, length = try(case, case.rule == 0 and lengths_around_tile(algorithm) or {}, case.rule)
  -- Every algorithm must keep order, but the bound on a sum's error binds only the built-in ones.
  if reply.is_wrong and case.rule == rules.bound and variant.hash ~= "" then reply.status = "skipped" end
  if case.rule ~= 0 then return conclude(case.name, algorithm, reply) end
  if reply.status == "failed" then reply.reason = ("at length %d: %s"):format(length, reply.reason) end
  conclude(case.name, algorithm, reply)
  if reply.status == "failed" or not case.choice then return end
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

---@param device table
---@param given table the `device` by name, the `seed`, the `deadline`, `large`, and the `algorithm` if only one
---@param add_case fun(case: table) gets the `name`, `algorithm`, `status` and `detail` of each
return function(device, given, add_case)
  local is_host = device.backend == "host"
  -- A callback needs no compiler, but serves only the host's own algorithm.
  local as_callback = is_host and Space.variant_of(given.algorithm or "partitioned") == "partitioned"
  local listed = aktune.cases(device.handle, given.large, as_callback)
  settings, rules, report = given, listed.rules, add_case
  local function add_sum(name, step, type, length)
    local note = { operation = "scan", op = "add", src = { type = type, shape = { length } }, in_place = true }
    table.insert(listed.cases, { name = name, step = step, variants = assert(aktune.variants(note, device.handle)) })
  end
  if device.backend == "cuda" then add_sum("adopted stream", "stream", "u32", 70001) end
  if device.backend == "cuda" then add_sum("graph replay", "graph", "u32", 70001) end
  if given.large then add_sum("2^32 + 1 elements", "past_32_bits", "u8", (1 << 32) + 1) end
  for _, case in ipairs(listed.cases) do
    -- A step over host arrays is another device's to run.
    if not (case.has_step and is_host and not given.algorithm) then check_each_algorithm(case, device.backend) end
  end
  aktune.kill(worker)
end
