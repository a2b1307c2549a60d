/* One value of any type, and the contract's arithmetic on it. */
#include "element.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold every 64-bit integer");

type_kind type_kind_of(ak_type type) {
    if (type == AK_BOOL) return KIND_BOOL;
    if (type <= AK_U64 || type == AK_INDEX) return KIND_INTEGER;
    if (type <= AK_BF16) return KIND_FLOAT;
    return type <= AK_C128 ? KIND_COMPLEX : KIND_CUSTOM;
}

bool type_is_signed(ak_type type) {
    return type != AK_BOOL && (type < AK_U8 || type > AK_U64);
}

const char *type_name(ak_type type) {
    static const char *const names[] = {"none", "bool", "i8",  "i16",  "i32",  "i64",
                                        "u8",   "u16",  "u32", "u64",  "f32",  "f64",
                                        "f16",  "bf16", "c64", "c128", "index"};
    return type < 0 ? "invalid" : type <= AK_INDEX ? names[type] : "custom";
}

/* ---- Floats of 16 bits -------------------------------------------------- */

static int fraction_bits(ak_type type) {
    return type == AK_F16 ? 10 : 7;
}

static long double short_float_value(ak_type type, unsigned bits) {
    int width = fraction_bits(type), top = 0x7fff >> width, bias = top / 2;
    int exponent = (int)(bits & 0x7fff) >> width;
    unsigned fraction = bits & ((1U << width) - 1);
    long double size = exponent == top ? (fraction ? NAN : INFINITY)
                       : exponent      ? ldexpl(fraction + (1U << width), exponent - bias - width)
                                       : ldexpl(fraction, 1 - bias - width);
    return bits >> 15 ? -size : size;
}

static uint16_t short_float_bits(ak_type type, long double value) {
    int width = fraction_bits(type), top = 0x7fff >> width, bias = top / 2;
    long infinity = (long)top << width, bits = infinity;
    if (isnan(value)) return 0x7fff;
    if (isfinite(value)) {
        int exponent = fabsl(value) < ldexpl(1, 1 - bias) ? 1 - bias : ilogbl(value);
        /* The leading 1, and a carry out of the rounding, add themselves to the exponent. */
        bits =
            ((long)(exponent + bias - 1) << width) + lrintl(ldexpl(fabsl(value), width - exponent));
    }
    return (uint16_t)((bits < infinity ? bits : infinity) | (signbit(value) ? 0x8000 : 0));
}

/* ---- Reading and making ------------------------------------------------- */

element element_read(ak_type type, const void *bytes) {
    element x = {.type = type == AK_INDEX ? AK_I64 : type};
    /* The usual sizes are spelt out, since the tests spend much of their time here. */
    uint32_t word;
    if (x.type == AK_F32 || x.type == AK_I32 || x.type == AK_U32) {
        memcpy(&word, bytes, sizeof word);
        memcpy(x.bytes, &(uint64_t){word}, sizeof(uint64_t));
    } else if (x.type == AK_F64 || x.type == AK_I64 || x.type == AK_U64) {
        memcpy(x.bytes, bytes, sizeof(uint64_t));
    } else {
        memcpy(x.bytes, bytes, ak_type_size(x.type));
    }
    return x;
}

uint64_t element_bits(element x) {
    uint64_t bits;
    memcpy(&bits, x.bytes, sizeof bits);
    if (x.type == AK_BOOL) return bits != 0;
    if (x.type > AK_I64) return bits;
    uint64_t sign = UINT64_C(1) << (8 * ak_type_size(x.type) - 1);
    return (bits ^ sign) - sign;
}

static long double part(element x, int index) {
    float narrow[2];
    double wide[2];
    memcpy(narrow, x.bytes, sizeof narrow);
    memcpy(wide, x.bytes, sizeof wide);
    return x.type == AK_F32 || x.type == AK_C64 ? narrow[index] : wide[index];
}

long double element_real(element x) {
    if (x.type == AK_F16 || x.type == AK_BF16) return short_float_value(x.type, element_bits(x));
    if (type_kind_of(x.type) >= KIND_FLOAT) return part(x, 0);
    return type_is_signed(x.type) ? (long double)(int64_t)element_bits(x) : element_bits(x);
}

long double element_imaginary(element x) {
    return type_kind_of(x.type) == KIND_COMPLEX ? part(x, 1) : 0;
}

static element wrapped(ak_type type, uint64_t bits) {
    return element_read(type, &bits);
}

static element saturated(ak_type type, long double real) {
    uint64_t most = UINT64_MAX >> (64 - 8 * ak_type_size(type) + type_is_signed(type));
    long double least = type_is_signed(type) ? -1.0L - most : 0;
    real = isnan(real) ? 0 : real < least ? least : real > most ? most : real;
    return wrapped(type, real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real);
}

element element_of_complex(ak_type type, long double real, long double imaginary) {
    switch (type) {
    case AK_BOOL: return wrapped(type, real != 0 || imaginary != 0);
    case AK_F16:
    case AK_BF16: return wrapped(type, short_float_bits(type, real));
    case AK_F32:
    case AK_C64: return element_read(type, (float[]){(float)real, (float)imaginary});
    case AK_F64:
    case AK_C128: return element_read(type, (double[]){(double)real, (double)imaginary});
    default: return saturated(type, real);
    }
}

element element_of(ak_type type, long double real) {
    return element_of_complex(type, real, 0);
}

element element_convert(element x, ak_type type) {
    if (type_kind_of(type) == KIND_CUSTOM || (type == x.type && type != AK_BOOL)) return x;
    if (type_kind_of(type) == KIND_INTEGER && type_kind_of(x.type) <= KIND_INTEGER)
        return wrapped(type, element_bits(x));
    return element_of_complex(type, element_real(x), element_imaginary(x));
}

/* ---- Operators ---------------------------------------------------------- */

static element extreme(ak_op op, element a, element b) {
    long double x = element_real(a), y = element_real(b);
    if (isnan(x) || isnan(y)) return isnan(x) ? a : b;
    bool a_is_lower = x < y || (x == y && signbit(x));
    return a_is_lower == (op == AK_MIN) ? a : b;
}

static uint64_t combine_bits(ak_op op, uint64_t a, uint64_t b) {
    switch (op) {
    case AK_ADD: return a + b;
    case AK_MUL: return a * b;
    case AK_AND: return a & b;
    case AK_OR: return a | b;
    default: return a ^ b;
    }
}

static long double log_add_exp(long double a, long double b) {
    if (isinf(a) && a == b) return a;
    return fmaxl(a, b) + log1pl(expl(-fabsl(a - b)));
}

element element_combine(ak_op op, element a, element b) {
    ak_type type = a.type;
    if (op == AK_LAST) return b;
    if (op == AK_MIN || op == AK_MAX) return extreme(op, a, b);
    if (type_kind_of(type) <= KIND_INTEGER) {
        uint64_t bits = combine_bits(op, element_bits(a), element_bits(b));
        return wrapped(type, type == AK_BOOL ? bits != 0 : bits);
    }
    long double x = element_real(a), xi = element_imaginary(a);
    long double y = element_real(b), yi = element_imaginary(b);
    if (op == AK_LOGADDEXP) return element_of(type, log_add_exp(x, y));
    if (op == AK_ADD) return element_of_complex(type, x + y, xi + yi);
    if (type_kind_of(type) == KIND_FLOAT) return element_of(type, x * y);
    return element_of_complex(type, x * y - xi * yi, x * yi + xi * y);
}

bool element_is_nan(element x) {
    type_kind kind = type_kind_of(x.type);
    return (kind == KIND_FLOAT || kind == KIND_COMPLEX) &&
           (isnan(element_real(x)) || isnan(element_imaginary(x)));
}

element element_neutral(ak_op op, ak_type type) {
    switch (op) {
    case AK_LAST: return element_of(type, type == AK_BOOL ? 0 : NAN);
    case AK_MUL: return element_of(type, 1);
    case AK_MIN: return element_of(type, INFINITY);
    case AK_MAX:
    case AK_LOGADDEXP: return element_of(type, type == AK_BOOL ? 0 : -INFINITY);
    case AK_AND: return element_convert(element_of(AK_I64, -1), type);
    default: return element_of(type, 0);
    }
}

/* ---- Comparing and showing ---------------------------------------------- */

static bool close_to(long double a, long double b, double tolerance) {
    if (!isfinite(a) || !isfinite(b)) return a == b || (isnan(a) && isnan(b));
    return fabsl(a - b) <= tolerance * fmaxl(1, fabsl(b));
}

bool elements_agree(element a, element b, double tolerance) {
    type_kind kind = type_kind_of(a.type);
    if (kind != KIND_FLOAT && kind != KIND_COMPLEX)
        return !memcmp(a.bytes, b.bytes, sizeof a.bytes);
    long double x = element_real(a), y = element_real(b);
    /* The sign of a zero in a complex product depends on the grouping; elsewhere it does not. */
    if (kind == KIND_FLOAT && x == 0 && y == 0 && tolerance == 0) return !signbit(x) == !signbit(y);
    return close_to(x, y, tolerance) &&
           close_to(element_imaginary(a), element_imaginary(b), tolerance);
}

element_text element_show(element x) {
    element_text shown = {""};
    if (type_kind_of(x.type) == KIND_CUSTOM || x.type == AK_BOOL) {
        for (size_t k = 0; k < ak_type_size(x.type); k++)
            (void)snprintf(shown.text + 2 * k, 3, "%02x", x.bytes[k]);
    } else if (type_kind_of(x.type) == KIND_COMPLEX) {
        (void)snprintf(shown.text, sizeof shown.text, "%Lg%+Lgi", element_real(x),
                       element_imaginary(x));
    } else {
        (void)snprintf(shown.text, sizeof shown.text, "%.20Lg", element_real(x));
    }
    return shown;
}
