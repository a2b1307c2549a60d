-- The instruction sets. Kernels are written in the compilers' vector extensions; here is the little
-- that those cannot say.

---@class Isa
---@field name? string          its key below, which generate.lua fills in
---@field bytes integer          of a vector
---@field header? string
---@field register? string       the constraint for a vector in inline assembly
---@field narrower? string       the instruction set whose conversions it shares, and the kernels that it omits
---@field omits? fun(pair: Pair): boolean  kernels that would lengthen the build and gain nothing
---@field zero_fill? boolean     a shift is cheap only if it brings in zeros
---@field is_legacy? boolean     few processors lack a wider one, so its kernels are kept small
---@field permutes? boolean      any order of 32-bit words costs the same as a shift
---@field lane_of_each? string   of two lanes, the lower from `a` and the upper from `b`; GCC would cross for it
---@field other_lane? string     `a` with its two lanes exchanged
---@field load_halves? string    a vector of the 16 bytes at ${low} and those at ${high}
---@field store_halves? string   and the reverse, for ${y}
---@field from_f16? string       a vector of f32 from the f16 at `from`
---@field from_bf16? string
---@field has_nan? string        whether any of the four vectors of f32 at `y` has one
---@field to_f16? string         one vector of f16 from `a` and `b`
---@field to_f32? string         and one of f32
---@field multiply_add? string   the intrinsics that fuse those, less "s" or "d", where adders are units of their own
---@field is_zero? string        whether no bit of `x` is set
---@field blend? string          picks from `yes` and `no` by `mask` faster than bitwise operations do
---@field stream? string         the intrinsic that stores an aligned vector past the caches
---@field rotate? string         the 32-bit words of `y` in an `order` that is known only at run time
---@field widen? fun(from: Type, to: Type, address: string): string  loads a vector of wider elements
---@field extreme? fun(which: "min"|"max", type: Type, a: string, b: string): string?  the call of an intrinsic

---@param bits integer
---@param has fun(type: Type): boolean
local function x86_extreme(bits, has)
  local prefix = bits == 128 and "_mm" or "_mm" .. bits
  return function(which, type, a, b)
    if type.kind ~= "float" and not has(type) then return nil end
    local elements = ({ f32 = "ps", f64 = "pd" })[type.name] or (type.signed and "epi" or "epu") .. 8 * type.size
    local vector = "__m" .. bits .. (({ f32 = "", f64 = "d" })[type.name] or "i")
    return ("%s_%s_%s((%s)%s, (%s)%s)"):format(prefix, which, elements, vector, a, vector, b)
  end
end

---@param bits integer
local function x86_widen(bits)
  return function(from, to, address)
    local bytes = bits // 8 // to.size * from.size
    local load = ({
      [4] = "_mm_loadu_si32(%s)",
      [8] = "_mm_loadl_epi64((const void *)%s)",
      [16] = "_mm_loadu_si128((const void *)%s)",
      [32] = "_mm256_loadu_si256((const void *)%s)",
    })[bytes]:format(address)
    if from.kind == "float" then return ("_mm%d_cvtps_pd((__m%d)%s)"):format(bits, bits // 2, load) end
    return ("_mm%d_cvtep%s%d_epi%d(%s)"):format(bits, from.signed and "i" or "u", 8 * from.size, 8 * to.size, load)
  end
end

---@type table<string, Isa>
return {
  baseline = { bytes = 16 },
  sse2 = {
    bytes = 16,
    header = "emmintrin.h",
    register = "v",
    zero_fill = true,
    is_legacy = true,
    omits = function(pair) -- It has no instructions for these, so single elements are as fast.
      if pair.type.part then return pair.op ~= "add" end
      return pair.type.kind == "integer" and pair.type.size == 8 and pair.op:find("^m") ~= nil
    end,
    is_zero = "_mm_movemask_epi8((__m128i)(x == 0)) == 0xffff",
    stream = "_mm_stream_si128",
    extreme = x86_extreme(128, function(type) return type.size == (type.signed and 2 or 1) end),
  },
  avx2 = {
    bytes = 32,
    header = "immintrin.h",
    register = "v",
    lane_of_each = "_mm256_blend_ps((__m256)a, (__m256)b, 0xf0)",
    other_lane = "_mm256_permute2f128_ps((__m256)a, (__m256)a, 1)",
    load_halves = "_mm256_loadu2_m128((const void *)(${high}), (const void *)(${low}))",
    store_halves = "_mm256_storeu2_m128((void *)(${high}), (void *)(${low}), (__m256)${y})",
    from_f16 = "_mm256_cvtph_ps(_mm_loadu_si128(from))",
    from_bf16 = "_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(from)), (__m256i)(vector_u32){"
        .. "0x01008080, 0x03028080, 0x05048080, 0x07068080, 0x09088080, 0x0b0a8080, 0x0d0c8080, 0x0f0e8080})",
    has_nan = "_mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(y[0], y[1], _CMP_UNORD_Q), "
        .. "_mm256_cmp_ps(y[2], y[3], _CMP_UNORD_Q)))",
    to_f16 = "_mm256_set_m128i(_mm256_cvtps_ph(b, 0), _mm256_cvtps_ph(a, 0))",
    to_f32 = "_mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a))",
    multiply_add = "_mm256_fmadd_p",
    is_zero = "_mm256_testz_si256((__m256i)x, (__m256i)x)",
    blend = "_mm256_blendv_epi8((__m256i)(no), (__m256i)(yes), (__m256i)(mask))",
    stream = "_mm256_stream_si256",
    rotate = "_mm256_permutevar8x32_epi32((__m256i)y, (__m256i)order)",
    widen = x86_widen(256),
    extreme = x86_extreme(256, function(type) return type.size < 8 end),
  },
  avx512 = {
    bytes = 64,
    header = "immintrin.h",
    register = "v",
    narrower = "avx2",
    omits = function(pair) -- With those of AVX2, memory sets the pace already.
      if pair.type.rounds then return pair.op:find("^nan") ~= nil or pair.is_product end
      if pair.type.size == 8 then return pair.op == "and" or pair.op == "or" or pair.op == "xor" end
      return not pair.kernels:find("^add")
    end,
    permutes = true,
    from_f16 = "_mm512_cvtph_ps(_mm256_loadu_si256(from))",
    from_bf16 = "_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16)",
    has_nan = "(_mm512_cmp_ps_mask(y[0], y[1], _CMP_UNORD_Q) | _mm512_cmp_ps_mask(y[2], y[3], _CMP_UNORD_Q))",
    to_f16 = "_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvtps_ph(a, 0)), _mm512_cvtps_ph(b, 0), 1)",
    is_zero = "!_mm512_test_epi64_mask((__m512i)x, (__m512i)x)",
    stream = "_mm512_stream_si512",
    rotate = "_mm512_permutexvar_epi32((__m512i)order, (__m512i)y)",
    widen = x86_widen(512),
    extreme = x86_extreme(512, function() return true end),
  },
  neon = {
    bytes = 16,
    header = "arm_neon.h",
    register = "w",
    extreme = function(which, type, a, b)
      if type.kind == "float" or type.size == 8 then return nil end
      local vector = ("%sint%dx%d_t"):format(type.signed and "" or "u", 8 * type.size, 16 // type.size)
      return ("v%sq_%s%d((%s)%s, (%s)%s)"):format(which, type.signed and "s" or "u", 8 * type.size,
        vector, a, vector, b)
    end,
  },
}
