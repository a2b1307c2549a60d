-- ak_scaled: a product of floats as a mantissa and an exponent of its own. The product of a run of factors may leave
-- the type's range where a loop's running value does not, and in f32 it rounds with a bias if they are near 1.
local operators = require("operators")
local types = require("types")

local scaled = {}

local SCALED = [[
  typedef struct { ${M} mantissa; int64_t exponent; } ak_scaled;

  AK_FUNCTION ${M} ak_mantissa_times(${M} a, ${M} b) {
      ${product}
  }

  AK_FUNCTION ${M} ak_mantissa_shifted(${M} x, int by) { return ${shifted}; }

  // Afterwards so near 1, if it is finite and not 0, that dozens can be multiplied with no further care.
  AK_FUNCTION ak_scaled ak_rescaled(${M} mantissa, int64_t exponent) {
      ak_scaled x = {mantissa, exponent};
      const ${real} size = ${size};
      if ((size < 0x1p-${reach}f && size > 0) || (size > 0x1p${reach}f && size < INFINITY)) {
          int shift;
          @if is_complex
          frexp(size, &shift);
          x.mantissa = ak_mantissa_shifted(mantissa, -shift);
          @else
          x.mantissa = frexp(mantissa, &shift);
          @end
          x.exponent += shift;
      }
      return x;
  }

  AK_FUNCTION ak_scaled ak_scaled_of(${T} x) { return ak_rescaled(${widened}, 0); }

  AK_FUNCTION ak_scaled ak_scaled_times(ak_scaled a, ak_scaled b) {
      return ak_rescaled(ak_mantissa_times(a.mantissa, b.mantissa), a.exponent + b.exponent);
  }

  AK_FUNCTION ${T} ak_unscaled(ak_scaled x) {
      const int shift = x.exponent < -4096 ? -4096 : x.exponent > 4096 ? 4096 : (int)x.exponent;
      const ${M} whole = shift ? ak_mantissa_shifted(x.mantissa, shift) : x.mantissa;
      return ${narrowed};
  }

  AK_FUNCTION ${T} ak_scaled_apply(ak_scaled factor, ${T} x) {
      if (factor.exponent) return ak_unscaled(ak_scaled_times(factor, ak_scaled_of(x)));
      const ${M} whole = ak_mantissa_times(factor.mantissa, ${widened});
      return ${narrowed};
  }
]]

---@param problem Problem
---@param device Device
---@return Type
function scaled.type(problem, device)
  local number = problem.number
  local mantissa = not device.fp64 and number or number.part and types.c128 or types.f64
  return { name = "scaled", c = "ak_scaled", kind = "custom", number = number, mantissa = mantissa,
    size = math.max(mantissa.size, 8) + 8, alignment = 8 }
end

-- A recurrence multiplies only a few mantissas at a time, and as an f64 any f32 is near enough to 1 for that.
local ROOMY = [[
  AK_FUNCTION ak_scaled ak_rescaled(double mantissa, int64_t exponent) {
      const bool is_small = fabs(mantissa) < 0x1p-400, is_large = fabs(mantissa) > 0x1p400;
      ak_scaled x = {mantissa, exponent};
      if (is_small || is_large) x.mantissa *= is_small ? 0x1p600 : 0x1p-600, x.exponent += is_small ? -600 : 600;
      return x;
  }

  AK_FUNCTION ak_scaled ak_scaled_of(float x) {
      const ak_scaled plain = {x, 0};
      return plain;
  }

  AK_FUNCTION float ak_scaled_apply(ak_scaled factor, float x) {
      const double whole = factor.mantissa * x, step = factor.exponent < 0 ? 0x1p-600 : 0x1p600;
      // Two steps take any product out of the range of an f32.
      const bool is_near = factor.exponent >= -600 && factor.exponent <= 600;
      const float product = (float)(factor.exponent == 0 ? whole : is_near ? whole * step : whole * step * step);
      return ${zero_wins} & ((factor.mantissa == 0) | (x == 0)) ? 0 : product;
  }
]]

---@param problem Problem
---@param type Type
---@return boolean
function scaled.is_roomy(problem, type)
  return problem.op.name == "recurrence" and problem.number == types.f32 and type.mantissa == types.f64
end

---@param k Kit
---@param type Type
---@return string body of a function that multiplies `a` and `b`
function scaled.product(k, type)
  local if_zero = ("if (%s) return %s;\n"):format(
    type.part and "(a.re == 0 && a.im == 0) || (b.re == 0 && b.im == 0)" or "(a == 0) | (b == 0)",
    operators.add.neutral(type))
  return (k.problem.op.zero_wins and if_zero or "") .. operators.mul.scalar(type)
end

---@param k Kit
---@param type Type from scaled.type
function scaled.install(k, type)
  local number, mantissa = assert(type.number), assert(type.mantissa)
  local real = mantissa.part or mantissa
  if scaled.is_roomy(k.problem, type) then k.define(ROOMY, { zero_wins = k.problem.op.zero_wins and 1 or 0 }) end
  k.define(SCALED, {
    T = number.c, M = mantissa.c, real = real.c, is_complex = mantissa.part ~= nil,
    reach = real.size == 8 and 16 or 3, product = scaled.product(k, mantissa),
    size = mantissa.part and "fmax(fabs(mantissa.re), fabs(mantissa.im))" or "fabs(mantissa)",
    shifted = mantissa.part and ("ak_make_%s(ldexp(x.re, by), ldexp(x.im, by))"):format(mantissa.name)
        or "ldexp(x, by)",
    widened = k.convert(number, mantissa, "x"), narrowed = k.convert(mantissa, number, "whole"),
  })
end

return scaled
