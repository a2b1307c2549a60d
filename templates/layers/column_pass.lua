-- Long columns in one pass, where blocks are promised forward progress. A block takes one tile of
-- the sweep by ticket. Down each column the tiles are the leaves of a fixed tree, so the grouping
-- does not depend on who ran when, and a tile waits for no longer a chain than the tree is deep.
local prefix = require("kit.prefix")
local sizes = require("sizes")
local status = require("layers.status")
local sweep = require("layers.sweep")
local warp = require("layers.warp")

local column_pass = {}

local CLIMB = [[
  // A node of the tree has ${lanes} children, and each tile publishes the highest node that ends with it.
  // So all that precedes a tile is the earlier siblings of each of its ancestors, one for each lane.
  // It leaves their total for each level that has any, ${columns} apart.
  AK_FUNCTION void ak_climb(T *earlier, uint64_t *signals, uint32_t stamp, int64_t origin, int64_t part, T total) {
      for (int64_t span = 1, node = part; span <= part + 1; span *= ${lanes}, node /= ${lanes}, earlier += ${columns}) {
          const int siblings = (int)(node % ${lanes});
          const bool ends_node = part + 1 == (node + 1) * span;
          if (ends_node && siblings < ${lanes} - 1 && ak_lane() == 0)
              ak_publish_tile(signals, origin + part, stamp, total);
          if (siblings == 0) continue;
          const int64_t eldest = origin + (node - siblings + 1) * span - 1;
          const T sum = ak_fold_published(signals, stamp, eldest + ak_lane() * span, siblings, ${poll_delay});
          if (ak_lane() == 0) *earlier = sum;
          if (ends_node) total = ak_combine(sum, total);
      }
  }
]]

local SCAN = [[
  if (ak_thread() == 0) *drawn = ak_draw_ticket(signals, gridDim.x);
  ak_barrier();
  const ak_ticket ticket = *drawn;
  const int64_t group = ticket.tile % (uint32_t)bands, part = ticket.tile / (uint32_t)bands;
  const int64_t top = part * ${rows}, end = io->length;
  ${place}
  ${fold}

  // Adjacent lanes climb for one column.
  const int climber = thread / ${lanes};
  if (climber < width) {
      const T own = sums[(layers - 1) * ${columns} + climber];
      ak_climb(earlier + climber, signals, ticket.stamp, (leftmost + climber) * parts, part, own);
  }
  ak_barrier();
  ak_prefix prefix = ak_no_prefix();
  #pragma unroll
  for (int level = ${depth} - 1; level >= 0; level--) {
      const int64_t node = part >> level * ${steps};
      const bool has_siblings = has_slice && node % ${lanes} > 0;
      prefix = ak_enter(prefix, node >= ${lanes}, earlier[level * ${columns} + column], has_siblings);
  }
  ${scan}
]]

---@param k Kit
---@return boolean launched
function column_pass.launch_if_worthwhile(k)
  local problem, shape = k.problem, sweep.shape(k.problem, k.config, k.device)
  -- A climb takes two lanes or more, and what tiles publish must be small beside the array.
  local lanes = math.min(k.config.block_size // shape.columns, k.device.warp_size)
  local most_parts = sizes.cdiv(problem.length_bound, shape.rows)
  local published = 1.0 * problem.slices_bound * most_parts * status.bytes(problem.acc)
  local scanned = 1.0 * problem.slices_bound * problem.length_bound * problem.dst.size
  if lanes == 1 or published > scanned / (problem.multiplies and 8 or 100) + (1 << 20) then return false end
  local steps, depth = warp.steps(lanes), 1
  while (most_parts - 1) >> steps * depth > 0 do depth = depth + 1 end
  local bytes = sweep.bytes(problem, k.config, k.device) + depth * shape.columns * problem.acc.size
  if bytes + 256 > k.device.shared_bytes then return false end
  local tile, parts = sweep.tile(k), sizes.cdiv(problem.length, shape.rows)
  local bands, signals = tile.groups, status.install(k, problem.slices * parts, lanes, problem.acc)
  prefix.reserve(k, depth)
  k.define(CLIMB, { lanes = lanes, poll_delay = status.POLL_DELAY }, tile)
  k.launch {
    name = "scan_columns", groups = bands * parts, threads = k.config.block_size,
    args = { signals = signals, bands = bands, parts = parts },
    shared = { drawn = status.ticket, sums = tile.shared.sums, stages = tile.stages, earlier = depth * tile.columns },
    body = k.fill(SCAN, { lanes = lanes, steps = steps, depth = depth }, tile),
  }
  return true
end

return column_pass
