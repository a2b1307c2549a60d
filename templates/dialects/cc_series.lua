-- Polynomials for dialects/cc_math.lua: Taylor series, shortened to the few terms that a small interval needs.
local series = {}

---So many that the rest are below the last bit of a double.
local TAYLOR_TERMS = 20

---@param count integer
---@return number
function series.factorial(count) return count > 1 and count * series.factorial(count - 1) or 1.0 end

---The polynomial of this degree, with a leading 1, that stays nearest to zero from `low` to `high`.
---@param degree integer
---@param low number
---@param high number
---@return number[] coefficients from the constant up
local function chebyshev(degree, low, high)
  local product = { 1 }
  for index = 1, degree do
    local root = (low + high) / 2 + (high - low) / 2 * math.cos(math.pi * (index - 0.5) / degree)
    for at = index + 1, 1, -1 do product[at] = (product[at - 1] or 0) - root * (product[at] or 0) end
  end
  return product
end

---Trades each of the highest powers for the lower ones that come nearest to it.
---@param term fun(power: integer): number
---@param count integer terms to keep
---@param low number
---@param high number
---@return number[] coefficients from the constant up
function series.economise(term, count, low, high)
  local coefficients = {}
  for at = TAYLOR_TERMS, 1, -1 do coefficients[at] = 0 end
  for top = TAYLOR_TERMS, count + 1, -1 do
    local excess = coefficients[top] + term(top - 1)
    for at, part in ipairs(chebyshev(top - 1, low, high)) do coefficients[at] = coefficients[at] - excess * part end
    coefficients[top] = nil
  end
  for at = 1, count do coefficients[at] = coefficients[at] + term(at - 1) end
  return coefficients
end

---A chain of pairs of terms is half as long as one of terms, and takes one operation more.
---@param terms string[] the coefficients, from the constant up
---@param x string
---@return string expression
function series.evaluate(terms, x)
  local sum
  for at = #terms - (#terms + 1) % 2, 1, -2 do
    local pair = terms[at + 1] and ("fma(%s, %s, %s)"):format(terms[at + 1], x, terms[at]) or terms[at]
    sum = sum and ("fma(%s, %s * %s, %s)"):format(sum, x, x, pair) or pair
  end
  return sum
end

return series
