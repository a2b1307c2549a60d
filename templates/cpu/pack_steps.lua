-- A span's steps for built-in operators: two packs, which is a cache line with AVX2.
--
-- A long float sum also has a `base`, as in kit/accumulator.lua, and a pack for each level of its prefix.
local accumulator = require("kit.accumulator")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")

local FOLD = [[
  @if not segmented
  typedef struct { ak_vector lanes${and_base}; } ak_folding;

  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      return (ak_folding){ak_alone(*k == 0 ? ak_opening(io) : AK_IDENTITY)${and_no_base}};
  }

  AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) { return ${folded}; }
  @else
  typedef struct { ak_vector lanes${and_base}; bool has_head; } ak_folding;

  // Nothing before the last head counts, so the fold begins with a scan of that step, and its own steps meet no head.
  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      int64_t at = end - (end - *k) % (2 * ${lanes}) - 2 * ${lanes};
      while (at >= *k && !ak_any_lane(ak_heads_along(io, at) | ak_heads_along(io, at + ${lanes}))) at -= 2 * ${lanes};
      if (at < *k) return (ak_folding){ak_alone((*k == 0 ? ak_opening(io) : AK_IDENTITY).value)${and_no_base}, false};
      const ak_pack a = ak_scan_pack(ak_load_along(io, at)), b = ak_scan_pack(ak_load_along(io, at + ${lanes}));
      *k = at + 2 * ${lanes};
      return (ak_folding){ak_alone(ak_combine_packs(a, b).value[${lanes} - 1])${and_no_base}, true};
  }

  AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) { return (T){${folded}, sum.has_head}; }
  @end

  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${rebase_fold}
      sum.lanes = ak_fold_in(sum.lanes, ${first_half},
          ${second_half});
      return sum;
  }
]]

local REBASE_FOLD = [[
  sum.lanes = ak_alone(ak_fold_lanes(sum.lanes));
  ak_rebase_lanes(&sum.base, &sum.lanes);
]]

local SCAN = [[
  typedef struct { ak_pack carry${and_base}${and_outer}; } ak_running;

  @if nests
  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, ak_prefix prefix) {
      ak_running sum = {ak_spread(*k == 0 ? ak_opening(io) : AK_IDENTITY)${and_no_base_pack}};
      #pragma unroll
      for (int level = 0; level < AK_LEVELS - 1; level++) sum.outer[level] = ak_spread(prefix.levels[level]);
      return sum;
  }

  AK_FUNCTION ak_prefix ak_scan_end(ak_running sum) {
      ak_prefix prefix = {{ak_first_lane(${scanned})}};
      #pragma unroll
      for (int level = 1; level < AK_LEVELS; level++) prefix.levels[level] = ak_first_lane(sum.outer[level - 1]);
      return prefix;
  }
  @else
  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      return (ak_running){ak_spread(*k == 0 ? ak_opening(io) : prefix)};
  }

  AK_FUNCTION T ak_scan_end(ak_running sum) { return ak_first_lane(sum.carry); }
  @end

  // The results for the elements `x`, given the running values `before` the first and `after` each.
  AK_FUNCTION ak_vector ak_results(ak_views *io, const ak_running *sum, ak_pack x, ak_pack before, ak_pack after) {
      ak_pack y = ${running};
      @if has_base
      y = ak_combine_packs(sum->base, y);
      @end
      @if nests
      #pragma unroll
      for (int level = 0; level < AK_LEVELS - 1; level++) y = ak_combine_packs(sum->outer[level], y);
      @end
      return ${results};
  }
]]

local REBASE_SCAN = "ak_rebase_lanes(&sum.base, &sum.carry);"

local REBASE_SEGMENTS = [[
  sum.base.value = ak_select(sum.carry.head, AK_IDENTITIES, sum.base.value);
  sum.base.head |= sum.carry.head;
  sum.carry.head = ak_splat(ak_mask, 0);
  ak_rebase_lanes(&sum.base.value, &sum.carry.value);
]]

local STEP = [[
  AK_FUNCTION ak_running ${name}(ak_views *io, int64_t k, ak_running sum) {
      ${rebase_scan}
      const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes}), before = sum.carry;
      const ak_pack first = ak_scan_pack(a), middle = ak_last_lanes(first, first);
      const ak_pack second = ak_combine_packs(middle, ak_scan_pack(b)), after = ak_combine_packs(before, second);
      sum.carry = ${carry};
      ${store}(io, k, ak_results(io, &sum, a, before, ak_combine_packs(before, first)),
          ak_results(io, &sum, b, ak_combine_packs(before, middle), after));
      return sum;
  }
]]

---The longest chain of additions that a tile of a float sum takes with no base.
local PLAIN_STEPS = 1024

---@param k Kit
---@param tile? integer the length of the spans, if it is known
---@return integer step
---@return boolean streams whether there is an ak_stream_step, for where ak_can_stream_along
return function(k, tile)
  local problem, lanes = k.problem, pack.lanes(k)
  -- A fold of values that are in the cache already waits for nothing but its last step, so it takes longer ones.
  local segmented = problem.segmented
  local step = (problem.keeps_map and problem.reduces and 8 or 2) * lanes
  local function folded(from, count)
    if count == lanes then return ("ak_values_along(io, k + %d)"):format(from) end
    return ("ak_fold_two(%s, %s)"):format(folded(from, count // 2), folded(from + count // 2, count // 2))
  end
  local has_base = accumulator.compensates(problem) and (tile or problem.length_bound) > PLAIN_STEPS * step
  pack.install(k)
  local streams = pack_access.along(k)
  local values = segmented and "y.value" or "y"
  local with = {
    lanes = lanes, nests = problem.nests, has_base = has_base, segmented = segmented,
    first_half = folded(0, step // 2), second_half = folded(step // 2, step // 2),
    and_base = has_base and ", base",
    and_no_base = has_base and ", AK_IDENTITIES",
    and_no_base_pack = has_base and ", ak_spread(AK_IDENTITY)",
    and_outer = problem.nests and ", outer[AK_LEVELS - 1]",
    folded = (has_base and "sum.base[0] + " or "") .. "ak_fold_lanes(sum.lanes)",
    scanned = has_base and "ak_combine_packs(sum.base, sum.carry)" or "sum.carry",
    rebase_fold = has_base and accumulator.when_due(k, step, 1, k.fill(REBASE_FOLD)),
    rebase_scan = has_base and accumulator.when_due(k, step, 1, k.fill(segmented and REBASE_SEGMENTS or REBASE_SCAN)),
    running = problem.exclusive and "ak_shift_in(after, before)" or "after",
    results = segmented and problem.exclusive and ("ak_select(x.head, AK_STARTS, %s)"):format(values) or values,
    -- Both give the same bits. The second keeps a shuffle out of the chain from step to step, which
    -- only pays where combining is cheap.
    carry = segmented and "ak_last_lanes(after, after)" or "ak_combine_packs(before, ak_last_lanes(second, second))",
  }
  k.define(FOLD, with)
  k.define(SCAN, with)
  k.define(STEP, with, { name = "ak_scan_step", store = "ak_store_along" })
  if streams then k.define(STEP, with, { name = "ak_stream_step", store = "ak_stream_along" }) end
  return step, streams
end
