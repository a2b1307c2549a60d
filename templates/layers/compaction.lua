-- A tile of which only the matches are stored, each at its rank. A thread keeps a bit for each of its
-- elements, and the block gathers the matches' places in shared memory, so that both the loads and the
-- stores are coalesced. It offers the functions of layers/tile.lua.
local chunk = require("layers.chunk")
local sizes = require("sizes")

local compaction = {}

local TILE = [[
  typedef struct { uint64_t matches; } ak_share;

  typedef struct {
      T totals[${threads}];
      uint16_t places[${length}]; // At first, each chunk's matches.
  } ak_tile_memory;

  // A bit for each of a chunk's first `count` elements that matches.
  AK_FUNCTION uint32_t ak_matches(ak_views *io, ak_chunk chunk, int count) {
      uint32_t bits = 0;
      @if in_words
      #pragma unroll
      for (int w = 0; w < ${width} / 4; w++) {
          // The top bit of each byte that is not 0; a product then brings those four together.
          const uint32_t word = chunk.words[w], tops = (((word & 0x7f7f7f7fu) + 0x7f7f7f7fu) | word) & 0x80808080u;
          bits |= tops * 0x00204081u >> 28 << 4 * w;
      }
      @else
      #pragma unroll
      for (int j = 0; j < ${width}; j++) bits |= (uint32_t)(ak_value_of(io, ak_chunk_get(&chunk, j)) != 0) << j;
      @end
      return count >= ${width} ? bits : count > 0 ? bits & ((1u << count) - 1) : 0;
  }

  AK_FUNCTION void ak_test_chunks(AK_SHARED uint16_t *matches, ak_views *io, int64_t first, int count, bool aligned) {
      ak_chunk chunks[${rounds}];
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++) {
          const int at = (round * ${threads} + ak_thread()) * ${width};
          chunks[round] = ak_load_chunk(io, first + at, count == ${length} ? ${width} : count - at, aligned);
      }
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++) {
          const int at = round * ${threads} + ak_thread();
          matches[at] = (uint16_t)ak_matches(io, chunks[round], count == ${length} ? ${width} : count - at * ${width});
      }
  }

  AK_FUNCTION T ak_tile_fold(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                             int64_t first, int count) {
      const bool aligned = ak_is_aligned(io, first);
      if (count == ${length} && aligned) ak_test_chunks(memory->places, io, first, ${length}, true);
      else ak_test_chunks(memory->places, io, first, count, aligned);
      ak_barrier();
      share->matches = 0;
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++)
          share->matches |= (uint64_t)memory->places[ak_thread() * ${rounds} + round] << round * ${width};
      memory->totals[ak_thread()] = (T)ak_count_ones(share->matches);
      ak_block_scan(memory->totals, (count + ${items} - 1) / ${items});
      return memory->totals[(count - 1) / ${items}];
  }

  AK_FUNCTION void ak_tile_scan(ak_share *share, AK_SHARED ak_tile_memory *memory, ak_views *io,
                                int64_t first, int count, T prefix) {
      const int thread = ak_thread(), found = (int)memory->totals[(count - 1) / ${items}];
      int rank = thread > 0 ? (int)memory->totals[thread - 1] : 0;
      #pragma unroll
      for (int part = 0; part < ${items}; part += 32)
          for (uint32_t left = (uint32_t)(share->matches >> part); left; left &= left - 1)
              memory->places[rank++] = (uint16_t)(thread * ${items} + part + ak_lowest_one(left));
      ak_barrier();
      const T before = first > 0 ? prefix : 0;
      #pragma unroll 4
      for (int at = thread; at < found; at += ${threads})
          ak_put(io, first + memory->places[at], before + at, before + at + 1);
      if (thread == 0 && first + count == io->length) ak_store_total(io, before + found);
  }
]]

---@param problem Problem
---@param config table
---@return integer
function compaction.shared_bytes(problem, config)
  return sizes.cdiv(config.block_size * (problem.acc.size + 2 * config.items_per_thread), 16) * 16
end

---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function compaction.applies(problem, config, device)
  return problem.compacts == true and device.kind == "gpu" and config.staging == "registers"
      and config.items_per_thread <= 64 and compaction.shared_bytes(problem, config) + 2048 <= device.shared_bytes
end

---@param k Kit
function compaction.install(k)
  local threads, items = k.config.block_size, k.config.items_per_thread
  local width = chunk.width(k.problem, items)
  chunk.install(k, width)
  k.define(TILE, { threads = threads, items = items, length = threads * items, width = width, rounds = items // width,
    in_words = k.input.size == 1 and width >= 4 })
end

return compaction
