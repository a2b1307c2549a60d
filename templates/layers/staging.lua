-- The ways for a block to bring a tile's chunks into shared memory, which leaves its registers free.
local chunk = require("layers.chunk")

local staging = {}

local WHOLE_TILE = {}

WHOLE_TILE.shared = [[
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      const int at = round * ${threads} + ak_thread();
      memory->chunks[at] = ak_load_chunk(io, first + at * ${width}, ${width}, true);
  }
]]

WHOLE_TILE.async = [[
  ${unroll}
  for (int round = 0; round < ${rounds}; round++) {
      const int at = round * ${threads} + ak_thread();
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::
                   "r"(ak_shared_address(&memory->chunks[at])),
                   "l"(__cvta_generic_to_global(ak_src_at(io, first + at * ${width}${to_lowest}))) : "memory");
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
]]

WHOLE_TILE.bulk = [[
  const uint32_t arrival = ak_shared_address(&memory->arrival);
  if (ak_thread() == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(arrival) : "memory");
      // The copy engine must see the new barrier, and wait for the last tile's readers.
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ${bytes};" :: "r"(arrival) : "memory");
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], ${bytes}, [%2];" ::
                   "r"(ak_shared_address(memory->chunks)), "l"(__cvta_generic_to_global(ak_src_at(io, first))),
                   "r"(arrival) : "memory");
  }
  ak_barrier();
  for (uint32_t done = 0; !done;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done) : "r"(arrival) : "memory");
  ak_barrier();
  if (ak_thread() == 0) asm volatile("mbarrier.inval.shared::cta.b64 [%0];" :: "r"(arrival) : "memory");
  return;
]]

staging.names = { "registers", "shared", "async", "bulk" }

---@param name string
---@param device Device
---@return boolean
function staging.is_available(name, device)
  return (name ~= "async" or device.async_copy == true) and (name ~= "bulk" or device.bulk_copy == true)
end

---@param problem Problem
---@param config table
---@param device Device
---@return string? reason
function staging.reject(problem, config, device)
  local name = config.staging
  if name ~= "async" and name ~= "bulk" then return nil end
  if not staging.is_available(name, device) then
    return ("staging=%s needs CUDA on %s or later; try shared"):format(name, name == "bulk" and "sm_90" or "sm_80")
  end
  if not chunk.is_copied(problem) or chunk.width(problem, config.items_per_thread) * problem.src.size ~= 16 then
    return ("staging=%s copies a dense src with no map in pieces of 16 bytes, which items_per_thread=%d does not "
      .. "give here; try shared"):format(name, config.items_per_thread)
  end
  if name == "bulk" and problem.reverse then return "staging=bulk cannot copy in reverse; try async" end
end

---Defines ak_stage_tile, after which every thread may read every chunk.
---@param k Kit
function staging.install(k)
  local threads, items = k.config.block_size, k.config.items_per_thread
  local width = chunk.width(k.problem, items)
  local with = { threads = threads, width = width, rounds = items // width, tile = threads * items,
    bytes = threads * items * k.input.size, to_lowest = k.problem.reverse and " + " .. width - 1,
    unroll = k.device.kind == "gpu" and items // width <= 32 and "#pragma unroll" }
  with.barrier = k.device.backend == "opencl" and "ak_global_barrier()" or "ak_barrier()"
  with.whole = k.fill(WHOLE_TILE[k.config.staging], with)
  k.define "#define ak_shared_address(pointer) ((uint32_t)__cvta_generic_to_shared(pointer))"
  k.define([[
    // Brings a tile into shared memory, where every thread may then read all of it.
    AK_FUNCTION void ak_stage_tile(AK_SHARED ak_tile_memory *memory, ak_views *io, int64_t first, int count) {
        const bool aligned = ak_is_aligned(io, first);
        if (count == ${tile} && aligned) {
            ${whole}
        } else {
            for (int at = ak_thread() * ${width}; at < count; at += ${threads} * ${width})
                memory->chunks[at / ${width}] = ak_load_chunk(io, first + at, count - at, aligned);
        }
        ${barrier}; // In place, another thread will overwrite what this one has read.
    }
  ]], with)
end

return staging
