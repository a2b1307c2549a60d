-- Running values that are a number and something beside it, as the host's kernels and the others' share them.
--
-- For `indices` that is the position where the number came from. For a recurrence it is the product of the
-- factors so far, by which an earlier state would be multiplied.
local fill = require("text").fill
local operators = require("operators")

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

---Defines NAME_times(a, b) and NAME_step(h, a, b), which is a * h + b. In both a zero on the left stays
---zero, though a product of many factors may have overflowed.
---@param type Type
---@param with { inline: string, name: string, flushes: boolean } `flushes` if subnormal products would be slow
---@return string
function pairs_of.affine(type, with)
  local least = pairs_of.least_normal(type)
  local tiny = fill("${x} < ${least} && ${x} > -${least}", { x = "${x}", least = least })
  local function both(test, value)
    if not type.part then return fill(test, { x = value }) end
    return fill(test, { x = value .. ".re" }) .. " && " .. fill(test, { x = value .. ".im" })
  end
  return fill([[
    ${inline} ${c} ${name}_product(${c} a, ${c} b) {
        ${multiply}
    }

    ${inline} ${c} ${name}_times(${c} a, ${c} b) {
        const ${c} product = ${name}_product(a, b), zero = {0};
        return (${a_is_zero})${or_is_tiny} ? zero : product;
    }

    ${inline} ${c} ${name}_step(${c} h, ${c} factor, ${c} b) {
        const ${c} a = ${name}_product(factor, h);
        if (${h_is_zero}) return b;
        ${add}
    }
  ]], with, {
    c = type.c, multiply = operators.mul.scalar(type), add = operators.add.scalar(type),
    a_is_zero = both("${x} == 0", "a"), h_is_zero = both("${x} == 0", "h"),
    or_is_tiny = with.flushes and (" || (%s)"):format(both(tiny, "product")),
  })
end

return pairs_of
