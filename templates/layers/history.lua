-- How a persistent block learns all that precedes its tile. It folds the published totals for itself,
-- in fixed groups, so the grouping does not depend on who ran when.
local accumulator = require("kit.accumulator")
local sizes = require("sizes")
local warp = require("layers.warp")

local history = {}

---The tiles in a group where there are no shuffles to fold them with.
local RAKED = 16

local CATCH_UP = [[
  typedef struct {
      ak_accumulator groups; // The total of the slice's tiles before `folded`, which are whole groups.
      T prefix, sums[${sums}];
      uint32_t late;
  } ak_history;

  // Sets past->prefix for the ticket's tile, in a slice that begins with the tile `origin`. Returns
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
          for (int at = thread + 1; thread % ${group} == 0 && at < thread + ${group} && at < count; at++)
              past->sums[thread] = ak_combine(past->sums[thread], past->sums[at]);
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
      T prefix = ak_accumulated(groups);
      if (count % ${group} && (whole > 0 || !is_first)) prefix = ak_combine(prefix, past->sums[whole * ${stride}]);
      past->prefix = prefix;
  }
]]

---@param problem Problem
---@param config table
---@param device Device
---@return Type memory the shared struct
function history.type(problem, config, device)
  local sums, alignment = config.block_size // warp.lanes(device, config.block_size), math.max(problem.acc.alignment, 4)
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
  local lanes = warp.lanes(k.device, threads)
  local group = lanes > 1 and lanes or math.min(threads, RAKED)
  k.define(CATCH_UP, { threads = threads, group = group, sums = threads // lanes, stride = lanes > 1 and 1 or group,
    shuffles = lanes > 1, helps = helps })
end

return history
