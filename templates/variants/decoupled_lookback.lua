-- One pass. Each block publishes its tile's total, looks back over its predecessors until it meets
-- a finished prefix, and publishes its own. How far it looks depends on timing, so a float's
-- rounding may differ from run to run.
local accumulator = require("kit.accumulator")
local parameters = require("parameters")
local prefix = require("kit.prefix")
local read_ahead = require("layers.read_ahead")
local sizes = require("sizes")
local status = require("layers.status")
local tile = require("layers.tile")
local tile_settings = require("layers.tile_settings")

local LOOK_BACK = [[
  // One warp inspects ${lanes} predecessors at a time, the nearest in its last lane. The lane that
  // meets a finished prefix adds the totals after it, and stores all that precedes the tile.
  AK_FUNCTION void ak_look_back(uint64_t *signals, ak_ticket ticket, uint32_t poll_delay,
                                ak_accumulator *prefix) {
      T later = AK_BLANK;
      for (int64_t end = ticket.tile;; end -= ${lanes}) {
          const int64_t tile = end - ${lanes} + ak_lane();
          ak_accumulator value = AK_BLANK;
          uint32_t finished;
          for (;; __nanosleep(poll_delay)) {
              const uint32_t stamp = tile >= 0 ? ak_poll_tile(signals, tile, &value) : ticket.stamp;
              finished = __ballot_sync(AK_LANES, stamp == ticket.stamp + 1);
              const uint32_t missing = __ballot_sync(AK_LANES, (stamp & ~1u) != ticket.stamp);
              // No lane is in both, so this says that none is missing after the nearest prefix.
              if (missing == 0 || missing < finished) break;
          }
          const int first_total = 32 - __clz(finished);
          const T sum = ak_shuffle(ak_warp_scan(ak_accumulated(value), ak_lane() - first_total), ${lanes} - 1);
          if (first_total < ${lanes}) later = end == ticket.tile ? sum : ak_combine(sum, later);
          if (ak_lane() == first_total - 1) *prefix = tile == ticket.tile - 1 ? value : ak_accumulate(value, later);
          if (finished) return;
      }
  }
]]

local SCAN = [[
  if (ak_thread() == 0) {
      ${read_ahead}
      *drawn = ak_draw_ticket(signals, tiles);
  }
  ak_barrier();
  const ak_ticket ticket = *drawn;
  const int64_t first = (int64_t)ticket.tile * ${length};
  const int count = (int)ak_min(io->length - first, ${length});
  ak_share share;
  const T total = ak_tile_fold(&share, memory, io, first, count);

  if (ak_thread() == 0) ak_publish_tile(signals, ticket.tile, ticket.stamp + (first == 0), ak_accumulator_of(total));
  if (ak_thread() < ${lanes} && first > 0) {
      if (first_delay) __nanosleep((uint32_t)first_delay);
      ak_look_back(signals, ticket, (uint32_t)poll_delay, prefix);
  }
  ak_barrier();
  if (ak_thread() == 0 && first > 0)
      ak_publish_tile(signals, ticket.tile, ticket.stamp + 1, ak_accumulate_total(*prefix, total));
  ak_tile_scan(&share, memory, io, first, count, ak_enter_sum(ak_no_prefix(), false, *prefix, first > 0));
]]

---@type Variant
return {
  operation = "scan",
  backends = { "cuda" },
  where = "blocks are promised forward progress",
  summary = "One pass; each block looks back at the totals and prefixes that others have published",
  reproducible = false,
  params = parameters.extend(tile_settings.params, {
    first_delay = parameters.delay("nanoseconds before the first look back", { 0, 300, 600, 1200 }, 600),
    poll_delay = parameters.delay("nanoseconds between looks", { 0, 100, 300, 650 }, 300),
    read_ahead = read_ahead.parameter,
  }),

  reject = function(problem, config, device)
    return tile.reject(problem, config, device) or status.reject(problem, config.block_size * config.items_per_thread)
  end,

  build = function(k, problem, config)
    local length, memory = tile.install(k)
    if tile.launch_if_single(k, length, memory) then return end
    local tiles = sizes.cdiv(problem.length, length)
    local lanes = math.min(k.device.warp_size, config.block_size)
    local signals = status.install(k, tiles, lanes, accumulator.type(problem))
    local lead = read_ahead.of_tiles(k, length)
    prefix.reserve_sum(k)
    k.define(LOOK_BACK, { lanes = lanes })
    k.launch {
      name = "look_back", groups = tiles, threads = config.block_size,
      args = { signals = signals, tiles = tiles, lead = lead,
        first_delay = config.first_delay, poll_delay = config.poll_delay },
      shared = { memory = memory, drawn = status.ticket, prefix = accumulator.type(problem) },
      body = SCAN,
      with = { length = length, lanes = lanes, read_ahead = lead ~= nil and "ak_read_ahead(io, ak_group(), lead);" },
    }
  end,
}
