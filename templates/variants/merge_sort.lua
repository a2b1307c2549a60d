-- Sorts short runs in registers, and merges runs of twice the length each time: first in shared memory, then
-- from tile to tile.
local keys = require("sort.keys")
local tiles = require("sort.tiles")

local RUN_ALONE = 8

local SORT_RUN = [[
  // Only neighbours change places, so equal keys keep their order.
  AK_FUNCTION void ak_sort_run(AK_SHARED ak_entry *entries, int first, int count) {
      ak_entry run[${run}];
      #pragma unroll
      for (int at = 0; at < ${run}; at++)
          if (at < count) run[at] = entries[ak_slot(first + at)];
      ${unroll}
      for (int round = 0; round < ${run}; round++) {
          ${unroll}
          for (int at = round % 2 + 1; at < ${run}; at += 2) {
              if (at >= count) continue;
              const ak_entry a = run[at - 1], b = run[at];
              const bool swaps = ak_is_less(b, a);
              run[at - 1] = swaps ? b : a;
              run[at] = swaps ? a : b;
          }
      }
      #pragma unroll
      for (int at = 0; at < ${run}; at++)
          if (at < count) entries[ak_slot(first + at)] = run[at];
  }
]]

local TOGETHER = [[
  const int own = ak_thread() * ${run}, row_first = own & -${width};
  const int row_end = row_first < rows * ${width} ? row_first + count : row_first;
  ak_sort_run(entries, own, row_end - own);
  ak_barrier();
  for (int run = ${run}; run < count; run *= 2) {
      const int start = own & -(2 * run);
      ak_merge(start, (int)ak_min(start + run, row_end), (int)ak_min(start + 2 * run, row_end));
  }
]]

local ALONE = [[
  for (int row = 0; row < rows; row++) {
      AK_SHARED ak_entry *const own = entries + row * ${width};
      AK_SHARED ak_entry *from = own, *to = others;
      int at = 0;
      for (; at + ${run} <= count; at += ${run}) ak_sort_run(own, at, ${run});
      ak_sort_run(own, at, count - at);
      for (int run = ${run}; run < count; run *= 2) {
          for (at = 0; at < count;) {
              const int middle = (int)ak_min(at + run, count), end = (int)ak_min(middle + run, count);
              int a = at, b = middle;
              while (a < middle && b < end) {
                  const int takes_b = ak_is_less(from[b], from[a]);
                  to[at++] = from[a + ((b - a) & -takes_b)]; // No branch to guess wrong.
                  a += 1 - takes_b, b += takes_b;
              }
              for (int k = a < middle ? a : b; at < end;) to[at++] = from[k++];
          }
          AK_SHARED ak_entry *const merged = to;
          to = from, from = merged;
      }
      for (at = 0; from != own && at < count; at++) own[at] = from[at];
  }
]]

---@param k Kit
---@param shape TileShape
---@return string
---@return table?
local function sort_rows(k, shape)
  local is_alone, entry = k.config.block_size == 1, keys.entry(k.problem)
  local with = { run = is_alone and RUN_ALONE or k.config.items_per_thread, width = shape.width,
    unroll = entry.size <= 16 and "#pragma unroll" or "#pragma unroll 1" }
  k.define(SORT_RUN, with)
  return k.fill(is_alone and ALONE or TOGETHER, with), is_alone and { others = { entry, shape.width } } or nil
end

---@type Variant
return {
  operation = "sort",
  takes = "any",
  summary = "Merges runs of doubling length, with the work split evenly among threads; for any order",
  reproducible = true,
  params = tiles.params,
  reject = tiles.reject,
  build = function(k, _, config)
    tiles.build(k, { least_width = config.block_size > 1 and config.items_per_thread or 1,
      slot = "ak_slot(row * ${width} + k)", sort = sort_rows })
  end,
}
