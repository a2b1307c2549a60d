-- A scan in two passes. Each thread folds a span of its own; then each block works out what
-- precedes its threads' spans, and each thread scans its span from there.
local SPAN = [[
  const int64_t span = ak_group() * ${block_size} + ak_thread();
  const int64_t first = span * ${items_per_thread};
  const int64_t end = ak_min(first + ${items_per_thread}, io->length);
]]

local FOLD = [[
  ${span}
  const int count = (int)ak_min(spans - ak_group() * ${block_size}, ${block_size});
  if (span < spans) sums[ak_thread()] = ak_fold_span(io, first, end);
  ak_block_scan(sums, count);
  if (span < spans) totals[span] = sums[ak_thread()];
]]

local SCAN = [[
  ${span}
  if (span >= spans) return;
  // The first span has no prefix, and ak_scan_span ignores the one it is given.
  T prefix = totals[ak_thread() > 0 ? span - 1 : span];
  for (int64_t block = ak_group(); block > 0; block--) {
      const T earlier = totals[block * ${block_size} - 1];
      prefix = ak_thread() > 0 || block < ak_group() ? ak_combine(earlier, prefix) : earlier;
  }
  ak_scan_span(io, first, end, prefix);
]]

return {
  contract = 1,
  operation = "scan",
  summary = "Folds a span for each thread, then scans each from its prefix",
  reproducible = true,
  params = {
    block_size = { try = { 1, 4, 16, 64 }, default = 4 },
    items_per_thread = { try = { 1024, 4096, 16384, 65536 }, default = 4096 },
  },

  reject = function(problem, config)
    if problem.length_bound // (config.block_size * config.items_per_thread) > 65536 then
      return "every thread reads a total of every earlier block; try larger blocks"
    end
  end,

  build = function(k, problem, config)
    local spans = k.cdiv(problem.length, config.items_per_thread)
    local args = { spans = spans, totals = k.scratch(problem.acc, spans) }
    local groups, threads = k.cdiv(spans, config.block_size), config.block_size
    local with = { span = k.fill(SPAN) }
    k.launch { name = "fold", groups = groups, threads = threads, args = args, with = with,
      shared = { sums = threads }, body = FOLD }
    k.launch { name = "scan", groups = groups, threads = threads, args = args, with = with,
      body = SCAN }
  end,
}
