-- Passing values of any type between the lanes of a warp: a sub-group, on OpenCL.
local sizes = require("sizes")

local warp = {}

local SHUFFLE = [[
  typedef union { uint32_t words[${words}]; T value; } ak_words;

  AK_FUNCTION T ${name}(T value, int by) {
      @if is_alone
      return value;
      @elif as_it_is
      return (T)${name}_word(value, by);
      @else
      ak_words both = AK_BLANK;
      both.value = value;
      ${unroll}
      for (int w = 0; w < ${words}; w++) both.words[w] = ${name}_word(both.words[w], by);
      return both.value;
      @end
  }
]]

local SCAN = [[
  // Sklansky's scan, in which the upper half of each piece takes the last value of the lower half. Each lane is left
  // with what it took, as levels of a prefix.
  AK_FUNCTION T ak_warp_levels(T *levels, T value, int rank) {
      #pragma unroll
      for (int step = 0; step < ${steps}; step++) {
          const bool takes = rank > 0 && rank >> step & 1;
          const T earlier = ak_shuffle(value, takes ? ak_lane() - (rank & ((1 << step) - 1)) - 1 : ak_lane());
          levels[step] = takes ? earlier : ak_identity();
          if (takes) value = ak_combine(earlier, value);
      }
      return value;
  }

  // An inclusive scan of adjacent lanes, whose `rank` counts from 0. Lanes that take no part give -1.
  AK_FUNCTION T ak_warp_scan(T value, int rank) {
      @if nests
      T unused[${steps} + 1];
      return ak_warp_levels(unused, value, rank);
      @else
      ${unroll}
      for (int step = 1; step < ${lanes}; step *= 2) {
          const T earlier = ak_shuffle_up(value, step);
          if (rank >= step) value = ak_combine(earlier, value);
      }
      return value;
      @end
  }
]]

---@param lanes integer a power of two
---@return integer steps that a scan of them takes
function warp.steps(lanes) return lanes > 1 and 1 + warp.steps(lanes // 2) or 0 end

---How many of `threads` neighbours can exchange values. Only CUDA lets a part of a warp do so.
---@param device Device
---@param threads integer a power of two
---@return integer
function warp.lanes(device, threads)
  if threads >= device.warp_size then return device.warp_size end
  return device.backend == "cuda" and threads or 1
end

---Defines ak_lane, ak_all, ak_shuffle, ak_shuffle_up and ak_warp_scan over groups of `lanes` threads.
---Every lane of a group must call them together.
---@param k Kit
---@param lanes integer
function warp.install(k, lanes)
  local acc = k.problem.acc
  local is_number = acc.kind ~= "custom" and acc.kind ~= "complex"
  local with = {
    steps = warp.steps(lanes), lanes = lanes, words = sizes.cdiv(acc.size, 4),
    unroll = acc.size <= 64 and "#pragma unroll" or "#pragma unroll 1",
    is_alone = lanes == 1, as_it_is = is_number and (acc.size == 4 or k.device.backend == "cuda"),
  }
  k.define("#define ak_lane() (ak_thread() & ${last})", { last = lanes - 1 })
  if lanes > 1 or k.device.backend == "cuda" then k.dialect.shuffles(k, lanes) end
  k.define "#define ak_all(truth) (truth)"
  k.define(SHUFFLE, { name = "ak_shuffle" }, with)
  k.define(SHUFFLE, { name = "ak_shuffle_up" }, with)
  k.define(SCAN, with, k.problem)
end

return warp
