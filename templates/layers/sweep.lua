-- A GPU's way through slices that interleave in memory. A block is columns of threads, one for each
-- slice, in layers that each take items_per_thread rows of a tile.
local prefix = require("kit.prefix")
local sizes = require("sizes")

local sweep = {}

---Memory moves in lines, and no less than a sector of one.
local LINE_BYTES, SECTOR_BYTES = 128, 32

local ROWS = [[
  AK_FUNCTION void ak_read_rows(T *items, ak_views *io, int64_t k, int count) {
      ${unroll}
      for (int j = 0; j < ${items}; j++)
          if (j < count) items[j] = ak_load(io, k + ${offset});
  }

  #define ak_cell(row) cells[((row)${padding}) * ${columns} + column]
]]

local PLACE = [[
  const int thread = ak_thread(), column = thread % ${columns}, layer = thread / ${columns};
  const int64_t slice = group * ${columns} + column;
  const bool has_slice = slice < io->slices;
  ak_views one = ak_slice(io, has_slice ? slice : 0);
]]

local FOLD = [[
  const int rows = (int)ak_min(end - top, ${rows}), start = layer * ${items};
  const int count = has_slice ? (int)ak_min(rows - start, ${items}) : 0;
  T items[${items}], total = AK_BLANK;
  @if staged
  // Rows are narrow, so the layers take turns at memory, and swap rows in the cells.
  const int turns = has_slice ? (rows - layer + ${layers} - 1) / ${layers} : 0;
  @end
  // With a constant count, every load is issued before the first is used.
  if (${count} == ${items}) ak_read_rows(items, &one, top + ${row}, ${items});
  else ak_read_rows(items, &one, top + ${row}, ${count});
  @if staged
  ${unroll}
  for (int j = 0; j < ${items}; j++)
      if (j < turns) ak_cell(layer + j * ${layers}) = items[j];
  ak_barrier();
  ${unroll}
  for (int j = 0; j < ${items}; j++)
      if (j < count) items[j] = ak_cell(start + j);
  @end
  ${unroll}
  for (int j = 0; j < ${items}; j++)
      if (j < count) total = j == 0 ? items[0] : ak_combine(total, items[j]);
  @if has_layers
  // The layers scan their totals down each column.
  const int layers = (rows + ${items} - 1) / ${items};
  sums[thread] = total;
  ak_barrier();
  @if nests
  for (int at = thread + ${columns}; has_slice && layer == 0 && at < layers * ${columns}; at += ${columns})
      sums[at] = total = ak_combine(total, sums[at]);
  ak_barrier();
  @else
  for (int step = 1; step < layers; step *= 2) {
      if (count > 0 && (layer & step))
          sums[thread] = ak_combine(sums[((layer & -step) - 1) * ${columns} + column], sums[thread]);
      ak_barrier();
  }
  @end
  total = sums[(layers - 1) * ${columns} + column];
  @end
]]

local SCAN = [[
  ak_prefix own = prefix;
  @if has_layers
  own = ak_enter(own, top > 0, sums[thread - ${columns}], count > 0 && layer > 0);
  @end
  own = ak_enter_last(own);
  T before = ak_reached(own);
  ${unroll}
  for (int j = 0; j < ${items}; j++) {
      if (j >= count) continue; // With a break, AMD keeps the items in memory.
      own = ak_extended(own, j > 0 || top + start > 0, items[j]);
      const T after = ak_reached(own);
      ${keep}
      before = after;
  }
  @if staged
  ak_barrier();
  ${unroll}
  for (int j = 0; j < ${items}; j++) {
      const int row = layer + j * ${layers};
      if (j < turns) ak_store(&one, top + row, row > 0 ? ak_cell(row - 1) : ak_reached(prefix), ak_cell(row));
  }
  @end
]]

local WALK = [[
  ${place}
  ${outer}
  ak_accumulator running = AK_BLANK;
  for (int64_t top = first; top < end; top += ${rows}) {
      ${fold}
      @if scans
      const ak_prefix prefix = ak_enter_sum(outer, first > 0, running, has_slice && top > first);
      ${scan}
      @end
      if (has_slice) running = top > first ? ak_accumulate_total(running, total) : ak_accumulator_of(total);
      ${barrier}
  }
  ${deliver}
]]

---@class SweepTile
---@field columns integer
---@field layers integer
---@field rows integer
---@field levels integer  of a prefix that it enters
---@field shared table<string, integer>
---@field place string  finds the thread's `slice` among those of `group`
---@field fold string   reads the rows from `top` on, up to `end`, and leaves each column's `total`
---@field scan string   stores their results, given the column's `prefix`

---@param k Kit
---@return SweepTile
function sweep.tile(k)
  local problem, items, threads = k.problem, k.config.items_per_thread, k.config.block_size
  local useful = sizes.floor_power(sizes.cdiv(problem.length_bound, items))
  local in_line = sizes.floor_power(math.min(32, LINE_BYTES // problem.src.size))
  local columns = math.min(threads, problem.slices_bound, math.max(in_line, threads // useful))
  local layers = threads // columns
  -- An odd number of rows from layer to layer keeps them out of each other's banks.
  local cells = threads * (items | 1)
  local staged = layers > 1 and items > 1 and columns * problem.src.size < SECTOR_BYTES
      and (cells + 2 * threads) * problem.acc.size + 256 <= k.device.shared_bytes
  local with = {
    nests = problem.nests, has_layers = layers > 1, staged = staged,
    count = staged and "turns" or "count", row = staged and "layer" or "start",
    offset = staged and "j * " .. layers or "j", padding = items % 2 == 0 and " + (row) / " .. items,
    columns = columns, layers = layers, items = items, rows = layers * items,
    shared = { sums = layers > 1 and threads or nil, cells = staged and cells or nil },
    levels = layers > 1 and 2 or 1,
    unroll = items * problem.acc.size <= 512 and "#pragma unroll",
    keep = staged and "ak_cell(start + j) = after;" or "ak_store(&one, top + start + j, before, after);",
  }
  k.define(ROWS, with)
  with.place, with.fold, with.scan = k.fill(PLACE, with), k.fill(FOLD, with), k.fill(SCAN, with)
  return with
end

---@param k Kit
---@return Walker
function sweep.walker(k)
  local tile = sweep.tile(k)
  prefix.reserve(k, tile.levels)
  prefix.reserve_sum(k)
  return {
    groups = sizes.cdiv(k.problem.slices, tile.columns),
    slices = tile.columns,
    shared = tile.shared,
    body = function(pass)
      return k.fill(WALK, {
        outer = pass.scans
            and ("const ak_prefix outer = %s;"):format(prefix.of_part(pass.prefix("has_slice ? slice : 0"))),
        barrier = tile.layers > 1 and "ak_barrier();",
        deliver = not pass.scans
            and "if (has_slice && layer == 0) " .. pass.deliver("&one", "slice", "ak_accumulated(running)"),
      }, tile, pass)
    end,
  }
end

return sweep
