-- A span's steps for any operator. There may be no identity, so the first element begins the sum.
local accumulator = require("kit.accumulator")

local scalar_steps = {}

local ENDS = [[
  typedef ak_accumulator ak_folding;

  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      @if has_offsets
      // Nothing before the last head counts.
      @if reverse
      ak_find_gap(io, io->length - end + 1);
      if (io->above < io->length - *k) *k = io->length - io->above;
      @else
      ak_find_gap(io, end);
      if (io->below > *k) *k = io->below;
      @end
      @end
      T first = AK_BLANK;
      if (*k < end) first = ak_load(io, (*k)++);
      return ak_accumulator_of(first);
  }

  #define ak_fold_end(io, sum) ak_accumulated(sum)

  typedef ak_accumulator ak_running;

  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      if (*k > 0 || end == 0) return ak_accumulator_of(prefix);
      const T first = ak_load(io, 0);
      ak_put(io, (*k)++, first, first);
      return ak_accumulator_of(first);
  }

  #define ak_scan_end(sum) ak_accumulated(sum)
]]

local IN_SEQUENCE = [[
  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${settle}
      return ak_accumulate(sum, ak_element(io, k));
  }

  AK_FUNCTION ak_running ak_scan_step(ak_views *io, int64_t k, ak_running sum) {
      ${settle}
      const ak_running after = ak_accumulate(sum, ak_element(io, k));
      ak_put(io, k, ak_accumulated(sum), ak_accumulated(after));
      return after;
  }
]]

local IN_FOURS = [[
  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${settle}
      const T ab = ak_combine(ak_element(io, k), ak_element(io, k + 1));
      const T cd = ak_combine(ak_element(io, k + 2), ak_element(io, k + 3));
      return ak_accumulate(sum, ak_combine(ab, cd));
  }

  // A cheap operator is bound by its latency, so only two of these lie between step and step.
  AK_FUNCTION ak_running ak_scan_step(ak_views *io, int64_t k, ak_running sum) {
      ${settle}
      const T a = ak_element(io, k), ab = ak_combine(a, ak_element(io, k + 1));
      const T c = ak_element(io, k + 2), cd = ak_combine(c, ak_element(io, k + 3));
      const ak_running first = ak_accumulate(sum, a), second = ak_accumulate(sum, ab);
      const ak_running third = ak_accumulate(second, c), fourth = ak_accumulate(second, cd);
      ak_put(io, k, ak_accumulated(sum), ak_accumulated(first));
      ak_put(io, k + 1, ak_accumulated(first), ak_accumulated(second));
      ak_put(io, k + 2, ak_accumulated(second), ak_accumulated(third));
      ak_put(io, k + 3, ak_accumulated(third), ak_accumulated(fourth));
      return fourth;
  }
]]

---@param k Kit
function scalar_steps.define_ends(k)
  k.define(ENDS, { has_offsets = k.problem.view.offsets ~= nil, reverse = k.problem.reverse == true })
end

---@param k Kit
---@param in_fours boolean
---@return integer step
function scalar_steps.install(k, in_fours)
  local step = in_fours and 4 or 1
  scalar_steps.define_ends(k)
  k.define(in_fours and IN_FOURS or IN_SEQUENCE,
    { settle = accumulator.when_due(k, step, in_fours and 2 or 1, "sum = ak_settle(sum);") })
  return step
end

return scalar_steps
