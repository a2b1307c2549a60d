-- ak_loop: nothing is combined, so its algorithm needs only the first carry and a way to store the last.
local loads = require("kit.loads")
local stores = require("kit.stores")
local views = require("kit.views")

---@type Operation
return {
  untuned = function() return "carry_loop" end,

  install = function(k)
    views.install(k)
    loads.find_seeds(k)
    stores.define_total(k)
  end,
}
