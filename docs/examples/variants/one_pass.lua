-- A scan in one pass. Blocks take tiles in the order in which they start. Each folds its tile, waits
-- for the prefix of the tile before, passes its own on, and scans.
local SCAN = [[
  const int thread = ak_thread();
  if (thread == 0) *drawn = ak_atomic_add(tickets, 1);
  ak_barrier();
  const int64_t tile = *drawn, span = tile * ${block_size} + thread;
  const int64_t first = span * ${items_per_thread};
  const int64_t end = ak_min(first + ${items_per_thread}, io->length);
  const int count = (int)ak_min(spans - tile * ${block_size}, ${block_size});
  if (span < spans) sums[thread] = ak_fold_span(io, first, end);
  ak_block_scan(sums, count);

  if (thread == 0) {
      if (tile > 0) ak_wait(ready + tile - 1);
      *before = tile > 0 ? prefixes[tile - 1] : sums[0];
      prefixes[tile] = tile > 0 ? ak_combine(*before, sums[count - 1]) : sums[count - 1];
      ak_publish(ready + tile, 1);
  }
  ak_barrier();

  if (span >= spans) return;
  T prefix = *before;
  if (thread > 0) prefix = tile > 0 ? ak_combine(prefix, sums[thread - 1]) : sums[thread - 1];
  ak_scan_span(io, first, end, prefix);
]]

return {
  contract = 1,
  operation = "scan",
  summary = "One pass; each block waits for the prefix of the block before it",
  reproducible = true,
  params = {
    block_size = { try = { 1, 4, 64, 256 }, default = 4 },
    items_per_thread = { try = { 64, 1024, 4096, 16384 }, default = 4096 },
  },

  reject = function(_, _, device)
    -- An operating system, too, comes back to every thread that it has started.
    if not device.forward_progress and device.kind ~= "cpu" then return "a waiting block could starve the others" end
  end,

  build = function(k, problem, config)
    local spans = k.cdiv(problem.length, config.items_per_thread)
    local tiles = k.cdiv(spans, config.block_size)
    k.launch { name = "scan", groups = tiles, threads = config.block_size, body = SCAN,
      args = { spans = spans, tickets = k.signals(1), ready = k.signals(tiles),
        prefixes = k.scratch(problem.acc, tiles) },
      shared = { sums = config.block_size, before = 1, drawn = { "u32", 1 } } }
  end,
}
