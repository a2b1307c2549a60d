-- Reduce, then scan: fold every tile, scan the tiles' totals to any depth, and scan every tile from
-- its prefix. It reads the input twice, but no block waits for another, so it runs anywhere.
local prefix = require("kit.prefix")
local sizes = require("sizes")
local tile = require("layers.tile")

local TILE = [[
  const int64_t first = ak_group() * ${length};
  const int count = (int)ak_min(io->length - first, ${length});
  ak_share share;
  const T total = ak_tile_fold(&share, memory, io, first, count);
]]

local FOLD_TILES = TILE .. "  if (ak_thread() == 0) totals[ak_group()] = total;"

---The totals that one thread scans. Each follows the one before it, as kit/prefix.lua needs.
local RUN_BITS = 5

local SCAN_TOTALS = [[
  // Scans each run of ${run} totals in place. The runs' own totals follow as the next level.
  const int64_t number = ak_group() * ${block_size} + ak_thread(), count = level_count - number * ${run};
  if (count <= 0) return;
  AK_GLOBAL T *const run = totals + level + number * ${run};
  T sum = run[0];
  for (int at = 1; at < ${run} && at < count; at++) run[at] = sum = ak_combine(sum, run[at]);
  totals[level + level_count + number] = sum;
]]

local SCAN_TILES = TILE .. [[
  // Each level holds the part of the prefix that lies within this tile's run of that level.
  int64_t starts[${depth} + 1] = {0};
  #pragma unroll
  for (int level = 0; level < ${depth}; level++)
      starts[level + 1] = starts[level] + ((tiles - 1) >> level * ${bits}) + 1;
  ak_prefix prefix = ak_no_prefix();
  #pragma unroll
  for (int level = ${depth} - 1; level >= 0; level--) {
      const int64_t at = ak_group() >> level * ${bits};
      prefix = ak_enter(prefix, at >= ${run}, totals[starts[level] + at - 1], at % ${run} > 0);
  }
  ak_tile_scan(&share, memory, io, first, count, prefix);
]]

---@type Variant
return {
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
    local with = { length = length, bits = RUN_BITS, run = 1 << RUN_BITS }
    local counts, all = { sizes.cdiv(problem.length, length) }, 1 ---@type Size[], Size|integer
    while sizes.most(counts[#counts]) > 1 do
      all = counts[#counts] + all
      counts[#counts + 1] = sizes.cdiv(counts[#counts], with.run)
    end
    local tiles, totals = counts[1], k.scratch(problem.acc, all)
    with.depth = #counts - 1
    prefix.reserve(k, with.depth)

    k.launch { name = "fold_tiles", groups = tiles, threads = threads, body = FOLD_TILES, with = with,
      args = { totals = totals }, shared = { memory = memory } }
    local level = 0 ---@type Size|integer
    for depth = 1, with.depth do
      k.launch { name = "scan_totals", groups = sizes.cdiv(counts[depth + 1], threads), threads = threads, with = with,
        body = SCAN_TOTALS, args = { totals = totals, level = level, level_count = counts[depth] } }
      level = counts[depth] + level
    end
    k.launch { name = "scan_tiles", groups = tiles, threads = threads, body = SCAN_TILES, with = with,
      args = { totals = totals, tiles = tiles }, shared = { memory = memory } }
  end,
}
