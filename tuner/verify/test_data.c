/* Random inputs on which a wrong scan shows: each operator gets values that keep its running
 * result changing to the end of a slice, and that leave floats nothing to round. */
#include "element.h"
#include "grid.h"
#include "oracle.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint64_t state;
    const call_arguments *call;
    ak_type running;
    int64_t step, length; /* Of a slice, in scan order. */
    int64_t key;          /* The latest. */
    double room;          /* Sums below this size are exact. */
    int64_t amplitude;    /* Of the terms of such a sum. */
} source;

/* Gives the element at the present step. */
typedef element generator(source *from, ak_type type);

enum { SCALE = 3 };

static double uniform(source *from) {
    return (double)(int64_t)(test_data_random(&from->state) >> 11) * 0x1p-53;
}

/* True about `times` times in a slice, but never most of the time. */
static bool rarely(source *from, double times) {
    return uniform(from) < fmin(times / (double)from->length, 0.25);
}

static bool has_sign(ak_type type) {
    return element_is_signed(type) || !element_is_integer(type);
}

static int width_of(ak_type integer) {
    return 8 << (unsigned)(integer - AK_I8) % 4;
}

static element whole_number(int64_t value) {
    return (element){.bits = (uint64_t)value, .real = (double)value};
}

static inline element any_bits(source *from, ak_type type) {
    return (element){.bits = test_data_random(&from->state) >> (type == AK_BOOL ? 63 : 0)};
}

static element odd_bits(source *from, ak_type type) {
    return (element){.bits = any_bits(from, type).bits | 1};
}

static element affine_map(source *from, ak_type type) {
    return (element){.bits = any_bits(from, type).bits | UINT64_C(1) << width_of(type) / 2};
}

static element rare_bit(source *from, ak_type type) {
    int width = from->running == AK_BOOL || type == AK_BOOL ? 1 : width_of(type);
    if (!rarely(from, 1.5 * width)) return (element){0};
    uint64_t bit = UINT64_C(1) << test_data_random(&from->state) % width;
    return (element){.bits = bit, .real = 1};
}

static element rare_gap(source *from, ak_type type) {
    uint64_t bit = rare_bit(from, type).bits;
    return from->running == AK_BOOL || type == AK_BOOL ? whole_number(!bit)
                                                       : (element){.bits = ~bit};
}

static inline int64_t term(source *from) {
    uint64_t random = test_data_random(&from->state);
    int64_t size = 1 + (int64_t)((random >> 32) * (uint64_t)from->amplitude >> 32);
    return (1 - 2 * (int64_t)(random & 1)) * size;
}

/* Whole numbers, never zero, with a mean of zero: any subset sums to about sqrt(length) of them. */
static inline element signed_term(source *from, ak_type type) {
    element value = whole_number(term(from));
    if (element_is_complex(type)) value.imaginary = (double)term(from);
    return value;
}

/* For integers summed as floats. Without a sign to cancel them, a long slice has mostly zeros. */
static element integer_term(source *from, ak_type type) {
    int64_t value = term(from) % 100;
    if (has_sign(type)) return whole_number(value);
    return whole_number(uniform(from) * (double)from->length * 200 < from->room ? llabs(value) : 0);
}

/* Roots of unity, and so few twos and halves that no product leaves a float's range. */
static element factor(source *from, ak_type type) {
    uint64_t random = test_data_random(&from->state);
    element value =
        whole_number((has_sign(type) && random & 1 ? -1 : 1) * (rarely(from, 12) ? 2 : 1));
    if (rarely(from, 12)) value.real /= 2;
    return element_is_complex(type) && random & 2 ? (element){.imaginary = value.real} : value;
}

/* A noisy climb through the type's range, so that new records keep coming. */
static element record(source *from, ak_type type) {
    double progress = ((double)from->step + 4 * uniform(from)) / ((double)from->length + 4);
    if (from->call->op == AK_MIN) progress = 1 - progress;
    if (type == AK_BOOL) return whole_number(progress > 0.5);
    if (!element_is_integer(type)) return (element){.real = 2000 * (progress - 0.5)};
    uint64_t bits = (uint64_t)(progress * 0x1.fffffp63) ^ (uint64_t)has_sign(type) << 63;
    return (element){.bits = bits >> (64 - width_of(type))};
}

static element logarithm(source *from, ak_type type) {
    bool loud = from->step % (from->length / ORACLE_LOUD_TERMS + 1) == 0;
    double real = loud ? uniform(from) : 2 * ORACLE_QUIET - 20 * uniform(from);
    return element_convert((element){.real = real}, AK_F64, type);
}

static element half_zeros(source *from, ak_type type) {
    (void)type;
    return whole_number((int64_t)(test_data_random(&from->state) & 1));
}

/* Every other eighth of a slice has no head, and no decay, so that some effects span many tiles. */
static bool is_calm(const source *from, int64_t step) {
    return step / (from->length / 8 + 1) % 2;
}

static element decay(source *from, ak_type type) {
    double sign = uniform(from) < 0.5 ? -1 : 1;
    element value = {.real = is_calm(from, from->step) ? sign : 0.8 + 0.19 * uniform(from)};
    return element_is_complex(type) && sign < 0 ? (element){.imaginary = value.real} : value;
}

static element steady_decay(source *from, ak_type type) {
    from->step = 0; /* It is never calm. */
    return decay(from, type);
}

static element impulse(source *from, ak_type type) {
    double real = is_calm(from, from->step) ? 0 : 2 * uniform(from) - 1;
    return element_convert((element){.real = real}, AK_F64, type);
}

/* For text that we cannot read: safe to add, to multiply and to divide by. */
static element harmless(source *from, ak_type type) {
    uint64_t random = test_data_random(&from->state);
    return (element){.bits = type == AK_BOOL ? random & 1 : (random & 6) | 1,
                     .real = random & 1 ? -1 : 1};
}

/* Spread like users' keys, with enough ties among the awkward values for stability to show. */
static element sort_key(source *from, ak_type type) {
    static const double awkward[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1};
    uint64_t random = test_data_random(&from->state);
    if (random % 32 == 0)
        return element_convert((element){.real = awkward[random >> 61]}, AK_F64, type);
    if (element_is_integer(type)) return any_bits(from, type);
    return (element){.real = 100 * (uniform(from) + uniform(from) + uniform(from) - 1.5)};
}

/* For an order or a map that we cannot read: varied, but small, finite and never zero. */
static element harmless_key(source *from, ak_type type) {
    if (type == AK_BOOL) return any_bits(from, type);
    return whole_number((int64_t)(test_data_random(&from->state) >> 50 | 1));
}

static element scale(source *from, ak_type type) {
    (void)type;
    ak_op op = from->call->op;
    return whole_number(oracle_knows(from->call) && (op == AK_ADD || op == AK_XOR) ? SCALE : 1);
}

static bool is_ordered(const call_arguments *call) {
    return call->op && definition_of_op(call->op)->form >= OP_DIRECTION;
}

static generator *generator_for(const source *from, ak_type type) {
    const call_arguments *call = from->call;
    bool integer = element_is_integer(from->running), truth = from->running == AK_BOOL;
    if (is_ordered(call)) return oracle_knows(call) ? sort_key : harmless_key;
    if (!oracle_knows(call)) return harmless;
    if (call->operation == AK_RECURRENCE) return impulse;
    switch (call->op) {
    case AK_ADD:
        if (integer) return truth ? rare_bit : any_bits;
        return element_is_integer(type) ? integer_term : signed_term;
    case AK_MUL: return truth || type == AK_BOOL ? rare_gap : integer ? odd_bits : factor;
    case AK_MIN:
    case AK_LAST:
    case AK_MAX: return record;
    case AK_AND: return rare_gap;
    case AK_OR: return rare_bit;
    case AK_XOR: return any_bits;
    case AK_LOGADDEXP: return logarithm;
    case AK_NONE: return half_zeros;
    default: return affine_map;
    }
}

/* ---- Segments ----------------------------------------------------------- */

static element head(source *from, ak_type type) {
    (void)type;
    return whole_number(!is_calm(from, from->step) &&
                        uniform(from) < (from->length > 1024 ? 1.0 / 64 : 0.25));
}

static element key(source *from, ak_type type) {
    if (!from->step) from->key = 0;
    if (head(from, type).bits) from->key = from->key ? 0 : 1 + from->step % 100;
    return (element){(uint64_t)from->key, from->key % 8 == 1 ? NAN : (double)from->key, 0};
}

static element group(source *from, ak_type type) {
    double count = fmin((double)from->call->options->group_count, ldexp(1, width_of(type) - 1));
    return whole_number((int64_t)(uniform(from) * count));
}

static void fill_offsets(source *from, const array_grid *offsets) {
    int64_t count = offsets->positions.count;
    for (int64_t k = 0; k < count; k++) {
        double share = ((double)k + uniform(from)) / (double)count;
        element offset = {.real = share * share * (double)from->length};
        element_store(offsets->type, grid_at(offsets, 0, k),
                      element_convert(offset, AK_F64, offsets->type));
    }
}

/* ---- Arrays ------------------------------------------------------------- */

/* Callers pass constants where they can, and the compiler then drops the calls and switches. */
__attribute__((always_inline)) static inline void fill_with(source *shared, const array_grid *grid,
                                                            generator *next, ak_type lane,
                                                            size_t lane_size, size_t size) {
    source from = *shared;
    bool reverse = from.call->options->flags & AK_REVERSE;
    for (int64_t slice = 0; slice < grid->slices.count; slice++) {
        char *first = grid_at(grid, slice, 0);
        for (int64_t step = 0, length = grid->positions.count; step < length; step++) {
            char *to = first + grid_distance(&grid->positions, reverse ? length - 1 - step : step);
            from.step = step;
            for (size_t at = 0; at < size; at += lane_size)
                element_store(lane, to + at, next(&from, lane));
        }
    }
    *shared = from;
}

static void fill(source *from, const ak_array *array, uint32_t mask, generator *next) {
    if (!array->type || array->type == AK_INDEX) return;
    ak_type type = array->type, lane = oracle_lane_type(type);
    if (!next) next = generator_for(from, type);
    /* These two ignore the position, so the array can be filled in the order of its memory. */
    array_grid grid = grid_of(array, next == any_bits || next == signed_term ? 0 : mask);
    if (next == any_bits && type == AK_I32)
        fill_with(from, &grid, any_bits, AK_I32, 4, 4);
    else if (next == any_bits && type == AK_I64)
        fill_with(from, &grid, any_bits, AK_I64, 8, 8);
    else if (next == signed_term && type == AK_F32)
        fill_with(from, &grid, signed_term, AK_F32, 4, 4);
    else if (next == signed_term && type == AK_F64)
        fill_with(from, &grid, signed_term, AK_F64, 8, 8);
    else
        fill_with(from, &grid, next, lane, ak_type_size(lane), ak_type_size(type));
}

/* In runs, some of which span many tiles. */
static void punch_gaps(source *from, const array_grid *src) {
    bool is_gap = true;
    if (src->type >= AK_INDEX || element_is_integer(src->type)) return;
    for (int64_t slice = 0; slice < src->slices.count; slice++)
        for (int64_t at = 0; at < src->positions.count; at++) {
            if (uniform(from) < (is_calm(from, at) ? 0 : is_gap ? 0.3 : 0.1)) is_gap = !is_gap;
            if (is_gap) element_store(src->type, grid_at(src, slice, at), (element){.real = NAN});
        }
}

static void fill_with_bytes(source *from, const ak_array *array) {
    array_grid grid = grid_of(array, 0);
    size_t size = ak_type_size(array->type);
    for (int64_t at = 0; array->type != AK_INDEX && at < grid.positions.count; at++)
        for (size_t done = 0; done < size; done += 8)
            memcpy((char *)grid_at(&grid, 0, at) + done,
                   &(uint64_t){test_data_random(&from->state)}, size - done < 8 ? size - done : 8);
}

static generator *generator_for_extra(const call_arguments *call, const ak_array *extra) {
    if (call->operation != AK_RECURRENCE) return is_ordered(call) ? harmless_key : harmless;
    return grid_is_broadcast(extra) ? steady_decay : decay;
}

static double room_for_sums(const call_arguments *call, ak_type running) {
    if (call->dst && call->dst->type == AK_F16) return 0x1p16;
    return running == AK_F64 || running == AK_C128 ? 0x1p53 : 0x1p24;
}

void test_data_fill(const call_arguments *call, uint64_t seed) {
    const ak_options *options = call->options;
    uint32_t mask = options->axis_mask;
    source from = {.state = seed, .call = call, .running = element_running_type(call)};
    from.length = grid_of(call->src, mask).positions.count;
    from.room = room_for_sums(call, from.running) / SCALE;
    /* A sum leaves the room only by straying more than 16 standard deviations. */
    double widest = call->src->type == AK_F16 ? 0x1p11 : 0x1p31;
    from.amplitude = (int64_t)fmax(1, fmin(widest, from.room / 16 / sqrt((double)from.length + 1)));

    fill(&from, call->src, mask, NULL);
    fill(&from, &options->init, 0, NULL);
    fill(&from, &options->carry_in, AK_AXIS(AK_MAX_RANK), NULL);
    fill(&from, &options->heads, mask, head);
    fill(&from, &options->keys, mask, key);
    fill(&from, &options->groups, mask, group);
    fill(&from, &options->scale, 0, scale);
    for (size_t k = 0; k < options->extra_count; k++)
        fill(&from, &options->extra[k], mask, generator_for_extra(call, &options->extra[k]));
    for (size_t k = 0; k < options->column_count; k++) fill_with_bytes(&from, &options->columns[k]);
    array_grid src = grid_of(call->src, mask);
    if (options->flags & AK_SKIP_NAN) punch_gaps(&from, &src);
    array_grid offsets = grid_of(&options->offsets, 0);
    fill_offsets(&from, &offsets);
}
