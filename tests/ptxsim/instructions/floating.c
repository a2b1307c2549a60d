/* Arithmetic on f32 and f64, and the encoding of every float format.
 *
 * Both are computed in double. For f32 that rounds twice, which is harmless for the basic
 * operations because a double has more than twice the digits; only fma needs its own. */
#include "opcode.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define VALUE(bits) float_value(bits, in->type, in)

static const int host_modes[] = {[ROUND_NEAREST] = FE_TONEAREST,
                                 [ROUND_ZERO] = FE_TOWARDZERO,
                                 [ROUND_DOWN] = FE_DOWNWARD,
                                 [ROUND_UP] = FE_UPWARD};

/* ---- Formats ------------------------------------------------------------ */

typedef struct {
    int fraction_bits, bias;
} short_format;

static short_format short_format_of(ptx_type type) {
    return type.kind == KIND_BFLOAT ? (short_format){7, 127} : (short_format){10, 15};
}

static double short_value(uint64_t bits, short_format format) {
    int exponent = (int)((bits & 0x7FFF) >> format.fraction_bits);
    double fraction =
        ldexp((double)low_bits(bits, (unsigned)format.fraction_bits), -format.fraction_bits);
    double size = exponent == 2 * format.bias + 1 ? (fraction != 0 ? NAN : INFINITY)
                  : exponent == 0                 ? ldexp(fraction, 1 - format.bias)
                                                  : ldexp(1 + fraction, exponent - format.bias);
    return bits & 0x8000 ? -size : size;
}

/* Counts the value in units of its last place; a carry out of the fraction raises the exponent. */
static uint64_t short_bits(double value, short_format format, rounding mode) {
    if (isnan(value)) return 0x7FFF;
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    uint64_t infinity = (uint64_t)(2 * format.bias + 1) << format.fraction_bits;
    if (isinf(value)) return sign | infinity;
    int exponent = value == 0 || ilogb(value) < 1 - format.bias ? 1 - format.bias : ilogb(value);
    uint64_t units = (uint64_t)fabs(nearbyint(ldexp(value, format.fraction_bits - exponent)));
    uint64_t bits = ((uint64_t)(exponent + format.bias - 1) << format.fraction_bits) + units;
    bool overflows = mode == ROUND_NEAREST || mode == (sign ? ROUND_DOWN : ROUND_UP);
    return sign | (bits < infinity ? bits : infinity - !overflows);
}

static float flushed(float value, const instruction *in) {
    return (in->flags & FLAG_FLUSH) && fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

double float_value(uint64_t bits, ptx_type type, const instruction *in) {
    if (type.bits == 16) return short_value(bits, short_format_of(type));
    float single;
    double value;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return type.bits == 32 ? flushed(single, in) : value;
}

uint64_t float_bits(double value, const instruction *in) {
    if (in->flags & FLAG_SATURATE) value = value > 0 ? fmin(value, 1) : 0;
    if (in->type.bits == 16) return short_bits(value, short_format_of(in->type), in->rounding);
    uint64_t bits = 0;
    if (in->type.bits == 64) {
        memcpy(&bits, &value, sizeof value);
        return bits;
    }
    float single = flushed((float)value, in);
    memcpy(&bits, &single, sizeof single);
    return isnan(single) ? 0x7FFFFFFF : bits; /* Hardware keeps no payload. */
}

void float_set_rounding(rounding mode) {
    fesetround(host_modes[mode]);
}

/* ---- Operations --------------------------------------------------------- */

static double fused(double a, double b, double c, ptx_type type) {
    return type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static int compare(double a, double b) {
    return a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED;
}

/* The variant is LESS or GREATER, with UNORDERED if a NaN wins. -0 lies below +0. */
static double extreme_of(double a, double b, int variant) {
    int outcome = compare(a, b);
    if (outcome == UNORDERED) return variant & UNORDERED ? NAN : isnan(a) ? b : a;
    if (outcome == EQUAL) outcome = signbit(a) ? LESS : GREATER;
    return outcome & variant ? a : b;
}

static uint64_t sign_bit(ptx_type type) {
    return UINT64_C(1) << (type.bits - 1);
}

/* clang-format off */
LANEWISE(add, float_bits(VALUE(a) + VALUE(b), in))
LANEWISE(subtract, float_bits(VALUE(a) - VALUE(b), in))
LANEWISE(multiply, float_bits(VALUE(a) * VALUE(b), in))
LANEWISE(divide, float_bits(VALUE(a) / VALUE(b), in))
LANEWISE(multiply_add, float_bits(fused(VALUE(a), VALUE(b), VALUE(c), in->type), in))
LANEWISE(reciprocal, float_bits(1 / VALUE(a), in))
LANEWISE(root, float_bits(sqrt(VALUE(a)), in))
LANEWISE(reciprocal_root, float_bits(1 / sqrt(VALUE(a)), in))
LANEWISE(power_of_two, float_bits(exp2(VALUE(a)), in))
LANEWISE(logarithm, float_bits(log2(VALUE(a)), in))
LANEWISE(extreme, float_bits(extreme_of(VALUE(a), VALUE(b), in->opcode->variant), in))
LANEWISE(negate, a ^ sign_bit(in->type))
LANEWISE(magnitude, a & ~sign_bit(in->type))
LANEWISE(copy_sign, (a & sign_bit(in->type)) | (b & ~sign_bit(in->type)))
LANEWISE(test, (compare(VALUE(a), VALUE(b)) & in->opcode->variant) != 0)
/* clang-format on */

const opcode floating_opcodes[] = {
    {"add", .compute = add},
    {"sub", .compute = subtract},
    {"mul", .compute = multiply},
    {"div", .compute = divide},
    {"fma", .compute = multiply_add},
    {"rcp", .compute = reciprocal},
    {"sqrt", .compute = root},
    {"rsqrt", .compute = reciprocal_root},
    {"ex2", .compute = power_of_two},
    {"lg2", .compute = logarithm},
    {"neg", .compute = negate},
    {"abs", .compute = magnitude},
    {"copysign", .compute = copy_sign},
    {"min", extreme, .variant = LESS},
    {"max", extreme, .variant = GREATER},
    {"min.NaN", extreme, .variant = LESS | UNORDERED},
    {"max.NaN", extreme, .variant = GREATER | UNORDERED},
    {"setp.eq", test, .variant = EQUAL},
    {"setp.ne", test, .variant = LESS | GREATER},
    {"setp.lt", test, .variant = LESS},
    {"setp.le", test, .variant = LESS | EQUAL},
    {"setp.gt", test, .variant = GREATER},
    {"setp.ge", test, .variant = GREATER | EQUAL},
    {"setp.equ", test, .variant = UNORDERED | EQUAL},
    {"setp.neu", test, .variant = UNORDERED | LESS | GREATER},
    {"setp.ltu", test, .variant = UNORDERED | LESS},
    {"setp.leu", test, .variant = UNORDERED | LESS | EQUAL},
    {"setp.gtu", test, .variant = UNORDERED | GREATER},
    {"setp.geu", test, .variant = UNORDERED | GREATER | EQUAL},
    {"setp.num", test, .variant = LESS | EQUAL | GREATER},
    {"setp.nan", test, .variant = UNORDERED},
    {0},
};
