-- The scalar types, constants and overloaded functions of OpenCL C, and its vector types, in GNU C.
local fill = require("text").fill

local built_ins = {}

local BITS = { char = 8, uchar = 8, short = 16, ushort = 16, int = 32, uint = 32, long = 64, ulong = 64,
  float = 32, double = 64 }

local TYPES = {
  uchar = "unsigned char", ushort = "unsigned short", uint = "unsigned", ulong = "unsigned long", bool = "_Bool",
  size_t = "unsigned long", ptrdiff_t = "long", intptr_t = "long", uintptr_t = "unsigned long",
}

local CONSTANTS = {
  ["true"] = "1", ["false"] = "0", NULL = "((void *)0)", __constant = "const", __private = "", __global = "",
  INFINITY = "__builtin_inff()", HUGE_VALF = "__builtin_inff()", HUGE_VAL = "__builtin_inf()",
  NAN = '__builtin_nanf("")', MAXFLOAT = "FLT_MAX", CHAR_BIT = "8",
  CHAR_MIN = "(-128)", CHAR_MAX = "127", SCHAR_MIN = "(-128)", SCHAR_MAX = "127", UCHAR_MAX = "255",
  SHRT_MIN = "(-32768)", SHRT_MAX = "32767", USHRT_MAX = "65535",
  INT_MIN = "INT32_MIN", INT_MAX = "INT32_MAX", UINT_MAX = "UINT32_MAX",
  LONG_MIN = "INT64_MIN", LONG_MAX = "INT64_MAX", ULONG_MAX = "UINT64_MAX",
  M_LOG2E = "(1 / M_LN2)", M_LN10 = "2.30258509299404568402", M_LOG10E = "0.43429448190325182765",
  M_PI_2 = "(M_PI / 2)", M_PI_4 = "(M_PI / 4)", M_1_PI = "(1 / M_PI)", M_2_PI = "(2 / M_PI)",
  M_2_SQRTPI = "1.12837916709551257390", M_SQRT1_2 = "(M_SQRT2 / 2)",
}

---The C library's functions, by their parameters, of which x, y and z decide between float and double.
built_ins.C_FUNCTIONS = {
  { "x", [[acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor ilogb lgamma log
    log10 log1p log2 logb rint round sin sinh sqrt tan tanh tgamma trunc]] },
  { "x, y", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder" },
  { "x, y, z", "fma" },
  { "x, other", "frexp ldexp modf" },
}

local MATH = { exp10 = "x" }
for _, family in ipairs(built_ins.C_FUNCTIONS) do
  for name in family[2]:gmatch("%w+") do MATH[name] = family[1] end
end

---Each is an expression in its arguments a, b and c, which it sees as variables. `wide` holds any
---product of integers, `type` is that of a, and `bits` its width.
local FUNCTIONS = {
  isnan = "a != a", isinf = "!!__builtin_isinf(a)", isfinite = "!!__builtin_isfinite(a)",
  isnormal = "!!__builtin_isnormal(a)", signbit = "!!__builtin_signbit(a)",
  isequal = "a == b", isnotequal = "a != b", isgreater = "a > b", isgreaterequal = "a >= b", isless = "a < b",
  islessequal = "a <= b", islessgreater = "a < b || a > b", isordered = "a == a && b == b",
  isunordered = "a != a || b != b",
  min = "b < a ? b : a", max = "a < b ? b : a", clamp = "a > c ? c : a >= b ? a : b", select = "c ? b : a",
  abs = "_Generic(a, float: __builtin_fabsf(a), double: __builtin_fabs(a), default: ak_unsigned(a, a < 0 ? -a : a))",
  abs_diff = "ak_unsigned(a, a < b ? b - a : a - b)",
  sign = "a > 0 ? 1 : a < 0 ? -1 : a == a ? a : 0", step = "(__typeof__(a + b))!(b < a)", mix = "a + (b - a) * c",
  smoothstep = "__auto_type t = (c - a) / (b - a); t = t > 1 ? 1 : t > 0 ? t : 0; t * t * (3 - 2 * t)",
  mad = "a * b + c", rsqrt = "1 / sqrt(a)", recip = "1 / a", divide = "a / b", powr = "pow(a, b)",
  pown = "pow(a, b)", rootn = "(type)(a < 0 && b % 2 ? -pow(-a, 1.0 / b) : pow(a, 1.0 / b))",
  sinpi = "(type)sin(M_PI * remainder(a, 2.0))", cospi = "(type)cos(M_PI * remainder(a, 2.0))",
  tanpi = "(type)tan(M_PI * remainder(a, 1.0))", degrees = "a * (type)(180 / M_PI)", radians = "a * (type)(M_PI / 180)",
  maxmag = "fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b)",
  minmag = "fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b)",
  popcount = "(type)__builtin_popcountl(ak_unsigned(a, a))",
  clz = "(type)(a ? __builtin_clzl(ak_unsigned(a, a)) - (64 - bits) : bits)",
  ctz = "(type)(a ? __builtin_ctzl(a) : bits)",
  rotate = "(type)(ak_unsigned(a, a) << (b & (bits - 1)) | ak_unsigned(a, a) >> (-b & (bits - 1)))",
  bitselect = "(type)((a & ~c) | (b & c))", mul24 = "a * b", mad24 = "a * b + c",
  hadd = "(type)(((wide)a + b) >> 1)", rhadd = "(type)(((wide)a + b + 1) >> 1)",
  mul_hi = "(type)((wide)a * b >> bits)", mad_hi = "(type)(((wide)a * b >> bits) + c)",
  add_sat = "ak_saturate(a, (wide)a + b)", sub_sat = "ak_saturate(a, (wide)a - b)",
}

local WORDS = { a = "ak_a", b = "ak_b", c = "ak_c", t = "ak_t", type = "__typeof__(ak_a)", wide = "__int128",
  bits = "(8 * (int)sizeof ak_a)" }

local HELPERS = {
  ak_unsigned = [[
    #define ak_unsigned(like, x) _Generic((char (*)[sizeof(like)])0, char (*)[1]: (uint8_t)(x), \
        char (*)[2]: (uint16_t)(x), char (*)[4]: (uint32_t)(x), default: (uint64_t)(x))
  ]],
  ak_saturate = [[
    #define ak_saturate(like, x) ({ \
        const __int128 ak_x = (x), ak_most = ak_unsigned(like, -1) >> ((__typeof__(like))-1 < 0); \
        const __int128 ak_least = (__typeof__(like))-1 < 0 ? -ak_most - 1 : 0; \
        (__typeof__(like))(ak_x < ak_least ? ak_least : ak_x > ak_most ? ak_most : ak_x); })
  ]],
}

---@param name string
---@param plain string the function that it stands for
---@return string?
local function define_function(name, plain)
  local parameters = MATH[plain]
  if parameters then
    local deciding = parameters:gsub(", other", ""):gsub("%a", "(%0)"):gsub(",", " +")
    return ("#define %s(%s) _Generic(%s, float: ak_c_%sf, default: ak_c_%s)(%s)"):format(name, parameters, deciding,
      plain, plain, parameters)
  end
  local expression = FUNCTIONS[plain]
  if not expression then return nil end
  local names, copies = {}, {}
  for letter in ("abc"):gmatch(".") do
    if expression:find("%f[%w_]" .. letter .. "%f[^%w_]") then
      names[#names + 1], copies[#names + 1] = letter, ("const __auto_type ak_%s = (%s);"):format(letter, letter)
    end
  end
  return ("#define %s(%s) ({ %s %s; })"):format(name, table.concat(names, ", "), table.concat(copies, " "),
    (expression:gsub("[%a_][%w_]*", WORDS)))
end

---A built-in function has no address, so each gets a wrapper for _Generic to choose.
---@param name string
---@return string?
local function define_wrapper(name)
  local plain = MATH[name] and name or name:match("^(.*)f$")
  local parameters = MATH[plain or ""]
  if not parameters then return nil end
  local real = plain == name and "double" or "float"
  local other = ({ frexp = "int *", ldexp = "int ", modf = real .. " *" })[plain] or ""
  return ("AK_FUNCTION %s ak_c_%s(%s) { return __builtin_%s(%s); }"):format(plain == "ilogb" and "int" or real, name,
    parameters:gsub("%f[%w][xyz]%f[%W]", real .. " %0"):gsub("other", other .. "%0"), name, parameters)
end

---@param name string
---@return string?
local function define_by_type(name)
  local verb = name:match("^as_") or name:match("^convert_") or ""
  local element, lanes = name:sub(#verb + 1):match("^(%l+)(%d*)$")
  local bits = BITS[element]
  if not bits then return nil end
  if verb == "" then
    if not ({ ["2"] = 1, ["4"] = 1, ["8"] = 1, ["16"] = 1 })[lanes] then return nil end
    return ("typedef %s __attribute__((vector_size(%d))) %s;"):format(element == "char" and "signed char" or element,
      bits // 8 * lanes, name)
  end
  if verb == "convert_" or verb == "as_" and lanes ~= "" then
    return ("#define %s(x) ((%s%s)(x))"):format(name, element, lanes)
  end
  return ("#define %s(x) (((union { __typeof__(x) from; %s to; }){x}).to)"):format(name, element)
end

---@param name string
---@return string? definition
function built_ins.find(name)
  if TYPES[name] then return ("typedef %s %s;"):format(TYPES[name], name) end
  if CONSTANTS[name] then return ("#define %s %s"):format(name, CONSTANTS[name]) end
  if name:find("^M_[%u%d_]+_F$") then return ("#define %s ((float)%s)"):format(name, name:sub(1, -3)) end
  if HELPERS[name] then return fill(HELPERS[name]) end
  if name:find("^ak_c_") then return define_wrapper(name:sub(6)) end
  if not MATH[name] and MATH[name:match("^(.*)f$") or ""] then return ("#define %s ak_c_%s"):format(name, name) end
  if name == "recip" or name == "divide" then return nil end
  return define_function(name, name:match("^native_(.*)") or name:match("^half_(.*)") or name) or define_by_type(name)
end

---Vectors' swizzles and literals have no form in GCC's C; the rest is rare.
local OPENCL_ONLY = { "^convert_%l+%d*_%l+", "^convert_%l+%d+$", "^vload", "^vstore", "^__kernel$" }

---@param name string
---@return boolean
function built_ins.is_opencl_only(name)
  local element, lanes = name:match("^(%l+)(%d+)$")
  if BITS[element] then return ("2 3 4 8 16"):find("%f[%d]" .. lanes .. "%f[%D]") ~= nil end
  for _, pattern in ipairs(OPENCL_ONLY) do
    if name:find(pattern) then return true end
  end
  return false
end

return built_ins
