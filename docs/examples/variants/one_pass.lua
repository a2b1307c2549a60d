-- A scan in one pass. Blocks take tiles in the order in which they start. Each loads its tile and folds it,
-- waits for the prefix of the tile before, passes its own on, and scans.
local SCAN = [[
  const int thread = ak_thread();
  if (thread == 0) *drawn = ak_atomic_add(tickets, 1);
  ak_barrier();
  const int64_t tile = *drawn, top = tile * ${length};
  const int rows = (int)ak_min(io->length - top, ${length});
  const int count = (rows + ${items_per_thread} - 1) / ${items_per_thread};
  const int64_t first = top + thread * ${items_per_thread};
  const int64_t end = ak_min(first + ${items_per_thread}, io->length);
  ak_load_tile(io, top, rows);
  if (thread < count) sums[thread] = ak_fold_span(io, first, end);
  ak_block_scan(sums, count);

  if (thread == 0) {
      if (tile > 0) ak_wait(ready + tile - 1);
      *before = tile > 0 ? prefixes[tile - 1] : sums[0];
      prefixes[tile] = tile > 0 ? ak_combine(*before, sums[count - 1]) : sums[count - 1];
      ak_publish(ready + tile, 1);
  }
  ak_barrier();

  if (thread < count) {
      T prefix = *before;
      if (thread > 0) prefix = tile > 0 ? ak_combine(prefix, sums[thread - 1]) : sums[thread - 1];
      ak_scan_span(io, first, end, prefix);
  }
  ak_store_tile(io, top, rows);
]]

local function tile_length(_, config) return config.block_size * config.items_per_thread end

return {
  contract = 1,
  operation = "scan",
  summary = "One pass; each block waits for the prefix of the block before it",
  reproducible = true,
  params = {
    block_size = { try = { 64, 128, 192, 256 }, default = 128, by_warps = true },
    items_per_thread = { try = { 7, 15, 31, 47 }, default = 15 },
  },
  tile_length = tile_length,

  reject = function(_, _, device)
    -- An operating system, too, comes back to every thread that it has started.
    if not device.forward_progress and device.kind ~= "cpu" then return "a waiting block could starve the others" end
  end,

  build = function(k, problem, config)
    local length = tile_length(problem, config)
    local tiles = k.cdiv(problem.length, length)
    k.launch { name = "scan", groups = tiles, threads = config.block_size, body = SCAN, with = { length = length },
      args = { tickets = k.signals(1), ready = k.signals(tiles), prefixes = k.scratch(problem.acc, tiles) },
      shared = { sums = config.block_size, before = 1, drawn = { "u32", 1 } } }
  end,
}
