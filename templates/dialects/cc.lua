-- What the shared kernel text needs in order to be C for GCC or Clang, with no header. A block is one thread.
local built_ins = require("dialects.cc_built_ins")
local cc_math = require("dialects.cc_math")
local conversions = require("conversions")
local fill = require("text").fill
local refuse = require("refuse")
local users_text = require("dialects.users_text")

local cc = {}

cc.hidden_parameters = "int64_t ak_group_index, int64_t ak_group_count"

---@param k Kit
function cc.prelude(k)
  for name in users_text.code(k.problem):gmatch("[%a_][%w_]*") do
    if built_ins.is_opencl_only(name) and not users_text.defines(k.problem, name) then
      refuse.unsupported("the text uses %s, which only OpenCL C has", name)
    end
  end
  k.emit(fill [[
    typedef signed char int8_t; typedef unsigned char uint8_t;
    typedef short int16_t;      typedef unsigned short uint16_t;
    typedef int int32_t;        typedef unsigned uint32_t;
    typedef long int64_t;       typedef unsigned long uint64_t;
    #define AK_KERNEL(threads) static inline __attribute__((always_inline)) void
    #define AK_FUNCTION static inline __attribute__((always_inline))
    #define AK_GLOBAL
    #define AK_SHARED
    #define AK_BLANK {0}
    #define ak_thread() 0
    #define ak_group() ak_group_index
    #define ak_barrier() ((void)0)
  ]])
  k.define [[
    typedef struct { const void *value; unsigned long size; } ak_argument;
    #define ak_groups() ak_group_count
    #define ak_global_barrier() ((void)0)
    #define ak_count_ones(bits) __builtin_popcountl(bits)
    #define ak_lowest_one(word) __builtin_ctz(word)
    #define ak_f32_bits(x) (((union { float real; uint32_t word; }){.real = (x)}).word)
    #define ak_f32_from_bits(x) (((union { float real; uint32_t word; }){.word = (x)}).real)
    #define ak_atomic_or(word, value) __atomic_fetch_or(word, value, __ATOMIC_RELAXED)
    #define ak_peek(signal) __atomic_load_n(signal, __ATOMIC_ACQUIRE)
  ]]
  -- What a CPU's packs and workers use; dialects/opencl.lua has the same names.
  k.define [[
    // A loop that is compiled apart has all the registers to itself.
    #define AK_ROUTINE static __attribute__((noinline))
    #define ak_half uint16_t
    #define ak_splat(vector, x) ((__typeof__((vector){0}[0]))(x) - (vector){0})
    #define ak_select(mask, yes, no) ak_blend(__typeof__((yes) == (no)), mask, yes, no)
    #define ak_blend(bits, mask, yes, no) ((__typeof__(yes))(((mask) & (bits)(yes)) | (~(mask) & (bits)(no))))
  ]]
  k.define(conversions.HALVES, { inline = "AK_FUNCTION" })
end

local STREAM = [[
  // Vectors of a whole register or more go in pieces of that size.
  #define ak_store_past_caches(value, to) do { \
      const __auto_type ak_whole = (value); \
      typedef char __attribute__((vector_size(sizeof ak_whole < ${bytes} ? sizeof ak_whole : ${bytes}))) ak_piece; \
      _Pragma("GCC unroll 8") for (unsigned ak_at = 0; ak_at < sizeof ak_whole / sizeof(ak_piece); ak_at++) \
          ak_stream_piece(((const ak_piece *)&ak_whole)[ak_at], (ak_piece *)(to) + ak_at); \
  } while (0)
]]

local STREAM_PIECE = [[
  #if defined __clang__
  #define ak_stream_piece __builtin_nontemporal_store
  #elif defined __x86_64__
  #define ak_stream_piece(piece, to) \
      if (sizeof(piece) < 16) *(to) = (piece); else __asm__("${move} %1, %0" : "=m"(*(to)) : "v"(piece))
  #else
  #define ak_stream_piece(piece, to) (*(to) = (piece))
  #endif
]]

local ATOMIC = [[
  enum { memory_order_relaxed = __ATOMIC_RELAXED, memory_order_acquire = __ATOMIC_ACQUIRE,
         memory_order_acq_rel = __ATOMIC_ACQ_REL };
  #define ak_atomic_fetch_add __atomic_fetch_add
  #define ak_atomic_fetch_sub __atomic_fetch_sub
  #define ak_atomic_fetch_or __atomic_fetch_or
  #define ak_atomic_load __atomic_load_n
  #define ak_atomic_compare_exchange_weak(word, old, new, ...) \
      __atomic_compare_exchange_n(word, old, new, 1, __VA_ARGS__)
  #define ak_atomic(operation, word, ...) ak_atomic_##operation(word, __VA_ARGS__)
]]

local SHUFFLE = [[
  #if !defined __clang__ && __GNUC__ < 12
  #define __builtin_shufflevector(a, b, ...) __builtin_shuffle(a, b, (__typeof__((a) == (b))){__VA_ARGS__})
  #endif
]]

local OWN = { ak_store_past_caches = STREAM, ak_stream_piece = STREAM_PIECE, ak_atomic = ATOMIC,
  __builtin_shufflevector = SHUFFLE }

---What goes before a loop of `lanes` independent turns, to have them taken together.
---@param lanes integer
---@return string
function cc.in_simd(lanes) return ("#pragma omp simd simdlen(%d)"):format(lanes) end

local HALF_VECTORS = [[
  AK_FUNCTION float${lanes} vload_half${lanes}(int none, const uint16_t *from) {
      float${lanes} wide;
      @if in_one
      __asm__("vcvtph2ps %1, %0" : "=v"(wide) : "m"(*(const uint16_t (*)[${lanes}])from));
      @else
      for (int j = 0; j < ${lanes}; j++) wide[j] = ak_f16_to_f32(from[j]);
      @end
      return wide;
  }

  AK_FUNCTION void vstore_half${lanes}_rte(float${lanes} wide, int none, uint16_t *to) {
      @if in_one
      __asm__("vcvtps2ph $0, %1, %0" : "=${place}"(*(ushort${lanes} *)to) : "v"(wide));
      @else
      for (int j = 0; j < ${lanes}; j++) to[j] = ak_f32_to_f16(wide[j]);
      @end
  }
]]

---Gives what OpenCL C has and C lacks, as the text comes to mention it.
---@param k Kit
---@param name string
---@return string?
function cc.supply(k, name)
  local lanes = math.tointeger(name:match("^vload_half(%d+)$") or name:match("^vstore_half(%d+)_rte$"))
  if lanes then
    local in_one = lanes >= 4 and 4 * lanes <= k.device.vector_bytes and k.device.options:find("f16c") ~= nil
    k.define(HALF_VECTORS, { lanes = lanes, in_one = in_one, place = lanes > 4 and "v" or "m" })
    return nil
  end
  local bytes = k.device.vector_bytes
  if OWN[name] then return fill(OWN[name], { bytes = bytes, move = bytes > 16 and "vmovntps" or "movntps" }) end
  local definition = k.device.fuses and name:find("^ak_c_") and cc_math.find(name:sub(6)) or built_ins.find(name)
  return definition and not users_text.defines(k.problem, name) and definition or nil
end

---What backends/cc/device.c calls.
---@param kernel string
---@param bindings Binding[]
---@return string
function cc.entry(kernel, bindings)
  local locals, names = {}, {}
  for index, binding in ipairs(bindings) do
    local name = binding.declaration:match("[%w_]+$")
    locals[index] = ("%s = *(const __typeof__(%s) *)ak_arguments[%d].value;"):format(binding.declaration, name,
      index - 1)
    names[index] = name
  end
  return "\n" .. fill([[
    __attribute__((visibility("default")))
    void ${kernel}_groups(const ak_argument *ak_arguments, int64_t ak_first, int64_t ak_end, int64_t ak_count) {
        ${locals}
        for (; ak_first < ak_end; ak_first++) ${kernel}(ak_first, ak_count, ${names});
    }
  ]], { kernel = kernel, locals = locals, names = table.concat(names, ", ") })
end

---@param source string
---@return string
function cc.finish(source)
  return (source:gsub("#pragma unroll *(%d*)\n", function(count)
    return ("#pragma GCC unroll %s\n"):format(count == "" and 16 or count)
  end))
end

return cc
