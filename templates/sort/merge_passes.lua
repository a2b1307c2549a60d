-- Passes over memory that merge sorted tiles two by two, until a slice is one run. Each block makes one tile of
-- the result; a launch before it finds where that tile's records begin in the first run. As in merge_path.lua,
-- runs are left as they are once a user's order has contradicted itself.
local extend = require("parameters").extend
local merge_path = require("sort.merge_path")
local sizes = require("sizes")

local LOCATE = [[
  const ak_slab slab = AK_SLAB(tile / parts);
  const int64_t at = tile % parts * ${length}, stop = ak_min(at + ${length}, io->length), first = at & -(2 * run);
  const int64_t middle = ak_min(first + run, io->length), end = ak_min(middle + run, io->length);
]]

local FIND_SPLIT = [[
  // Where the first run stands once the result is filled up to `at`.
  AK_FUNCTION int64_t ak_split_${from}(const ak_slab *slab, int64_t first, int64_t middle, int64_t end, int64_t at) {
      int64_t low = at - ak_min(at - first, end - middle), high = ak_min(at, middle);
      while (low < high) {
          const int64_t probe = (low + high) / 2;
          const ak_key later = ak_key_of(slab, ak_get_${from}(slab, middle + at - 1 - probe));
          if (ak_less(later, ak_key_of(slab, ak_get_${from}(slab, probe)))) high = probe;
          else low = probe + 1;
      }
      return low;
  }
]]

local SPLIT = [[
  const int64_t start = (ak_group() * ${searchers} + ak_thread()) * ${batch};
  for (int64_t tile = start; tile < ak_min(start + ${batch}, parts * io->slices); tile++) {
      ${locate}
      splits[tile] = ak_split_${from}(&slab, first, middle, end, at);
      @if distrusts
      const int64_t taken = ak_split_${from}(&slab, first, middle, end, stop) - splits[tile];
      if (taken < 0 || taken > stop - at) ak_atomic_or(is_broken, 1);
      @end
  }
]]

local MERGE = [[
  const int64_t tile = ak_group();
  ${locate}
  int64_t a = splits[tile], a_end = stop < end ? splits[tile + 1] : middle;
  @if distrusts
  if (*is_broken) a = ak_min(at, middle), a_end = ak_min(stop, middle);
  @end
  int64_t b = middle + at - a;

  @if is_alone
  const int64_t b_end = middle + stop - a_end;
  int64_t to = at;
  while (a < a_end && b < b_end) {
      const ak_key of_a = ak_key_of(&slab, ak_get_${from}(&slab, a));
      const int64_t takes_b = ak_less(ak_key_of(&slab, ak_get_${from}(&slab, b)), of_a);
      ak_put_${to}(&slab, to++, ak_get_${from}(&slab, a + ((b - a) & -takes_b))); // No branch to guess wrong.
      a += 1 - takes_b, b += takes_b;
  }
  for (int64_t k = a < a_end ? a : b; to < stop;) ak_put_${to}(&slab, to++, ak_get_${from}(&slab, k++));
  @else
  const int count = (int)(stop - at), from_a = (int)(a_end - a);
  b -= from_a;
  #pragma unroll
  for (int round = 0; round < ${items}; round++) {
      const int k = round * ${threads} + ak_thread();
      if (k >= count) continue;
      entries[ak_slot(k)] = ak_entry_of(ak_key_of(&slab, ak_get_${from}(&slab, (k < from_a ? a : b) + k)), k);
  }
  ak_barrier();
  ak_merge(0, from_a, count);
  #pragma unroll
  for (int round = 0; round < ${items}; round++) {
      const int k = round * ${threads} + ak_thread();
      if (k >= count) continue;
      const int origin = ak_origin(entries[ak_slot(k)]);
      ak_put_${to}(&slab, at + k, ak_get_${from}(&slab, (origin < from_a ? a : b) + origin));
  }
  @end
]]

---@param k Kit
---@param slab table<string, Scratch>
---@param length integer of a tile
---@param sort_tiles fun(to: string, is_broken: Scratch?) launches what comes first. That must put the sorted tiles in
---the place `to`, so that the last pass ends at home, and clear the word `is_broken`
return function(k, slab, length, sort_tiles)
  local problem, threads, is_cpu = k.problem, k.config.block_size, k.device.kind == "cpu"
  local runs = {}
  while length << #runs < problem.length_bound do runs[#runs + 1] = length << #runs end
  local parts = sizes.cdiv(problem.length, length)
  local splits = #runs > 0 and k.scratch("i64", parts * problem.slices) or nil
  local is_broken = splits and problem.op.body and k.scratch("u32", 1) or nil
  local start = #runs % 2 == 0 and "home" or "spare"
  sort_tiles(start, is_broken)

  local with = { length = length, threads = threads, items = k.config.items_per_thread, is_alone = threads == 1,
    distrusts = is_broken ~= nil, locate = k.fill(LOCATE, { length = length }), from = start,
    searchers = is_cpu and 1 or math.min(64, k.device.max_threads), batch = is_cpu and 64 or 1 }
  for _, run in ipairs(runs) do
    local args = extend(slab, { parts = parts, run = run, splits = splits, is_broken = is_broken })
    with.to = with.from == "home" and "spare" or "home"
    k.define(FIND_SPLIT, with)
    k.launch { name = "split_" .. with.from, threads = with.searchers, body = SPLIT, args = args, with = with,
      groups = sizes.cdiv(parts * problem.slices, with.searchers * with.batch) }
    k.launch { name = "merge_" .. with.from, groups = parts * problem.slices, threads = threads, body = MERGE,
      args = args, with = with, shared = threads > 1 and merge_path.shared(k, length) or nil }
    with.from = with.to
  end
end
