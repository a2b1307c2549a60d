-- How a persistent block learns all that precedes its tile. It folds the published totals for itself,
-- in fixed groups, so the grouping does not depend on who ran when.
local accumulator = require("kit.accumulator")
local prefix = require("kit.prefix")
local sizes = require("sizes")
local warp = require("layers.warp")

local history = {}

---The tiles in a group that one thread folds.
local RAKED = 32

local CATCH_UP = [[
  typedef struct {
      ak_accumulator groups; // The total of the slice's tiles before `folded`, which are whole groups.
      T rest, sums[${sums}]; // The first is that of the tiles after those.
      uint32_t late;
  } ak_history;

  // Brings `past` up to the ticket's tile, in a slice that begins with the tile `origin`. Returns
  // that tile; or, where `patience` is finite and runs out, an earlier one that has no total yet.
  AK_FUNCTION uint32_t ak_catch_up(AK_SHARED ak_history *past, uint32_t *folded, AK_GLOBAL uint64_t *signals,
                                   ak_ticket ticket, uint32_t origin, int64_t patience, uint32_t poll_delay) {
      const int thread = ak_thread();
      if (*folded < origin) *folded = origin;
      for (uint32_t from = *folded; from < ticket.tile; from += ${threads}) {
          const int count = (int)ak_min(ticket.tile - from, ${threads});
          T total = AK_BLANK;
          @if helps
          int64_t polls = 0;
          while (thread < count && ak_poll_tile(signals, from + thread, &total) != ticket.stamp) {
              if (++polls < patience) {
                  ak_pause(poll_delay);
                  continue;
              }
              ak_atomic_min(&past->late, from + thread);
              break;
          }
          ak_barrier();
          if (past->late < ticket.tile) return past->late;
          @else
          while (!ak_all(thread >= count || ak_poll_tile(signals, from + thread, &total) == ticket.stamp))
              ak_pause(poll_delay);
          @end

          @if shuffles
          if (thread - ak_lane() < count) total = ak_warp_scan(total, thread < count ? ak_lane() : -1);
          if (thread < count && (ak_lane() == ${group} - 1 || thread == count - 1))
              past->sums[(uint32_t)thread / ${group}] = total;
          @else
          if (thread < count) past->sums[thread] = total;
          ak_barrier();
          const int start = thread * ${group};
          for (int at = start + 1; at < start + ${group} && at < count; at++)
              past->sums[start] = ak_combine(past->sums[start], past->sums[at]);
          @end
          ak_barrier();

          if (thread == 0) ak_add_groups(past, count, from == origin);
          *folded = from + count / ${group} * ${group};
          ak_barrier();
      }
      return ticket.tile;
  }

  // The last group may be cut short, and is then folded again for the block's next tile.
  AK_FUNCTION void ak_add_groups(AK_SHARED ak_history *past, int count, bool is_first) {
      const int whole = count / ${group};
      ak_accumulator groups = ak_accumulator_of(past->sums[0]);
      if (!is_first) groups = past->groups;
      #pragma unroll 1
      for (int at = is_first; at < whole; at++) groups = ak_accumulate_total(groups, past->sums[at * ${stride}]);
      past->groups = groups;
      past->rest = past->sums[count % ${group} ? whole * ${stride} : 0]; // PoCL would drop an `if` here.
  }

  // Of a tile that has so many before it in its slice.
  AK_FUNCTION ak_prefix ak_prefix_from(AK_SHARED const ak_history *past, uint32_t tiles) {
      const ak_prefix groups = ak_enter_sum(ak_no_prefix(), false, past->groups, tiles >= ${group});
      return ak_enter(groups, tiles >= ${group}, past->rest, tiles % ${group} > 0);
  }
]]

---Where tiles nest, each must follow the one before it, so no tree of lanes may fold them.
---@param problem Problem
---@param config table
---@param device Device
---@return integer
local function folding_lanes(problem, config, device)
  return problem.nests and 1 or warp.lanes(device, config.block_size)
end

---@param problem Problem
---@param config table
---@param device Device
---@return Type memory the shared struct
function history.type(problem, config, device)
  local sums = config.block_size // folding_lanes(problem, config, device)
  local alignment = math.max(problem.acc.alignment, 4)
  local bytes = accumulator.type(problem).size + (1 + sums) * problem.acc.size + 2 * alignment
  return { name = "history", c = "ak_history", kind = "custom", size = sizes.cdiv(bytes, alignment) * alignment,
    alignment = alignment }
end

---Defines ak_catch_up, which the whole block calls. If it `helps`, past->late must be no less than the
---ticket's tile at the start.
---@param k Kit
---@param helps boolean
function history.install(k, helps)
  local threads = k.config.block_size
  local lanes = folding_lanes(k.problem, k.config, k.device)
  local group = lanes > 1 and lanes or math.min(threads, RAKED)
  k.define(CATCH_UP, { threads = threads, group = group, sums = threads // lanes, stride = lanes > 1 and 1 or group,
    shuffles = lanes > 1, helps = helps })
  prefix.reserve_sum(k)
  prefix.reserve(k, 1)
end

return history
