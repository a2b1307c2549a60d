-- What the shared kernel text needs in order to be OpenCL C.
local built_ins = require("dialects.cc_built_ins")
local users_text = require("dialects.users_text")

local opencl = {}

---What a CPU's packs and workers use; dialects/cc.lua has the same names.
local CPU = [[
  #define ak_half half
  #define ak_splat(vector, x) ((vector)(x))
  #define ak_select(mask, yes, no) ((mask) ? (yes) : (no))
  #define ak_store_past_caches(value, to) __builtin_nontemporal_store(value, to)
  #define ak_atomic(operation, word, ...) \
      atomic_##operation##_explicit((volatile AK_GLOBAL atomic_uint *)(word), __VA_ARGS__, memory_scope_device)
]]

---What blocks talk through; dialects/cuda.lua has the same names.
local ATOMICS = [[
  #define ak_pause(nanoseconds) ((void)0)
  #define ak_atomic_add(word, value) atomic_add(word, (uint32_t)(value))
  #define ak_atomic_min(word, value) atomic_min(word, (uint32_t)(value))
  #define ak_atomic_max(word, value) atomic_max(word, (uint32_t)(value))
  #define ak_atomic_and(word, value) atomic_and(word, (uint32_t)(value))
  #define ak_atomic_or(word, value) atomic_or(word, (uint32_t)(value))
  #define ak_atomic_exchange(word, value) atomic_xchg(word, (uint32_t)(value))
  #define ak_atomic_compare_exchange(word, old, value) atomic_cmpxchg(word, (uint32_t)(old), (uint32_t)(value))
  #define ak_add64(word, value) atom_add(word, (uint64_t)(value))
  @if acquire_release
  #define ak_fence() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)

  AK_FUNCTION void ak_publish(AK_GLOBAL uint32_t *signal, uint32_t value) {
      atomic_store_explicit((volatile AK_GLOBAL atomic_uint *)signal, value, memory_order_release,
          memory_scope_device);
  }

  AK_FUNCTION uint32_t ak_peek(AK_GLOBAL uint32_t *signal) {
      return atomic_load_explicit((volatile AK_GLOBAL atomic_uint *)signal, memory_order_acquire,
          memory_scope_device);
  }

  AK_FUNCTION void ak_write64(AK_GLOBAL uint64_t *word, uint64_t value) {
      atomic_store_explicit((volatile AK_GLOBAL atomic_ulong *)word, value, memory_order_relaxed,
          memory_scope_device);
  }

  AK_FUNCTION uint64_t ak_read64(AK_GLOBAL uint64_t *word) {
      return atomic_load_explicit((volatile AK_GLOBAL atomic_ulong *)word, memory_order_relaxed,
          memory_scope_device);
  }
  @else
  #define ak_write64(word, value) ((void)atom_xchg(word, (uint64_t)(value)))
  #define ak_read64(word) atom_add(word, (uint64_t)0)
  @end
]]

---@param k Kit
function opencl.prelude(k)
  k.emit(k.fill([[
    #pragma OPENCL FP_CONTRACT OFF
    ${fp64}
    ${atomics64}
    ${sub_groups}
    typedef char int8_t;   typedef uchar uint8_t;
    typedef short int16_t; typedef ushort uint16_t;
    typedef int int32_t;   typedef uint uint32_t;
    typedef long int64_t;  typedef ulong uint64_t;
    #define AK_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
    #define AK_FUNCTION static inline __attribute__((${inlining}))
    #define AK_GLOBAL __global
    #define AK_SHARED __local
    #define AK_BLANK {0}
    #define ak_thread() ((int)get_local_id(0))
    #define ak_group() ((int64_t)get_group_id(0))
    #define ak_barrier() barrier(CLK_LOCAL_MEM_FENCE)
  ]], { fp64 = k.device.fp64 and "#pragma OPENCL EXTENSION cl_khr_fp64 : enable",
    atomics64 = k.device.atomics64 == true and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
        .. "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable",
    sub_groups = k.device.shuffle ~= nil and "#pragma OPENCL EXTENSION cl_khr_subgroups : enable",
    inlining = k.device.interpreted and "noinline" or "always_inline" }))

  -- C's sqrtf converts its argument; OpenCL has only sqrt, which is ambiguous for an integer.
  for _, family in ipairs(built_ins.C_FUNCTIONS) do
    local parameters, arguments = family[1], family[1]:gsub("[xyz]", "(float)(%0)")
    for name in family[2]:gmatch("%w+") do
      k.define_macro(("%sf(%s)"):format(name, parameters), ("%s(%s)"):format(name, arguments))
    end
  end
  k.define "#define ak_groups() ((int64_t)get_num_groups(0))"
  k.define "#define ak_global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"
  k.define "#define ak_count_ones(bits) popcount((uint64_t)(bits))"
  k.define "#define ak_lowest_one(word) (31 - clz((word) & -(word)))"
  k.define "#define ak_f32_bits(x) as_uint(x)"
  k.define "#define ak_f32_from_bits(x) as_float((uint32_t)(x))"
  k.define "AK_FUNCTION float ak_f16_to_f32(uint16_t x) { return vload_half(0, (const half *)&x); }"
  k.define [[
    AK_FUNCTION uint16_t ak_f32_to_f16(float x) {
        uint16_t bits;
        vstore_half_rte(x, 0, (half *)&bits);
        return bits;
    }
  ]]
  k.define(CPU .. ATOMICS, k.device)
end

---What goes before a loop of `lanes` independent turns, to have a CPU take them together.
---@param lanes integer
---@return string
function opencl.in_simd(lanes)
  return ("#pragma clang loop vectorize(assume_safety) vectorize_width(%d) unroll(disable)"):format(lanes)
end

local ABS = [[
  #ifdef __clang__
  static inline __attribute__((overloadable)) float abs(float x) { return fabs(x); }
  @if fp64
  static inline __attribute__((overloadable)) double abs(double x) { return fabs(x); }
  @end
  #endif
]]

---OpenCL C has abs for integers only, unlike CUDA.
---@param k Kit
---@param name string
---@return string?
function opencl.supply(k, name)
  return name == "abs" and not users_text.defines(k.problem, name) and k.fill(ABS, k.device) or nil
end

---Defines the exchanges among the threads of a whole sub-group.
---@param k Kit
function opencl.shuffles(k)
  k.define([[
    #define ak_shuffle_word(word, lane) ${shuffle}(word, (uint)(lane))
    #define ak_shuffle_up_word(word, by) ${shuffle}(word, (uint)(ak_lane() - (ak_lane() >= (by) ? (by) : 0)))
    #define ak_all(truth) sub_group_all(truth)
  ]], k.device)
end

---Where a device has sub-groups of several widths, a kernel names the one that it is written for.
---@param device Device
---@param threads integer
---@return string|false
function opencl.attributes(device, threads)
  return device.names_warp_size == true and threads % device.warp_size == 0
      and ("__attribute__((intel_reqd_sub_group_size(%d)))"):format(device.warp_size)
end

return opencl
