-- One pass by persistent workers that publish totals only and fold them in a fixed order, so that
-- results are reproducible. A worker is a block; on a CPU it is best one thread with a long tile.
local parameters = require("parameters")
local persistent = require("layers.persistent")
local workers = require("cpu.workers")

---More than this for each thread is a CPU's kind of tile.
local MOST_ITEMS = 64

---@param device Device
---@return boolean
local function prefers_threads(device) return device.kind == "cpu" or not persistent.can_run(device) end

---@param config table
---@param device Device
---@return table
local function form(config, device)
  local is_blocks = config.block_size > 1 and config.items_per_thread <= MOST_ITEMS or device.kind == "gpu"
  return is_blocks and persistent.can_run(device) and persistent or workers
end

local for_threads = parameters.extend(workers.params, {
  items_per_thread = parameters.extend(workers.params.items_per_thread, { default = function(problem, device, config)
    local owner = config.block_size > 1 and persistent.can_run(device) and persistent or workers
    return owner.params.items_per_thread.default(problem, device, config)
  end }),
  patience = parameters.fixed(persistent.PATIENCE),
})

---@type Variant
return {
  operation = "scan",
  summary = "One pass by persistent workers that fold each other's totals in a fixed order",
  reproducible = true,
  params = parameters.where(
    parameters.extend(persistent.params, { streaming = parameters.streaming }), prefers_threads, for_threads),
  reject = function(problem, config, device) return form(config, device).reject(problem, config, device) end,
  in_sequence = function(_, config, device) return form(config, device) == workers and device.kind == "cpu" end,
  keeps_map = workers.keeps_map,
  build = function(k, _, config, device) form(config, device).build(k) end,
}
