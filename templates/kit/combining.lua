-- The parts of the kit for an operation that combines elements with an operator.
local accumulator = require("kit.accumulator")
local loads = require("kit.loads")
local prefix = require("kit.prefix")
local stores = require("kit.stores")
local values = require("kit.values")
local views = require("kit.views")

---@param k Kit
---@param results Results
return function(k, results)
  values.define_operator(k)
  views.install(k)
  loads.install(k)
  stores.install(k, results)
  values.finish(k)
  accumulator.install(k)
  prefix.install(k)
end
