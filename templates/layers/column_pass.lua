-- Long columns in one pass, where blocks are promised forward progress. A block takes one tile of
-- the sweep by ticket. Down each column the tiles are the leaves of a fixed tree, so the grouping
-- does not depend on who ran when, and a tile waits for no longer a chain than the tree is deep.
local sizes = require("sizes")
local status = require("layers.status")
local sweep = require("layers.sweep")

local column_pass = {}

local CLIMB = [[
  // A node of the tree has ${lanes} children, and each tile publishes the highest node that ends with it.
  // So all that precedes a tile is the earlier siblings of each of its ancestors, one for each lane.
  AK_FUNCTION T ak_climb(uint64_t *signals, uint32_t stamp, int64_t origin, int64_t part, T total) {
      T prefix = AK_BLANK;
      for (int64_t span = 1, node = part; span <= part + 1; span *= ${lanes}, node /= ${lanes}) {
          const int siblings = (int)(node % ${lanes});
          const bool ends_node = part + 1 == (node + 1) * span, has_prefix = part > node * span;
          if (ends_node && siblings < ${lanes} - 1 && ak_lane() == 0)
              ak_publish_tile(signals, origin + part, stamp, has_prefix ? ak_combine(prefix, total) : total);
          if (siblings == 0) continue;
          const int64_t eldest = origin + (node - siblings + 1) * span - 1;
          const T sum = ak_fold_published(signals, stamp, eldest + ak_lane() * span, siblings, ${poll_delay});
          prefix = has_prefix ? ak_combine(sum, prefix) : sum;
      }
      return prefix;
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
  if (climber < ${columns} && group * ${columns} + climber < io->slices) {
      const T own = sums[(layers - 1) * ${columns} + climber];
      const T earlier = ak_climb(signals, ticket.stamp, (group * ${columns} + climber) * parts, part, own);
      if (ak_lane() == 0) prefixes[climber] = earlier;
  }
  ak_barrier();
  const T prefix = has_slice ? prefixes[column] : total;
  ${scan}
]]

---A climb takes two lanes or more, and what tiles publish must be small beside the array.
---@param problem Problem
---@param tile SweepTile
---@return boolean
local function is_worthwhile(problem, tile)
  local tiles = 1.0 * problem.slices_bound * sizes.cdiv(problem.length_bound, tile.rows)
  local published = tiles * status.bytes(problem.acc)
  local scanned = 1.0 * problem.slices_bound * problem.length_bound * problem.dst.size
  return tile.layers > 1 and published <= scanned / 100 + (1 << 20)
end

---@param k Kit
---@return boolean launched
function column_pass.launch_if_worthwhile(k)
  local problem, tile = k.problem, sweep.tile(k)
  if not is_worthwhile(problem, tile) then return false end
  local lanes = math.min(tile.layers, k.device.warp_size)
  local bands, parts = sizes.cdiv(problem.slices, tile.columns), sizes.cdiv(problem.length, tile.rows)
  local signals = status.install(k, problem.slices * parts, lanes, problem.acc)
  k.define(CLIMB, { lanes = lanes, poll_delay = status.POLL_DELAY })
  k.launch {
    name = "scan_columns", groups = bands * parts, threads = k.config.block_size,
    args = { signals = signals, bands = bands, parts = parts },
    shared = { drawn = status.ticket, sums = tile.shared.sums, cells = tile.shared.cells, prefixes = tile.columns },
    body = k.fill(SCAN, { lanes = lanes }, tile),
  }
  return true
end

return column_pass
