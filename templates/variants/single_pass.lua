-- One pass by persistent workers that publish totals only and fold them in a fixed order, so that
-- results are reproducible. Where forward progress is promised a worker is a block, and waits;
-- elsewhere it is one thread, and helps.
local parameters = require("parameters")
local persistent = require("layers.persistent")
local workers = require("cpu.workers")

---@param device Device
---@return boolean
local function must_not_wait(device) return not device.forward_progress end

---@type Variant
return {
  contract = 1,
  operation = "scan",
  summary = "One pass by persistent workers that fold each other's totals in a fixed order",
  reproducible = true,
  params = parameters.where(
    parameters.extend(persistent.params, { streaming = parameters.streaming }), must_not_wait, workers.params),

  reject = function(problem, config, device)
    return (must_not_wait(device) and workers or persistent).reject(problem, config, device)
  end,

  build = function(k, _, _, device) (must_not_wait(device) and workers or persistent).build(k) end,
}
