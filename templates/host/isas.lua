-- The instruction sets. Kernels are written in the compilers' vector extensions; here is the little
-- that those cannot say.

---@class Isa
---@field name string
---@field bytes integer          of a vector
---@field header? string
---@field register? string       the constraint for a vector in inline assembly
---@field moves? string          the instruction set whose conversions it shares
---@field zero_fill? boolean     a shift is cheap only if it brings in zeros
---@field is_legacy? boolean     few processors lack a wider one, so its kernels are kept small
---@field f16c? boolean
---@field blend? string          picks from `yes` and `no` by `mask` faster than bitwise operations do
---@field stream? string         the intrinsic that stores an aligned vector past the caches
---@field rotate? string         the 32-bit words of `y` in an `order` that is known only at run time
---@field widen? fun(bits: integer, address: string): string  loads bytes as a vector of wider elements
---@field extreme? fun(which: "min"|"max", type: Type): string?, string?  an intrinsic and its operand type

---@param bits integer
---@param has fun(type: Type): boolean
local function x86_extreme(bits, has)
  local prefix, vector = bits == 128 and "_mm" or "_mm" .. bits, "__m" .. bits
  return function(which, type)
    if type.kind == "float" then
      local double = type.size == 8
      return ("%s_%s_p%s"):format(prefix, which, double and "d" or "s"), vector .. (double and "d" or "")
    end
    if not has(type) then return nil end
    return ("%s_%s_ep%s%d"):format(prefix, which, type.signed and "i" or "u", type.size * 8), vector .. "i"
  end
end

---@param bits integer
local function x86_widen(bits)
  return function(element_bits, address)
    local bytes = bits // element_bits
    local load = ({
      [4] = "_mm_loadu_si32(%s)",
      [8] = "_mm_loadl_epi64((const void *)%s)",
      [16] = "_mm_loadu_si128((const void *)%s)",
      [32] = "_mm256_loadu_si256((const void *)%s)",
    })[bytes]
    return ("_mm%d_cvtepu8_epi%d(%s)"):format(bits, element_bits, load:format(address))
  end
end

---@type table<string, Isa>
return {
  baseline = { name = "baseline", bytes = 16 },
  sse2 = {
    name = "sse2",
    bytes = 16,
    header = "emmintrin.h",
    register = "v",
    zero_fill = true,
    is_legacy = true,
    stream = "_mm_stream_si128",
    extreme = x86_extreme(128, function(type) return type.size == (type.signed and 2 or 1) end),
  },
  avx2 = {
    name = "avx2",
    bytes = 32,
    header = "immintrin.h",
    register = "v",
    f16c = true,
    blend = "_mm256_blendv_epi8((__m256i)(no), (__m256i)(yes), (__m256i)(mask))",
    stream = "_mm256_stream_si256",
    rotate = "_mm256_permutevar8x32_epi32((__m256i)y, (__m256i)order)",
    widen = x86_widen(256),
    extreme = x86_extreme(256, function(type) return type.size < 8 end),
  },
  avx512 = {
    name = "avx512",
    bytes = 64,
    header = "immintrin.h",
    register = "v",
    moves = "avx2",
    stream = "_mm512_stream_si512",
    rotate = "_mm512_permutexvar_epi32((__m512i)order, (__m512i)y)",
    widen = x86_widen(512),
    extreme = x86_extreme(512, function() return true end),
  },
  neon = {
    name = "neon",
    bytes = 16,
    header = "arm_neon.h",
    register = "w",
    extreme = function(which, type)
      if type.kind == "float" or type.size == 8 then return nil end
      local bits = type.size * 8
      return ("v%sq_%s%d"):format(which, type.signed and "s" or "u", bits),
        ("%sint%dx%d_t"):format(type.signed and "" or "u", bits, 128 // bits)
    end,
  },
}
