/* One element of a built-in type, held in a form that is wide enough for any. */
#ifndef AKTUNE_ELEMENT_H
#define AKTUNE_ELEMENT_H

#include "definitions.h"
#include "workbench.h"

#include <string.h>

/* Bool and integers use `bits`, extended by their sign; floats `real`; complex numbers both parts.
 */
typedef struct {
    uint64_t bits;
    double real, imaginary;
} element;

/* Room for an element as an array holds it. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    _Alignas(16) double f64[2];
} element_storage;

/* What a `to` holds after a `from` is stored in it, by the library's rules. */
element element_convert(element value, ak_type from, ak_type to);

/* The type in which a scan or a reduction runs. */
ak_type element_running_type(const call_arguments *call);

enum { ELEMENT_TEXT_SIZE = 64 };

/* The shortest text that reads back as the same element. Returns `text`. */
const char *element_format(ak_type type, const void *from, char text[ELEMENT_TEXT_SIZE]);

double element_widen_half(ak_type type, uint16_t bits);
uint16_t element_narrow_to_half(ak_type type, double value);

/* The rest is inline because the oracle calls it for every element. */

/* Bool counts as an integer. */
static inline bool element_is_integer(ak_type type) {
    return type >= AK_BOOL && type <= AK_U64;
}

static inline bool element_is_signed(ak_type type) {
    return type >= AK_I8 && type <= AK_I64;
}

static inline bool element_is_complex(ak_type type) {
    return type == AK_C64 || type == AK_C128;
}

/* Integers wrap, and floats round to nearest. */
static inline element element_round(ak_type type, element value) {
    switch (type) {
    case AK_BOOL: return (element){.bits = value.bits != 0};
    case AK_I8: return (element){.bits = (uint64_t)(int64_t)(int8_t)value.bits};
    case AK_I16: return (element){.bits = (uint64_t)(int64_t)(int16_t)value.bits};
    case AK_I32: return (element){.bits = (uint64_t)(int64_t)(int32_t)value.bits};
    case AK_U8: return (element){.bits = (uint8_t)value.bits};
    case AK_U16: return (element){.bits = (uint16_t)value.bits};
    case AK_U32: return (element){.bits = (uint32_t)value.bits};
    case AK_F32: return (element){.real = (float)value.real};
    case AK_F64: return (element){.real = value.real};
    case AK_F16:
    case AK_BF16:
        return (element){.real =
                             element_widen_half(type, element_narrow_to_half(type, value.real))};
    case AK_C64: return (element){.real = (float)value.real, .imaginary = (float)value.imaginary};
    case AK_C128: return (element){.real = value.real, .imaginary = value.imaginary};
    default: return (element){.bits = value.bits};
    }
}

static inline element element_load(ak_type type, const void *from) {
    const uint16_t *half = from;
    const float *single = from;
    const double *wide = from;
    switch (type) {
    case AK_BOOL:
    case AK_I8:
    case AK_U8: return element_round(type, (element){.bits = *(const uint8_t *)from});
    case AK_I16:
    case AK_U16: return element_round(type, (element){.bits = *half});
    case AK_I32:
    case AK_U32: return element_round(type, (element){.bits = *(const uint32_t *)from});
    case AK_F16:
    case AK_BF16: return (element){.real = element_widen_half(type, *half)};
    case AK_F32: return (element){.real = *single};
    case AK_F64: return (element){.real = *wide};
    case AK_C64: return (element){.real = single[0], .imaginary = single[1]};
    case AK_C128: return (element){.real = wide[0], .imaginary = wide[1]};
    default: return (element){.bits = *(const uint64_t *)from};
    }
}

static inline void element_store(ak_type type, void *to, element value) {
    float *single = to;
    double *wide = to;
    switch (type) {
    case AK_BOOL: *(uint8_t *)to = value.bits != 0; break;
    case AK_I8:
    case AK_U8: *(uint8_t *)to = (uint8_t)value.bits; break;
    case AK_I16:
    case AK_U16: *(uint16_t *)to = (uint16_t)value.bits; break;
    case AK_I32:
    case AK_U32: *(uint32_t *)to = (uint32_t)value.bits; break;
    case AK_F16:
    case AK_BF16: *(uint16_t *)to = element_narrow_to_half(type, value.real); break;
    case AK_C64: single[1] = (float)value.imaginary; /* fall through */
    case AK_F32: single[0] = (float)value.real; break;
    case AK_C128: wide[1] = value.imaginary; /* fall through */
    case AK_F64: wide[0] = value.real; break;
    default: *(uint64_t *)to = value.bits;
    }
}

#endif
