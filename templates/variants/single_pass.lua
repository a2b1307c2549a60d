-- One pass by persistent workers that publish totals only and fold them in a fixed order, so that
-- results are reproducible. Where forward progress is promised a worker is a block, and waits;
-- elsewhere it is one thread, and helps.
local persistent = require("layers.persistent")
local sizes = require("sizes")
local status = require("layers.status")
local tile = require("layers.tile")
local workers = require("layers.workers")

local params = tile.parameters()
params.read_ahead = require("layers.read_ahead").parameter
params.streaming = require("layers.streaming")
params.poll_delay = persistent.poll_delay

---Gives a parameter other values where a worker is one thread.
---@param parameter Parameter
---@param try fun(problem: Problem): (integer|string)[]
---@param default fun(problem: Problem): integer|string
local function for_lone_workers(parameter, try, default)
  local function either(for_blocks, for_threads)
    return function(problem, device, config)
      if not device.forward_progress then return for_threads(problem) end
      return type(for_blocks) == "function" and for_blocks(problem, device, config) or for_blocks
    end
  end
  parameter.try, parameter.default = either(parameter.try, try), either(parameter.default, default)
end

---@param problem Problem
---@param kibibytes integer
---@return integer
local function items_in(problem, kibibytes)
  return sizes.floor_power((kibibytes << 10) // math.max(problem.src.size, problem.value.size // 2))
end

params.items_per_thread.default = persistent.default_items
params.staging.default = persistent.default_staging
params.items_per_thread.recompiles = function(_, device) return device.forward_progress end
for_lone_workers(params.items_per_thread, function(problem)
  local list = {}
  for power = 4, 10 do list[#list + 1] = items_in(problem, 1 << power) end
  return list
end, function(problem) return math.max(256, items_in(problem, 128)) end)
for name, only in pairs { block_size = 1, block_scan = "raking", staging = "registers" } do
  for_lone_workers(params[name], function() return { only } end, function() return only end)
end

---@type Variant
return {
  contract = 1,
  operation = "scan",
  summary = "One pass by persistent workers that fold each other's totals in a fixed order",
  reproducible = true,
  params = params,

  reject = function(problem, config, device)
    if device.forward_progress then return persistent.reject(problem, config, device) end
    local lone = setmetatable({ items_per_thread = 1 }, { __index = config })
    return tile.reject(problem, lone, device) or status.reject(problem, config.items_per_thread)
  end,

  build = function(k, _, _, device)
    if device.forward_progress then persistent.build(k) else workers.build(k) end
  end,
}
