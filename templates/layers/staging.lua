-- The ways for a block to bring a tile's chunks into shared memory, which leaves its registers free.
local chunk = require("layers.chunk")

local staging = {}

local STAGING = [[
  typedef struct __attribute__((aligned(16))) { uint32_t words[4]; } ak_piece;

  #define ak_shared_address(pointer) ((uint32_t)__cvta_generic_to_shared(pointer))

  AK_FUNCTION bool ak_comes_in_pieces(ak_views *io, int64_t first, int count) {
      return count == ${tile} && (uintptr_t)ak_src_at(io, first${to_lowest}) % 16 == 0;
  }

  // Starts to bring a tile into shared memory.
  AK_FUNCTION void ak_begin_staging(AK_SHARED ak_tile_memory *memory, ak_views *io, int64_t first, int count) {
      @if in_pieces
      if (ak_comes_in_pieces(io, first, count)) {
          AK_SHARED ak_piece *const pieces = (AK_SHARED ak_piece *)memory->chunks;
          @if is_bulk
          if (ak_thread() > 0) return;
          const uint32_t arrival = ak_shared_address(&memory->arrival);
          asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(arrival) : "memory");
          // The copy engine must see the new barrier, and wait for the last tile's readers.
          asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
          asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ${bytes};" :: "r"(arrival) : "memory");
          // On sm_120 a copy into .shared::cluster becomes a call into the driver, but .shared::cta needs NVRTC 12.8.
          #if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
          #define AK_BULK_LOAD "cp.async.bulk.shared::cta.global"
          #else
          #define AK_BULK_LOAD "cp.async.bulk.shared::cluster.global"
          #endif
          asm volatile(AK_BULK_LOAD ".mbarrier::complete_tx::bytes [%0], [%1], ${bytes}, [%2];" ::
                       "r"(ak_shared_address(pieces)), "l"(__cvta_generic_to_global(ak_src_at(io, first))),
                       "r"(arrival) : "memory");
          @else
          ${unroll}
          for (int at = ak_thread(), round = 0; round < ${rounds}; round++, at += ${threads})
              @if is_async
              asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(ak_shared_address(pieces + at)),
                           "l"(__cvta_generic_to_global(ak_src_at(io, first + at * ${piece}${to_lowest}))) : "memory");
              @else
              pieces[at] = *(AK_GLOBAL const ak_piece *)ak_src_at(io, first + at * ${piece}${to_lowest});
              @end
          @end
          return;
      }
      @end
      @if in_elements
      if (count == ${tile}) { // Whatever the alignment, neighbouring threads read neighbouring elements.
          AK_SHARED ${src} *const elements = (AK_SHARED ${src} *)memory->chunks + ak_thread();
          AK_GLOBAL const ${src} *const from = ak_src_at(io, first + ak_thread());
          #pragma unroll 16
          for (int round = 0; round < ${items}; round++) elements[round * ${threads}] = from[round * ${threads}];
          return;
      }
      @end
      const bool aligned = ak_is_aligned(io, first);
      @if not in_pieces
      if (count == ${tile} && aligned) {
          ${unroll}
          for (int at = ak_thread(), round = 0; round < ${chunk_rounds}; round++, at += ${threads})
              memory->chunks[at] = ak_load_chunk(io, first + at * ${width}, ${width}, true);
          return;
      }
      @end
      for (int at = ak_thread() * ${width}; at < count; at += ${threads} * ${width})
          memory->chunks[at / ${width}] = ak_load_chunk(io, first + at, count - at, aligned);
  }

  // After this, every thread may read all of the tile.
  AK_FUNCTION void ak_end_staging(AK_SHARED ak_tile_memory *memory, ak_views *io, int64_t first, int count) {
      @if is_async
      asm volatile("cp.async.wait_all;" ::: "memory");
      @end
      ${barrier}; // In place, another thread will overwrite what this one has read.
      @if is_bulk
      if (!ak_comes_in_pieces(io, first, count)) return;
      const uint32_t arrival = ak_shared_address(&memory->arrival);
      for (uint32_t done = 0; !done;)
          asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                       : "=r"(done) : "r"(arrival) : "memory");
      ak_barrier();
      if (ak_thread() == 0) asm volatile("mbarrier.inval.shared::cta.b64 [%0];" :: "r"(arrival) : "memory");
      @end
  }
]]

staging.names = { "registers", "shared", "async", "bulk" }

---Whether a tile can be copied 16 bytes at a time, however small its chunks. In reverse, chunks are
---in scan order and their elements in that of memory, so each piece must be one chunk.
---@param problem Problem
---@param items integer
---@return boolean
local function goes_in_pieces(problem, items)
  local size = problem.src.size
  return chunk.is_copied(problem) and (problem.reverse and chunk.width(problem, items) or items) * size % 16 == 0
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function staging.reject(problem, config, device)
  local name = config.staging
  if name ~= "async" and name ~= "bulk" then
    return (config.stages or 1) > 1 and "stages=2 needs staging=async or bulk" or nil
  end
  if not device[name .. "_copy"] then
    return ("staging=%s needs CUDA on %s or later; try shared"):format(name, name == "bulk" and "sm_90" or "sm_80")
  end
  if not goes_in_pieces(problem, config.items_per_thread) then
    return ("staging=%s copies a dense src with no map in pieces of 16 bytes, which items_per_thread=%d does not "
      .. "give here; try shared"):format(name, config.items_per_thread)
  end
  if name == "bulk" and problem.reverse then return "staging=bulk cannot copy in reverse; try async" end
end

---Defines ak_begin_staging and ak_end_staging, which the whole block calls.
---@param k Kit
function staging.install(k)
  local problem, name = k.problem, k.config.staging
  local threads, items, size = k.config.block_size, k.config.items_per_thread, problem.src.size
  local width, in_pieces = chunk.width(problem, items), goes_in_pieces(problem, items)
  k.define(STAGING, {
    threads = threads, items = items, width = width, tile = threads * items, bytes = threads * items * size,
    piece = 16 // size, rounds = items * size // 16, chunk_rounds = items // width, src = problem.src.c,
    in_pieces = in_pieces, in_elements = in_pieces and not problem.reverse and size < 16,
    is_async = name == "async", is_bulk = name == "bulk", to_lowest = problem.reverse and " + " .. width - 1,
    unroll = k.device.kind == "gpu" and items // width <= 32 and "#pragma unroll",
    barrier = k.device.backend == "opencl" and "ak_global_barrier()" or "ak_barrier()",
  })
end

return staging
