-- ak_prefix: all that precedes an element, on its way down from the slice through tiles, warps and threads.
--
-- A float sum must never fall at a positive term, nor a product rise at a factor below 1. Rounding is monotone, so that
-- holds if every piece is scanned from nothing, and the last result of the piece before it is then combined with each
-- of its elements. So where a problem `nests`, a prefix keeps one value for each level of pieces, and they are applied
-- from the inside out; and whatever folds a piece must group it as its scan does. For all else a prefix is a T.
local accumulator = require("kit.accumulator")
local operators = require("operators")

local prefix = {}

local PLAIN = [[
  typedef T ak_prefix;

  AK_FUNCTION ak_prefix ak_no_prefix(void) {
      const T blank = AK_BLANK;
      return blank;
  }

  // Goes into a piece, within which `inner` comes first. Either may be absent.
  #define ak_enter(outer, has_outer, inner, has_inner) ${enter}

  #define ak_enter_sum(outer, has_outer, sum, has_sum) ak_enter(outer, has_outer, ak_accumulated(sum), has_sum)

  #define ak_enter_last(outer) (outer)

  #define ak_extended(prefix, has_prefix, x) ((has_prefix) ? ak_combine(prefix, x) : (x))

  #define ak_reached(prefix) (prefix)
]]

local NESTED = [[
  // The innermost level is the first. Those that are absent hold the identity.
  typedef struct { T levels[AK_LEVELS]; } ak_prefix;

  AK_FUNCTION T ak_identity(void) {
      const T identity = ${identity};
      return identity;
  }

  AK_FUNCTION T ak_opening(ak_views *io) {
      const T opening = ${opening};
      return opening;
  }

  AK_FUNCTION ak_prefix ak_no_prefix(void) {
      ak_prefix prefix;
      #pragma unroll
      for (int level = 0; level < AK_LEVELS; level++) prefix.levels[level] = ak_identity();
      return prefix;
  }

  // Not in place: LLVM would make a memmove of that, and keep the levels in memory.
  AK_FUNCTION ak_prefix ak_nest(ak_prefix outer, T inner) {
      ak_prefix prefix;
      #pragma unroll
      for (int level = 0; level < AK_LEVELS; level++) prefix.levels[level] = level ? outer.levels[level - 1] : inner;
      return prefix;
  }

  // Goes into a piece, within which `inner` comes first. Either may be absent.
  #define ak_enter(outer, has_outer, inner, has_inner) ak_nest(outer, (has_inner) ? (inner) : ak_identity())

  @if compensates
  AK_FUNCTION ak_prefix ak_nest_sum(ak_prefix outer, ak_accumulator sum) {
      @if segmented
      const T base = {sum.base, sum.recent.head}, recent = {sum.recent.value, 0};
      return ak_nest(ak_nest(outer, base), recent);
      @else
      return ak_nest(ak_nest(outer, sum.base), sum.recent);
      @end
  }

  #define ak_enter_sum(outer, has_outer, sum, has) ak_nest_sum(outer, (has) ? (sum) : ak_accumulator_of(ak_identity()))
  @else
  #define ak_enter_sum ak_enter
  @end

  // Goes into a piece whose elements are taken one by one.
  #define ak_enter_last(outer) ak_nest(outer, ak_identity())

  AK_FUNCTION ak_prefix ak_extended(ak_prefix prefix, bool has_prefix, T x) {
      prefix.levels[0] = ak_combine(prefix.levels[0], x);
      return prefix;
  }

  // The running value.
  AK_FUNCTION T ak_reached(ak_prefix prefix) {
      T y = prefix.levels[0];
      #pragma unroll
      for (int level = 1; level < AK_LEVELS; level++) {
          @if is_scaled
          @if segmented
          if (y.head) continue;
          y.head = prefix.levels[level].head;
          @end
          y${value}.mantissa *= prefix.levels[level]${value}.mantissa;
          y${value}.exponent += prefix.levels[level]${value}.exponent;
          @else
          y = ak_combine(prefix.levels[level], y);
          @end
      }
      return y;
  }
]]

---Each layer makes room for the levels that it enters, before the first launch that scans.
---@param k Kit
---@param levels integer
function prefix.reserve(k, levels) k.levels = k.levels + levels end

---@param k Kit
function prefix.reserve_sum(k) prefix.reserve(k, accumulator.compensates(k.problem) and 2 or 1) end

---@param before string a T, which counts only if `first` is not 0
---@return string prefix of the part of a slice that begins at `first`
function prefix.of_part(before) return ("ak_enter(ak_no_prefix(), false, %s, first > 0)"):format(before) end

---@param k Kit gains levels
function prefix.install(k)
  local problem = k.problem
  k.levels = 0
  if not problem.nests then
    return k.define(PLAIN, { enter = "(!(has_inner) ? (outer) : (has_outer) ? ak_combine(outer, inner) : (inner))" })
  end
  local is_scaled = problem.value.mantissa ~= nil
  local identity = is_scaled and "{1, 0}" or operators.add.identity(problem.value)
  k.define_late("AK_LEVELS", function() return "#define AK_LEVELS " .. k.levels end)
  local function lifted(value) return problem.segmented and ("{%s, 0}"):format(value) or value end
  k.define(NESTED, {
    identity = lifted(identity), opening = lifted(k.opening or identity), value = problem.segmented and ".value",
    segmented = problem.segmented, is_scaled = is_scaled, compensates = accumulator.compensates(problem),
  })
end

return prefix
