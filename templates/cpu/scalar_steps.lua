-- A span's steps for any operator. There may be no identity, so the first element begins the sum.

local ENDS = [[
  typedef T ak_folding;

  AK_FUNCTION T ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      T sum = AK_BLANK;
      if (*k < end) sum = ak_load(io, (*k)++);
      return sum;
  }

  #define ak_fold_end(io, sum) (sum)

  typedef T ak_running;

  AK_FUNCTION T ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      if (*k > 0 || end == 0) return prefix;
      const T first = ak_load(io, 0);
      ak_put(io, (*k)++, first, first);
      return first;
  }

  #define ak_scan_end(running) (running)
]]

local IN_SEQUENCE = [[
  AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
      return ak_combine(sum, ak_element(io, k));
  }

  #define ak_scan_step ak_scan_one
]]

local IN_FOURS = [[
  AK_FUNCTION T ak_fold_step(ak_views *io, int64_t k, T sum) {
      const T ab = ak_combine(ak_element(io, k), ak_element(io, k + 1));
      const T cd = ak_combine(ak_element(io, k + 2), ak_element(io, k + 3));
      return ak_combine(sum, ak_combine(ab, cd));
  }

  // A cheap operator is bound by its latency, so only two of these lie between step and step.
  AK_FUNCTION T ak_scan_step(ak_views *io, int64_t k, T before) {
      const T a = ak_element(io, k), ab = ak_combine(a, ak_element(io, k + 1));
      const T c = ak_element(io, k + 2), cd = ak_combine(c, ak_element(io, k + 3));
      const T first = ak_combine(before, a), second = ak_combine(before, ab);
      const T third = ak_combine(second, c), fourth = ak_combine(second, cd);
      ak_put(io, k, before, first);
      ak_put(io, k + 1, first, second);
      ak_put(io, k + 2, second, third);
      ak_put(io, k + 3, third, fourth);
      return fourth;
  }
]]

---@param k Kit
---@param in_fours boolean
---@return integer step
return function(k, in_fours)
  k.define(ENDS)
  k.define(in_fours and IN_FOURS or IN_SEQUENCE)
  return in_fours and 4 or 1
end
