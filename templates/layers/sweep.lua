-- A GPU's way through slices that interleave in memory, or are short. A block is columns of threads, one for each
-- slice, in layers that each take items_per_thread rows of a tile.
local band = require("layers.band")
local extend = require("parameters").extend
local prefix = require("kit.prefix")
local run = require("layers.run")
local sizes = require("sizes")

local sweep = {}

---Memory moves in lines, and no less than a sector of one.
local LINE_BYTES, SECTOR_BYTES = 128, 32

local FOLD = [[
  ${begin}
  const int start = layer * ${items}, count = has_slice ? rows - start : 0;
  T total = AK_BLANK;
  ${fold_run}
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
  ${scan_run}
  ${finish}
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
      ak_barrier();
  }
  ${deliver}
]]

---@param problem Problem
---@param config table
---@param device Device
---@param items? integer in place of items_per_thread
---@return StageShape
function sweep.shape(problem, config, device, items)
  local threads, length = config.block_size, problem.narrow_length or problem.length_bound
  items = items or config.items_per_thread
  local useful, is_split = sizes.floor_power(2 * sizes.cdiv(length, items) - 1), config.strategy == "split"
  -- Slices that interleave make whole lines, or at least sectors where they are too few to fill the GPU.
  local size, share = problem.src.size, problem.slices_bound // (is_split and 1 or 2 * device.compute_units)
  local least = (problem.layout == "columns" or problem.is_transposed)
      and sizes.floor_power(math.min(32, LINE_BYTES // size, math.max(share, SECTOR_BYTES // size))) or 1
  local width = problem.narrow_width and sizes.floor_power(2 * problem.narrow_width - 1) or problem.slices_bound
  -- A band keeps to one plane, unless even runs of 16 would leave most of its threads idle.
  local are_apart = problem.outer_rank > 1
      and (problem.layout ~= "columns" or 2.0 * width * sizes.cdiv(problem.length_bound, 16) < threads)
  local columns = math.min(threads, are_apart and problem.slices_bound or width, math.max(least, threads // useful))
  return { columns = columns, rows = threads // columns * items, are_apart = are_apart }
end

---@param problem Problem
---@param config table
---@param device Device
---@return integer bytes of shared memory
function sweep.bytes(problem, config, device)
  local shape = sweep.shape(problem, config, device)
  local sums = shape.columns < config.block_size and config.block_size or 0
  return band.bytes(problem, config, shape) + sums * problem.acc.size
end

---@class SweepTile: Band
---@field columns integer
---@field layers integer
---@field rows integer
---@field shared table
---@field fold string   reads the rows from `top` on, up to `end`, and leaves each column's `total`
---@field scan string   stores their results, given the column's `prefix`

---@param k Kit
---@return SweepTile
function sweep.tile(k)
  local threads, shape = k.config.block_size, sweep.shape(k.problem, k.config, k.device)
  local tile = extend(band.install(k, shape), shape)
  tile.layers, tile.items, tile.nests = threads // shape.columns, k.config.items_per_thread, k.problem.nests
  tile.has_layers = tile.layers > 1
  tile.shared = { sums = tile.has_layers and threads or nil, stages = tile.stages }
  tile.fold_run, tile.scan_run = run.install(k, "&one", "top", "column")
  tile.fold, tile.scan = k.fill(FOLD, tile), k.fill(SCAN, tile)
  prefix.reserve(k, tile.has_layers and 1 or 0)
  return tile
end

---@param k Kit
---@return Walker
function sweep.walker(k)
  local tile = sweep.tile(k)
  prefix.reserve_sum(k)
  return {
    groups = tile.groups,
    shared = tile.shared,
    resident = tile.stages and k.config.block_size == 256 and 3 or nil, -- Or the assembler may spill to fit more.
    body = function(pass)
      return k.fill(WALK, {
        outer = pass.scans and ("const ak_prefix outer = %s;"):format(prefix.of_part(pass.prefix("slice"))),
        deliver = not pass.scans
            and "if (has_slice && layer == 0) " .. pass.deliver("&one", "slice", "ak_accumulated(running)"),
      }, tile, pass)
    end,
  }
end

return sweep
