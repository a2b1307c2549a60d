-- The cheapest way through a tile that is staged in a GPU block's shared memory. Each thread scans
-- a run of adjacent chunks where they lie, with no shuffle, and the threads of each warp, or on OpenCL of
-- the block, then store their runs as one coalesced stretch.
local chunk = require("layers.chunk")

local write_back = {}

local WRITE_BACK = [[
  // The total of this thread's run of adjacent chunks.
  AK_FUNCTION T ak_fold_run(AK_SHARED const ak_chunk *chunks, ak_views *io, int64_t first) {
      AK_SHARED const ak_chunk *const run = chunks + ak_thread() * ${rounds};
      const int64_t k = first + ak_thread() * ${items};
      T total = AK_BLANK;
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++)
          total = ak_fold_chunk(io, run[round], k + round * ${width}, ${width}, total, round > 0);
      return total;
  }

  AK_FUNCTION void ak_scan_and_write_back(ak_share *share, AK_SHARED ak_chunk *chunks, ak_views *io, int64_t first,
                                          ak_prefix prefix) {
      const int thread = ak_thread(), lane = thread & (${lanes} - 1);
      prefix = ak_enter_last(prefix);
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++) {
          const int64_t k = first + thread * ${items} + round * ${width};
          prefix = ak_scan_chunk_in_place(io, chunks + thread * ${rounds} + round, ${heads}k, prefix);
      }
      AK_SHARED const ak_chunk *const from = chunks + (thread - lane) * ${rounds};
      AK_GLOBAL ${dst} *const to = ak_dst_at(io, first + (thread - lane) * ${items});
      @if in_bulk
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); // The copy engine must see the results.
      @end
      ${meet};
      if ((uintptr_t)to % 16 != 0) {
          #pragma unroll 16
          for (int round = 0; round < ${items}; round++)
              to[round * ${lanes} + lane] = ((AK_SHARED const ${dst} *)from)[round * ${lanes} + lane];
          return;
      }
      @if in_bulk
      if (lane > 0) return;
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], ${warp_bytes};" ::
                   "l"(__cvta_generic_to_global(to)), "r"(ak_shared_address(from)) : "memory");
      asm volatile("cp.async.bulk.commit_group;");
      asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); // Before the memory is used again.
      @else
      #pragma unroll
      for (int round = 0; round < ${rounds}; round++)
          ((AK_GLOBAL ak_chunk *)to)[round * ${lanes} + lane] = from[round * ${lanes} + lane];
      @end
  }
]]

---Whether results fill the very 16 bytes that their inputs leave.
---@param problem Problem
---@return boolean
function write_back.suits(problem)
  local size = chunk.input(problem).size
  return not problem.reverse and chunk.is_written(problem) and problem.dst.size == size
      and chunk.width(problem, 16) * size == 16
end

---With an odd number of chunks in a run, neighbouring threads never meet in a bank; with an even
---number, shuffles are cheaper.
---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function write_back.applies(problem, config, device)
  return device.kind == "gpu" and config.staging ~= "registers" and config.block_size >= 32
      and write_back.suits(problem) and config.items_per_thread * problem.dst.size % 32 == 16
end

---Defines ak_fold_run and ak_scan_and_write_back, which the whole block calls for a full tile.
---@param k Kit
function write_back.install(k)
  local problem, items, is_cuda = k.problem, k.config.items_per_thread, k.device.backend == "cuda"
  local width = chunk.width(problem, items)
  k.define(WRITE_BACK, {
    items = items, width = width, rounds = items // width, warp_bytes = 32 * items * k.input.size, dst = problem.dst.c,
    lanes = is_cuda and 32 or k.config.block_size, meet = is_cuda and "__syncwarp()" or "ak_barrier()",
    heads = problem.segmented and "share->heads[round], ", in_bulk = k.config.staging == "bulk",
  })
end

return write_back
