-- What templates know of a device, and the facts of typical GPUs for use without one.

---@class Device
---@field backend "host"|"cc"|"opencl"|"cuda"
---@field kind "cpu"|"gpu"
---@field compute_units integer
---@field max_threads integer       in one block
---@field shared_bytes integer      the most that one block can have
---@field cache_bytes integer       the last level
---@field memory_bytes integer      the largest allocation
---@field warp_size integer         threads that can shuffle values; 1 if none can
---@field vector_bytes integer      of a SIMD register on a CPU, of the widest access on a GPU
---@field fp64 boolean
---@field forward_progress boolean  a block that has started will not be starved by one that waits
---@field acquire_release boolean   atomics can order memory between blocks
---@field atomics64 boolean?        OpenCL: they can be 64 bits wide
---@field shuffle string?           OpenCL: the function that exchanges words within a sub-group
---@field names_warp_size boolean?  OpenCL: a kernel has to ask for sub-groups of that width
---@field cache_hints boolean?      prefetches and streaming stores can be written
---@field options string?           cc: the compiler's, for this processor
---@field fuses boolean?            cc: there is an instruction for fma
---@field interpreted boolean?      Oclgrind, which cannot run what LLVM leaves of an inlined call
---@field async_copy boolean?       cp.async, from sm_80
---@field bulk_copy boolean?        cp.async.bulk, from sm_90
---@field threads_per_unit integer? CUDA: resident threads on one compute unit
---@field shared_per_unit integer?  CUDA: bytes of shared memory on one compute unit

local extend = require("parameters").extend

---@type Device
local plain = {
  backend = "opencl",
  kind = "gpu",
  compute_units = 32,
  max_threads = 256,
  shared_bytes = 32 << 10,
  cache_bytes = 4 << 20,
  memory_bytes = 1 << 32,
  warp_size = 1,
  vector_bytes = 16,
  fp64 = true,
  forward_progress = false,
  acquire_release = false,
}

local recent = extend(plain, { atomics64 = true, acquire_release = true, shared_bytes = 64 << 10 })

---@param architecture integer 90 for sm_90
---@param unit { count: integer, threads: integer, shared_kib: integer }
---@param cache_mib integer
---@param memory_gib integer
---@return Device
local function cuda(architecture, unit, cache_mib, memory_gib)
  return extend(plain, { backend = "cuda", warp_size = 32, forward_progress = true, acquire_release = true,
    compute_units = unit.count, threads_per_unit = unit.threads, shared_per_unit = unit.shared_kib << 10,
    max_threads = 1024, shared_bytes = (unit.shared_kib - (architecture >= 80 and 1 or 0)) << 10,
    cache_bytes = cache_mib << 20, memory_bytes = memory_gib << 30,
    async_copy = architecture >= 80, bulk_copy = architecture >= 90 })
end

---By the names that `aktune emit --target` takes.
---@type table<string, Device>
return {
  opencl = plain,
  ["opencl:amd"] = extend(recent, { compute_units = 104, warp_size = 64, shuffle = "sub_group_shuffle" }),
  ["opencl:intel"] = extend(recent, { compute_units = 512, max_threads = 1024, warp_size = 16,
    shuffle = "intel_sub_group_shuffle", names_warp_size = true }),
  ["cuda:sm_75"] = cuda(75, { count = 40, threads = 1024, shared_kib = 64 }, 4, 16), -- T4
  ["cuda:sm_80"] = cuda(80, { count = 108, threads = 2048, shared_kib = 164 }, 40, 80), -- A100
  ["cuda:sm_86"] = cuda(86, { count = 84, threads = 1536, shared_kib = 100 }, 6, 48), -- A40
  ["cuda:sm_89"] = cuda(89, { count = 142, threads = 1536, shared_kib = 100 }, 96, 48), -- L40
  ["cuda:sm_90"] = cuda(90, { count = 132, threads = 2048, shared_kib = 228 }, 50, 80), -- H100
  ["cuda:sm_100"] = cuda(100, { count = 148, threads = 2048, shared_kib = 228 }, 126, 180), -- B200
  ["cuda:sm_120"] = cuda(120, { count = 170, threads = 1536, shared_kib = 100 }, 96, 32), -- RTX 5090
}
