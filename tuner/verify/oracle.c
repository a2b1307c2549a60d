/* What a call must give, worked out one element after another. */
#include "oracle.h"

#include "affine.h"
#include "element.h"
#include "grid.h"
#include "padding.h"

#include <float.h>
#include <math.h>

/* ---- Operators ---------------------------------------------------------- */

static inline uint64_t combine_integers(ak_op op, ak_type type, uint64_t a, uint64_t b) {
    bool rising = element_is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
    switch (op) {
    case AK_ADD: return a + b;
    case AK_MUL: return a * b;
    case AK_MIN: return rising ? a : b;
    case AK_MAX: return rising ? b : a;
    case AK_AND: return a & b;
    case AK_OR: return a | b;
    case AK_XOR: return a ^ b;
    default: return affine_compose(a, b, type == AK_U64 ? 32 : 16);
    }
}

static inline double combine_reals(ak_op op, double a, double b) {
    if (op == AK_ADD || isnan(a) || isnan(b)) return a + b;
    if (op == AK_MUL) return a * b;
    bool rising = a < b || (a == b && signbit(a));
    double least = rising ? a : b, most = rising ? b : a;
    if (op != AK_LOGADDEXP) return op == AK_MIN ? least : most;
    return isinf(most) ? most : most + log1p(exp(least - most));
}

__attribute__((always_inline)) static inline element combine(ak_op op, ak_type type, element a,
                                                             element b) {
    element result = {0};
    if (element_is_integer(type)) {
        result.bits = combine_integers(op, type, a.bits, b.bits);
    } else if (!element_is_complex(type)) {
        result.real = combine_reals(op, a.real, b.real);
        if (op == AK_LOGADDEXP) return result; /* The tolerance is for the library's error alone. */
    } else if (op == AK_ADD) {
        result = (element){.real = a.real + b.real, .imaginary = a.imaginary + b.imaginary};
    } else {
        result.real = a.real * b.real - a.imaginary * b.imaginary;
        result.imaginary = a.real * b.imaginary + a.imaginary * b.real;
    }
    return element_round(type, result);
}

static element neutral_of(ak_op op, ak_type type) {
    if (op == AK_AND) return element_round(type, (element){.bits = UINT64_MAX});
    bool from_below = op == AK_MAX || op == AK_LOGADDEXP;
    double real = op == AK_MUL ? 1 : op == AK_MIN ? INFINITY : from_below ? -INFINITY : 0;
    return type == AK_BOOL ? (element){.bits = real > 0}
                           : element_convert((element){.real = real}, AK_F64, type);
}

/* ---- Scans and reductions ----------------------------------------------- */

typedef struct {
    ak_op op;
    ak_type type;
    bool exclusive, reverse, stores, segmented;
    array_grid src, dst, heads, keys, offsets, init, scale, carry_in, carry_out;
    element neutral;
} fold;

static inline element convert(element value, ak_type from, ak_type to) {
    if (from == to) return value;
    bool floats = !element_is_integer(from) && !element_is_integer(to);
    return floats ? element_round(to, value) : element_convert(value, from, to);
}

static element fetch(const array_grid *grid, int64_t slice, int64_t position, ak_type as) {
    return convert(element_load(grid->type, grid_at(grid, slice, position)), grid->type, as);
}

static void put(const array_grid *grid, int64_t position, element value, ak_type from) {
    element_store(grid->type, grid_at(grid, 0, position), convert(value, from, grid->type));
}

static bool is_offset(const array_grid *offsets, int64_t position) {
    int64_t low = 0, high = offsets->positions.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        int64_t offset = (int64_t)fetch(offsets, 0, middle, offsets->type).bits;
        if (offset == position) return true;
        if (offset < position)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool restarts(const fold *f, int64_t slice, int64_t position) {
    if (f->heads.type) return fetch(&f->heads, slice, position, f->heads.type).bits != 0;
    if (f->offsets.type) return is_offset(&f->offsets, position + f->reverse);
    int64_t before = f->reverse ? position + 1 : position - 1;
    return before >= 0 && before < f->keys.positions.count &&
           fetch(&f->keys, slice, before, f->keys.type).bits !=
               fetch(&f->keys, slice, position, f->keys.type).bits;
}

/* Callers pass constants where they can, and the compiler then drops the switches. */
__attribute__((always_inline)) static inline element
fold_slice(const fold *f, int64_t slice, ak_op op, ak_type src, ak_type type, ak_type dst) {
    element start = f->init.type ? fetch(&f->init, 0, 0, type) : f->neutral;
    element scale = f->scale.type ? fetch(&f->scale, 0, 0, type) : (element){0};
    element running = f->carry_in.type ? fetch(&f->carry_in, 0, slice, type) : start;
    bool begun = f->init.type || f->carry_in.type;
    bool rounds_itself = element_is_integer(type) == element_is_integer(dst);
    const char *from = grid_at(&f->src, slice, 0);
    char *to = f->stores ? grid_at(&f->dst, slice, 0) : NULL;

    for (int64_t step = 0, length = f->src.positions.count; step < length; step++) {
        int64_t position = f->reverse ? length - 1 - step : step;
        if (f->segmented && restarts(f, slice, position)) {
            running = start;
            begun = f->init.type != AK_NONE;
        }
        element x = element_load(src, from + grid_distance(&f->src.positions, position));
        x = convert(x, src, type);
        if (f->scale.type) x = combine(AK_MUL, type, x, scale);
        element before = running;
        running = begun ? combine(op, type, running, x) : x;
        begun = true;
        element y = f->exclusive ? before : running;
        if (to)
            element_store(dst, to + grid_distance(&f->dst.positions, position),
                          rounds_itself ? y : convert(y, type, dst));
    }
    return running;
}

__attribute__((always_inline)) static inline element fold_as(const fold *f, int64_t slice,
                                                             ak_type stored, ak_type type) {
    return f->op == AK_ADD ? fold_slice(f, slice, AK_ADD, stored, type, stored)
                           : fold_slice(f, slice, f->op, stored, type, stored);
}

/* The types that are tuned at great lengths get loops of their own. */
static element fold_any_slice(const fold *f, int64_t slice) {
    ak_type stored = f->src.type == f->dst.type ? f->src.type : AK_NONE;
    if (stored == AK_F16 && f->type == AK_F32) return fold_as(f, slice, AK_F16, AK_F32);
    switch (stored == f->type ? stored : AK_NONE) {
    case AK_I32: return fold_as(f, slice, AK_I32, AK_I32);
    case AK_I64: return fold_as(f, slice, AK_I64, AK_I64);
    case AK_F32: return fold_as(f, slice, AK_F32, AK_F32);
    case AK_F64: return fold_as(f, slice, AK_F64, AK_F64);
    default: return fold_slice(f, slice, f->op, f->src.type, f->type, f->dst.type);
    }
}

void oracle_combine(const call_arguments *call) {
    const ak_options *options = call->options;
    uint32_t mask = options->axis_mask;
    bool stores = workbench_shape(call->operation, OPERAND_DST) == OPERAND_PER_ELEMENT;
    fold f = {
        .op = call->op,
        .type = element_running_type(call),
        .exclusive = options->flags & AK_EXCLUSIVE,
        .reverse = options->flags & AK_REVERSE,
        .stores = stores,
        .segmented = options->heads.type || options->keys.type || options->offsets.type,
        .src = grid_of(call->src, mask),
        .dst = grid_of(call->dst, stores ? mask : 0),
        .heads = grid_of(&options->heads, mask),
        .keys = grid_of(&options->keys, mask),
        .offsets = grid_of(&options->offsets, 0),
        .init = grid_of(&options->init, 0),
        .scale = grid_of(&options->scale, 0),
        .carry_in = grid_of(&options->carry_in, 0),
        .carry_out = grid_of(&options->carry_out, 0),
    };
    array_grid neutral = grid_of(&options->neutral, 0);
    f.neutral = neutral.type ? fetch(&neutral, 0, 0, f.type) : neutral_of(f.op, f.type);
    for (int64_t slice = 0; slice < f.src.slices.count; slice++) {
        element total = fold_any_slice(&f, slice);
        if (!stores) put(&f.dst, slice, total, f.type);
        if (f.carry_out.type) put(&f.carry_out, slice, total, f.type);
    }
}

bool oracle_knows(const call_arguments *call) {
    if (!call->dst || call->options->map || call->options->store) return false;
    if (call->src->type >= AK_INDEX || call->dst->type >= AK_INDEX) return false;
    return call->op == AK_NONE || affine_is(call->op) ||
           (call->op >= AK_ADD && call->op <= AK_LOGADDEXP);
}

/* ---- Comparison --------------------------------------------------------- */

ak_type oracle_lane_type(ak_type type) {
    const type_definition *definition = definition_of_type(type);
    if (definition->kind != KIND_CUSTOM) return type;
    if (definition->alignment >= 8 && strstr(definition->source, "double")) return AK_F64;
    if (definition->alignment < 4) return AK_U8;
    return strstr(definition->source, "float") ? AK_F32 : AK_U32;
}

static double epsilon_of(ak_type type) {
    if (type == AK_F16 || type == AK_BF16) return type == AK_F16 ? 0x1p-10 : 0x1p-7;
    return type == AK_F32 || type == AK_C64 ? FLT_EPSILON : DBL_EPSILON;
}

/* One logaddexp is off by at most two epsilons of 1 + |result|, and passes on the errors of its
 * operands with weights that sum to 1. Storing the result rounds once more. */
static double tolerance(const call_arguments *call, ak_type type, double expected) {
    double size = 1 + fabs(expected);
    if (!oracle_knows(call)) return size * sqrt(epsilon_of(type)) * 4;
    if (call->op != AK_LOGADDEXP) return 0;
    double terms = (double)grid_of(call->src, call->options->axis_mask).positions.count;
    if (expected > ORACLE_QUIET) terms = fmin(terms, ORACLE_LOUD_TERMS);
    return size * (2 * (terms + 2) * epsilon_of(element_running_type(call)) + epsilon_of(type));
}

static bool is_near(const call_arguments *call, ak_type type, double expected, double got) {
    if (!isfinite(expected)) return expected == got || (isnan(expected) && isnan(got));
    return expected == got || fabs(expected - got) <= tolerance(call, type, expected);
}

bool oracle_agrees(const call_arguments *call, ak_type type, const void *expected,
                   const void *got) {
    _Alignas(16) unsigned char fields[2][DEFINITION_MAX_SIZE];
    padding_clear(type, memcpy(fields[0], expected, ak_type_size(type)));
    padding_clear(type, memcpy(fields[1], got, ak_type_size(type)));
    ak_type lane = oracle_lane_type(type);
    for (size_t at = 0; at < ak_type_size(type); at += ak_type_size(lane)) {
        const unsigned char *first = fields[0] + at, *second = fields[1] + at;
        if (!memcmp(first, second, ak_type_size(lane))) continue;
        if (element_is_integer(lane)) return false;
        element a = element_load(lane, first), b = element_load(lane, second);
        if (!is_near(call, lane, a.real, b.real) || !is_near(call, lane, a.imaginary, b.imaginary))
            return false;
    }
    return true;
}
