-- A GPU's walker for slices that interleave in memory. A block is columns of threads, one for each
-- slice, in layers of items_per_thread rows, so that every access is coalesced.
local sizes = require("sizes")

local LAYERS = [[
  const int thread = ak_thread(), column = thread % ${columns}, layer = thread / ${columns};
  const int64_t slice = group * ${columns} + column;
  const bool has_slice = slice < io->slices;
  ak_views one = ak_slice(io, has_slice ? slice : 0);
  T running = ${prefix};
  for (int64_t top = first; top < end; top += ${layers} * ${items}) {
      const int64_t k = top + layer * ${items};
      const int count = has_slice ? (int)ak_min(end - k, ${items}) : 0;
      T items[${items}], total = AK_BLANK;
      ${unroll}
      for (int j = 0; j < ${items}; j++)
          if (j < count) items[j] = ak_load(&one, k + j);
      ${unroll}
      for (int j = 0; j < ${items}; j++)
          if (j < count) total = j == 0 ? items[0] : ak_combine(total, items[j]);
      T before = running;
      ${exchange}
      ${scan}
      if (has_slice) running = top > ${origin} ? ak_combine(running, total) : total;
  }
  ${deliver}
]]

local EXCHANGE = [[
  // The layers scan their totals down each column.
  const int layers = (int)ak_min((end - top + ${items} - 1) / ${items}, ${layers});
  totals_of[thread] = total;
  ak_barrier();
  for (int step = 1; step < layers; step *= 2) {
      if (count > 0 && (layer & step))
          totals_of[thread] = ak_combine(totals_of[((layer & -step) - 1) * ${columns} + column], totals_of[thread]);
      ak_barrier();
  }
  if (count > 0 && layer > 0)
      before = top > ${origin} ? ak_combine(running, totals_of[thread - ${columns}]) : totals_of[thread - ${columns}];
  total = totals_of[(layers - 1) * ${columns} + column];
  ak_barrier();
]]

local SCAN_ITEMS = [[
  ${unroll}
  for (int j = 0; j < ${items}; j++) {
      if (j >= count) break;
      const T after = j == 0 && k == 0 ? items[0] : ak_combine(before, items[j]);
      ak_store(&one, k + j, before, after);
      before = after;
  }
]]

---@param k Kit
---@return Walker
return function(k)
  local problem, items, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local useful = sizes.floor_power(sizes.cdiv(problem.length_bound, items))
  local columns = math.min(threads, problem.slices_bound, math.max(32, threads // useful))
  local with = { columns = columns, layers = threads // columns, items = items,
    unroll = items * problem.acc.size <= 512 and "#pragma unroll" }
  return {
    groups = sizes.cdiv(problem.slices, columns),
    slices = columns,
    shared = with.layers > 1 and { totals_of = threads } or nil,
    body = function(pass)
      with.prefix = pass.scans and pass.prefix("(has_slice ? slice : 0)") or "AK_BLANK"
      with.origin = pass.scans and "0" or "first"
      with.exchange = with.layers > 1 and k.fill(EXCHANGE, with)
      with.scan = pass.scans and k.fill(SCAN_ITEMS, with)
      with.deliver = not pass.scans and "if (has_slice && layer == 0) " .. pass.deliver("&one", "slice", "running")
      return k.fill(LAYERS, with)
    end,
  }
end
