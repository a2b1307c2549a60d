-- A costly map on cc, where a tile is first folded and then scanned. Its values are worked out once, in one flat loop
-- that fills the vectors however narrow the rows are, and kept in the worker's own cache. ak_input reads them there.
local hints = require("cpu.hints")
local sizes = require("sizes")
local users_text = require("dialects.users_text")
local views = require("kit.views")
local visits = require("cpu.visits")

local kept_map = {}

local KEEP = [[
  // Maps the elements from `first` to before `end` into `room`, and gives what views need as `kept` to find them.
  AK_ROUTINE const ${c} *ak_keep(ak_views views, ${c} *room, int64_t first, int64_t end) {
      ak_views *const io = &views;
      const bool is_flat = ${is_flat};
      const int64_t count = is_flat ? (end - first) * io->slices : io->slices;
      for (int64_t row = first; row < (is_flat ? first + 1 : end); row++)
          for (int64_t chunk = 0; chunk < count; chunk += ${chunk}) {
              ${c} *const to = room + (row - first) * count + chunk;
              ak_views corner = ak_beside(io, chunk);
              const int64_t k = row${plus_chunk}, left = ak_min(count - chunk, ${chunk});
              ${prefetches}
              #pragma omp simd
              for (int64_t j = 0; j < left; j++) {
                  ak_views one = ak_beside(&corner, j);
                  to[j] = ak_mapped(&one, k${plus_j});
              }
          }
      return room - first * io->slices;
  }
]]

local ROUTINES = [[
  AK_ROUTINE void ak_fold_tile(ak_views views, int64_t first, int64_t end, T *totals) {
      ak_views *const io = &views;
      ${fold}
  }

  // `sums` has all that precedes the tile, for each slice.
  AK_ROUTINE void ak_scan_tile(ak_views views, int64_t first, int64_t end, const T *sums) {
      ak_views *const io = &views;
      ${scan}
  }
]]

local FOLD_TILES = [[
  for (int64_t tile = ak_group(); tile < tiles; tile += ak_groups()) {
      const int64_t first = tile * length, end = ak_min(first + length, io->length);
      io->kept = ak_keep(*io, rooms + ak_group() * length * io->slices, first, end);
      ak_fold_tile(*io, first, end, totals + tile * io->slices);
  }
]]

local SINGLE_PASS = [[
  ${signals}
  ${c} *const own_room = rooms + 2 * ak_group() * length * io->slices;
  ${c} *const other_room = own_room + length * io->slices;
  T sums[${most_slices}] = {AK_BLANK}; // Of the first `folded` tiles.
  T visited[${most_slices}];
  for (int64_t tile, folded = 0; (tile = ak_take_ticket(tickets)) < tiles;) {
      const int64_t first = tile * length, end = ak_min(first + length, io->length);
      ak_views own = *io, other = *io;
      own.kept = ak_keep(*io, own_room, first, end);
      if (tile < tiles - 1) ak_fold_tile(own, first, end, totals + tile * io->slices);
      const bool is_last_out = ak_close_tile(states + tile);
      for (; folded < tile; folded++) {
          const T *total = totals + folded * io->slices;
          if (ak_visit_if_late(states + folded, patience)) {
              const int64_t late = folded * length;
              other.kept = ak_keep(*io, other_room, late, late + length);
              ak_fold_tile(other, late, late + length, visited);
              if (ak_end_visit(states + folded)) ak_scan_tile(other, late, late + length, sums);
              total = visited;
          }
          for (int64_t j = 0; j < io->slices; j++) sums[j] = folded > 0 ? ak_combine(sums[j], total[j]) : total[j];
      }
      if (is_last_out) ak_scan_tile(own, first, end, sums);
  }
  ${leave}
]]

---@param problem Problem
---@param device Device
---@return boolean
function kept_map.pays(problem, device)
  return device.backend == "cc" and users_text.is_costly(problem, problem.map) and problem.inner_rank == 1
      and problem.element.size <= 16 and not (problem.multiplies or problem.keeps_ends or problem.compacts)
end

---@param k Kit
---@return string condition that each input's rows follow each other, so that a tile can be taken for one long row
local function is_flat(k)
  local problem, conditions = k.problem, { "true" }
  if problem.outer_rank == 0 then return "true" end
  if problem.reverse or users_text.mentions(problem, problem.map, "i") then return "false" end
  for _, view in ipairs(problem.views) do
    if view.per_element and not (view.output or view.scalar) then
      local along, across = views.stride(problem, view, 1), views.stride(problem, view, 0)
      conditions[#conditions + 1] = ("%s == io->slices * %s"):format(along, across)
    end
  end
  return table.concat(conditions, " && ")
end

---Defines ak_keep.
---@param k Kit
---@param room Size|integer values that all workers keep at a time
---@return Scratch rooms
function kept_map.install(k, room)
  local problem = k.problem
  local is_whole, chunk = problem.outer_rank == 0, math.max(256 // sizes.floor_power(problem.src.size), 16)
  k.define(KEEP, {
    c = problem.element.c, is_flat = is_flat(k), chunk = chunk,
    plus_chunk = is_whole and " + chunk", plus_j = is_whole and " + j",
    prefetches = hints.prefetch(k, { io = "&corner", dense = is_whole and "dense_along" or "dense_across",
      backward = problem.reverse, maps = true }, chunk),
  })
  return k.scratch(problem.element, room)
end

---A tile is one part of each slice, and the slices all lie side by side.
---@param k Kit
---@param split table as from slices.split
---@param fold string statements that give `totals`
---@param scan string|false statements that go on from `sums`; without them the tiles are only folded
function kept_map.launch(k, split, fold, scan)
  local problem, length, workers = k.problem, split.part_length, sizes.min(split.parts, k.device.compute_units)
  local with = { c = problem.element.c, most_slices = problem.slices_bound }
  local args = { length = length, tiles = split.parts, totals = split.totals,
    rooms = kept_map.install(k, workers * length * problem.slices * (scan and 2 or 1)) }
  k.define(ROUTINES, { fold = fold, scan = scan })
  if scan then with.signals, with.leave = visits.install(k, args, length * problem.slices * problem.src.size * 2) end
  k.launch { name = scan and "single_pass" or "fold_parts", groups = workers, threads = 1, args = args,
    with = with, body = scan and SINGLE_PASS or FOLD_TILES }
end

return kept_map
