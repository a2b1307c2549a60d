-- What the shared kernel text needs in order to be CUDA, with no header.
local cuda = {}

---What blocks talk through; dialects/opencl.lua has the same names.
local ATOMICS = [[
  #define ak_groups() ((int64_t)gridDim.x)
  #define ak_global_barrier() __syncthreads()
  #define ak_pause(nanoseconds) __nanosleep(nanoseconds)
  #define ak_atomic_add(word, value) atomicAdd(word, (uint32_t)(value))
  #define ak_atomic_min(word, value) atomicMin(word, (uint32_t)(value))
  #define ak_atomic_max(word, value) atomicMax(word, (uint32_t)(value))
  #define ak_atomic_and(word, value) atomicAnd(word, (uint32_t)(value))
  #define ak_atomic_or(word, value) atomicOr(word, (uint32_t)(value))
  #define ak_atomic_exchange(word, value) atomicExch(word, (uint32_t)(value))
  #define ak_atomic_compare_exchange(word, old, value) atomicCAS(word, (uint32_t)(old), (uint32_t)(value))
  #define ak_add64(word, value) atomicAdd((unsigned long long *)(word), (unsigned long long)(value))
]]

local ACCESSES = [[
  AK_FUNCTION void ${write}(uint${bits}_t *${word}, uint${bits}_t value) {
      asm volatile("st.${release}.gpu.global.u${bits} [%0], %1;"
                   :: "l"(__cvta_generic_to_global(${word})), "${register}"(value) : "memory");
  }

  AK_FUNCTION uint${bits}_t ${read}(uint${bits}_t *${word}) {
      uint${bits}_t value;
      asm volatile("ld.${acquire}.gpu.global.u${bits} %0, [%1];"
                   : "=${register}"(value) : "l"(__cvta_generic_to_global(${word})) : "memory");
      return value;
  }
]]

local NARROW = [[
  AK_FUNCTION uint16_t ${name}(float x) {
      uint16_t bits;
      asm("cvt.rn.${type}.f32 %0, %1;" : "=h"(bits) : "f"(x));
      return bits;
  }
]]

---@param k Kit
function cuda.prelude(k)
  k.emit(k.fill [[
    typedef signed char int8_t; typedef unsigned char uint8_t;
    typedef short int16_t;      typedef unsigned short uint16_t;
    typedef int int32_t;        typedef unsigned uint32_t;
    typedef long int64_t;       typedef unsigned long uint64_t;
    #define AK_KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
    #define AK_FUNCTION static __device__ __forceinline__
    #define AK_GLOBAL
    #define AK_SHARED
    #define AK_BLANK {}
    #define ak_thread() ((int)threadIdx.x)
    #define ak_group() ((int64_t)blockIdx.x)
    #define ak_barrier() __syncthreads()
  ]])

  k.define_macro("restrict", "__restrict__")
  k.define_macro("INFINITY", "__int_as_float(0x7f800000)")
  k.define_macro("NAN", "__int_as_float(0x7fc00000)")
  k.define [[
    extern __shared__ __align__(128) unsigned char ak_shared_memory[];
    typedef unsigned long uintptr_t;
    #define ak_count_ones(bits) __popcll(bits)
    #define ak_lowest_one(word) (__ffs(word) - 1)
    #define ak_f32_bits(x) __float_as_uint(x)
    #define ak_f32_from_bits(x) __uint_as_float(x)

    AK_FUNCTION float ak_f16_to_f32(uint16_t x) {
        float wide;
        asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
        return wide;
    }
  ]]
  k.define(NARROW, { name = "ak_f32_to_f16", type = "f16" })
  if k.device.async_copy then k.define(NARROW, { name = "ak_bf16_of_f32", type = "bf16" }) end -- Both are from sm_80.
  k.define(ATOMICS)
  k.define(ACCESSES, { write = "ak_publish", read = "ak_peek", word = "signal", bits = 32, register = "r",
    release = "release", acquire = "acquire" })
  for _, bits in ipairs { 32, 64 } do
    k.define(ACCESSES, { write = "ak_write" .. bits, read = "ak_read" .. bits, word = "word", bits = bits,
      register = bits == 32 and "r" or "l", release = "relaxed", acquire = "relaxed" })
  end
end

---Defines the exchanges among `lanes` neighbouring threads, which may be a part of a warp.
---@param k Kit
---@param lanes integer
function cuda.shuffles(k, lanes)
  k.define([[
    #define AK_LANES (${mask})
    #define ak_shuffle_word(word, lane) __shfl_sync(AK_LANES, word, lane, ${lanes})
    #define ak_shuffle_up_word(word, by) __shfl_up_sync(AK_LANES, word, by, ${lanes})
    #define ak_all(truth) __all_sync(AK_LANES, truth)
  ]], { lanes = lanes,
    mask = lanes == 32 and "0xffffffffu" or ("0x%xu << (ak_thread() & %d)"):format((1 << lanes) - 1, 32 - lanes) })
end

---All shared memory is dynamic, since only that can exceed 48 KiB.
---@param name string
---@param type Type
---@param offset integer
---@return string
function cuda.shared(name, type, offset)
  return ("%s *const %s = (%s *)(ak_shared_memory + %d);"):format(type.c, name, type.c, offset)
end

return cuda
