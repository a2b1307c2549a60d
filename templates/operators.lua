-- The built-in operators: what each means for each type, on single values and on SIMD vectors.
--
-- The text assumes of its dialect the <stdint.h> and <math.h> names, and ak_make_c64(re, im) and
-- ak_make_c128 for complex types.
local fill = require("text").fill

---How a dialect treats vectors; each takes and gives expressions.
---@class Simd
---@field bits fun(vector: string): string   the same bits as unsigned integers
---@field typed fun(vector: string): string  and back
---@field select fun(comparison: string, yes: string, no: string): string

---@class Operator
---@field scalar fun(type: Type): string  the body of T f(T a, T b)
---@field vector fun(type: Type, simd: Simd): string?  an expression in vectors a and b, if any
---@field neutral fun(type: Type): string  what a user sees where nothing has been combined
---@field identity? fun(type: Type): string  padding that changes no bit, if the neutral would

---@type table<string, Operator>
local operators = {}

---@param real string
---@return fun(type: Type): string
local function constant(real)
  return function(type)
    return type.kind == "complex" and ("ak_make_%s(%s, 0)"):format(type.name, real) or real
  end
end

---@param symbol string
---@param on_bool string
---@param on_complex string
---@param neutral string
---@return Operator
local function arithmetic(symbol, on_bool, on_complex, neutral)
  return {
    neutral = constant(neutral),
    scalar = function(type)
      if type.kind == "bool" then return ("return a %s b;"):format(on_bool) end
      if type.kind == "complex" then return ("return ak_make_%s(%s);"):format(type.name, on_complex) end
      if type.kind == "float" then return ("return a %s b;"):format(symbol) end
      -- Unsigned arithmetic wraps; signed overflow would be undefined.
      local wide = type.size == 8 and "uint64_t" or "uint32_t"
      return ("return (%s)((%s)a %s (%s)b);"):format(type.c, wide, symbol, wide)
    end,
    vector = function(type, simd)
      if type.kind == "bool" then return ("a %s b"):format(on_bool) end
      if type.kind == "float" then return ("a %s b"):format(symbol) end
      if type.kind == "integer" then
        return simd.typed(("%s %s %s"):format(simd.bits("a"), symbol, simd.bits("b")))
      end
    end,
  }
end

operators.add = arithmetic("+", "|", "a.re + b.re, a.im + b.im", "0")
operators.mul = arithmetic("*", "&", "a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re", "1")

function operators.add.identity(type)
  return type.kind == "float" and "-0.0f" or operators.add.neutral(type)
end

---@param before "<"|">"
---@param neutral "highest"|"lowest"
---@return Operator
local function extreme(before, neutral)
  return {
    neutral = function(type) return type[neutral] end,
    scalar = function(type)
      if type.kind ~= "float" then return ("return b %s a ? b : a;"):format(before) end
      return fill([[
        if (a == b) return signbit(a) ? ${negative} : ${positive}; // -0 lies below +0.
        return a ${before} b || a != a ? a : b; // The first NaN stays.
      ]], { before = before, negative = before == "<" and "a" or "b", positive = before == "<" and "b" or "a" })
    end,
    vector = function(type, simd)
      if type.kind ~= "float" then return simd.select("b " .. before .. " a", "b", "a") end
      -- A plain comparison gives its second operand on a tie or a NaN, so it is taken both ways.
      -- Merging the bits with "or" keeps -0 and any NaN; "and" keeps +0, and needs the NaNs put back.
      local function pick(x, y) return simd.bits(simd.select(x .. " " .. before .. " " .. y, x, y)) end
      if before == "<" then return simd.typed(pick("a", "b") .. " | " .. pick("b", "a")) end
      return simd.typed(("(%s & %s) | %s"):format(pick("a", "b"), pick("b", "a"), simd.bits("(a != a) | (b != b)")))
    end,
  }
end

operators.min = extreme("<", "highest")
operators.max = extreme(">", "lowest")

---@param symbol string
---@param neutral fun(type: Type): string
---@return Operator
local function bitwise(symbol, neutral)
  return {
    neutral = neutral,
    scalar = function() return ("return a %s b;"):format(symbol) end,
    vector = function() return ("a %s b"):format(symbol) end,
  }
end

operators["and"] = bitwise("&", function(type) return type.signed and "-1" or type.highest --[[@as string]] end)
operators["or"] = bitwise("|", constant("0"))
operators.xor = bitwise("^", constant("0"))

operators.logaddexp = {
  neutral = constant("-INFINITY"),
  vector = function() return nil end,
  scalar = function(type)
    return fill([[
      // Equal infinities have no difference to take.
      if (a == b) return a + 0.693147180559945309${f};
      return (a > b ? a : b) + log1p${f}(exp${f}(-fabs${f}(a - b)));
    ]], { f = type.size == 4 and "f" })
  end,
}

return operators
