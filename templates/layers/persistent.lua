-- single_pass where blocks are promised forward progress. Resident blocks take tiles by ticket and
-- publish totals only. Each block folds the totals for itself, in fixed groups of one a lane, so
-- the grouping does not depend on who ran when. Several slices are taken one after another.
local chunk = require("layers.chunk")
local parameters = require("parameters")
local read_ahead = require("layers.read_ahead")
local sizes = require("sizes")
local status = require("layers.status")
local tile = require("layers.tile")
local tile_params = require("layers.tile_settings").params

local persistent = {}

local WHOLE = "const uint32_t origin = 0;"

local IN_SLICES = [[
  const uint32_t slice = ticket.tile / (uint32_t)slice_tiles, origin = slice * (uint32_t)slice_tiles;
  ak_views row = ak_slice(io, slice);
]]

local SCAN = [[
  // `groups` is the total of the slice's tiles before `folded`, which are whole groups.
  ak_accumulator groups = AK_BLANK;
  uint32_t folded = 0;
  for (;;) {
      // Every block draws one ticket too many, which tells it to stop.
      if (ak_thread() == 0) *drawn = ak_draw_ticket(signals, tiles + gridDim.x);
      ak_barrier();
      const ak_ticket ticket = *drawn;
      if (ticket.tile >= tiles) return;
      ${place}
      const int64_t first = (int64_t)(ticket.tile - origin) * ${length};
      const int count = (int)ak_min(io->length - first, ${length});
      ak_share share;
      const T total = ak_tile_fold(&share, memory, ${views}, first, count);
      if (ak_thread() == 0) {
          ak_publish_tile(signals, ticket.tile, ticket.stamp, total);
          ${read_ahead}
      }

      // Each warp folds one group at a time. The last group may be cut short by this tile.
      if (folded < origin) folded = origin;
      T prefix = ak_accumulated(groups);
      for (uint32_t from = folded; from < ticket.tile; from += ${block_size}) {
          const uint32_t mine = from + ak_thread() - ak_lane();
          if (mine < ticket.tile) {
              const int group_count = (int)min(ticket.tile - mine, ${lanes}u);
              const T sum = ak_fold_published(signals, ticket.stamp, from + ak_thread(), group_count, poll_delay);
              if (ak_lane() == 0) sums[ak_thread() / ${lanes}] = sum;
          }
          ak_barrier();
          for (int warp = 0; warp < ${warps} && folded < ticket.tile; warp++) {
              const T sum = sums[warp];
              prefix = folded > origin ? ak_combine(ak_accumulated(groups), sum) : sum;
              if (folded + ${lanes} > ticket.tile) break;
              groups = folded > origin ? ak_accumulate_total(groups, sum) : ak_accumulator_of(sum);
              prefix = ak_accumulated(groups);
              folded += ${lanes};
          }
          ak_barrier();
      }
      ak_tile_scan(&share, memory, ${views}, first, count, prefix);
  }
]]

---A tile waits best in shared memory, as an odd number of chunks a thread so that it can be written
---back from there, and so large that four or five fill a compute unit.
---@param problem Problem
---@param device Device
---@param config table
---@return integer
local function default_items(problem, device, config)
  local size = problem.src.size
  if not (device.async_copy and chunk.is_copied(problem) and problem.dst.size <= size) then
    return sizes.floor_power(64 // math.max(size, problem.acc.size, problem.dst.size))
  end
  local tile_bytes = math.min(device.shared_per_unit // 5, problem.length_bound // 64 * size)
  local chunks = sizes.clamp(tile_bytes // (16 * config.block_size), 1, 11)
  -- Heads and keys are not staged, and only an even number of chunks reads them coalesced.
  return (problem.segmented and sizes.floor_power(chunks) or chunks - 1 | 1) * 16 // size
end

---@param problem Problem
---@param device Device
---@param config table
---@return string
local function default_staging(problem, device, config)
  for _, name in ipairs { "bulk", "async" } do
    if not tile.reject(problem, setmetatable({ staging = name }, { __index = config }), device) then return name end
  end
  return "registers"
end

persistent.params = parameters.extend(tile_params, {
  items_per_thread = parameters.extend(tile_params.items_per_thread, { default = default_items }),
  staging = parameters.extend(tile_params.staging, { default = default_staging }),
  poll_delay = parameters.delay("nanoseconds between looks at a late total, on CUDA", { 0, 100, 300 },
    status.POLL_DELAY),
  read_ahead = read_ahead.parameter,
})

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
  local is_whole = problem.outer_rank == 0
  if is_whole and tile.launch_if_single(k, length, memory) then return end
  local slice_tiles = sizes.cdiv(problem.length, length)
  local tiles = is_whole and slice_tiles or slice_tiles * problem.slices
  local lanes = math.min(device.warp_size, config.block_size)
  local signals = status.install(k, tiles, lanes, problem.acc)
  -- Registers may allow fewer. That costs nothing: a block that starts late finds no ticket left.
  local room = math.min(device.threads_per_unit // config.block_size, device.shared_per_unit // memory.size)
  local resident = sizes.clamp(room, 1, 32)
  local lead, views = read_ahead.of_tiles(k, length), is_whole and "io" or "&row"
  k.launch {
    name = "single_pass", groups = sizes.min(tiles, resident * device.compute_units), threads = config.block_size,
    args = { signals = signals, tiles = tiles, slice_tiles = not is_whole and slice_tiles or nil, lead = lead,
      poll_delay = config.poll_delay or status.POLL_DELAY },
    shared = { memory = memory, drawn = status.ticket, sums = config.block_size // lanes },
    body = SCAN, with = { length = length, lanes = lanes, warps = config.block_size // lanes, views = views,
      place = k.fill(is_whole and WHOLE or IN_SLICES),
      read_ahead = lead ~= nil and ("ak_read_ahead(%s, ticket.tile - origin, lead);"):format(views) },
  }
end

return persistent
