-- The test for a NaN, as C text.
local fill = require("text").fill

---@param type Type
---@param value string
---@return string condition
return function(type, value)
  return fill(type.part and "(${x}.re != ${x}.re || ${x}.im != ${x}.im)" or "${x} != ${x}", { x = value })
end
