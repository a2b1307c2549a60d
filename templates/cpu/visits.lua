-- How a CPU's workers take tiles and hand on their totals, where nobody is promised forward progress, since threads may
-- share a core. A worker never waits without bound: if a total is late, it visits that tile and folds it too.
--
-- A scan may be in place, so a tile must not be written while it is visited. Each has a state word with a count of
-- visitors and a CLOSED bit, which the owner sets when it publishes the total and which admits no more visitors.
-- Whoever leaves the tile last scans it.
local visits = {}

local PROTOCOL = [[
  #define AK_CLOSED 0x80000000u

  AK_FUNCTION int64_t ak_take_ticket(AK_GLOBAL uint32_t *tickets) {
      return ak_atomic(fetch_add, tickets, 1, memory_order_relaxed);
  }

  // The owner calls this once the total is stored. True if it is the last to leave the tile.
  AK_FUNCTION bool ak_close_tile(AK_GLOBAL uint32_t *state) {
      return ak_atomic(fetch_or, state, AK_CLOSED, memory_order_acq_rel) == 0;
  }

  // True once the caller is a visitor; false if the total is there to be read.
  AK_FUNCTION bool ak_visit_if_late(AK_GLOBAL uint32_t *state, int64_t patience) {
      uint32_t seen;
      do seen = ak_atomic(load, state, memory_order_acquire);
      while (!(seen & AK_CLOSED) && patience-- > 0);
      while (!(seen & AK_CLOSED))
          if (ak_atomic(compare_exchange_weak, state, &seen, seen + 1, memory_order_acquire, memory_order_acquire))
              return true;
      return false;
  }

  // True if the visitor is the last to leave the tile.
  AK_FUNCTION bool ak_end_visit(AK_GLOBAL uint32_t *state) {
      return ak_atomic(fetch_sub, state, 1, memory_order_acq_rel) == AK_CLOSED + 1;
  }
]]

local SIGNALS =
    "AK_GLOBAL uint32_t *const tickets = signals, *const finished = signals + 1, *const states = signals + 32;"

local LEAVE = [[
  // The last worker leaves the signals zero for the next run.
  if (ak_atomic(fetch_add, finished, 1, memory_order_acq_rel) == ak_groups() * ${block_size} - 1)
      for (int64_t at = 0; at < 32 + tiles; at++) signals[at] = 0;
]]

---@param k Kit
---@param args table of a launch, with `tiles`; gains `signals` and `patience`
---@param patience Size|integer polls, of a cycle or two each, that last about as long as it would take to help
---@return string begin declares `tickets` and `states`
---@return string leave a worker's last statements
function visits.install(k, args, patience)
  k.define(PROTOCOL)
  args.patience, args.signals = patience, k.signals("u32", args.tiles + 32, false)
  return SIGNALS, k.fill(LEAVE, k.config)
end

return visits
