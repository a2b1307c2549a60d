-- A span's steps for built-in operators: two packs, which is a cache line with AVX2.
local pack = require("cpu.pack")
local pack_access = require("cpu.pack_access")

local FOLD = [[
  // Built-in operators commute, so each lane keeps a sum of its own.
  typedef ak_pack ak_folding;

  AK_FUNCTION ak_pack ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      return ak_keep_first(ak_spread(*k == 0 ? ak_opening(io) : AK_IDENTITY), ak_spread(AK_IDENTITY));
  }

  AK_FUNCTION ak_pack ak_fold_step(ak_views *io, int64_t k, ak_pack sum) {
      const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes});
      return ak_combine_packs(sum, ak_combine_packs(a, b));
  }

  #define ak_fold_end(io, sum) ak_fold_pack(sum)
]]

local FOLD_SEGMENTS = [[
  // Nothing before the last head counts. So the lanes sum the steps `since` the last that had a
  // head, and only that one, which begins at `headed`, is folded in order, at the end.
  typedef struct { ak_vector since; int64_t headed; bool opens; } ak_folding;

  AK_FUNCTION ak_folding ak_fold_begin(ak_views *io, int64_t *k, int64_t end) {
      return (ak_folding){ak_spread(AK_IDENTITY).value, -1, *k == 0};
  }

  AK_FUNCTION ak_folding ak_fold_step(ak_views *io, int64_t k, ak_folding sum) {
      const ak_pack a = ak_load_along(io, k), b = ak_load_along(io, k + ${lanes});
      const union { char${lanes} flags; uint${word_bits}_t words[${words}]; } heads = {
          __builtin_convertvector(a.head | b.head, char${lanes})};
      const bool has_head = heads.words[0] | heads.words[${words} - 1];
      const ak_vector more = ak_combine_vectors(sum.since, ak_combine_vectors(a.value, b.value));
      sum.since = (ak_mask)(-has_head) ? ak_spread(AK_IDENTITY).value : more;
      sum.headed = has_head ? k : sum.headed;
      return sum;
  }

  AK_FUNCTION T ak_fold_end(ak_views *io, ak_folding sum) {
      T total = sum.opens ? ak_opening(io) : AK_IDENTITY;
      for (int j = 0; sum.headed >= 0 && j < 2 * ${lanes}; j++)
          total = ak_combine(total, ak_element(io, sum.headed + j));
      return ak_combine(total, ak_fold_pack((ak_pack){sum.since, (ak_mask)(0)}));
  }
]]

local SCAN = [[
  typedef ak_pack ak_running;

  AK_FUNCTION ak_pack ak_scan_begin(ak_views *io, int64_t *k, int64_t end, T prefix) {
      return ak_spread(*k == 0 ? ak_opening(io) : prefix);
  }

  AK_FUNCTION ak_vector ak_advance(ak_views *io, ak_pack *carry, ak_pack x) {
      const ak_pack before = *carry, alone = ak_scan_pack(x), after = ak_combine_packs(before, alone);
      *carry = ${carry};
      return ${results};
  }

  #define ak_scan_end ak_first_lane
]]

local STEP = [[
  AK_FUNCTION ak_pack ${name}(ak_views *io, int64_t k, ak_pack carry) {
      const ak_vector a = ak_advance(io, &carry, ak_load_along(io, k));
      const ak_vector b = ak_advance(io, &carry, ak_load_along(io, k + ${lanes}));
      ${store}(io, k, a, b);
      return carry;
  }
]]

---@param k Kit
---@return string
local function results(k)
  local problem = k.problem
  local values = problem.exclusive and "ak_shift_in(after, before)" or "after"
  if problem.segmented then values = values .. ".value" end
  if not (problem.segmented and problem.exclusive) then return values end
  return ("x.head ? (ak_vector)((ak_value)%s) : %s"):format(k.start, values)
end

---@param k Kit
---@return integer step
---@return boolean streams whether there is an ak_stream_step, for where ak_can_stream_along
return function(k)
  local lanes, segmented = pack.lanes(k), k.problem.segmented
  pack.install(k)
  local streams = pack_access.along(k)
  k.define(segmented and FOLD_SEGMENTS or FOLD,
    { lanes = lanes, word_bits = math.min(8 * lanes, 64), words = (lanes + 7) // 8 })
  k.define(SCAN, {
    results = results(k),
    -- Both give the same bits. The second keeps a shuffle out of the chain from pack to pack, which
    -- only pays where combining is cheap.
    carry = segmented and "ak_last_lanes(after, after)" or "ak_combine_packs(before, ak_last_lanes(alone, alone))",
  })
  k.define(STEP, { name = "ak_scan_step", store = "ak_store_along", lanes = lanes })
  if streams then k.define(STEP, { name = "ak_stream_step", store = "ak_stream_along", lanes = lanes }) end
  return 2 * lanes, streams
end
