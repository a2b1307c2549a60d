/* What a call must give, worked out one element after another. */
#include "oracle.h"

#include "cli/console.h"
#include "element.h"
#include "grid.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* ---- The affine operator ------------------------------------------------ */

static ak_op source_op, callback_op, step_op;

static inline uint64_t affine_compose(uint64_t a, uint64_t b, int half) {
    uint64_t low = (UINT64_C(1) << half) - 1;
    return (a >> half) * (b >> half) << half | (((b >> half) * a + b) & low);
}

/* Source text that composes the maps `a` and `b`, and hands the result to `use`. */
#define COMPOSE(use)                                                                               \
    "const int h = sizeof(T) * 4;\n"                                                               \
    "const T low = ((T)1 << h) - 1;\n" use                                                         \
    " (a >> h) * (b >> h) << h | (((b >> h) * a + b) & low);"

static void compose_u64(void *result, const void *a, const void *b, void *context) {
    (void)context;
    *(uint64_t *)result = affine_compose(*(const uint64_t *)a, *(const uint64_t *)b, 32);
}

ak_status affine_op(bool as_callback, ak_op *op) {
    ak_status status = as_callback ? ak_op_define_host(AK_U64, compose_u64, NULL, AK_OP_EXACT, op)
                                   : ak_op_define(COMPOSE("return"), NULL, AK_OP_EXACT, op);
    if (!status) *(as_callback ? &callback_op : &source_op) = *op;
    return status;
}

ak_status affine_step(ak_op *step) {
    ak_status status =
        ak_step_define("const T a = carry, b = x;\n" COMPOSE("y = carry ="), NULL, step);
    if (!status) step_op = *step;
    return status;
}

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
    if (op == AK_LAST) return b;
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

static element neutral_of(ak_op op, ak_type type, bool skips) {
    if (op == AK_LAST || (skips && (op == AK_MIN || op == AK_MAX)))
        return element_convert((element){.real = NAN}, AK_F64, type);
    if (op == AK_AND) return element_round(type, (element){.bits = UINT64_MAX});
    bool from_below = op == AK_MAX || op == AK_LOGADDEXP;
    double real = op == AK_MUL ? 1 : op == AK_MIN ? INFINITY : from_below ? -INFINITY : 0;
    return type == AK_BOOL ? (element){.bits = real > 0}
                           : element_convert((element){.real = real}, AK_F64, type);
}

/* ---- Scans, reductions and recurrences ---------------------------------- */

typedef struct {
    ak_op op;
    ak_type type;
    bool exclusive, reverse, stores, skips, keeps_ends;
    array_grid src, factors, dst, init, scale, carry_in, carry_out, indices, keys_out, groups;
    segments cuts;
    int64_t capacity, group_count; /* The first is for runs. */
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

static void put(const array_grid *grid, int64_t slice, int64_t position, element value,
                ak_type from) {
    if (grid->type)
        element_store(grid->type, grid_at(grid, slice, position), convert(value, from, grid->type));
}

static void put_index(const array_grid *grid, int64_t slice, int64_t position, int64_t index) {
    put(grid, slice, position, (element){.bits = (uint64_t)index}, AK_I64);
}

static inline bool is_nan(element x) {
    return isnan(x.real) || isnan(x.imaginary);
}

/* Stores the running value after an element as the result of its run or segment, until a later one
 * does. */
static void keep(const fold *f, int64_t slice, int64_t position, int64_t run, element value,
                 int64_t index) {
    int64_t at = f->cuts.offsets.type ? segments_by_offsets(&f->cuts, position) : run;
    if (at < 0 || at >= f->capacity) return;
    put(&f->dst, slice, at, value, f->type);
    put_index(&f->indices, slice, at, index);
}

static bool has_changed(element before, element after) {
    return !is_nan(before) != !is_nan(after) ||
           (!is_nan(before) && (before.bits != after.bits || before.real != after.real ||
                                signbit(before.real) != signbit(after.real)));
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
    char *to = f->stores && dst ? grid_at(&f->dst, slice, 0) : NULL;
    int64_t index = -1, runs = 0;
    struct {
        element running;
        bool begun;
    } *groups = f->groups.type
                    ? console_allocated(calloc((size_t)f->group_count + 1, sizeof *groups))
                    : NULL;
    int64_t parts = groups ? f->group_count : f->cuts.offsets.positions.count - 1;
    for (int64_t at = 0; f->keeps_ends && at < parts; at++) {
        put(&f->dst, slice, at, start, type);
        put_index(&f->indices, slice, at, -1);
    }

    for (int64_t step = 0, length = f->src.positions.count; step < length; step++) {
        int64_t position = f->reverse ? length - 1 - step : step;
        int64_t group = groups ? (int64_t)fetch(&f->groups, slice, position, AK_I64).bits : 0;
        if (groups) running = groups[group].running, begun = groups[group].begun;
        bool is_head =
            groups ? !begun : f->cuts.exist && segments_restart(&f->cuts, slice, position);
        if (is_head) running = start, begun = f->init.type != AK_NONE, index = -1;
        if (f->keeps_ends && (is_head || !step) && runs++ < f->capacity && f->keys_out.type)
            memcpy(grid_at(&f->keys_out, 0, runs - 1), grid_at(&f->cuts.keys, 0, position),
                   ak_type_size(f->cuts.keys.type));
        element x = element_load(src, from + grid_distance(&f->src.positions, position));
        x = convert(x, src, type);
        if (f->scale.type) x = combine(AK_MUL, type, x, scale);
        if (f->factors.type)
            running = combine(AK_MUL, type, fetch(&f->factors, slice, position, type), running);
        element before = running;
        int64_t index_before = index;
        if (!f->skips || !is_nan(x)) {
            running = begun ? combine(op, type, running, x) : x;
            if (f->indices.type && (!begun || has_changed(before, running))) index = position;
            begun = true;
        }
        if (groups) groups[group].running = running, groups[group].begun = begun;
        element y = f->exclusive ? before : running;
        if (to)
            element_store(dst, to + grid_distance(&f->dst.positions, position),
                          rounds_itself ? y : convert(y, type, dst));
        if (f->keeps_ends)
            keep(f, slice, position, groups ? group : runs - 1, y, index);
        else if (f->stores && f->indices.type)
            put_index(&f->indices, slice, position, f->exclusive ? index_before : index);
    }
    free(groups);
    if (!f->stores && !f->keeps_ends) put_index(&f->indices, 0, slice, index);
    return f->keeps_ends ? (element){.bits = (uint64_t)runs} : running;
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

static fold fold_of(const call_arguments *call) {
    const ak_options *options = call->options;
    operand_shape shape = workbench_shape(call, OPERAND_DST);
    uint32_t mask = options->axis_mask, results = shape == OPERAND_PER_SLICE ? 0 : mask;
    bool recurs = call->operation == AK_RECURRENCE;
    fold f = {
        .op = recurs ? AK_ADD : call->op,
        .type = element_running_type(call),
        .exclusive = options->flags & AK_EXCLUSIVE,
        .reverse = options->flags & AK_REVERSE,
        .stores = shape == OPERAND_PER_ELEMENT,
        .keeps_ends = shape == OPERAND_PER_SEGMENT || shape == OPERAND_VECTOR,
        .cuts = segments_of(options),
        .src = grid_of(call->src, mask),
        .factors = grid_of(recurs ? options->extra : NULL, mask),
        .dst = grid_of(call->dst, results),
        .init = grid_of(&options->init, 0),
        .scale = grid_of(&options->scale, 0),
        .carry_in = grid_of(&options->carry_in, 0),
        .carry_out = grid_of(&options->carry_out, 0),
        .indices = grid_of(&options->indices, results),
        .keys_out = grid_of(&options->keys_out, 0),
        .groups = grid_of(&options->groups, mask),
        .capacity = oracle_capacity(call),
        .group_count = options->group_count,
    };
    array_grid neutral = grid_of(&options->neutral, 0);
    f.skips = options->flags & AK_SKIP_NAN && !element_is_integer(f.type);
    f.neutral = neutral.type ? fetch(&neutral, 0, 0, f.type) : neutral_of(f.op, f.type, f.skips);
    return f;
}

void oracle_combine(const call_arguments *call) {
    const fold f = fold_of(call);
    for (int64_t slice = 0; slice < f.src.slices.count; slice++) {
        element total = fold_any_slice(&f, slice);
        if (!f.stores && !f.keeps_ends) put(&f.dst, 0, slice, total, f.type);
        put(&f.carry_out, 0, slice, total, f.keeps_ends ? AK_I64 : f.type);
    }
}

void oracle_solve(const call_arguments *call) {
    switch (call->operation) {
    case AK_FINDALL: oracle_findall(call); break;
    case AK_SORT: oracle_sort(call); break;
    default: oracle_combine(call);
    }
}

int64_t oracle_capacity(const call_arguments *call) {
    int64_t capacity = INT64_MAX;
    for (int role = 0; role < OPERAND_WORKSPACE; role++) {
        const ak_array *array = operand_find(call, role);
        bool is_list =
            array && operands[role].is_output && workbench_shape(call, role) == OPERAND_VECTOR;
        if (is_list && array->shape[0] < capacity) capacity = array->shape[0];
    }
    return capacity;
}

int64_t *oracle_count(const call_arguments *call) {
    return (int64_t *)grid_of(&call->options->carry_out, 0).origin;
}

bool oracle_knows(const call_arguments *call) {
    if (call->options->map || call->options->store) return false;
    for (int role = 0; role < OPERAND_COUNT; role++) {
        const ak_array *array = operand_find(call, role);
        bool is_copied = role >= OPERAND_COLUMNS && role < OPERAND_WORKSPACE;
        if (array && (is_copied ? array->type == AK_INDEX : array->type >= AK_INDEX)) return false;
    }
    return call->op == AK_NONE || (call->op >= AK_ADD && call->op <= AK_DESCENDING) ||
           call->op == source_op || call->op == callback_op || call->op == step_op;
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
oracle_tolerance oracle_tolerance_of(const call_arguments *call, ak_type type) {
    oracle_tolerance made = {type, oracle_lane_type(type),
                             .is_bitwise = call->operation == AK_SORT};
    double stored = epsilon_of(made.lane);
    if (!oracle_knows(call)) {
        made.quiet = made.loud = sqrt(stored) * 4;
    } else if (call->operation == AK_RECURRENCE) {
        made.quiet = made.loud = ORACLE_MEMORY * epsilon_of(element_running_type(call)) + stored;
    } else if (call->op == AK_LOGADDEXP) {
        double terms = (double)grid_of(call->src, call->options->axis_mask).positions.count;
        double step = 2 * epsilon_of(element_running_type(call));
        made.quiet = (terms + 2) * step + stored;
        made.loud = (fmin(terms, ORACLE_LOUD_TERMS) + 2) * step + stored;
    }
    return made;
}

static bool is_near(const oracle_tolerance *tolerance, double expected, double got) {
    if (!isfinite(expected)) return expected == got || (isnan(expected) && isnan(got));
    double share = expected > ORACLE_QUIET ? tolerance->loud : tolerance->quiet;
    return fabs(expected - got) <= (1 + fabs(expected)) * share;
}

bool oracle_agrees(const oracle_tolerance *tolerance, const void *expected, const void *got) {
    ak_type type = tolerance->type, lane = tolerance->lane;
    _Alignas(16) unsigned char fields[2][DEFINITION_MAX_SIZE];
    padding_clear(type, memcpy(fields[0], expected, ak_type_size(type)));
    padding_clear(type, memcpy(fields[1], got, ak_type_size(type)));
    for (size_t at = 0; at < ak_type_size(type); at += ak_type_size(lane)) {
        const unsigned char *first = fields[0] + at, *second = fields[1] + at;
        if (!memcmp(first, second, ak_type_size(lane))) continue;
        if (element_is_integer(lane) || tolerance->is_bitwise) return false;
        element a = element_load(lane, first), b = element_load(lane, second);
        if (!is_near(tolerance, a.real, b.real) || !is_near(tolerance, a.imaginary, b.imaginary))
            return false;
    }
    return true;
}
