/* One element of a built-in type, held in a form that is wide enough for any. */
#include "element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Floats of 16 bits -------------------------------------------------- */

static int fraction_bits(ak_type type) {
    return type == AK_F16 ? 10 : 7;
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double element_widen_half(ak_type type, uint16_t bits) {
    int fraction = fraction_bits(type), top = 0x7fff >> fraction, bias = top / 2;
    int exponent = (bits & 0x7fff) >> fraction, digits = bits & ((1 << fraction) - 1);
    double size = exponent == top ? (digits ? NAN : INFINITY)
                  : exponent ? (digits | 1 << fraction) * power_of_two(exponent - bias - fraction)
                             : digits * power_of_two(1 - bias - fraction);
    return copysign(size, (int16_t)bits);
}

uint16_t element_narrow_to_half(ak_type type, double value) {
    int fraction = fraction_bits(type), top = 0x7fff >> fraction, bias = top / 2;
    int sign = signbit(value) ? 0x8000 : 0, infinity = top << fraction;
    if (isnan(value)) return (uint16_t)(sign | infinity | 1 << (fraction - 1));
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    if (exponent > bias) return (uint16_t)(sign | infinity);
    if (exponent < 1 - bias) exponent = 1 - bias;
    /* Passing through 2^52 rounds to even. The leading digit, and any carry out of the rounding,
     * add themselves to the exponent. */
    int digits = (int)(fabs(value) * power_of_two(fraction - exponent) + 0x1p52 - 0x1p52);
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction) + digits));
}

/* ---- Conversion --------------------------------------------------------- */

/* Rounds to odd, so that rounding again to fewer digits is the same as rounding once. */
static double integer_to_real(uint64_t bits, bool is_signed, ak_type to) {
    bool negative = is_signed && bits >> 63;
    uint64_t size = negative ? 0 - bits : bits;
    if (to != AK_F64 && to != AK_C128 && size >> 53)
        size = (size | ((size & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff);
    return negative ? -(double)size : (double)size;
}

static uint64_t real_to_integer(double real, ak_type to) {
    int digits = (int)ak_type_size(to) * 8 - element_is_signed(to);
    uint64_t highest = UINT64_MAX >> (64 - digits);
    if (isnan(real)) return 0;
    if (real >= power_of_two(digits)) return highest;
    if (real >= 0) return (uint64_t)real;
    if (!element_is_signed(to)) return 0;
    return real <= -power_of_two(digits) ? ~highest : (uint64_t)(int64_t)real;
}

element element_convert(element value, ak_type from, ak_type to) {
    bool from_integer = element_is_integer(from);
    if (to == AK_BOOL)
        value.bits = from_integer ? value.bits != 0 : value.real != 0 || value.imaginary != 0;
    else if (from_integer && !element_is_integer(to))
        value = (element){.real = integer_to_real(value.bits, element_is_signed(from), to)};
    else if (!from_integer && element_is_integer(to))
        value.bits = real_to_integer(value.real, to);
    return element_round(to, value);
}

/* ---- The running type --------------------------------------------------- */

static ak_type join(ak_type a, ak_type b, bool ordered) {
    if (b == AK_F16 || b == AK_BF16) b = AK_F32;
    if (b == AK_INDEX) b = AK_I64;
    if (!a || !b) return a ? a : b;
    const type_definition *first = definition_of_type(a), *second = definition_of_type(b);
    if ((a == AK_F64 && b == AK_C64) || (a == AK_C64 && b == AK_F64)) return AK_C128;
    if (first->kind != second->kind) return first->kind > second->kind ? a : b;
    if (ordered && first->is_unsigned != second->is_unsigned) {
        ak_type with_sign = first->is_unsigned ? b : a, without = first->is_unsigned ? a : b;
        ak_type holder = without == AK_U64 ? AK_I64 : AK_I16 + (without - AK_U8);
        return holder > with_sign ? holder : with_sign;
    }
    if (first->size != second->size) return first->size > second->size ? a : b;
    return first->is_unsigned ? a : b;
}

ak_type element_running_type(const call_arguments *call) {
    const ak_options *options = call->options;
    bool ordered = call->op == AK_MIN || call->op == AK_MAX;
    ak_type dst = call->dst ? call->dst->type : AK_NONE;
    if (options->acctype) return join(AK_NONE, options->acctype, false);
    if (dst == AK_BOOL && (call->op == AK_OR || call->op == AK_AND) && call->operation == AK_REDUCE)
        return AK_BOOL; /* Any, or all. */
    ak_type type = join(AK_NONE, options->store && dst > AK_INDEX ? AK_NONE : dst, ordered);
    if (!options->map) type = join(type, call->src->type, ordered);
    if (call->operation == AK_RECURRENCE) type = join(type, options->extra->type, false);
    return join(join(type, options->init.type, ordered), options->scale.type, ordered);
}

/* ---- Text --------------------------------------------------------------- */

static void format_real(ak_type type, double real, const char *sign, char *text, size_t size) {
    enum { MOST_DIGITS = 17 };
    int digits = 1;
    for (; digits < MOST_DIGITS && isfinite(real); digits++) {
        snprintf(text, size, "%.*g", digits, real);
        if (element_round(type, (element){.real = strtod(text, NULL)}).real == real) break;
    }
    /* %g would write 100 as 1e+02. */
    if (fabs(real) >= 1 && fabs(real) < 1e16) digits = (int)fmax(digits, log10(fabs(real)) + 1);
    if (isnan(real))
        snprintf(text, size, "%snan", sign);
    else
        snprintf(text, size, "%s%.*g", signbit(real) ? "" : sign, digits, real);
}

const char *element_format(ak_type type, const void *from, char text[ELEMENT_TEXT_SIZE]) {
    element value = element_load(type, from);
    if (element_is_signed(type)) {
        snprintf(text, ELEMENT_TEXT_SIZE, "%" PRId64, (int64_t)value.bits);
    } else if (element_is_integer(type)) {
        snprintf(text, ELEMENT_TEXT_SIZE, "%" PRIu64, value.bits);
    } else if (element_is_complex(type)) {
        char real[30], imaginary[30];
        format_real(type, value.real, "", real, sizeof real);
        format_real(type, value.imaginary, "+", imaginary, sizeof imaginary);
        snprintf(text, ELEMENT_TEXT_SIZE, "%s%sj", real, imaginary);
    } else {
        format_real(type, value.real, "", text, ELEMENT_TEXT_SIZE);
    }
    return text;
}
