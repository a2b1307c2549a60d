-- The names from <stdint.h>, <float.h> and <math.h> that source text may use in either dialect.
local types = require("types")

---@param k Kit
return function(k)
  for _, bits in ipairs { 8, 16, 32, 64 } do
    k.define_macro(("INT%d_MIN"):format(bits), types["i" .. bits].lowest)
    k.define_macro(("INT%d_MAX"):format(bits), types["i" .. bits].highest)
    k.define_macro(("UINT%d_MAX"):format(bits), types["u" .. bits].highest)
    k.define_macro(("INT%d_C(x)"):format(bits), bits == 64 and "x##l" or "x")
    k.define_macro(("UINT%d_C(x)"):format(bits), bits == 64 and "x##ul" or bits == 32 and "x##u" or "x")
  end
  k.define_macro("FLT_MAX", "0x1.fffffep127f")
  k.define_macro("FLT_MIN", "0x1p-126f")
  k.define_macro("FLT_EPSILON", "0x1p-23f")
  k.define_macro("DBL_MAX", "0x1.fffffffffffffp1023")
  k.define_macro("DBL_MIN", "0x1p-1022")
  k.define_macro("DBL_EPSILON", "0x1p-52")
  k.define_macro("M_E", "2.71828182845904523536")
  k.define_macro("M_LN2", "0.69314718055994530942")
  k.define_macro("M_PI", "3.14159265358979323846")
  k.define_macro("M_SQRT2", "1.41421356237309504880")
  k.define "AK_FUNCTION int64_t ak_min(int64_t a, int64_t b) { return b < a ? b : a; }"
end
