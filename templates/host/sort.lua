-- Gathers the sort's kernels for one instruction set into a C file. backends/host/sort/kernels.h says what each does.
local Vector = require("host.vector")
local key_loops = require("host.sort_keys")
local networks = require("host.sort_networks")
local text = require("text")
local types = require("types")

local FILE = [[
  #include "host/sort/kernels.h"

  ${vectors}

  ${networks}

  ${loops}

  static void classify(uint32_t *restrict words, size_t count, const uint32_t *restrict cells) {
      for (size_t index = 0; index < count; index++) {
          uint32_t cell = cells[words[index] >> (32 - SORT_CELL_BITS)];
          uint32_t fraction = words[index] << SORT_CELL_BITS >> 16;
          words[index] = ((cell & 0xffff) + (fraction * (cell >> 16) >> 16)) / SORT_SHARES;
      }
  }

  // Merges two sorted runs of `run` words, except within blocks. Every comparison puts the lesser word first, so those
  // with words from `end` on, which count as the greatest, can be left out.
  static void merge_across_blocks(uint32_t *words, size_t run, size_t end) {
      for (size_t high = run; high < end; high += LANES) {
          size_t low = 2 * run - LANES - high;
          vector_u32 a = load_u32(words + low), b = reversed(load_u32(words + high));
          order(&a, &b);
          store_u32(words + low, a);
          store_u32(words + high, reversed(b));
      }
      for (size_t gap = run / 2; gap >= BLOCK; gap /= 2)
          for (size_t first = gap; first < end; first += 2 * gap)
              for (size_t high = first; high < first + gap && high < end; high += LANES) {
                  vector_u32 a = load_u32(words + high - gap), b = load_u32(words + high);
                  order(&a, &b);
                  store_u32(words + high - gap, a);
                  store_u32(words + high, b);
              }
  }

  // Batcher's bitonic sort.
  static void network(uint32_t *to, const uint32_t *from, size_t count) {
      size_t end = 0;
      for (; end < count; end += BLOCK) {
          uint32_t left = (uint32_t)(count - end);
          if (count <= 2 * LANES)
              sort_2_vectors(to, from, left);
          else if (count <= 4 * LANES)
              sort_4_vectors(to, from, left);
          else if (count <= 8 * LANES)
              sort_8_vectors(to, from, left);
          else
              sort_16_vectors(to + end, from + end, left);
      }
      for (size_t run = BLOCK; run < end; run *= 2)
          for (size_t first = 0; first + run < end; first += 2 * run) {
              size_t length = end - first < 2 * run ? end - first : 2 * run;
              merge_across_blocks(to + first, run, length);
              for (size_t at = first; at < first + length; at += BLOCK) merge_within_block(to + at);
          }
  }

  static size_t find_tie(const uint32_t *words, size_t first, size_t end, uint32_t mask) {
      enum { STRIDE = 4 * LANES };
      for (; first + 1 < end; first += STRIDE) {
          uint32_t least = UINT32_MAX;
          for (size_t index = 0; index < STRIDE; index++) {
              uint32_t difference = words[first + index] ^ words[first + index + 1];
              least = difference < least ? difference : least;
          }
          if (least > mask) continue;
          for (size_t at = first; at < first + STRIDE && at + 1 < end; at++)
              if ((words[at] ^ words[at + 1]) <= mask) return at;
      }
      return end;
  }

  const sort_kernels sort_kernels_${name}[] = {
      ${rows}
  };
]]

local ROW = [[
  {BLOCK, measure_${name}, are_in_order_${name}, insert_${name}, place_${name}, project_${name}, restore_${name},
   classify, network, find_tie},
]]

---@param isa Isa
---@return string
return function(isa)
  local loops, rows = {}, {}
  for name in ("u8 u16 u32 u64 f16 f32 f64"):gmatch("%S+") do
    local bits = 8 * types[name].size
    local rank = ("int%d_t"):format(math.max(bits, 32))
    local holes = { name = name, is_float = tostring(types[name].kind == "float"), KEY = types["u" .. bits].c,
      RANK = "u" .. rank, SIGNED_RANK = rank, SIGN = ("((u%s)1 << %d)"):format(rank, bits - 1) }
    table.insert(loops, text.fill(key_loops, holes) .. "\n")
    table.insert(rows, text.fill(ROW, holes))
  end
  return text.fill(FILE, isa, {
    vectors = { Vector.new(isa, types.u32):declarations(), Vector.new(isa, types.i32):declarations() },
    networks = networks(isa), loops = loops, rows = rows,
  })
end
