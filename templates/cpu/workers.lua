-- single_pass on a CPU. Each work-item is a worker that takes tiles of items_per_thread elements as cpu/visits.lua has
-- it, and scans one while it folds another.
local kept_map = require("cpu.kept_map")
local parameters = require("parameters")
local prefix = require("kit.prefix")
local sizes = require("sizes")
local span = require("cpu.span")
local status = require("layers.status")
local tile = require("layers.tile")
local visits = require("cpu.visits")

local workers = {}

-- A tile spends three rounds with its worker: it is folded, it is held, and it is scanned. While it
-- is held, the totals before it mostly arrive. Otherwise every worker would go at the pace of the slowest.
local FUSED = [[
  ${signals}
  // Where tiles are many, each is taken a round early, so that its start can be prefetched.
  const bool takes_early = tiles >= 16 * ak_groups() * ${block_size};
  const int64_t last = tiles - 1; // Nobody needs its total.
  ak_accumulator sum = AK_BLANK; // Of the first `folded` tiles.
  int64_t folded = 0, held = 0, upcoming = takes_early ? ak_take_ticket(tickets) : 0;
  int64_t scan_first = 0, scan_end = 0;
  bool is_holding = false, must_scan_held = false;
  for (int64_t round = 0;; round++) {
      const int64_t tile = takes_early ? upcoming : ak_take_ticket(tickets);
      upcoming = takes_early ? ak_take_ticket(tickets) : tile + 1;
      const int64_t fold_first = ak_min(tile, last) * length, fold_end = ak_min(tile + 1, last) * length;
      ak_views behind = *io;
      @if keeps_map
      // Three rooms take turns. That of the tile that is scanned is then free for visits.
      ${room} *const rooms_of_worker = rooms + 3 * ak_group() * length;
      behind.kept = rooms_of_worker + (round + 1) % 3 * length - scan_first;
      const int64_t tile_end = ak_min((tile + 1) * length, io->length);
      if (tile <= last) io->kept = ak_keep(*io, rooms_of_worker + round % 3 * length, tile * length, tile_end);
      @end
      const T own_total = ak_scan_and_fold(behind, scan_first, scan_end, ak_after_tiles(sum, folded), io, fold_first,
                                           fold_end, (upcoming - tile - 1) * length);
      const bool has_tile = tile <= last;
      if (!has_tile && !is_holding) break;
      if (tile < last) totals[tile] = own_total;
      const bool is_last_out = has_tile && ak_close_tile(states + tile);

      for (; folded < held; folded++) {
          T total;
          if (ak_visit_if_late(states + folded, patience)) {
              const int64_t late = folded * length;
              @if keeps_map
              io->kept = ak_keep(*io, rooms_of_worker + (round + 1) % 3 * length, late, late + length);
              @end
              total = ak_fold_span(io, late, late + length);
              if (ak_end_visit(states + folded)) ak_scan_after(io, late, late + length, ak_after_tiles(sum, folded));
          } else {
              total = totals[folded];
          }
          sum = folded > 0 ? ak_accumulate_total(sum, total) : ak_accumulator_of(total);
      }
      scan_first = scan_end = held * length;
      if (must_scan_held) scan_end = ak_min(scan_first + length, io->length);
      held = tile;
      is_holding = has_tile;
      must_scan_held = is_last_out;
  }
  ${leave}
]]

local FOLD_TILES = [[
  const int64_t tile = ak_group() * ${block_size} + ak_thread();
  if (tile < tiles - 1) totals[tile] = ak_fold_span(io, tile * length, (tile + 1) * length);
]]

local SCAN_TILES = [[
  ak_accumulator sum = AK_BLANK;
  int64_t folded = 0;
  for (int64_t tile = ak_group() * ${block_size} + ak_thread(); tile < tiles; tile += ak_groups() * ${block_size}) {
      for (; folded < tile; folded++)
          sum = folded > 0 ? ak_accumulate_total(sum, totals[folded]) : ak_accumulator_of(totals[0]);
      ak_scan_after(io, tile * length, ak_min((tile + 1) * length, io->length), ak_after_tiles(sum, folded));
  }
]]

---@param problem Problem
---@param kibibytes integer
---@return integer
local function items_in(problem, kibibytes)
  return math.max(1, (kibibytes << 10) // sizes.floor_power(math.max(problem.src.size, problem.number.size // 2)))
end

---Three tiles should fit a core's own cache. A tile's length is an argument of the kernel, but a short one spares a
---float sum some work.
---@type table<string, Parameter>
workers.params = {
  items_per_thread = {
    default = function(problem) return math.max(256, items_in(problem, 64)) end,
    try = function(problem)
      local list = {}
      for index, kibibytes in ipairs { 16, 32, 48, 64, 96, 128, 256 } do list[index] = items_in(problem, kibibytes) end
      return list
    end,
    recompiles = function(problem) return problem.nests end,
  },
  block_size = parameters.fixed(1),
  block_scan = parameters.fixed("raking"),
  staging = parameters.fixed("registers"),
  poll_delay = parameters.fixed(0),
}

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function workers.reject(problem, config, device)
  if config.block_scan == "warp_shuffle" or config.staging ~= "registers" or config.stages > 1 then
    return "with these sizes each thread works alone, with no shuffles and no staging; try scan_prefixes"
  end
  return tile.reject_private(problem, { block_size = config.block_size, items_per_thread = 1 }, device)
      or status.reject(problem, config.items_per_thread)
end

---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function workers.keeps_map(problem, config, device)
  return kept_map.pays(problem, device) and problem.length_bound > config.items_per_thread
end

---@param k Kit
function workers.build(k)
  local problem, threads, length = k.problem, k.config.block_size, k.config.items_per_thread
  span.install(k, length)
  prefix.reserve_sum(k)
  k.define "#define ak_after_tiles(sum, tiles) ak_enter_sum(ak_no_prefix(), false, sum, (tiles) > 0)"
  if problem.length_bound <= length or problem.in_sequence then
    k.launch { name = "scan_tile", groups = 1, threads = threads,
      body = "if (ak_thread() == 0) ak_scan_after(io, 0, io->length, ak_no_prefix());" }
    return
  end

  local tiles = sizes.cdiv(problem.length, length)
  local args = { length = length, tiles = tiles, totals = k.scratch(problem.acc, tiles) }
  local groups = sizes.min(sizes.cdiv(tiles, threads), k.device.compute_units)
  if not k.device.acquire_release then -- The same grouping, in two passes.
    k.launch { name = "fold_tiles", groups = sizes.cdiv(tiles - 1, threads), threads = threads,
      args = args, body = FOLD_TILES }
    k.launch { name = "scan_tiles", groups = groups, threads = threads, args = args, body = SCAN_TILES }
    return
  end
  local with = { keeps_map = problem.keeps_map == true, room = problem.element.c }
  if problem.keeps_map then args.rooms = kept_map.install(k, 3 * groups * length) end
  with.signals, with.leave = visits.install(k, args, length * problem.src.size // 4)
  k.launch { name = "single_pass", groups = groups, threads = threads, args = args, with = with, body = FUSED }
end

return workers
