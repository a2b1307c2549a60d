-- What templates know of a device, and the facts of typical OpenCL GPUs for use without one.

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

---By the names that `aktune emit --target` takes.
---@type table<string, Device>
return {
  opencl = plain,
  ["opencl:amd"] = extend(recent, { compute_units = 104, warp_size = 64, shuffle = "sub_group_shuffle" }),
  ["opencl:intel"] = extend(recent, { compute_units = 512, max_threads = 1024, warp_size = 16,
    shuffle = "intel_sub_group_shuffle", names_warp_size = true }),
}
