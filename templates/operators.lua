-- The built-in operators: what each means for each type, on single values and on SIMD vectors.
--
-- The text assumes of its dialect the <stdint.h> and <math.h> names, and ak_make_c64(re, im) and
-- ak_make_c128 for complex types.
local fill = require("text").fill
local is_nan = require("is_nan")
local types = require("types")

---How a dialect treats vectors; each takes and gives expressions.
---@class Simd
---@field c string  the vector's type
---@field zero string
---@field as fun(type: Type, vector: string): string  the same bytes as elements of another type
---@field bits fun(vector: string): string   as unsigned integers of the same size
---@field typed fun(vector: string): string  and back
---@field select fun(comparison: string, yes: string, no: string): string

---@class Operator
---@field scalar fun(type: Type): string  the body of T f(T a, T b)
---@field vector fun(type: Type, simd: Simd): string?  the same for vectors, if it has such a form
---@field neutral fun(type: Type): string  what a user sees where nothing has been combined
---@field identity? fun(type: Type): string  padding that changes no bit, if the neutral would
---@field rounds? boolean  on floats, so that their operands must stay in order
---@field is_ordered? boolean  it does not commute

---@type table<string, Operator>
local operators = {}

---@param real string
---@return fun(type: Type): string
local function constant(real)
  return function(type)
    return type.kind == "complex" and ("ak_make_%s(%s, 0)"):format(type.name, real) or real
  end
end

---x86 has no multiplication of bytes, so the low and the high ones of each pair are taken in turn.
---@param simd Simd
---@return string
local function multiply_bytes(simd)
  local pair = { a = simd.as(types.u16, "a"), b = simd.as(types.u16, "b") }
  local product = fill("(${a} * ${b} & (uint16_t)0xff) | (${a} >> 8) * (${b} & (uint16_t)0xff00)", pair)
  return ("return %s;"):format(simd.typed(product))
end

---@param symbol string
---@param on_bool string
---@param on_complex string
---@param neutral string
---@return Operator
local function arithmetic(symbol, on_bool, on_complex, neutral)
  return {
    neutral = constant(neutral),
    rounds = true,
    scalar = function(type)
      if type.kind == "bool" then return ("return a %s b;"):format(on_bool) end
      if type.kind == "complex" then return ("return ak_make_%s(%s);"):format(type.name, on_complex) end
      if type.kind == "float" then return ("return a %s b;"):format(symbol) end
      -- Unsigned arithmetic wraps; signed overflow would be undefined.
      local wide = type.size == 8 and "uint64_t" or "uint32_t"
      return ("return (%s)((%s)a %s (%s)b);"):format(type.c, wide, symbol, wide)
    end,
    vector = function(type, simd)
      if type.kind == "bool" then return ("return a %s b;"):format(on_bool) end
      if type.kind == "float" then return ("return a %s b;"):format(symbol) end
      if type.kind ~= "integer" then return nil end
      if symbol == "*" and type.size == 1 then return multiply_bytes(simd) end
      return ("return %s;"):format(simd.typed(("%s %s %s"):format(simd.bits("a"), symbol, simd.bits("b"))))
    end,
  }
end

operators.add = arithmetic("+", "|", "a.re + b.re, a.im + b.im", "0")
operators.mul = arithmetic("*", "&", "a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re", "1")

function operators.add.identity(type)
  if type.kind == "complex" then return ("ak_make_%s(-0.0f, -0.0f)"):format(type.name) end
  return type.kind == "float" and "-0.0f" or "0"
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
      if type.kind ~= "float" then return ("return %s;"):format(simd.select("b " .. before .. " a", "b", "a")) end
      -- A plain comparison gives b on a tie or a NaN. For min it is taken both ways, and "or" keeps -0
      -- and any NaN. A max is negative only if a is, and needs a's NaN put back.
      local function pick(x, y) return simd.bits(simd.select(x .. " " .. before .. " " .. y, x, y)) end
      local bits = before == "<" and pick("a", "b") .. " | " .. pick("b", "a")
          or ("(%s & (%s | %s)) | %s"):format(
            pick("a", "b"), simd.bits("a"), types["i" .. 8 * type.size].highest, simd.bits("a != a"))
      return ("return %s;"):format(simd.typed(bits))
    end,
  }
end

operators.min = extreme("<", "highest")
operators.max = extreme(">", "lowest")

---@param symbol string
---@param neutral fun(type: Type): string
---@return Operator
local function bitwise(symbol, neutral)
  local function body() return ("return a %s b;"):format(symbol) end
  return { neutral = neutral, scalar = body, vector = body }
end

operators["and"] = bitwise("&", function(type) return type.signed and "-1" or type.highest --[[@as string]] end)
operators["or"] = bitwise("|", constant("0"))
operators.xor = bitwise("^", constant("0"))

operators.logaddexp = require("logaddexp")

---It has no identity on the right, and so no vectors.
operators.last = {
  is_ordered = true,
  neutral = function(type) return constant(type.rounds and "NAN" or "0")(type) end,
  scalar = function() return "(void)a;\nreturn b;" end,
  vector = function() return nil end,
}

---These have no other value that changes nothing, so to skip NaNs they take them for their identity.
for _, name in ipairs { "min", "max", "last" } do
  local plain = operators[name]
  operators["nan" .. name] = {
    is_ordered = plain.is_ordered,
    neutral = constant("NAN"),
    scalar = function(type)
      return ("if (%s) return a;\nif (%s) return b;\n%s"):format(is_nan(type, "b"),
        is_nan(type, "a"), plain.scalar(type))
    end,
    vector = function(type, simd)
      if type.part then return nil end
      local both = plain.vector(type, simd)
      return both and ("const %s both = %s;\nreturn %s;"):format(simd.c, both:match("^return (.*);$"),
        simd.select("b != b", "a", simd.select("a != a", "b", "both")))
          or ("return %s;"):format(simd.select("b != b", "a", "b"))
    end,
  }
end

return operators
