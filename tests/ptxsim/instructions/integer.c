/* Arithmetic, logic and bit fields on integers and predicates. */
#include "finding.h"
#include "opcode.h"

#define WIDE(value) extended(value, in->type)

static uint64_t at_most(uint64_t value, uint64_t limit) {
    return value < limit ? value : limit;
}

/* Flipping the sign bit lets signed values be compared as unsigned ones. */
static inline int compare(uint64_t a, uint64_t b, ptx_type type) {
    uint64_t sign = (uint64_t)(type.kind == KIND_SIGNED) << (type.bits - 1);
    a = low_bits(a ^ sign, type.bits);
    b = low_bits(b ^ sign, type.bits);
    return a < b ? LESS : a == b ? EQUAL : GREATER;
}

static uint64_t high_product(uint64_t a, uint64_t b, ptx_type type) {
    if (type.bits < 64) return extended(a, type) * extended(b, type) >> type.bits;
    if (type.kind == KIND_SIGNED) return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

/* Division by zero gives some value and no trap. */
static uint64_t quotient(uint64_t a, uint64_t b, ptx_type type) {
    if (b == 0) return UINT64_MAX;
    if (type.kind != KIND_SIGNED) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static inline uint64_t shifted_right(uint64_t a, uint32_t amount, ptx_type type) {
    a = extended(a, type);
    if (type.kind == KIND_SIGNED) return (uint64_t)((int64_t)a >> at_most(amount, 63));
    return amount < 64 ? a >> amount : 0;
}

enum { FUNNEL_LEFT = 1, FUNNEL_CLAMP = 2 };

static uint64_t funnel(uint64_t low, uint64_t high, uint32_t amount, int variant) {
    uint64_t both = high << 32 | (uint32_t)low;
    uint64_t shift = variant & FUNNEL_CLAMP ? at_most(amount, 32) : amount % 32;
    return variant & FUNNEL_LEFT ? both << shift >> 32 : both >> shift;
}

static uint64_t extracted_field(uint64_t a, uint8_t start, uint8_t length, ptx_type type) {
    if (length == 0) return 0;
    ptx_type field = {type.kind, (uint8_t)at_most(length, 64)};
    return extended(shifted_right(a, start, type), field);
}

static uint64_t inserted_field(uint64_t field, uint64_t into, uint8_t start, uint8_t length) {
    if (length == 0 || start >= 64) return into;
    uint64_t mask = low_bits(UINT64_MAX, (unsigned)at_most(length, 64)) << start;
    return (into & ~mask) | (field << start & mask);
}

static uint64_t permuted_bytes(uint64_t low, uint64_t high, uint64_t selectors) {
    uint64_t both = high << 32 | (uint32_t)low, result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = both >> (selectors & 7) * 8 & 0xFF;
        if (selectors & 8) byte = byte & 0x80 ? 0xFF : 0;
        result |= byte << i * 8;
    }
    return result;
}

static uint64_t leading_zeros(uint64_t a, unsigned bits) {
    a = low_bits(a, bits);
    return a ? (uint64_t)__builtin_clzll(a) - (64 - bits) : bits;
}

/* The highest bit that is no sign bit: its position, or the shift that would bring it to the top.
 */
static uint64_t found_bit(uint64_t a, ptx_type type, bool as_shift) {
    a = extended(a, type);
    if (type.kind == KIND_SIGNED && (int64_t)a < 0) a = ~a;
    uint64_t zeros = leading_zeros(a, type.bits);
    if (zeros == type.bits) return UINT32_MAX;
    return as_shift ? zeros : type.bits - 1 - zeros;
}

static uint64_t reversed_bits(uint64_t a, unsigned bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++) result = result << 1 | (a >> i & 1);
    return result;
}

static uint64_t dot_of_bytes(uint64_t a, uint64_t b, const instruction *in) {
    uint64_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += extended(a >> shift, (ptx_type){in->type.kind, 8}) *
               extended(b >> shift, (ptx_type){in->source_type.kind, 8});
    return sum;
}

/* The two halves of `a` with the two lowest bytes of `b`. */
static uint64_t dot_of_halves(uint64_t a, uint64_t b, const instruction *in) {
    ptx_type half = {in->type.kind, 16}, byte = {in->source_type.kind, 8};
    return extended(a, half) * extended(b, byte) + extended(a >> 16, half) * extended(b >> 8, byte);
}

/* The sine of a double has these for angles past 2^31, so they must load, but need never run. */
static uint64_t with_carry_flag(void) {
    finding_raise(CUDA_ERROR_LAUNCH_FAILED, "not modelled: arithmetic with the carry flag");
}

/* clang-format off */
LANEWISE(carrying, with_carry_flag())
LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(negate, -a)
LANEWISE(magnitude, (int64_t)WIDE(a) < 0 ? -a : a)
LANEWISE(multiply_low, a * b)
LANEWISE(multiply_high, high_product(a, b, in->type))
LANEWISE(multiply_wide, WIDE(a) * WIDE(b))
LANEWISE(multiply_add_low, a * b + c)
LANEWISE(multiply_add_high, high_product(a, b, in->type) + c)
LANEWISE(multiply_add_wide, WIDE(a) * WIDE(b) + c)
LANEWISE(dot_add, dot_of_bytes(a, b, in) + c)
LANEWISE(dot_add_low, dot_of_halves(a, b, in) + c)
LANEWISE(dot_add_high, dot_of_halves(a, b >> 16, in) + c)
LANEWISE(divide, quotient(WIDE(a), WIDE(b), in->type))
LANEWISE(modulo, a - quotient(WIDE(a), WIDE(b), in->type) * b)
LANEWISE(extreme, compare(a, b, in->type) == in->opcode->variant ? a : b)
LANEWISE(test, (compare(a, b, in->type) & in->opcode->variant) != 0)
LANEWISE(bit_and, a & b)
LANEWISE(bit_or, a | b)
LANEWISE(bit_xor, a ^ b)
LANEWISE(bit_not, ~a)
LANEWISE(shift_left, (uint32_t)b < 64 ? a << (uint32_t)b : 0)
LANEWISE(shift_right, shifted_right(a, (uint32_t)b, in->type))
LANEWISE(shift_funnel, funnel(a, b, (uint32_t)c, in->opcode->variant))
LANEWISE(extract_field, extracted_field(a, (uint8_t)b, (uint8_t)c, in->type))
LANEWISE(insert_field, inserted_field(a, b, (uint8_t)c, (uint8_t)d))
LANEWISE(permute, permuted_bytes(a, b, c))
LANEWISE(count_ones, (uint64_t)__builtin_popcountll(low_bits(a, in->type.bits)))
LANEWISE(count_zeros, leading_zeros(a, in->type.bits))
LANEWISE(find_bit, found_bit(a, in->type, in->opcode->variant))
LANEWISE(reverse, reversed_bits(a, in->type.bits))
/* clang-format on */

const opcode integer_opcodes[] = {
    {"add", add, .spread = SPREAD_UPWARD},
    {"sub", subtract, .spread = SPREAD_UPWARD},
    {"neg", negate, .spread = SPREAD_UPWARD},
    {"abs", .compute = magnitude},
    {"mul.lo", multiply_low, .spread = SPREAD_UPWARD},
    {"mul.hi", .compute = multiply_high},
    {"mul.wide", multiply_wide, .spread = SPREAD_UPWARD},
    {"mad.lo", multiply_add_low, .spread = SPREAD_UPWARD},
    {"mad.hi", .compute = multiply_add_high},
    {"mad.wide", multiply_add_wide, .spread = SPREAD_UPWARD},
    {"add.cc", .compute = carrying},
    {"addc", .compute = carrying},
    {"addc.cc", .compute = carrying},
    {"sub.cc", .compute = carrying},
    {"subc", .compute = carrying},
    {"subc.cc", .compute = carrying},
    {"mad.lo.cc", .compute = carrying},
    {"madc.lo.cc", .compute = carrying},
    {"madc.hi", .compute = carrying},
    {"madc.hi.cc", .compute = carrying},
    {"dp4a", .compute = dot_add},
    {"dp2a.lo", .compute = dot_add_low},
    {"dp2a.hi", .compute = dot_add_high},
    {"div", .compute = divide},
    {"rem", .compute = modulo},
    {"min", extreme, .variant = LESS},
    {"max", extreme, .variant = GREATER},
    {"setp.eq", test, .variant = EQUAL},
    {"setp.ne", test, .variant = LESS | GREATER},
    {"setp.lt", test, .variant = LESS},
    {"setp.le", test, .variant = LESS | EQUAL},
    {"setp.gt", test, .variant = GREATER},
    {"setp.ge", test, .variant = GREATER | EQUAL},
    {"and", bit_and, .spread = SPREAD_AND},
    {"or", bit_or, .spread = SPREAD_OR},
    {"xor", bit_xor, .spread = SPREAD_IN_PLACE},
    {"not", bit_not, .spread = SPREAD_IN_PLACE},
    {"shl", shift_left, .spread = SPREAD_AS_MOVED},
    {"shr", shift_right, .spread = SPREAD_AS_MOVED},
    {"shf.l.wrap", shift_funnel, .spread = SPREAD_AS_MERGED, .variant = FUNNEL_LEFT},
    {"shf.r.wrap", shift_funnel, .spread = SPREAD_AS_MERGED},
    {"shf.l.clamp", shift_funnel, .spread = SPREAD_AS_MERGED,
     .variant = FUNNEL_LEFT | FUNNEL_CLAMP},
    {"shf.r.clamp", shift_funnel, .spread = SPREAD_AS_MERGED, .variant = FUNNEL_CLAMP},
    {"bfe", extract_field, .spread = SPREAD_AS_MOVED},
    {"bfi", insert_field, .spread = SPREAD_AS_MERGED},
    {"prmt", permute, .spread = SPREAD_AS_MERGED},
    {"popc", .compute = count_ones},
    {"clz", .compute = count_zeros},
    {"bfind", find_bit, .variant = false},
    {"bfind.shiftamt", find_bit, .variant = true},
    {"brev", reverse, .spread = SPREAD_AS_MOVED},
    {0},
};
