-- Asks a CUDA device's L2 cache for what later blocks will read. Memory then stays busy while
-- blocks wait for their prefixes, or when each has too little to load to keep it so.
local chunk = require("layers.chunk")
local sizes = require("sizes")

local read_ahead = {}

---A block with more than this to read keeps memory busy by itself.
local MAX_GROUP_BYTES = 64 << 10

local READ_AHEAD = [[
  AK_FUNCTION void ak_prefetch(const void *from, int64_t bytes) {
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::
                   "l"(__cvta_generic_to_global(from) & ~15ul), "r"((uint32_t)bytes & ~15u));
  }

  // Asks the L2 cache for what will be read `lead` ${unit}s later.
  AK_FUNCTION void ak_read_ahead(ak_views *io, int64_t ${unit}, int64_t lead) {
      @if by_tiles
      const int64_t first = (tile + lead) * ${length};
      if (lead > 0 && first + ${length} <= io->length) ak_prefetch(ak_src_at(io, first${to_lowest}), ${bytes});
      @else
      const int64_t slice = (group + lead) * ${count};
      if (lead == 0 || ak_thread() >= ${pieces} || slice + ${count} >= io->slices) return;
      const ak_views from = ak_slice(io, slice), to = ak_slice(io, slice + ${count});
      const int64_t bytes = ${bytes};
      // Slices with gaps between them are left alone.
      if (to.src - from.src == bytes && bytes >= 16) ak_prefetch(ak_src_at(&from, ${lowest}), bytes);
      @end
  }
]]

---@param problem Problem
---@param device Device
---@return boolean
local function is_possible(problem, device)
  local src = problem.view.src
  return device.bulk_copy == true and src.type.name ~= "index"
      and (chunk.is_copied(problem) or problem.layout == "columns" and src.dense_across == true)
end

---@type Parameter
read_ahead.parameter = {
  summary = "KiB of src to fetch into the L2 cache ahead of the blocks, on CUDA from sm_90",
  default = 0,
  maximum = 1 << 20,
  recompiles = false,
  try = function(problem, device)
    local is_large = 1.0 * problem.length_bound * problem.slices_bound * problem.src.size > 4 << 20
    return is_large and is_possible(problem, device) and { 0, 2048, 4096, 8192 } or { 0 }
  end,
}

---Defines ak_read_ahead, which one thread calls for each tile.
---@param k Kit
---@param length integer of a tile
---@return integer? lead the tiles to stay ahead by; nil if there is no such function
function read_ahead.of_tiles(k, length)
  local bytes = length * k.problem.src.size
  if not (is_possible(k.problem, k.device) and chunk.is_copied(k.problem) and bytes >= 16) then return nil end
  k.define(READ_AHEAD, { by_tiles = true, unit = "tile", length = length, bytes = bytes,
    to_lowest = k.problem.reverse and " + " .. length - 1 })
  return sizes.cdiv(k.config.read_ahead << 10, bytes)
end

---Defines ak_read_ahead, which every thread calls, for blocks that each take a few short slices.
---Rows are one piece of memory, and columns one for each position.
---@param k Kit
---@param count integer of slices in a block
---@return integer? lead the blocks to stay ahead by; nil if there is no such function
function read_ahead.of_slices(k, count)
  local problem = k.problem
  local width, is_rows = count * problem.src.size, problem.layout ~= "columns"
  if not k.config.read_ahead or not is_possible(problem, k.device)
      or problem.length_bound > MAX_GROUP_BYTES // width then
    return nil
  end
  k.define(READ_AHEAD, {
    by_tiles = false, unit = "group", count = count,
    pieces = is_rows and 1 or "io->length",
    bytes = is_rows and width .. " * io->length" or width,
    lowest = not is_rows and "ak_thread()" or problem.reverse and "io->length - 1" or 0,
  })
  return sizes.cdiv(k.config.read_ahead << 10, width * problem.length_bound)
end

return read_ahead
