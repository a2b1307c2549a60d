-- A span's steps for a findall. No CPU could predict a branch on each element, so a step first lists
-- its matches without one, and then stores them.
local STEP = 256

local STEPS = [[
  #define ak_fold_begin(io, k, end) 0

  AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
      for (int j = 0; j < ${step}; j++) sum += ak_element(io, k + j);
      return sum;
  }

  #define ak_scan_begin(io, k, end, prefix) (*(k) == 0 ? 0 : (prefix))

  AK_FUNCTION T ak_scan_step(ak_views *io, int64_t k, T before) {
      uint8_t matches[${step}];
      int64_t count = 0;
      #pragma unroll 8
      for (int j = 0; j < ${step}; j++) {
          matches[count] = j;
          count += ak_element(io, k + j);
      }
      for (int64_t rank = before, end = ak_min(before + count, io->capacity); rank < end; rank++)
          ak_put_match(io, rank, k + matches[rank - before]);
      return before + count;
  }
]]

---@param k Kit
---@return integer step
return function(k)
  k.define(STEPS, { step = STEP })
  return STEP
end
