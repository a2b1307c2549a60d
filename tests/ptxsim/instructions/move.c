/* Moves, selections, and conversions of types and of addresses. */
#include "opcode.h"

#include <math.h>

/* Packs a vector into a register, or unpacks one. */
static void move_vector(warp *w, const instruction *in, lane_set lanes) {
    unsigned source_bits = in->type.bits / in->source_count;
    unsigned result_bits = in->type.bits / in->result_count;
    FOR_LANES(lane, lanes) {
        uint64_t value = 0, undefined = 0;
        for (unsigned i = 0; i < in->source_count; i++) {
            value |= low_bits(warp_source(w, in->sources[i])[lane], source_bits) << i * source_bits;
            undefined |= warp_undefined(w, in->sources[i], lane) << i * source_bits;
        }
        for (unsigned i = 0; i < in->result_count; i++)
            warp_set(w, in->results[i], lane, value >> i * result_bits,
                     low_bits(undefined >> i * result_bits, result_bits));
    }
}

static long double clamped(long double value, ptx_type type) {
    long double span = ldexpl(1, type.bits), lowest = type.kind == KIND_SIGNED ? -span / 2 : 0;
    return fminl(fmaxl(value, lowest), lowest + span - 1);
}

/* A float saturates; NaN gives 0, or the top bit when the source or the result has 64 bits. */
static uint64_t integer_from(long double value, const instruction *in) {
    if (isnan(value))
        return in->type.bits == 64 || in->source_type.bits == 64
                   ? extended(UINT64_C(1) << (in->type.bits - 1), in->type)
                   : 0;
    value = clamped(value, in->type);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t converted(uint64_t a, const instruction *in) {
    ptx_type from = in->source_type, to = in->type;
    if (from.kind >= KIND_FLOAT) {
        double value = float_value(a, from, in);
        if (in->flags & FLAG_INTEGRAL) value = nearbyint(value);
        return to.kind >= KIND_FLOAT ? float_bits(value, in) : integer_from(value, in);
    }
    a = extended(a, from);
    if (to.kind < KIND_FLOAT && !(in->flags & FLAG_SATURATE)) return extended(a, to);
    /* A long double holds every integer, so that it is rounded only once. */
    long double value = from.kind == KIND_SIGNED ? (long double)(int64_t)a : (long double)a;
    if (to.kind < KIND_FLOAT) return integer_from(value, in);
    return float_bits(to.bits == 32 ? (double)(float)value : (double)value, in);
}

/* clang-format off */
LANEWISE(move, a)
LANEWISE(choose, c & 1 ? a : b)
LANEWISE(convert, converted(a, in))
LANEWISE(to_generic, a + space_window(in->space))
LANEWISE(from_generic, a - space_window(in->space))
LANEWISE(any_value, 0)
/* clang-format on */

const opcode move_opcodes[] = {
    {"mov", move, .spread = SPREAD_IN_PLACE},
    {"mov.vector", .execute = move_vector},
    {"selp", choose, .spread = SPREAD_AS_MERGED},
    {"cvt", convert, .spread = SPREAD_AS_MOVED},
    {"cvta", .compute = to_generic},
    {"cvta.to", .compute = from_generic},
    {"createpolicy.fractional", .compute = any_value},
    {0},
};
