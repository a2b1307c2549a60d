-- single_pass where blocks are promised forward progress. Resident blocks take tiles by ticket and
-- publish totals only. Each block folds the totals for itself, in fixed groups of one a lane, so
-- the grouping does not depend on who ran when.
local sizes = require("sizes")
local status = require("layers.status")
local tile = require("layers.tile")

local persistent = {}

local FOLD_GROUP = [[
  // The total of `count` tiles from `first` on, waiting for any that is not published yet.
  AK_FUNCTION T ak_fold_group(const uint64_t *signals, uint32_t stamp, int64_t first, int count, uint32_t poll_delay) {
      const bool active = ak_lane() < count;
      T value = AK_BLANK;
      while (!__all_sync(AK_LANES, !active || ak_poll(signals, first + ak_lane(), &value) == stamp))
          __nanosleep(poll_delay);
      return ak_shuffle(ak_warp_scan(value, active ? ak_lane() : -1), count - 1);
  }
]]

local SCAN = [[
  // `settled` is the total of the first `folded` tiles, which are whole groups.
  T settled = AK_BLANK;
  int64_t folded = 0;
  for (;;) {
      // Every block draws one ticket too many, which tells it to stop.
      if (ak_thread() == 0) *drawn = ak_draw_ticket(signals, tiles + gridDim.x);
      ak_barrier();
      const ak_ticket ticket = *drawn;
      if (ticket.tile >= tiles) return;
      const int64_t first = (int64_t)ticket.tile * ${length};
      const int count = (int)ak_min(io->length - first, ${length});
      ak_share share;
      const T total = ak_tile_fold(&share, memory, io, first, count);
      if (ak_thread() == 0) ak_publish(signals, ticket.tile, ticket.stamp, total);

      // Each warp folds one group at a time. The last group may be cut short by this tile.
      T prefix = settled;
      for (int64_t from = folded; from < ticket.tile; from += ${block_size}) {
          const int64_t mine = from + ak_thread() - ak_lane();
          if (mine < ticket.tile) {
              const int group_count = (int)ak_min(ticket.tile - mine, ${lanes});
              const T sum = ak_fold_group(signals, ticket.stamp, mine, group_count, (uint32_t)poll_delay);
              if (ak_lane() == 0) sums[ak_thread() / ${lanes}] = sum;
          }
          ak_barrier();
          for (int warp = 0; warp < ${warps} && folded < ticket.tile; warp++) {
              prefix = folded > 0 ? ak_combine(settled, sums[warp]) : sums[warp];
              if (folded + ${lanes} > ticket.tile) break;
              settled = prefix;
              folded += ${lanes};
          }
          ak_barrier();
      }
      ak_tile_scan(&share, memory, io, first, count, prefix);
  }
]]

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function persistent.reject(problem, config, device)
  return tile.reject(problem, config, device) or status.reject(problem, config.block_size * config.items_per_thread)
end

---@param k Kit
function persistent.build(k)
  local problem, config, device = k.problem, k.config, k.device
  local length, memory = tile.install(k)
  if tile.launch_if_single(k, length, memory) then return end
  local tiles = sizes.cdiv(problem.length, length)
  local signals, lanes = status.install(k, tiles)
  -- Registers may allow fewer. That costs nothing: a block that starts late finds no ticket left.
  local resident = sizes.clamp(math.min(device.threads_per_unit // config.block_size, device.shared_per_unit // memory.size), 1, 32)
  k.define(FOLD_GROUP)
  k.launch {
    name = "single_pass", groups = sizes.min(tiles, resident * device.compute_units), threads = config.block_size,
    args = { signals = signals, tiles = tiles, poll_delay = config.poll_delay },
    shared = { memory = memory, drawn = status.ticket, sums = config.block_size // lanes },
    body = SCAN, with = { length = length, lanes = lanes, warps = config.block_size // lanes },
  }
end

return persistent
