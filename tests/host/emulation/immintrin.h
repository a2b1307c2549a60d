/* Stands in for the compiler's header, so that the kernels for AVX-512 run on AVX2. The compiler
 * splits their vectors, SIMDe gives most intrinsics, and those that it lacks are here. One that
 * neither has fails to compile, with "target specific option mismatch". */
#ifndef AKSCAN_TESTS_IMMINTRIN_H
#define AKSCAN_TESTS_IMMINTRIN_H
#pragma GCC system_header

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <stdlib.h>

/* The kernels' only assembly is empty, and holds a vector in a register that AVX2 lacks. */
#define __asm__(...) ((void)0)

/* Inlining everything is what makes the kernels slow to compile. */
#define always_inline unused

#define LANES_OF(type, count) __typeof__(type __attribute__((vector_size(sizeof(type) * (count)))))

/* Converts the first `count` lanes of `x`, to a vector of the type `result`. */
#define CONVERTED(x, from, to, count, result)                                                      \
    ({                                                                                             \
        const union {                                                                              \
            __typeof__(x) whole;                                                                   \
            LANES_OF(from, count) first;                                                           \
        } given = {x};                                                                             \
        (result) __builtin_convertvector(given.first, LANES_OF(to, count));                        \
    })
#define WIDENED(x, from, to) CONVERTED(x, from, to, 64 / sizeof(to), __m512i)

#define _mm512_cvtepi8_epi16(x) WIDENED(x, int8_t, int16_t)
#define _mm512_cvtepi8_epi32(x) WIDENED(x, int8_t, int32_t)
#define _mm512_cvtepi8_epi64(x) WIDENED(x, int8_t, int64_t)
#define _mm512_cvtepi16_epi32(x) WIDENED(x, int16_t, int32_t)
#define _mm512_cvtepi16_epi64(x) WIDENED(x, int16_t, int64_t)
#define _mm512_cvtepi32_epi64(x) WIDENED(x, int32_t, int64_t)
#define _mm512_cvtepu8_epi16(x) WIDENED(x, uint8_t, int16_t)
#define _mm512_cvtepu8_epi32(x) WIDENED(x, uint8_t, int32_t)
#define _mm512_cvtepu8_epi64(x) WIDENED(x, uint8_t, int64_t)
#define _mm512_cvtepu16_epi32(x) WIDENED(x, uint16_t, int32_t)
#define _mm512_cvtepu16_epi64(x) WIDENED(x, uint16_t, int64_t)
#define _mm512_cvtepu32_epi64(x) WIDENED(x, uint32_t, int64_t)
#define _mm512_cvtepi32_ps(x) CONVERTED(x, int32_t, float, 16, __m512)
#define _mm512_cvtepi32_pd(x) CONVERTED(x, int32_t, double, 8, __m512d)
#define _mm512_cvtps_pd(x) CONVERTED(x, float, double, 8, __m512d)
#define _mm512_cvtpd_ps(x) CONVERTED(x, double, float, 8, __m256)

/* Applies an intrinsic of AVX2 to each half of `x`. */
#define BY_HALVES(function, from, to, result, x, ...)                                              \
    ({                                                                                             \
        const union {                                                                              \
            __typeof__(x) whole;                                                                   \
            from half[2];                                                                          \
        } given = {x};                                                                             \
        const union {                                                                              \
            to half[2];                                                                            \
            result whole;                                                                          \
        } made = {                                                                                 \
            {function(given.half[0], ##__VA_ARGS__), function(given.half[1], ##__VA_ARGS__)}};     \
        made.whole;                                                                                \
    })

#undef _mm512_cvtps_ph
#define _mm512_cvtph_ps(x) BY_HALVES(_mm256_cvtph_ps, __m128i, __m256, __m512, x)
#define _mm512_cvtps_ph(x, mode) BY_HALVES(_mm256_cvtps_ph, __m256, __m128i, __m256i, x, mode)

/* Lanes `by` and up of `low`, then those of `high`. */
#define ALIGNED(type, high, low, by)                                                               \
    ({                                                                                             \
        const __m512i both[] = {low, high};                                                        \
        _mm512_loadu_si512((const type *)both + (by) % (64 / sizeof(type)));                       \
    })
#define _mm512_alignr_epi32(high, low, by) ALIGNED(int32_t, high, low, by)
#define _mm512_alignr_epi64(high, low, by) ALIGNED(int64_t, high, low, by)

#define _mm512_cmpneq_ps_mask(a, b) _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ)
#define _mm512_cmpneq_pd_mask(a, b) _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ)
#define _mm512_cmpunord_ps_mask(a, b) _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q)
#define _mm512_cmpunord_pd_mask(a, b) _mm512_cmp_pd_mask(a, b, _CMP_UNORD_Q)
#define _mm512_cmpneq_epi32_mask(a, b) ((__mmask16)~_mm512_cmpeq_epi32_mask(a, b))
#define _mm512_cmpneq_epi64_mask(a, b) ((__mmask8)~_mm512_cmpeq_epi64_mask(a, b))
#define _mm512_cmplt_epu32_mask(a, b) ((__mmask16)~_mm512_cmpge_epu32_mask(a, b))
#define _mm512_cmplt_epu64_mask(a, b) ((__mmask8)~_mm512_cmpge_epu64_mask(a, b))
#define _mm512_cmpgt_epu32_mask(a, b) _mm512_cmplt_epu32_mask(b, a)
#define _mm512_cmpgt_epu64_mask(a, b) _mm512_cmplt_epu64_mask(b, a)

/* The real one faults unless the address is aligned. */
static inline void emulated_stream(void *to, __m512i x) {
    if ((uintptr_t)to % sizeof x) abort();
    __builtin_memcpy(to, &x, sizeof x);
}

#define _mm512_stream_si512 emulated_stream
#define _mm512_stream_ps(to, x) emulated_stream(to, (__m512i)(x))
#define _mm512_stream_pd(to, x) emulated_stream(to, (__m512i)(x))

#endif
