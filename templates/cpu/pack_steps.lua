-- A span's steps for built-in operators: two packs, which is a cache line with AVX2.
--
-- A long float sum also has a `base`, as in kit/accumulator.lua.
local accumulator = require("kit.accumulator")
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")

local FOLD = [[
  typedef struct { ak_vector lanes${and_base}; } ak_folding;

  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      return (ak_folding){ak_alone(*k == 0 ? ak_opening(io) : AK_IDENTITY)${and_no_base}};
  }

  AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) { return ${folded}; }
]]

local FOLD_SEGMENTS = [[
  typedef struct { ak_vector lanes${and_base}; bool has_head; } ak_folding;

  AK_FUNCTION bool ak_any_head(ak_views *io, int64_t k) {
      const union { char${lanes} flags; uint${word_bits}_t words[${words}]; } heads = {
          __builtin_convertvector(ak_heads_along(io, k) | ak_heads_along(io, k + ${lanes}), char${lanes})};
      return heads.words[0] | heads.words[${words} - 1];
  }

  // Nothing before the last head counts, so the fold begins there, and its steps meet no head.
  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      while (end - 2 * ${lanes} >= *k && !ak_any_head(io, end - 2 * ${lanes})) end -= 2 * ${lanes};
      while (end > *k && !ak_is_head(io, end - 1)) end--;
      const bool has_head = end > *k;
      const T first = has_head ? ak_element(io, end - 1) : end == 0 ? ak_opening(io) : AK_IDENTITY;
      *k = end;
      return (ak_folding){ak_alone(first.value)${and_no_base}, has_head};
  }

  AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) { return (T){${folded}, sum.has_head}; }
]]

local FOLD_STEP = [[
  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      ${settle_fold}
      sum.lanes = ak_fold_in(sum.lanes, ak_values_along(io, k), ak_values_along(io, k + ${lanes}));
      return sum;
  }
]]

local SETTLE_FOLD = [[
  sum.lanes = ak_alone(ak_fold_lanes(sum.lanes));
  ak_settle_lanes(&sum.base, &sum.lanes);
]]

local SCAN = [[
  typedef struct { ak_pack carry${and_base}; } ak_running;

  AK_FUNCTION ak_running ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      return (ak_running){${nothing_recent}ak_spread(*k == 0 ? ak_opening(io) : prefix)};
  }

  AK_FUNCTION ak_vector ak_advance(ak_views *io, ak_running *sum, ak_pack x) {
      const ak_pack before = sum->carry, alone = ak_scan_pack(x), after = ak_combine_packs(before, alone);
      sum->carry = ${carry};
      return ${results};
  }

  AK_FUNCTION T ak_scan_end(ak_running sum) { return ak_first_lane(${scanned}); }
]]

local SETTLE_SCAN = "ak_settle_lanes(&sum.base, &sum.carry);"

local SETTLE_SEGMENTS = [[
  sum.base.value = ak_select(sum.carry.head, AK_IDENTITIES, sum.base.value);
  sum.carry.head = ak_splat(ak_mask, 0);
  ak_settle_lanes(&sum.base.value, &sum.carry.value);
]]

local STEP = [[
  AK_FUNCTION ak_running ${name}(ak_views *io, int64_t k, ak_running sum) {
      ${settle_scan}
      const ak_vector a = ak_advance(io, &sum, ak_load_along(io, k));
      const ak_vector b = ak_advance(io, &sum, ak_load_along(io, k + ${lanes}));
      ${store}(io, k, a, b);
      return sum;
  }
]]

---@param k Kit
---@return string
local function results(k)
  local problem = k.problem
  local values = problem.exclusive and "ak_shift_in(after, before)" or "after"
  if accumulator.compensates(problem) then values = ("ak_combine_packs(sum->base, %s)"):format(values) end
  if problem.segmented then values = values .. ".value" end
  if not (problem.segmented and problem.exclusive) then return values end
  return ("ak_select(x.head, AK_STARTS, %s)"):format(values)
end

---@param k Kit
---@return integer step
---@return boolean streams whether there is an ak_stream_step, for where ak_can_stream_along
return function(k)
  local lanes, segmented, has_base = pack.lanes(k), k.problem.segmented, accumulator.compensates(k.problem)
  pack.install(k)
  local streams = pack_access.along(k)
  local with = {
    lanes = lanes, word_bits = math.min(8 * lanes, 64), words = (lanes + 7) // 8,
    and_base = has_base and ", base",
    and_no_base = has_base and ", AK_IDENTITIES",
    nothing_recent = has_base and "ak_spread(AK_IDENTITY), ",
    folded = (has_base and "sum.base[0] + " or "") .. "ak_fold_lanes(sum.lanes)",
    scanned = has_base and "ak_combine_packs(sum.base, sum.carry)" or "sum.carry",
    settle_fold = accumulator.when_due(k, 2 * lanes, 2, k.fill(SETTLE_FOLD)),
    settle_scan = accumulator.when_due(k, 2 * lanes, 2, k.fill(segmented and SETTLE_SEGMENTS or SETTLE_SCAN)),
    results = results(k),
    -- Both give the same bits. The second keeps a shuffle out of the chain from pack to pack, which
    -- only pays where combining is cheap.
    carry = segmented and "ak_last_lanes(after, after)" or "ak_combine_packs(before, ak_last_lanes(alone, alone))",
  }
  k.define(segmented and FOLD_SEGMENTS or FOLD, with)
  k.define(FOLD_STEP, with)
  k.define(SCAN, with)
  k.define(STEP, with, { name = "ak_scan_step", store = "ak_store_along" })
  if streams then k.define(STEP, with, { name = "ak_stream_step", store = "ak_stream_along" }) end
  return 2 * lanes, streams
end
