-- single_pass by blocks. Resident blocks take tiles by ticket and publish totals only; several slices
-- are taken one after another.
--
-- Where blocks are not promised forward progress, none waits without bound: it folds a late tile itself,
-- and publishes that total too. In place, the tile's owner may overwrite it meanwhile. But the owner
-- publishes first, so a helper that still finds no total afterwards has read intact elements. That takes
-- OpenCL 2's fence. Elsewhere a launch of its own first publishes all totals, if the scan is in place.
local chunk = require("layers.chunk")
local history = require("layers.history")
local parameters = require("parameters")
local read_ahead = require("layers.read_ahead")
local sizes = require("sizes")
local status = require("layers.status")
local tile = require("layers.tile")
local tile_settings = require("layers.tile_settings")
local views = require("kit.views")
local warp = require("layers.warp")

local persistent = {}

---CUDA keeps this much of a compute unit's shared memory for each block.
local RESERVED_BYTES = 1 << 10

---Looks at a late total, each a trip to the L2 cache, before a block helps.
persistent.PATIENCE = 256

local PLACE = [[
  typedef struct { ak_views slice; uint32_t origin; int64_t first; int count; } ak_place;

  AK_FUNCTION ak_place ak_place_of(ak_views *io, uint32_t tile, uint32_t slice_tiles) {
      const uint32_t slice = ${slice}, origin = slice * slice_tiles;
      const int64_t first = (int64_t)(tile - origin) * ${length};
      const ak_place place = {ak_slice(io, slice), origin, first, (int)ak_min(io->length - first, ${length})};
      return place;
  }
]]

local SCAN = [[
  uint32_t folded = 0;
  // Every block draws one ticket too many, which tells it to stop.
  if (ak_thread() == 0) *drawn = ak_draw_ticket(signals, tiles + ak_groups());
  ak_barrier();
  ak_ticket ticket = *drawn;
  uint32_t tile = ticket.tile; // The one to fold next: the block's own, or a late one.
  @if has_stages
  ak_place next = ak_place_of(io, tile, slice_tiles);
  if (tile < tiles) ak_begin_staging(&memory->stage, &next.slice, ak_tile_at(next.first, next.count));
  @end
  for (int stage = 0; ticket.tile < tiles; stage = (stage + 1) % ${stages}) {
      ak_place at = ak_place_of(io, tile, slice_tiles);
      ak_share share;
      const T total = ak_tile_fold(&share, memory + stage, &at.slice, at.first, at.count);
      @if helps
      ak_global_barrier();
      if (ak_thread() == 0) {
          T published;
          ${fence}
          if (tile == ticket.tile || ak_poll_tile(signals, tile, &published) != ticket.stamp)
              ak_publish_tile(signals, tile, ticket.stamp, total);
          ${fence}
          past->late = ticket.tile;
      }
      ak_global_barrier();
      @else
      if (ak_thread() == 0) ak_publish_tile(signals, tile, ticket.stamp, total);
      @end
      @if reads_ahead
      if (ak_thread() == 0) ak_read_ahead(&at.slice, tile - at.origin, lead);
      @end
      @if has_stages
      // The next tile is on its way while this one gets its prefix and is stored.
      if (ak_thread() == 0) *drawn = ak_draw_ticket(signals, tiles + ak_groups());
      ak_barrier();
      next = ak_place_of(io, drawn->tile, slice_tiles);
      if (drawn->tile < tiles)
          ak_begin_staging(&memory[1 - stage].stage, &next.slice, ak_tile_at(next.first, next.count));
      @end

      const uint32_t wanted = ak_catch_up(past, &folded, signals, ticket, at.origin, patience, poll_delay);
      const bool is_done = wanted == tile && tile == ticket.tile;
      if (is_done)
          ak_tile_scan(&share, memory + stage, &at.slice, at.first, at.count, ak_prefix_from(past, tile - at.origin));
      @if not has_stages
      if (is_done && ak_thread() == 0) *drawn = ak_draw_ticket(signals, tiles + ak_groups());
      @end
      ak_barrier();
      ticket = *drawn;
      tile = is_done ? ticket.tile : wanted;
  }
]]

local PUBLISH_IF_IN_PLACE = [[
  if (io->src != io->dst) return;
  for (int64_t tile = ak_group(); tile < tiles; tile += ak_groups()) {
      ak_place at = ak_place_of(io, (uint32_t)tile, slice_tiles);
      ak_share share;
      const T total = ak_tile_fold(&share, memory, &at.slice, at.first, at.count);
      if (ak_thread() == 0) ak_publish_tile(signals, tile, ak_next_stamp(signals), total);
      ak_barrier();
  }
]]

---@param device Device
---@return boolean
function persistent.can_run(device) return device.backend == "cuda" or device.atomics64 == true end

---@param config table
---@param device Device
---@return boolean
local function helps(config, device) return not device.forward_progress or (config.patience or 0) > 0 end

---@param problem Problem
---@param device Device
---@param config table
---@return integer
local function default_items(problem, device, config)
  local widest = chunk.widest(problem)
  if problem.compacts then return sizes.clamp(64 // widest, 1, device.shared_bytes > 48 << 10 and 64 or 32) end
  if not tile_settings.stages_well(problem, device) then
    return sizes.floor_power(64 // math.max(widest, problem.acc.size, problem.dst.size))
  end
  return tile_settings.staged_items(problem, device, config)
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function persistent.reject(problem, config, device)
  if (config.stages or 1) > 1 and helps(config, device) then return "stages=2 does not go with a bounded wait" end
  return tile.reject(problem, config, device, history.type(problem, config, device).size)
      or status.reject(problem, config.block_size * config.items_per_thread)
end

persistent.params = parameters.extend(tile_settings.params, {
  items_per_thread = parameters.extend(tile_settings.params.items_per_thread, { default = default_items }),
  staging = tile_settings.best_staging(tile_settings.stages_well, persistent.reject),
  stages = {
    summary = "2 to load a block's next tile while it finishes one, with staging=async or bulk",
    default = 1, minimum = 1, maximum = 2,
    try = function(problem, device)
      return device.async_copy and tile_settings.stages_well(problem, device) and { 1, 2 } or { 1 }
    end,
  },
  patience = {
    summary = "looks at a late total before a block folds that tile itself; on CUDA, 0 waits for ever",
    default = function(_, device) return device.forward_progress and 0 or persistent.PATIENCE end,
    try = function(_, device) return device.forward_progress and { 0 } or { 32, persistent.PATIENCE, 2048 } end,
    recompiles = function(_, device) return device.forward_progress end,
  },
  poll_delay = parameters.delay("nanoseconds between looks at a late total, on CUDA", function(_, device)
    return device.backend == "cuda" and { 0, 100, 300 } or { status.POLL_DELAY }
  end, status.POLL_DELAY),
  read_ahead = read_ahead.parameter,
})

---Registers may allow fewer. That costs nothing: a block that starts late finds no ticket left.
---@param device Device
---@param threads integer
---@param shared_bytes integer
---@return integer
local function resident_blocks(device, threads, shared_bytes)
  if not device.shared_per_unit then return device.compute_units * sizes.clamp(1024 // threads, 1, 8) end
  local room = math.min(device.threads_per_unit // threads, device.shared_per_unit // (shared_bytes + RESERVED_BYTES))
  return device.compute_units * sizes.clamp(room, 1, 32)
end

---@param k Kit
function persistent.build(k)
  local problem, config, device = k.problem, k.config, k.device
  local length, memory = tile.install(k)
  local is_whole, threads, stages = problem.outer_rank == 0, config.block_size, config.stages or 1
  if is_whole and tile.launch_if_single(k, length, memory) then return end
  local slice_tiles = sizes.cdiv(problem.length, length)
  local tiles = is_whole and slice_tiles or slice_tiles * problem.slices
  local signals = status.install(k, tiles, warp.lanes(device, threads), problem.acc)
  local past, lead = history.type(problem, config, device), read_ahead.of_tiles(k, length)
  local groups = sizes.min(tiles, resident_blocks(device, threads, stages * memory.size + past.size))
  local args = { signals = signals, tiles = tiles, slice_tiles = slice_tiles }
  history.install(k, helps(config, device))
  k.define(PLACE, { length = length, slice = is_whole and 0 or "tile / slice_tiles" })

  local may_be_in_place = (problem.view.dst or {}).per_element and views.form(problem.view.src) == "memory"
  local has_fence = device.backend == "opencl" and device.acquire_release
  if may_be_in_place and helps(config, device) and not has_fence then
    k.launch { name = "publish_totals", groups = groups, threads = threads, args = args, shared = { memory = memory },
      body = PUBLISH_IF_IN_PLACE }
  end
  k.launch {
    name = "single_pass", groups = groups, threads = threads, body = SCAN,
    args = parameters.extend(args, { lead = lead, poll_delay = config.poll_delay or status.POLL_DELAY,
      patience = config.patience or persistent.PATIENCE }),
    shared = { memory = { memory, stages }, drawn = status.ticket, past = past },
    with = { stages = stages, has_stages = stages > 1, helps = helps(config, device),
      reads_ahead = lead ~= nil, fence = may_be_in_place and has_fence and "ak_fence();" or false },
  }
end

return persistent
