-- Sorts each tile by a bitonic network. Every comparison puts the lesser entry in the lower place, so those
-- that reach past the end are simply left out, and no length needs padding. The rows of a tile are interleaved:
-- they all take the same comparisons, side by side in a GPU's banks or a CPU's vectors.
local tiles = require("sort.tiles")

local NETWORK = [[
  for (int size = 2; size < 2 * count; size *= 2) {
      for (int step = size / 2; step > 0; step /= 2) {
          for (int pair = ak_thread() / ${across}; pair < ${pairs}; pair += ${down}) {
              const int low = 2 * pair - (pair & (step - 1)), high = 2 * step == size ? low ^ (size - 1) : low + step;
              if (high < count) ak_order_rows(entries + low * ${rows}, entries + high * ${rows});
          }
          ak_barrier();
      }
  }
]]

local ORDER = [[
  AK_FUNCTION void ak_order_rows(AK_SHARED ak_entry *restrict low, AK_SHARED ak_entry *restrict high) {
      for (int row = ak_thread() % ${across}; row < ${rows}; row += ${across}) {
          const ak_entry a = low[row], b = high[row];
          const bool swaps = ak_precedes(b, a);
          low[row] = swaps ? b : a;
          high[row] = swaps ? a : b;
      }
  }
]]

---@param k Kit
---@param shape TileShape
---@return string
local function sort_rows(k, shape)
  local across = math.min(shape.rows, k.config.block_size)
  local with = { rows = shape.rows, pairs = shape.width // 2, across = across, down = k.config.block_size // across }
  k.define(ORDER, with)
  return k.fill(NETWORK, with)
end

---@type Variant
return {
  operation = "sort",
  takes = "any",
  summary = "A bitonic network sorts each tile, which may hold many short slices; longer slices are then merged",
  reproducible = true,
  params = tiles.params,
  reject = tiles.reject,
  build = function(k) tiles.build(k, { least_width = 1, slot = "k * ${rows} + row", sort = sort_rows }) end,
}
