-- What it means to store a value of one built-in type as another.
--
-- Besides what operators.lua assumes, the text needs of its dialect ak_f32_bits(float),
-- ak_f32_from_bits(uint32_t), ak_f16_to_f32(uint16_t) and ak_f32_to_f16(float).
local fill = require("text").fill
local types = require("types")

local conversions = {}

---The last two, for a dialect that has no instructions for them.
conversions.HALVES = [[
  ${inline} float ak_f16_to_f32(uint16_t x) {
      uint32_t size = x & 0x7fff, bits = (size << 13) + ((127 - 15) << 23);
      if (size >= 0x7c00) bits |= size > 0x7c00 ? 0x7fc00000 : 0x7f800000;
      if (size < 0x400) bits = ak_f32_bits((float)(int32_t)size * 0x1p-24f);
      return ak_f32_from_bits(bits | (uint32_t)(x & 0x8000) << 16);
  }
  // Adding a half leaves a subnormal result, rounded to even, in the low bits.
  ${inline} uint16_t ak_f32_to_f16(float x) {
      uint32_t size = ak_f32_bits(x) & 0x7fffffff;
      uint32_t bits = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
      if (size < 0x38800000) bits = ak_f32_bits(ak_f32_from_bits(size) + 0.5f) - 0x3f000000;
      if (size >= 0x47800000) bits = size > 0x7f800000 ? 0x7e00 | (size >> 13 & 0x3ff) : 0x7c00;
      return (uint16_t)(bits | (ak_f32_bits(x) >> 16 & 0x8000));
  }
]]

---Converts `x` to the float `near`, rounding to odd, so that rounding again gives the same result
---as rounding once.
---@param from Type
---@return string
local function narrow_to_odd(from)
  if from.name == "f32" or from.size <= 2 then return "float near = (float)x;" end
  if from.kind == "float" then
    return fill [[
      float near = (float)x;
      if (x == x && (double)near != x)
          near = ak_f32_from_bits((ak_f32_bits(near) - (fabs((double)near) > fabs(x))) | 1);
    ]]
  end
  return fill([[
    uint64_t size = ${negative} ? 0 - (uint64_t)x : (uint64_t)x;
    float unit = ${negative} ? -1.0f : 1.0f;
    for (; size >> 24; unit *= 2) size = size >> 1 | (size & 1);
    float near = (float)size * unit;
  ]], { negative = from.signed and "x < 0" or "0" })
end

---The body of a function that takes `x`, a `from`, and returns it as a `to`. Where the way leads
---through another conversion, `call` gives an expression for that.
---@param from Type
---@param to Type
---@param call fun(from: Type, to: Type, value: string): string
---@return string? body nil if a cast does it
function conversions.body(from, to, call)
  if from == to and from.kind ~= "bool" then return nil end
  if from.name == "f16" or from.name == "bf16" then
    local wide = from.name == "f16" and "ak_f16_to_f32(x)" or "ak_f32_from_bits((uint32_t)x << 16)"
    return ("return %s;"):format(call(types.f32, to, wide))
  end
  if to.kind == "complex" then
    local re = from.part and call(from.part, to.part, "x.re") or call(from, to.part, "x")
    return ("return ak_make_%s(%s, %s);"):format(to.name, re, from.part and call(from.part, to.part, "x.im") or 0)
  end
  if to.kind == "bool" then return from.part and "return x.re != 0 || x.im != 0;" or "return x != 0;" end
  if from.kind == "bool" then return ("return %s;"):format(call(types.u8, to, "(uint8_t)(x != 0)")) end
  if to.name == "f16" then return narrow_to_odd(from) .. "\nreturn ak_f32_to_f16(near);" end
  if to.name == "bf16" then
    return fill([[
      ${narrow}
      uint32_t bits = ak_f32_bits(near);
      return (uint16_t)(near != near ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    ]], { narrow = narrow_to_odd(from) })
  end
  if from.kind == "float" and to.kind == "integer" then
    return fill([[
      if (x != x) return 0;
      if (x <= (${from.c})${to.lowest}) return ${to.lowest};
      if (x >= (${from.c})${to.highest}) return ${to.highest};
      return (${to.c})x;
    ]], { from = from, to = to })
  end
  return nil
end

return conversions
