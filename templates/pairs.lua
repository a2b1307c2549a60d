-- Running values that are a number and something beside it, as the host's kernels and the others' share them.
--
-- For `indices` that is the position where the number came from. For a recurrence it is the product of the
-- factors so far, by which an earlier state would be multiplied.
local fill = require("text").fill

local pairs_of = {}

---The position of a value that stands for nothing, and so gives way even to an equal. It is stored as -1.
pairs_of.NOWHERE = -2

---Whether the later number b takes the place of a.
---@param name string min, max, nanmin or nanmax
---@param type Type
---@return string condition
function pairs_of.wins(name, type)
  local is_min = name:find("min") ~= nil
  local holes = { better = is_min and "b < a" or "b > a", lower = is_min and "b" or "a", upper = is_min and "a" or "b",
    nan = name:find("^nan") and "(a != a) & (b == b)" or "(b != b) & (a == a)" }
  if type.kind ~= "float" then return holes.better end
  return fill("(${better}) | (${nan}) | ((a == b) & (signbit(${lower}) != 0) & (signbit(${upper}) == 0))", holes)
end

---@param type Type
---@return string # the least positive number that is not subnormal
function pairs_of.least_normal(type) return (type.part or type).size == 4 and "0x1p-126f" or "0x1p-1022" end

return pairs_of
