-- What the two comparison sorts share. A block sorts a tile in shared memory, as entries, and then moves each
-- record once. A tile holds several short slices, or a part of a long one, whose parts are then merged.
local extend = require("parameters").extend
local keys = require("sort.keys")
local merge_passes = require("sort.merge_passes")
local merge_path = require("sort.merge_path")
local records = require("sort.records")
local sizes = require("sizes")

local tiles = {}

---A tile is `rows` slices of `width` places, of which each uses `count`.
---@class TileShape
---@field width integer
---@field rows integer

---How a variant sorts the rows of a tile.
---@class TileSorter
---@field least_width integer
---@field slot string   where place k of a row is kept among the entries
---@field sort fun(k: Kit, shape: TileShape): string, table?  statements, and more shared memory for them

local SORT_TILES = [[
  const int64_t first = ak_group() % parts * ${width}, first_slice = ak_group() / parts * ${rows};
  const int count = (int)ak_min(io->length - first, ${width}), rows = (int)ak_min(io->slices - first_slice, ${rows});
  ${begin}
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      ${place}
      if (at >= ${places} || k >= count) continue;
      // Rows past the last slice repeat it, so that all can be sorted alike.
      const ak_slab slab = AK_SLAB(first_slice + (row < rows ? row : rows - 1));
      entries[${slot}] = ak_entry_of(ak_key_of(&slab, ak_get_source(&slab, first + k)), k);
  }
  ak_barrier();

  ${sort}

  ak_record sorted[${rounds}];
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      ${place}
      if (at >= ${places} || k >= count || row >= rows) continue;
      const ak_slab slab = AK_SLAB(first_slice + row);
      sorted[round] = ak_get_source(&slab, first + ak_origin(entries[${slot}]));
  }
  ak_global_barrier(); // In place, all must be read before any is written.
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      ${place}
      if (at >= ${places} || k >= count || row >= rows) continue;
      const ak_slab slab = AK_SLAB(first_slice + row);
      ak_put_${to}(&slab, first + k, sorted[round]);
  }
]]

local MOST_ITEMS_IN_REGISTERS, MOST_PLACES, MOST_BYTES_ALONE = 32, 1 << 16, 512 << 10

---@param problem Problem
---@return integer # that a lone thread keeps for each place of its tile
local function bytes_alone(problem) return 2 * keys.entry(problem).size + records.type(problem).size end

---@param problem Problem
---@param device Device
---@return integer # in a tile that leaves room for other blocks
local function usual_places(problem, device)
  local room = math.min(device.shared_bytes * 3 // 4, device.kind == "cpu" and 128 << 10 or 40 << 10)
  return sizes.floor_power(room // (device.kind == "cpu" and bytes_alone(problem) or keys.entry(problem).size))
end

---@type table<string, Parameter>
tiles.params = {
  block_size = {
    summary = "threads in a block",
    try = function(_, device) return device.kind == "cpu" and { 1 } or { 64, 128, 256, 512 } end,
    default = function(problem, device)
      return device.kind == "cpu" and 1 or math.min(256, device.max_threads, usual_places(problem, device))
    end,
  },
  items_per_thread = {
    summary = "places in a tile for each thread: a power of two",
    try = function(_, device) return device.kind == "cpu" and { 1024, 2048, 4096, 8192, 16384 } or { 2, 4, 8, 16 } end,
    default = function(problem, device, config)
      local fitting = sizes.floor_power(usual_places(problem, device) // config.block_size)
      if config.block_size == 1 then return fitting end
      return math.min(fitting, 8, sizes.floor_power(128 // records.type(problem).size))
    end,
  },
}

---@param problem Problem
---@param config table
---@return string? reason
function tiles.reject(problem, config)
  local threads, items = config.block_size, config.items_per_thread
  local lower = sizes.floor_power(items)
  if lower ~= items then
    return ("items_per_thread=%d is not a power of two; try %d or %d"):format(items, lower, 2 * lower)
  end
  local most = threads > 1 and MOST_ITEMS_IN_REGISTERS
      or math.min(MOST_PLACES, sizes.floor_power(MOST_BYTES_ALONE // bytes_alone(problem)))
  if items > most then return ("with block_size=%d, items_per_thread is at most %d"):format(threads, most) end
end

---@param k Kit
---@param sorter TileSorter
function tiles.build(k, sorter)
  local problem, threads = k.problem, k.config.block_size
  local length = threads * k.config.items_per_thread
  local width = sizes.clamp(problem.length_bound, sorter.least_width, length)
  local shape = { width = width, rows = math.min(length // width, problem.slices_bound) }
  local slab = records.install(k, width < problem.length_bound)
  merge_path.install(k)

  local sort, more_shared = sorter.sort(k, shape)
  local places, parts = width * shape.rows, sizes.max(sizes.cdiv(problem.length, width), 1)
  local place = "const uint32_t at = round * ${threads} + ak_thread();\n"
      .. (problem.layout == "columns" and "const int row = at % ${rows}, k = at / ${rows};"
        or "const int row = at / ${width}, k = at % ${width};")
  merge_passes(k, slab, width, function(to, is_broken)
    k.launch {
      name = "sort_tiles", groups = parts * sizes.cdiv(problem.slices, shape.rows), threads = threads,
      body = SORT_TILES, args = extend(slab, { parts = parts, is_broken = is_broken }),
      shared = extend(merge_path.shared(k, places), more_shared or {}),
      with = extend(shape, {
        places = places, rounds = sizes.cdiv(places, threads), sort = sort, to = to,
        slot = k.fill(sorter.slot, shape), place = k.fill(place, { threads = threads }, shape),
        unroll = threads > 1 and "#pragma unroll",
        begin = is_broken ~= nil and "if (ak_group() == 0 && ak_thread() == 0) *is_broken = 0;",
      }),
    }
  end)
end

return tiles
