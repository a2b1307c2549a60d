-- Running values that are more than a number, and the operators on them: a minimum or maximum with its position, a
-- recurrence with its factor, a product with its exponent, and on a GPU a logaddexp with its largest term.
local operators = require("operators")
local pairs_of = require("pairs")
local scaled = require("kit.scaled")
local sizes = require("sizes")

local paired = {}

---@param number Type
---@param beside Type
---@return Type
function paired.type(number, beside)
  local alignment = math.max(number.alignment, beside.alignment)
  local size = (sizes.cdiv(number.size, alignment) + sizes.cdiv(beside.size, alignment)) * alignment
  return { name = "pair", c = "ak_pair", kind = "custom", size = size, number = number, beside = beside,
    alignment = alignment, members = { number = number, beside = beside } }
end

local PAIR = [[
  typedef struct { ${number.c} number; ${beside.c} beside; } ak_pair;

  AK_FUNCTION ak_pair ak_pair_of(${number.c} number, ${beside.c} beside) {
      const ak_pair pair = {number, beside};
      return pair;
  }
]]

local RANKED = [[
  AK_FUNCTION ak_pair ${name}(ak_pair earlier, ak_pair later) {
      const ${c} a = earlier.number, b = later.number;
      const bool wins = (earlier.beside == ${nowhere} && later.beside >= 0) || (${wins});
      return ak_pair_of(wins ? b : a, wins ? later.beside : earlier.beside);
  }

  AK_FUNCTION ak_pair ak_rank(ak_views *io, ${c} x, int64_t k) { return ak_pair_of(x, ${unless_skipped}${position}); }
]]

-- A pair stands for number + log(1 + beside), so that to combine two takes no logarithm.
local LOGARITHMIC = [[
  AK_FUNCTION ak_pair ${name}(ak_pair a, ak_pair b) {
      const bool rises = !(a.number >= b.number);
      const ${c} gap = a.number == b.number ? 0 : -fabs(a.number - b.number); // Equal infinities have no difference.
      const ${c} share = exp(gap), rest = rises ? a.beside : b.beside;
      return ak_pair_of(rises ? b.number : a.number, (rises ? b.beside : a.beside) + fma(rest, share, share));
  }

  #define ak_logarithm(pair) ((pair).number + log1p((pair).beside))
]]

local RECURRENCE = [[
  AK_FUNCTION ${c} ak_number_plus(${c} a, ${c} b) {
      ${add}
  }

  AK_FUNCTION ${c} ak_number_times(${c} a, ${c} b) {
      ${multiply}
  }

  AK_FUNCTION ak_pair ${name}(ak_pair a, ak_pair b) {
      @if is_scaled
      const ${c} state = ak_number_plus(ak_scaled_apply(b.beside, a.number), b.number);
      return ak_pair_of(state, ak_scaled_times(a.beside, b.beside));
      @else
      // The steps come one at a time, so nobody needs a product of factors.
      return ak_pair_of(ak_number_plus(ak_number_times(b.beside, a.number), b.number), a.beside);
      @end
  }

  @if appends
  // Takes one element. After four, the total must be tidied.
  AK_FUNCTION ak_pair ak_append(ak_pair total, ak_pair item) {
      total.number = ${name}(total, item).number;
      total.beside.mantissa = ak_mantissa_times(total.beside.mantissa, item.beside.mantissa);
      return total;
  }

  #define ak_tidied(total) ak_pair_of(total.number, ak_rescaled(total.beside.mantissa, total.beside.exponent))
  @end
]]

---@param type Type a pair
---@param number string
---@return string what it has beside a term with that factor
function paired.factor(type, number) return type.beside.mantissa and ("ak_scaled_of(%s)"):format(number) or number end

---A number that comes from no element, such as init.
---@param type Type of the running values
---@param number string
---@param is_neutral? boolean
---@return string
function paired.seed(type, number, is_neutral)
  if type.mantissa then return ("ak_scaled_of(%s)"):format(number) end
  local beside = type.beside.kind == "integer" and (is_neutral and pairs_of.NOWHERE or -1)
      or type.is_logarithmic and "-0.0f" or paired.factor(type, operators.mul.neutral(type.number))
  return ("ak_pair_of(%s, %s)"):format(number, beside)
end

---@param type Type of the running values
---@param value string
---@return string what users see of it
function paired.number(type, value)
  local form = type.mantissa and "ak_unscaled(%s)" or type.is_logarithmic and "ak_logarithm(%s)" or "%s.number"
  return type.number and form:format(value) or value
end

---@param k Kit
function paired.install(k)
  local problem, value, number = k.problem, k.problem.value, k.problem.number
  if value.mantissa then
    scaled.install(k, value)
    return k.define("#define ${name} ak_scaled_times", { name = k.operator })
  end
  k.define(PAIR, value)
  if value.is_logarithmic then return k.define(LOGARITHMIC, { name = k.operator, c = number.c }) end
  if problem.multiplies then
    if not problem.in_sequence then scaled.install(k, value.beside) end
    return k.define(RECURRENCE, { name = k.operator, c = number.c, is_scaled = not problem.in_sequence,
      add = operators.add.scalar(number), multiply = scaled.product(k, number),
      appends = scaled.is_roomy(problem, value.beside) and not problem.segmented })
  end
  k.define(RANKED, {
    name = k.operator, c = number.c, nowhere = pairs_of.NOWHERE, wins = pairs_of.wins(problem.op.name, number),
    unless_skipped = problem.op.name:find("^nan") ~= nil and "x != x ? -1 : ",
    position = problem.reverse and "io->length - 1 - k" or "k",
  })
end

return paired
