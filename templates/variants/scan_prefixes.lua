-- Reduce, then scan: fold every tile, scan the tiles' totals to any depth, and scan every tile from
-- its prefix. It reads the input twice, but no block waits for another, so it runs anywhere.
local sizes = require("sizes")
local tile = require("layers.tile")

local TILE = [[
  const int64_t first = ak_group() * ${length};
  const int count = (int)ak_min(io->length - first, ${length});
  ak_share share;
  T total = ak_tile_fold(&share, memory, io, first, count);
]]

local FOLD_TILES = [[
  ${tile}
  if (ak_thread() == 0) totals[ak_group()] = total;
]]

local SCAN_TOTALS = [[
  // Scans each run of ${run} totals in place. The runs' own totals follow as the next level.
  AK_GLOBAL T *const run = totals + level + ak_group() * ${run};
  const int count = (int)ak_min(level_count - ak_group() * ${run}, ${run});
  const int start = ak_thread() * ${items}, end = (int)ak_min(start + ${items}, count);
  for (int at = start + 1; at < end; at++) run[at] = ak_combine(run[at - 1], run[at]);
  if (start < end) sums[ak_thread()] = run[end - 1];
  const int threads = (count + ${items} - 1) / ${items};
  ak_block_scan(sums, threads);
  for (int at = start; start > 0 && at < end; at++) run[at] = ak_combine(sums[ak_thread() - 1], run[at]);
  if (ak_thread() == 0) totals[level + level_count + ak_group()] = sums[threads - 1];
]]

local SCAN_TILES = [[
  ${tile}
  // Each level holds the part of the prefix that lies within this tile's run of that level.
  AK_GLOBAL const T *level = totals;
  bool found = false;
  for (int64_t at = ak_group(), level_count = tiles; at > 0; at /= ${run}) {
      if (at % ${run} > 0) {
          total = found ? ak_combine(level[at - 1], total) : level[at - 1];
          found = true;
      }
      level += level_count;
      level_count = (level_count + ${run} - 1) / ${run};
  }
  ak_tile_scan(&share, memory, io, first, count, total);
]]

---@type Variant
return {
  contract = 1,
  operation = "scan",
  backends = { "opencl", "cuda" },
  summary = "Folds tiles, scans their totals, then scans the tiles; no block waits for another",
  reproducible = true,
  params = require("layers.tile_settings").params,
  reject = tile.reject,

  build = function(k, problem, config)
    local length, memory = tile.install(k)
    if tile.launch_if_single(k, length, memory) then return end

    local threads = config.block_size
    local items = math.max(config.items_per_thread, 2 // threads) -- A run of one would never shrink.
    local with = { tile = k.fill(TILE, { length = length }), items = items, run = threads * items }
    local counts, all = { sizes.cdiv(problem.length, length) }, 1 ---@type Size[], Size|integer
    while sizes.most(counts[#counts]) > 1 do
      all = counts[#counts] + all
      counts[#counts + 1] = sizes.cdiv(counts[#counts], with.run)
    end
    local tiles, totals = counts[1], k.scratch(problem.acc, all)

    k.launch { name = "fold_tiles", groups = tiles, threads = threads, body = FOLD_TILES, with = with,
      args = { totals = totals }, shared = { memory = memory } }
    local level = 0 ---@type Size|integer
    for depth = 1, #counts - 1 do
      k.launch { name = "scan_totals", groups = counts[depth + 1], threads = threads, body = SCAN_TOTALS, with = with,
        args = { totals = totals, level = level, level_count = counts[depth] }, shared = { sums = threads } }
      level = counts[depth] + level
    end
    k.launch { name = "scan_tiles", groups = tiles, threads = threads, body = SCAN_TILES, with = with,
      args = { totals = totals, tiles = tiles }, shared = { memory = memory } }
  end,
}
