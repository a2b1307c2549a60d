-- How blocks tell each other their tiles' values within one launch.
--
-- Every 32 bits of a value travel in a 64-bit word with a stamp, so a reader that sees equal stamps
-- on all the words has a whole value, and no fence is needed. A stamp holds the run's epoch, which
-- makes the words of earlier runs stale without a launch to clear them. The epoch lives in device
-- memory, beside the ticket counter, because a captured graph would freeze an argument.
local sizes = require("sizes")
local warp = require("layers.warp")

local status = {}

---In nanoseconds, unless it is tuned.
status.POLL_DELAY = 100

local TILES = [[
  typedef struct { uint32_t tile, stamp; } ak_ticket;
  typedef union { uint32_t words[${words}]; ${c} value; } ak_published;

  // Tiles are taken in the order in which blocks start, so a block only ever waits for one that
  // is running. The last of the `draws` opens the next epoch. A stamp is even; add 1 for a prefix.
  AK_FUNCTION ak_ticket ak_draw_ticket(AK_GLOBAL uint64_t *signals, int64_t draws) {
      const uint64_t drawn = ak_add64(signals, 1), next_epoch = (drawn >> 32) + 1;
      const ak_ticket ticket = {(uint32_t)drawn, 2 * (uint32_t)next_epoch};
      if (ticket.tile == draws - 1) ak_add64(signals, ((uint64_t)1 << 32) - draws);
      return ticket;
  }

  // The stamp of the run that draws next.
  AK_FUNCTION uint32_t ak_next_stamp(AK_GLOBAL uint64_t *signals) {
      return 2 * (uint32_t)((ak_read64(signals) >> 32) + 1);
  }

  // The counter has the first cache line to itself.
  AK_FUNCTION AK_GLOBAL uint64_t *ak_status_of(AK_GLOBAL uint64_t *signals, int64_t tile, int word) {
      return signals + 16 + tile * ${words} + word;
  }

  // Each 32 bits of the value travel in one word with the stamp, so no fence is needed.
  AK_FUNCTION void ak_publish_tile(AK_GLOBAL uint64_t *signals, int64_t tile, uint32_t stamp, ${c} value) {
      ak_published both = AK_BLANK;
      both.value = value;
      ${unroll}
      for (int w = 0; w < ${words}; w++)
          ak_write64(ak_status_of(signals, tile, w), (uint64_t)stamp << 32 | both.words[w]);
  }

  // Reads a tile's value and returns its stamp, or 0 if the words disagree.
  AK_FUNCTION uint32_t ak_poll_tile(AK_GLOBAL uint64_t *signals, int64_t tile, ${c} *value) {
      ak_published both;
      uint32_t stamp = 0;
      ${unroll}
      for (int w = 0; w < ${words}; w++) {
          const uint64_t word = ak_read64(ak_status_of(signals, tile, w));
          both.words[w] = (uint32_t)word;
          stamp = w == 0 || stamp == word >> 32 ? (uint32_t)(word >> 32) : 0;
      }
      *value = both.value;
      return stamp;
  }

  // The total of the first `count` lanes' tiles, waiting for any that is not published yet.
  AK_FUNCTION T ak_fold_published(AK_GLOBAL uint64_t *signals, uint32_t stamp, int64_t tile, int count,
                                  uint32_t poll_delay) {
      const bool active = ak_lane() < count;
      T value = AK_BLANK;
      while (!ak_all(!active || ak_poll_tile(signals, tile, &value) == stamp)) ak_pause(poll_delay);
      @if nests
      T sum = ak_shuffle(value, 0);
      for (int lane = 1; lane < count; lane++) sum = ak_combine(sum, ak_shuffle(value, lane));
      return sum;
      @else
      return ak_shuffle(ak_warp_scan(value, active ? ak_lane() : -1), count - 1);
      @end
  }
]]

---Defines ak_draw_ticket, ak_publish_tile, ak_poll_tile and ak_fold_published.
---@param k Kit
---@param tiles Size
---@param lanes integer that poll together
---@param published Type what a tile tells the others
---@return Scratch signals the counter, then each tile's words
function status.install(k, tiles, lanes, published)
  local words = status.bytes(published) // 8
  warp.install(k, lanes)
  k.define(TILES, { words = words, c = published.c, nests = k.problem.nests,
    unroll = published.size <= 64 and "#pragma unroll" or "#pragma unroll 1" })
  return k.signals("u64", tiles * words + 16, true)
end

---@param published Type
---@return integer bytes that it takes with its stamps
function status.bytes(published) return 8 * sizes.cdiv(published.size, 4) end

---@type Type
status.ticket = { name = "ticket", c = "ak_ticket", kind = "custom", size = 8, alignment = 4 }

---@param problem Problem
---@param tile_length integer
---@return string? reason
function status.reject(problem, tile_length)
  if sizes.cdiv(problem.length_bound, tile_length) > (1 << 30) // problem.slices_bound then
    return ("tiles of %d elements are too many to count for this length; try larger ones"):format(tile_length)
  end
end

return status
