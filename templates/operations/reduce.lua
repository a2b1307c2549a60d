-- ak_reduce: dst has one element for each slice, which gets the total.
local combining = require("kit.combining")

---@type Operation
return {
  is_open = true,
  untuned = function(_, device) return device.backend == "host" and "partitioned" or "block_reduce" end,
  install = function(k) combining(k, { put = false }) end,
}
