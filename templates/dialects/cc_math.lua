-- Elementary functions with no branch and no call, so that a compiler can put the loop around them in SIMD. Every
-- operation is IEEE's, so a vector and a single number get the same bits. docs/host.md gives their errors.
--
-- Each is written once, for both formats: `R` is the float type and `U` the unsigned one of its size.
local fill = require("text").fill
local series = require("dialects.cc_series")

local cc_math = {}

local SOURCE = [[
  U to_bits(R x) { return (union { R real; U bits; }){.real = x}.bits; }

  R from_bits(U x) { return (union { R real; U bits; }){.bits = x}.real; }

  // Given `?:`, GCC copies what follows into both arms, and then has to blend the copies.
  R pick(int truth, R yes, R no) { return from_bits(to_bits(no) ^ ((to_bits(no) ^ to_bits(yes)) & -(U)truth)); }

  R fmin(R x, R y) { const R less = x < y ? x : y; return y == y ? less : x; }

  R fmax(R x, R y) { const R more = x > y ? x : y; return y == y ? more : x; }

  R round(R x) {
      const R whole = trunc(x);
      return copysign(fabs(whole) + pick(2 * fabs(x - whole) >= 1, 1, 0), x);
  }

  R sum_error(R a, R b) {
      const R sum = a + b, part = sum - a;
      return (a - (sum - part)) + (b - part);
  }

  // ---- Exponentials: 2^n e^r, where n is whole and |r| is at most ln(2) / 2 ----

  // The sum has n + 2 * bias above a few bits of fraction. Dropping those rounds alike in every rounding mode.
  U halvings(R x, R factor) { return to_bits(fma(x, factor, ${shifter} + (R)0.5)) & ~(U)255; }

  R count_of(U halved) { return from_bits(halved) - ${shifter}; }

  // Two factors reach subnormal results. At the ends of the range one of them is exactly 0 or infinite.
  R scaled(R x, U halved) {
      const U both = halved << (${fraction} - 8), first = both >> 1 & to_bits(INFINITY);
      return x * from_bits(first) * from_bits(both - first);
  }

  // Gives NaN for NaN. Each line is one instruction, but GCC sees that only if it does not know the limits.
  R within(R x, const R *limits) {
      const R least = limits[0], most = limits[1];
      x = x < least ? least : x;
      return most < x ? most : x;
  }

  R within_exp(R x) {
      ${limits} = {${exp_least}, ${exp_most}};
      return within(x, limits);
  }

  R exp_rest(R x, U halved) { return fma(count_of(halved), -${ln2_low}, fma(count_of(halved), -${ln2}, x)); }

  // Halves the result once for every 256 of `by`.
  R lowered_exp(R x, U by) {
      x = within_exp(x);
      const U n = halvings(x, ${log2e});
      const R r = exp_rest(x, n);
      return scaled(fma(r * r, ${exp_series}, r) + 1, n - by);
  }

  R exp(R x) { return lowered_exp(x, 0); }

  // e^x / 2, which is finite a little after e^x is not.
  R half_exp(R x) { return lowered_exp(x, 256); }

  R exp2(R x) {
      ${limits} = {-2 * ${bias}, 2 * ${bias} + 1};
      x = within(x, limits);
      const U n = halvings(x, 1);
      const R r = (x - count_of(n)) * ${ln2};
      return scaled(fma(r * r, ${exp_series}, r) + 1, n);
  }

  // e^x - 1, times a power of two. Its product with 2^n must be a normal number.
  R small_expm1(R x, R scale) {
      const U n = halvings(x, ${log2e});
      const R r = exp_rest(x, n), power = from_bits((n << (${fraction} - 8)) - 2 * to_bits(1) + to_bits(scale));
      return fma(power, fma(r * r, ${expm1_series}, r), power - scale);
  }

  R expm1(R x) {
      ${limits} = {-${fraction}, ${overflows}};
      const R y = 2 * small_expm1(within(x, limits), 0.5);
      return pick(fabs(x) < ${negligible}, x, y);
  }

  R tanh(R x) {
      static R limit __attribute__((used)) = 20;
      const R most = limit, size = fabs(x), m = small_expm1(2 * (most < size ? most : size), 1);
      return copysign(m / (m + 2), x);
  }

  R cosh(R x) {
      const R half = half_exp(fabs(x));
      return half + (R)0.25 / half;
  }

  R sinh(R x) {
      const R size = fabs(x), half = half_exp(size), z = x * x;
      return copysign(pick(size < 1, fma(size * z, ${sinh_series}, size), half - (R)0.25 / half), x);
  }

  // ---- Logarithms: x is 2^n (1 + f), and log(1 + f) is 2 atanh(s), where s = f / (2 + f) ----

  // The bits of x, as if it were normal, moved so that the exponent turns over at the root of 2.
  U turned(R x) {
      const R raised = from_bits(to_bits(x) + ((U)${fraction} << ${fraction}));
      return to_bits(pick(x < ${least_normal}, x * ${unit}, raised)) + (to_bits(1) - to_bits(M_SQRT1_2));
  }

  R doublings(R x) {
      return from_bits(turned(x) >> ${fraction} | to_bits(${unit})) - (${unit} + ${bias} + ${fraction});
  }

  R log_rest(R x) { return from_bits((turned(x) & (((U)1 << ${fraction}) - 1)) + to_bits(M_SQRT1_2)) - 1; }

  // What log(1 + f) is short of f.
  R log_lag(R f) {
      const R s = f / (2 + f), z = s * s;
      return s * fma(-z, ${log_series}, f);
  }

  R log_edges(R x, R usual) {
      return pick(x < (R)INFINITY, pick(x > 0, usual, pick(x == 0, -INFINITY, NAN)), x);
  }

  R log(R x) {
      const R n = doublings(x), f = log_rest(x);
      return log_edges(x, fma(n, ${ln2}, f - fma(n, -${ln2_low}, log_lag(f))));
  }

  R log2(R x) {
      const R f = log_rest(x);
      return log_edges(x, fma(f - log_lag(f), ${log2e}, doublings(x)));
  }

  R log1p(R x) {
      const R whole = 1 + x, n = doublings(whole), f = log_rest(whole), lost = sum_error(1, x) / whole;
      const R y = log_edges(whole, fma(n, ${ln2}, f - (fma(n, -${ln2_low}, log_lag(f)) - lost)));
      return pick(fabs(x) < ${negligible}, x, y);
  }

  // ---- What must be exact where the result is, as pow(10, 2) is: in twice the digits ----

  // log(x) is the result plus *low.
  R long_log(R x, R *low) {
      const R n = doublings(x), f = log_rest(x), inverse = 1 / (2 + f);
      const R s = f * inverse, s_low = fma(-s, f, f - 2 * s) * inverse;
      const R z = s * s, cube = z * s, cube_low = fma(fma(s, s, -z), s, fma(z, s, -cube));
      const R third = cube * ${two_thirds}, third_low = fma(cube, ${two_thirds}, -third)
          + fma(cube_low, ${two_thirds}, cube * ${two_thirds_low});
      const R whole = n * ${ln2}, whole_low = fma(n, ${ln2_low}, fma(n, ${ln2}, -whole));
      const R near = 2 * s + third, high = whole + near;
      const R rest = fma(cube * z, ${long_log_series}, fma(2 * s_low, fma(z, z, z) + 1, third_low) + whole_low
          + (2 * s - near + third) + (whole - high + near));
      *low = high - (high + rest) + rest;
      return log_edges(x, high + rest);
  }

  R log10(R x) {
      @if is_single
      return (R)(ak_c_log(x) * M_LOG10E);
      @else
      R low;
      const R high = long_log(x, &low);
      return log_edges(x, fma(high, ${log10e}, fma(high, ${log10e_low}, low * ${log10e})));
      @end
  }

  R positive_pow(R x, R y) {
      @if is_single
      return (R)ak_c_exp(y * ak_c_log(x));
      @else
      R log_low;
      const R log_high = long_log(x, &log_low), product = y * log_high;
      const R high = within_exp(product);
      const R low = pick(high == product, fma(y, log_low, fma(y, log_high, -product)), 0);
      const U n = halvings(high, ${log2e});
      const R r = fma(count_of(n), -${ln2}, high), r_low = fma(count_of(n), -${ln2_low}, low);
      const R first = 1 + r, rest = r * r * ${expm1_series};
      return scaled(first + (fma(r_low, first + rest, 1 - first + r) + rest), n);
      @end
  }

  R pow(R x, R y) {
      if (__builtin_constant_p(y) && (y == 2 || y == 1 || y == -1)) return y == 2 ? x * x : y == 1 ? x : 1 / x;
      const R size = pick((y == 0) | (x == 1) | ((x == -1) & (y == y)), 1, positive_pow(fabs(x), y));
      return pick(trunc(y) == y, pick(trunc(y / 2) * 2 == y, size, copysign(size, x)),
          pick((x < 0) & (x > -(R)INFINITY), NAN, size));
  }

  R exp10(R x) { return positive_pow(10, x); }

  // ---- Circular functions: x is so many quarter turns and a small angle ----

  // The table's row for an exponent has the digits of 2 / pi from where they stop giving whole turns.
  R small_angle(R x, U *quarters) {
      static const double digits[] = {
          ${digits}};
      const U exponent = to_bits(pick(fabs(x) < 1, 1, fabs(x))) - to_bits(1);
      const uint64_t row = exponent >> (${fraction} + 4) & (${rows} - 1);
      @if is_single
      const double first = digits[row], n = ak_c_floor(ak_c_fma(x, first, 0.5));
      const R angle = (R)(ak_c_fma(x, digits[row + ${rows}], ak_c_fma(x, first, -n)) * M_PI_2);
      @else
      // Products are kept whole, as two numbers each, and what is taken from them is taken exactly.
      const R y = from_bits(to_bits(x) - (row << (${fraction} + 4)));
      const R d0 = digits[row], d1 = digits[row + ${rows}], d2 = digits[row + 2 * ${rows}];
      const R h0 = y * d0, l0 = fma(y, d0, -h0), h1 = y * d1, l1 = fma(y, d1, -h1), h2 = y * d2;
      const R a = fma(trunc(h0 / 4), -4, h0) + fma(trunc(l0 / 4), -4, l0);
      const R n1 = trunc(h1), b = h1 - n1, n0 = floor(a + b + 0.5), n = n0 + n1;
      const R upper = a - n0 + b, lower = l1 + h2, high = upper + lower;
      const R low = sum_error(a - n0, b) + sum_error(upper, lower)
          + (sum_error(l1, h2) + fma(y, digits[row + 3 * ${rows}], fma(y, d2, -h2)));
      const R angle = fma(high, M_PI_2, fma(high, ${half_pi_low}, low * M_PI_2)) + (x - x);
      @end
      *quarters = (U)ak_c_to_bits(n + 0x1.8p52);
      return pick(fabs(x) < (R)0.75, x, angle);
  }

  R turned_sin(R angle, U quarters) {
      const R z = angle * angle, sine = copysign(fma(angle * z, ${sin_series}, angle), angle);
      const R cosine = fma(z, fma(z, ${cos_series}, (R)-0.5), 1);
      return from_bits(to_bits(pick(quarters & 1, cosine, sine)) ^ quarters >> 1 << (8 * sizeof(U) - 1));
  }
]]

local FUNCTIONS = {}
for definition, name in SOURCE:gmatch("(  [RU] ([%w_]+)%b() %b{})") do FUNCTIONS[name] = definition end

for name, result in pairs { sin = "turned_sin(angle, quarters)", cos = "turned_sin(angle, quarters + 1)",
  tan = "turned_sin(angle, quarters) / turned_sin(angle, quarters + 1)" } do
  FUNCTIONS[name] = fill([[
    R ${name}(R x) {
        U quarters;
        const R angle = small_angle(x, &quarters);
        return ${result};
    }
  ]], { name = name, result = result })
end

---Those that are instructions.
local PLAIN = { fma = true, fabs = true, copysign = true, floor = true, trunc = true }

local TWO_OVER_PI = "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921c"
    .. "fe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d"
    .. "1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046"

---@param first integer the place of the first, where that of a half is 1
---@return number # 53 binary digits of 2 / pi, as a whole number
local function digits_from(first)
  local digits = 0
  for place = math.max(first, 1), first + 52 do
    local at = (place + 3) // 4
    digits = digits << 1 | tonumber(TWO_OVER_PI:sub(at, at), 16) >> (-place % 4) & 1
  end
  return digits
end

---@class FloatFormat
---@field R string
---@field U string
---@field suffix string
---@field fraction integer  bits
---@field bias integer
---@field terms table<string, integer>  of each series

---@type table<string, FloatFormat>
local FORMATS = {
  float = { R = "float", U = "uint32_t", suffix = "f", fraction = 23, bias = 127,
    terms = { exp = 5, expm1 = 6, sinh = 4, log = 3, long_log = 3, sin = 3, cos = 3 } },
  double = { R = "double", U = "uint64_t", suffix = "", fraction = 52, bias = 1023,
    terms = { exp = 10, expm1 = 11, sinh = 7, log = 7, long_log = 8, sin = 6, cos = 6 } },
}

local LN2 = 0x1.62e42fefa39efp-1
local factorial = series.factorial

---Each is in a variable, which stays within the interval.
local SERIES = {
  exp = { "r", -0.35, 0.35, function(power) return 1 / factorial(power + 2) end },
  sinh = { "z", 0, 1, function(power) return 1 / factorial(2 * power + 3) end },
  log = { "z", 0, 0.0295, function(power) return 2 / (2 * power + 3) end },
  long_log = { "z", 0, 0.0295, function(power) return 2 / (2 * power + 5) end },
  sin = { "z", 0, 0.62, function(power) return -(-1) ^ power / factorial(2 * power + 3) end },
  cos = { "z", 0, 0.62, function(power) return (-1) ^ power / factorial(2 * power + 4) end },
}
SERIES.expm1 = SERIES.exp

---@param format FloatFormat
---@return string[] lines of the table in small_angle; for doubles, a row is scaled as its operands are
local function digit_table(format)
  local lines, is_single = {}, format.R == "float"
  for piece = 0, is_single and 1 or 3 do
    for row = 0, format.bias // 16 do
      local first = 16 * row - format.fraction - 1 + 53 * piece
      local value = ("0x%xp%d,"):format(digits_from(first), (is_single and 0 or 16 * row) - first - 52)
      lines[#lines + (row % 4 == 0 and 1 or 0)] = row % 4 == 0 and value or lines[#lines] .. " " .. value
    end
  end
  return lines
end

---What fills the holes of FUNCTIONS. The long ones are worked out only if they are asked for.
---@param format FloatFormat
---@return table
local function holes_of(format)
  local is_single, fraction, bias = format.R == "float", format.fraction, format.bias
  local function literal(value) -- With a point, whatever the locale.
    return ((value < 0 and "(%a%s)" or "%a%s"):format(value, format.suffix):gsub("(0x1)[^%xp]+", "%1."))
  end
  local ln2 = is_single and string.unpack("f", string.pack("f", LN2)) or LN2
  local holes = { is_single = is_single, fraction = fraction, bias = bias, rows = bias // 16 + 1,
    limits = "static R limits[] __attribute__((used))" }
  for name, value in pairs {
    ln2 = ln2, ln2_low = LN2 - ln2 + 0x1.abc9e3b39803fp-56, log2e = 1 / LN2, half_pi_low = 0x1.1a62633145c07p-54,
    log10e = 0x1.bcb7b1526e50ep-2, log10e_low = 0x1.95355baaafad3p-57,
    two_thirds = 2 / 3, two_thirds_low = 0x1p-53 / 3,
    unit = 2 ^ fraction, negligible = 2 ^ (-fraction - 2), least_normal = 2 ^ (1 - bias),
    shifter = 1.5 * 2 ^ (fraction - 8) + 2 * bias,
    exp_least = -2 * bias * LN2, exp_most = (2 * bias + 1) * LN2, overflows = (bias + 1.25) * LN2,
  } do
    holes[name] = literal(value)
  end
  return setmetatable(holes, { __index = function(_, hole)
    if hole == "digits" then return digit_table(format) end
    local name = hole:match("^(.*)_series$")
    local variable, low, high, term = table.unpack(SERIES[name])
    local coefficients, terms = series.economise(term, format.terms[name], low, high), {}
    for at, coefficient in ipairs(coefficients) do terms[at] = literal(coefficient) end
    return series.evaluate(terms, variable)
  end })
end

---@param name string such as "exp" or "expf"
---@return string? definition of ak_c_NAME
function cc_math.find(name)
  local plain = FUNCTIONS[name] and name or name:match("^(.*)f$")
  if not FUNCTIONS[plain or ""] then return nil end
  local format = FORMATS[plain == name and "double" or "float"]
  return "AK_FUNCTION " .. fill(FUNCTIONS[plain], holes_of(format)):gsub("([%a_][%w_]*)(%(?)", function(word, bracket)
    if bracket == "(" and (FUNCTIONS[word] or PLAIN[word]) then return ("ak_c_%s%s("):format(word, format.suffix) end
    return ((word == "R" or word == "U") and format[word] or word) .. bracket
  end)
end

return cc_math
