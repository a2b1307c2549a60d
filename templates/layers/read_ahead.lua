-- Asks a CUDA device's L2 cache for what later blocks will read. Memory then stays busy while
-- blocks wait for their prefixes.
local chunk = require("layers.chunk")
local sizes = require("sizes")

local read_ahead = {}

local READ_AHEAD = [[
  AK_FUNCTION void ak_prefetch(const void *from, int64_t bytes) {
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::
                   "l"(__cvta_generic_to_global(from) & ~15ul), "r"((uint32_t)bytes & ~15u));
  }

  // Asks the L2 cache for what will be read `lead` tiles later.
  AK_FUNCTION void ak_read_ahead(ak_views *io, int64_t tile, int64_t lead) {
      const int64_t first = (tile + lead) * ${length};
      if (lead > 0 && first + ${length} <= io->length) ak_prefetch(ak_src_at(io, first${to_lowest}), ${bytes});
  }
]]

---@param problem Problem
---@param device Device
---@return boolean
local function is_possible(problem, device) return device.bulk_copy == true and chunk.is_copied(problem) end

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
  if not (is_possible(k.problem, k.device) and bytes >= 16) then return nil end
  k.define(READ_AHEAD, { length = length, bytes = bytes, to_lowest = k.problem.reverse and " + " .. length - 1 })
  return sizes.cdiv(k.config.read_ahead << 10, bytes)
end

return read_ahead
