-- Integers that are known only when a recipe runs. Arithmetic on them builds a short program for C
-- to evaluate, and tracks the range of each result so that it can be bounded ahead.
local refuse = require("refuse")

---@class Size
---@field op string
---@field left Size|integer   a constant's value, or a symbol's place in the frame
---@field right Size?
---@field least number
---@field most number
---@field rises boolean       it never falls when a symbol grows
---@operator add(Size|integer): Size
---@operator sub(Size|integer): Size
---@operator mul(Size|integer): Size
---@operator idiv(Size|integer): Size
---@operator mod(Size|integer): Size
local Size = {}

local sizes = {}

---Ranges are floats, so that they cannot wrap.
local LIMIT = 2.0 ^ 63

---@param value any
---@return boolean
function sizes.is_symbolic(value) return getmetatable(value) == Size end

---@param value any
---@return Size
local function as_size(value)
  if sizes.is_symbolic(value) then return value end
  local whole = math.type(value) and math.tointeger(value)
  if not whole then error(("a size must be a whole number, not %s"):format(math.type(value) or type(value)), 0) end
  return setmetatable({ op = "constant", left = whole, least = whole + 0.0, most = whole + 0.0, rises = true }, Size)
end

---@param at integer its byte offset in the frame
---@param most? integer
---@return Size
function sizes.symbol(at, most)
  local least, greatest = most and 0.0 or -LIMIT, most and most + 0.0 or LIMIT
  return setmetatable({ op = "symbol", left = at, least = least, most = greatest, rises = true }, Size)
end

---Each operation is monotonic in each operand, so its extremes lie at the corners of their ranges.
---@param op string
---@param apply fun(a: number, b: number): number
---@return fun(a: Size|integer, b: Size|integer): any
local function operation(op, apply)
  return function(a, b)
    if math.type(a) and math.type(b) then return apply(a --[[@as integer]], b --[[@as integer]]) end
    a, b = as_size(a), as_size(b)
    local corners = { apply(a.least, b.least), apply(a.least, b.most), apply(a.most, b.least), apply(a.most, b.most) }
    local least, most = math.min(table.unpack(corners)), math.max(table.unpack(corners))
    local rises = a.rises and b.rises
    if op == "-" or op == "//" then rises = a.rises and b.least == b.most end
    if op == "*" then rises = rises and a.least >= 0 and b.least >= 0 end
    return setmetatable({ op = op, left = a, right = b, least = least, most = most, rises = rises }, Size)
  end
end

Size.__add = operation("+", function(a, b) return a + b end)
Size.__sub = operation("-", function(a, b) return a - b end)
Size.__mul = operation("*", function(a, b) return a * b end)
Size.__idiv = operation("//", function(a, b) return a // math.max(b, 1) end)
Size.__mod = function(a, b) return a - a // b * b end
sizes.min = operation("min", math.min)
sizes.max = operation("max", math.max)

function Size.__div() error("sizes are whole numbers; divide with // or k.cdiv", 0) end

function Size.__lt() error("a size is not known yet; compare problem.length_bound instead", 0) end

function Size.__tostring() error("a size is not known yet; pass it to the kernel in `args`", 0) end

Size.__le, Size.__concat = Size.__lt, Size.__tostring

---Divides, rounding up.
---@param count Size|integer
---@param divisor Size|integer
---@return any # a plain integer if both are
function sizes.cdiv(count, divisor) return (count + (divisor - 1)) // divisor end

---The greatest power of two that is at most `count`, and at least 1.
---@param count integer
---@return integer
function sizes.floor_power(count)
  local power = 1
  while power * 2 <= count do power = power * 2 end
  return power
end

---@param value integer
---@param least integer
---@param most integer
---@return integer
function sizes.clamp(value, least, most) return math.max(least, math.min(value, most)) end

---@param size Size|integer
---@return integer
function sizes.most(size)
  local most = math.max(as_size(size).most, 0)
  if most > 2.0 ^ 52 then refuse.unsupported("the algorithm would need more memory than any device has") end
  return math.ceil(most)
end

---@return table[] steps as codegen/recipe.c reads them
---@return fun(size: Size|integer): integer number adds a size to the steps, once
function sizes.program()
  local steps, by_text, by_size = {}, {}, {}
  local function number(value)
    local size = as_size(value)
    if by_size[size] then return by_size[size] end
    local step = size.right and { size.op, number(size.left), number(size.right) } or { size.op, size.left, 0 }
    local text = table.concat(step, " ")
    if not by_text[text] then
      by_text[text] = #steps
      steps[#steps + 1] = step
    end
    by_size[size] = by_text[text]
    return by_text[text]
  end
  return steps, number
end

return sizes
