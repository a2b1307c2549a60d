-- log(exp(a) + exp(b)), as the larger operand plus log1p(exp(-|a - b|)). Vectors have no libm, so
-- for them both functions are series, long enough to be right to the last bit or two.
local fill = require("text").fill

local logaddexp = { rounds = true }

local VECTOR = [[
  // No infinity may reach the series, where it would raise FE_INVALID. Equal ones have no difference.
  const ${V} zero = ${zero}, least = zero - ${least};
  const ${V} whole_gap = ${whole_gap}, gap = ${gap};

  // exp(gap) is 2^n exp(r). Adding ${round} leaves n, rounded, in the low bits.
  const ${V} rounded = gap * 1.4426950408889634${f} + ${round}, n = rounded - ${round};
  const ${V} r = gap - n * ${ln2_high}${f} - n * ${ln2_low}${f};
  ${exp}
  const ${V} small = ${small};

  // log1p(small) is 2 atanh(s). The powers of z are kept from being subnormal, which is slow.
  const ${V} s = small / (small + 2), z = s * s + ${negligible};
  ${atanh}
  return ${larger} + (s + s) * atanh_by_s;
]]

---`ln2_high` has so few bits that its product with n is exact. Below `least`, exp is subnormal.
local FORMATS = {
  [4] = { f = "f", round = "0x1.8p23f", fraction_bits = 23, bias = 127, least = "87", negligible = "0x1p-30f",
    ln2_high = "0.693359375", ln2_low = "-2.1219444005469057e-4", exp_terms = 8, atanh_terms = 7 },
  [8] = { f = false, round = "0x1.8p52", fraction_bits = 52, bias = 1023, least = "708", negligible = "0x1p-60",
    ln2_high = "0.693147180369123816490", ln2_low = "1.9082149292705877e-10", exp_terms = 14, atanh_terms = 16 },
}

---Declares `name`, the sum of x^k / divisors[k + 1]. Terms are paired, and the pairs paired in turn,
---which takes less time than a chain of them would.
---@param name string
---@param x string
---@param divisors integer[]
---@param holes table
---@return string[]
local function series(name, x, divisors, holes)
  local lines, terms = {}, {}
  local function declare(variable, value)
    lines[#lines + 1] = ("const %s %s = %s;"):format(holes.V, variable, value)
    return variable
  end
  for index, divisor in ipairs(divisors) do terms[index] = ("1.0%s / %d"):format(holes.f or "", divisor) end
  local span, power = 2, x
  while #terms > 1 do
    if span > 2 then power = declare(x .. span // 2, power .. " * " .. power) end
    local paired = {}
    for index = 1, #terms, 2 do
      local variable = #terms == 2 and name or ("%s_%d_%d"):format(x, #paired * span, (#paired + 1) * span - 1)
      paired[#paired + 1] = index == #terms and terms[index]
          or declare(variable, ("%s + %s * (%s)"):format(terms[index], power, terms[index + 1]))
    end
    span, terms = 2 * span, paired
  end
  return lines
end

---@param type Type
---@param simd Simd
---@return string
function logaddexp.vector(type, simd)
  local holes = setmetatable({ V = simd.c, zero = simd.zero }, { __index = FORMATS[type.size] })
  local factorials, odds = { 1 }, {}
  for k = 1, holes.exp_terms - 1 do factorials[k + 1] = k * factorials[k] end
  for k = 1, holes.atanh_terms do odds[k] = 2 * k - 1 end
  holes.exp, holes.atanh = series("exp_r", "r", factorials, holes), series("atanh_by_s", "z", odds, holes)

  local power = simd.typed(("(%s + %d) << %d"):format(simd.bits("rounded"), holes.bias, holes.fraction_bits))
  local difference = ("%s - %s"):format(simd.select("a == b", "zero", "a"), simd.select("a == b", "zero", "b"))
  holes.whole_gap = simd.typed(("%s | %s"):format(simd.bits(difference), simd.bits("-zero")))
  holes.gap = simd.select("least > whole_gap", "least", "whole_gap")
  holes.small = simd.select("whole_gap < least", "-zero", "exp_r * " .. power)
  holes.larger = simd.select("a > b", "a", "b")
  return fill(VECTOR, holes)
end

---@param type Type
---@return string
function logaddexp.scalar(type)
  return fill([[
    // Equal infinities have no difference to take.
    if (a == b) return a + 0.693147180559945309${f};
    return (a > b ? a : b) + log1p${f}(exp${f}(-fabs${f}(a - b)));
  ]], FORMATS[type.size])
end

---@return string
function logaddexp.neutral() return "-INFINITY" end

return logaddexp
