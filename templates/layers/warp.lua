-- Passing values of any type between the lanes of a CUDA warp, or of an aligned part of one.
local sizes = require("sizes")
local sorted_pairs = require("text").sorted_pairs

local warp = {}

local SHUFFLE_NUMBER = [[
  AK_FUNCTION T ${name}(T value, int by) { return (T)${intrinsic}(AK_LANES, value, by, ${lanes}); }
]]

local SHUFFLE_WORDS = [[
  AK_FUNCTION T ${name}(T value, int by) {
      ak_words both = {};
      both.value = value;
      ${unroll}
      for (int w = 0; w < ${words}; w++) both.words[w] = ${intrinsic}(AK_LANES, both.words[w], by, ${lanes});
      return both.value;
  }
]]

---Defines ak_lane, ak_shuffle, ak_shuffle_up and ak_warp_scan over groups of `lanes` threads.
---Every lane of a group must call them together.
---@param k Kit
---@param lanes integer
function warp.install(k, lanes)
  local acc = k.problem.acc
  local with = {
    lanes = lanes,
    words = sizes.cdiv(acc.size, 4),
    unroll = acc.size <= 64 and "#pragma unroll" or "#pragma unroll 1",
    mask = lanes == 32 and "0xffffffffu" or ("0x%xu << (ak_thread() & %d)"):format((1 << lanes) - 1, 32 - lanes),
  }
  k.define("#define ak_lane() (ak_thread() % ${lanes})", with)
  k.define("#define AK_LANES (${mask})", with)
  k.define("typedef union { uint32_t words[${words}]; T value; } ak_words;", with)

  local is_number = acc.kind ~= "custom" and acc.kind ~= "complex"
  for name, intrinsic in sorted_pairs { ak_shuffle = "__shfl_sync", ak_shuffle_up = "__shfl_up_sync" } do
    k.define(is_number and SHUFFLE_NUMBER or SHUFFLE_WORDS, { name = name, intrinsic = intrinsic }, with)
  end
  k.define([[
    // An inclusive scan of adjacent lanes, whose `rank` counts from 0. Lanes that take no part give -1.
    AK_FUNCTION T ak_warp_scan(T value, int rank) {
        ${unroll}
        for (int step = 1; step < ${lanes}; step *= 2) {
            const T earlier = ak_shuffle_up(value, step);
            if (rank >= step) value = ak_combine(earlier, value);
        }
        return value;
    }
  ]], with)
end

return warp
