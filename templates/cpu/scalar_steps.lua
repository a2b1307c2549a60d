-- A span's steps for any operator. There may be no identity, so the first element begins the sum.
local accumulator = require("kit.accumulator")

local scalar_steps = {}

local ENDS = [[
  typedef ak_accumulator ak_folding;

  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      @if skips_to_head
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

  @if nests
  typedef struct { ak_accumulator own; ak_prefix outer; } ak_running;

  #define ak_scan_end(sum) ak_nest((sum).outer, ak_accumulated((sum).own))

  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, ak_prefix prefix) {
      const ak_running sum = {ak_accumulator_of(*k < end ? ak_load(io, *k) : ak_identity()), prefix};
      if (*k < end) ak_put(io, (*k)++, ak_reached(prefix), ak_reached(ak_scan_end(sum)));
      return sum;
  }
  @else
  typedef struct { ak_accumulator own; } ak_running;

  #define ak_scan_end(sum) ak_accumulated((sum).own)

  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      if (*k == 0 && end > 0) {
          prefix = ak_load(io, 0);
          ak_put(io, (*k)++, prefix, prefix);
      }
      const ak_running sum = {ak_accumulator_of(prefix)};
      return sum;
  }
  @end

  AK_FUNCTION ak_running ak_scan_add(ak_running sum, T x) {
      sum.own = ak_accumulate(sum.own, x);
      return sum;
  }

  AK_FUNCTION void ak_scan_put(ak_views *io, int64_t k, ak_running before, ak_running after) {
      ak_put(io, k, ak_reached(ak_scan_end(before)), ak_reached(ak_scan_end(after)));
  }
]]

local IN_SEQUENCE = [[
  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${rebase}
      return ak_accumulate(sum, ak_element(io, k));
  }

  AK_FUNCTION ak_running ak_scan_step(ak_views *io, int64_t k, ak_running sum) {
      ${rebase_own}
      const ak_running after = ak_scan_add(sum, ak_element(io, k));
      ak_scan_put(io, k, sum, after);
      return after;
  }
]]

local IN_FOURS = [[
  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${rebase}
      const T ab = ak_combine(ak_element(io, k), ak_element(io, k + 1));
      const T cd = ak_combine(ak_element(io, k + 2), ak_element(io, k + 3));
      @if nests
      return ak_accumulate(ak_accumulate(sum, ab), cd);
      @else
      return ak_accumulate(sum, ak_combine(ab, cd));
      @end
  }

  // A cheap operator is bound by its latency, so only two of these lie between step and step.
  AK_FUNCTION ak_running ak_scan_step(ak_views *io, int64_t k, ak_running sum) {
      ${rebase_own}
      const T a = ak_element(io, k), ab = ak_combine(a, ak_element(io, k + 1));
      const T c = ak_element(io, k + 2), cd = ak_combine(c, ak_element(io, k + 3));
      const ak_running first = ak_scan_add(sum, a), second = ak_scan_add(sum, ab);
      const ak_running third = ak_scan_add(second, c), fourth = ak_scan_add(second, cd);
      ak_scan_put(io, k, sum, first);
      ak_scan_put(io, k + 1, first, second);
      ak_scan_put(io, k + 2, second, third);
      ak_scan_put(io, k + 3, third, fourth);
      return fourth;
  }
]]

---Defines some steps, with the beginnings and ends that all of these share.
---@param k Kit
---@param steps string may use the holes `rebase` and `rebase_own`, in a fold and in a scan
---@param step integer
---@param additions integer that it chains
---@param ... table more holes
---@return integer step
function scalar_steps.define(k, steps, step, additions, ...)
  local problem = k.problem
  k.define(ENDS .. steps, { step = step, nests = problem.nests, reverse = problem.reverse == true,
    skips_to_head = problem.view.offsets ~= nil and not problem.nests,
    rebase = accumulator.when_due(k, step, additions, "sum = ak_rebase(sum);"),
    rebase_own = accumulator.when_due(k, step, additions, "sum.own = ak_rebase(sum.own);") }, ...)
  return step
end

---@param k Kit
---@param in_fours boolean
---@return integer step
function scalar_steps.install(k, in_fours)
  return in_fours and scalar_steps.define(k, IN_FOURS, 4, 2) or scalar_steps.define(k, IN_SEQUENCE, 1, 1)
end

return scalar_steps
