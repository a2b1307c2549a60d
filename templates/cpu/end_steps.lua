-- A span's steps where only the end of each segment is stored. A step with no head in it is folded as a tree.
local scalar_steps = require("cpu.scalar_steps")

local STEP = 32

local STEPS = [[
  AK_FUNCTION bool ak_is_quiet(ak_views *io, int64_t k) {
      @if has_offsets
      return !ak_is_head(io, k) && ${gap_is_longer} && k + ${step} < io->length;
      @else
      int heads = 0;
      for (int j = 0; j < ${step}; j++) heads |= ak_is_head(io, k + j);
      return !heads;
      @end
  }

  AK_FUNCTION T ak_quiet_element(ak_views *io, int64_t k) { return ${item}; }

  AK_FUNCTION T ak_fold_quiet(ak_views *io, int64_t k) {
      T sums[${step} / 4];
      #pragma unroll
      for (int at = 0; at < ${step} / 4; at++, k += 4)
          sums[at] = ak_combine(ak_combine(ak_quiet_element(io, k), ak_quiet_element(io, k + 1)),
                                ak_combine(ak_quiet_element(io, k + 2), ak_quiet_element(io, k + 3)));
      return ak_combine(ak_combine(ak_combine(sums[0], sums[1]), ak_combine(sums[2], sums[3])),
                        ak_combine(ak_combine(sums[4], sums[5]), ak_combine(sums[6], sums[7])));
  }

  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${rebase}
      if (ak_is_quiet(io, k)) return ak_accumulate(sum, ak_fold_quiet(io, k));
      for (int j = 0; j < ${step}; j++) sum = ak_accumulate(sum, ak_element(io, k + j));
      return sum;
  }

  AK_FUNCTION ak_running ak_scan_step(ak_views *io, int64_t k, ak_running sum) {
      ${rebase_own}
      if (ak_is_quiet(io, k)) return ak_scan_add(sum, ak_fold_quiet(io, k));
      for (int j = 0; j < ${step}; j++) {
          const ak_running after = ak_scan_add(sum, ak_element(io, k + j));
          ak_scan_put(io, k + j, sum, after);
          sum = after;
      }
      return sum;
  }
]]

---@param k Kit
---@return integer step
return function(k)
  return scalar_steps.define(k, STEPS, STEP, STEP, {
    has_offsets = k.problem.view.offsets ~= nil, item = k.item("ak_input(io, k)", "false", "k"),
    gap_is_longer = (k.problem.reverse and "io->below < io->length - k - " or "io->above > k + ") .. STEP,
  })
end
