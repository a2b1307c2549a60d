-- What the shared kernel text needs in order to be CUDA, with no header.
local cuda = {}

---@param k Kit
function cuda.prelude(k)
  k.emit(k.fill [[
    typedef signed char int8_t; typedef unsigned char uint8_t;
    typedef short int16_t;      typedef unsigned short uint16_t;
    typedef int int32_t;        typedef unsigned uint32_t;
    typedef long int64_t;       typedef unsigned long uint64_t;
    #define AK_KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
    #define AK_FUNCTION static __device__ __forceinline__
    #define AK_GLOBAL
    #define AK_SHARED
    #define AK_BLANK {}
    #define ak_thread() ((int)threadIdx.x)
    #define ak_group() ((int64_t)blockIdx.x)
    #define ak_barrier() __syncthreads()
  ]])

  k.define "extern __shared__ __align__(128) unsigned char ak_shared_memory[];"
  k.define("typedef unsigned long uintptr_t;")
  k.define_macro("restrict", "__restrict__")
  k.define_macro("INFINITY", "__int_as_float(0x7f800000)")
  k.define_macro("NAN", "__int_as_float(0x7fc00000)")
  k.define "#define ak_f32_bits(x) __float_as_uint(x)"
  k.define "#define ak_f32_from_bits(x) __uint_as_float(x)"
  k.define [[
    AK_FUNCTION float ak_f16_to_f32(uint16_t x) {
        float wide;
        asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
        return wide;
    }
  ]]
  k.define [[
    AK_FUNCTION uint16_t ak_f32_to_f16(float x) {
        uint16_t bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
        return bits;
    }
  ]]
end

---All shared memory is dynamic, since only that can exceed 48 KiB.
---@param name string
---@param type Type
---@param _ integer its count
---@param offset integer
---@return string
function cuda.shared(name, type, _, offset)
  return ("%s *const %s = (%s *)(ak_shared_memory + %d);"):format(type.c, name, type.c, offset)
end

return cuda
