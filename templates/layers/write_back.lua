-- The cheapest way through a tile that is staged in a CUDA block's shared memory. Each thread scans
-- a run of adjacent chunks where they lie, with no shuffle, and each warp then stores its threads'
-- runs as one coalesced stretch.
local chunk = require("layers.chunk")

local write_back = {}

local STORE_BY_LANES = [[
  __syncwarp();
  #pragma unroll
  for (int round = 0; round < ${rounds}; round++) to[round * 32 + lane] = from[round * 32 + lane];
]]

local STORE_IN_BULK = [[
  // The copy engine must see the results, and have read them before the memory is used again.
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncwarp();
  if (lane > 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], ${warp_bytes};" ::
               "l"(__cvta_generic_to_global(to)), "r"(ak_shared_address(from)) : "memory");
  asm volatile("cp.async.bulk.commit_group;");
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
]]

---Results must fill the very 16 bytes that their inputs leave. With an odd number of chunks in a
---run, neighbouring threads never meet in a bank; with an even number, shuffles are cheaper.
---@param problem Problem
---@param config table
---@param device Device
---@return boolean
function write_back.applies(problem, config, device)
  if device.backend ~= "cuda" or config.staging == "registers" or config.block_size < 32 then return false end
  local width, size = chunk.width(problem, config.items_per_thread), chunk.input(problem).size
  return not problem.reverse and chunk.is_written(problem)
      and problem.dst.size == size and width * size == 16 and config.items_per_thread // width % 2 == 1
end

---Defines ak_fold_run and ak_scan_and_write_back, which the whole block calls for a full, aligned tile.
---@param k Kit
function write_back.install(k)
  local items = k.config.items_per_thread
  local width = chunk.width(k.problem, items)
  local with = { items = items, width = width, rounds = items // width, warp_bytes = 32 * items * k.input.size,
    heads = k.problem.segmented and "share->heads[round], " }
  with.store = k.fill(k.config.staging == "bulk" and STORE_IN_BULK or STORE_BY_LANES, with)
  k.define([[
    // The total of this thread's run of adjacent chunks.
    AK_FUNCTION T ak_fold_run(const ak_chunk *chunks, ak_views *io, int64_t first) {
        const ak_chunk *const run = chunks + ak_thread() * ${rounds};
        const int64_t k = first + ak_thread() * ${items};
        T total = ak_fold_chunk(io, run[0], k, ${width});
        #pragma unroll
        for (int round = 1; round < ${rounds}; round++)
            total = ak_combine(total, ak_fold_chunk(io, run[round], k + round * ${width}, ${width}));
        return total;
    }
  ]], with)
  k.define([[
    // Each thread scans its run where it lies, and each warp stores its runs as one stretch.
    AK_FUNCTION void ak_scan_and_write_back(ak_share *share, ak_chunk *chunks, ak_views *io, int64_t first, T prefix) {
        const int thread = ak_thread(), lane = thread % 32;
        #pragma unroll
        for (int round = 0; round < ${rounds}; round++) {
            const int64_t k = first + thread * ${items} + round * ${width};
            prefix = ak_scan_chunk_in_place(io, chunks + thread * ${rounds} + round, ${heads}k, prefix);
        }
        const ak_chunk *const from = chunks + (thread - lane) * ${rounds};
        ak_chunk *const to = (ak_chunk *)ak_dst_at(io, first + (thread - lane) * ${items});
        ${store}
    }
  ]], with)
end

return write_back
