/* Sums and products are special cases of h = a * h + b, so one loop follows all three. It goes over
 * a slice twice with the same random numbers: to write a probe's inputs, and to judge the results.
 */
#include "float_rules.h"

#include "grid.h"
#include "oracle.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* Of a large problem, so many elements are probed, in a few of its slices. */
enum { MOST_ELEMENTS = 1 << 18, LONGEST_SCAN = 1 << 20 };

/* ---- Probes ------------------------------------------------------------- */

/* Floats on which a careless grouping gives what a loop never would. */

typedef enum { PROBE_SUM, PROBE_PRODUCT, PROBE_RECURRENCE } probe_kind;

/* Where an element is. */
typedef struct {
    uint64_t random;
    int64_t step, length; /* In its slice, in scan order. */
    int64_t since;        /* From the slice's event, before which it is negative. */
    bool is_first;        /* Nothing is before it, not even an init or a carry. */
    int reach;            /* The types hold 2 to this power, and its inverse. */
    int level;            /* The running value's exponent, for the probes that steer it. */
} probe_place;

typedef struct {
    double x, factor; /* Only a recurrence has a factor. */
} probe_term;

typedef struct {
    const char *name;
    probe_kind kind;
    unsigned rules;
    probe_term (*at)(probe_place *place);
    double start; /* For an init or a carry. */
    enum {
        PROBE_REAL = 1,      /* Complex numbers have no rule for infinities, NaNs or growth. */
        PROBE_ONE_FACTOR = 2 /* So it serves factors that are broadcast. */
    } traits;
} probe;

static double uniform(probe_place *p) {
    return (double)(int64_t)(test_data_random(&p->random) >> 11) * 0x1p-53;
}

/* Tiles are few, so the elements with which one may begin are always neutral. */
static bool is_neutral(probe_place *p, double share) {
    return p->step % 8 == 0 || uniform(p) < share;
}

static probe_term infinite_terms(probe_place *p) {
    double finite = (double)(1 + p->step % 4);
    return (probe_term){.x = p->since == 0                    ? INFINITY
                             : p->since == 2 + p->length / 32 ? -INFINITY
                                                              : finite};
}

/* Of both signs, so that the running sum stays small enough to show any difference in rounding. */
static probe_term masked_terms(probe_place *p) {
    double size = uniform(p) - 0.5;
    return (probe_term){.x = is_neutral(p, 0.5) ? 0 : size * size * size / 3};
}

static probe_term infinite_factor(probe_place *p) {
    return (probe_term){.x = p->since == 0 ? INFINITY : p->step % 2 ? -1 : 1};
}

static probe_term near_one(probe_place *p) {
    return (probe_term){.x = is_neutral(p, 0.1) ? 1 : 1 + 3.5e-4 * (uniform(p) - 0.5)};
}

static probe_term zero_then_large(probe_place *p) {
    if (p->since < 0) return (probe_term){.x = 1};
    return (probe_term){.x = p->level++ ? 1024 : 0}; /* Each later segment has its own zero. */
}

static probe_term infinity_then_small(probe_place *p) {
    return (probe_term){.x = p->since < 0 ? 1 : p->since == 0 ? INFINITY : 0x1p-10};
}

/* To and fro between the ends of the range, by turns at every element and seldom. Two steps in the
 * same direction are more than the type holds. */
static probe_term far_levels(probe_place *p) {
    if (p->since > 0 && uniform(p) > 0.01) return (probe_term){.x = 1};
    int step = p->level == 0 ? (uniform(p) < 0.5 ? 1 : -1) : -p->level;
    p->level += step;
    return (probe_term){.x = ldexp(1, step * p->reach)};
}

static probe_term nan_term(probe_place *p) {
    return (probe_term){p->since == 0 ? NAN : 1, 0.5};
}

static probe_term infinite_state(probe_place *p) {
    return (probe_term){p->since == 0 ? INFINITY : 1, 0.5};
}

static probe_term nan_factor_on_zero(probe_place *p) {
    return (probe_term){p->since > 0, p->since == 0 && !p->is_first ? NAN : 0.5};
}

static probe_term zero_state(probe_place *p) {
    return (probe_term){p->step == p->length - 1, 1024};
}

static probe_term state_near_one(probe_place *p) {
    return (probe_term){p->is_first, near_one(p).x};
}

static probe_term state_at_far_levels(probe_place *p) {
    return (probe_term){p->is_first, p->is_first ? 1 : far_levels(p).x};
}

/* A loan whose payment is just its interest. */
static probe_term growing(probe_place *p) {
    return (probe_term){p->is_first ? 16000 : -1000, 1.0625};
}

/* Each element leads from one random level to the next, so any run of neighbours comes to the step
 * between two levels, exactly. Elements that are not neighbours round, or leave a float's range. */
static int step_to_level(probe_place *p, int bits) {
    int before = p->level;
    p->level = (int)(test_data_random(&p->random) >> (64 - bits));
    return p->level - before;
}

static probe_term differences(probe_place *p) {
    return (probe_term){.x = step_to_level(p, 24)};
}

static probe_term ratios(probe_place *p) {
    return (probe_term){.x = ldexp(1, step_to_level(p, 6))};
}

/* A one, and then terms that are each too small to change it. */
static probe_term small_terms(probe_place *p) {
    return (probe_term){.x = p->step ? 0x1.fp-25 : 1};
}

// clang-format off
static const probe probes[] = {
    {"infinite terms", PROBE_SUM, RULE_CAUSAL, infinite_terms, 1, PROBE_REAL},
    {"terms of which half are zero", PROBE_SUM, RULE_MONOTONE, masked_terms, 0.25, 0},
    {"an infinite factor", PROBE_PRODUCT, RULE_CAUSAL, infinite_factor, 1, PROBE_REAL},
    {"factors near 1", PROBE_PRODUCT, RULE_MONOTONE | RULE_LOOP, near_one, 1.25, 0},
    {"a zero before large factors", PROBE_PRODUCT, RULE_LOOP, zero_then_large, 1, 0},
    {"an infinity before small factors",
     PROBE_PRODUCT, RULE_LOOP, infinity_then_small, 1, PROBE_REAL},
    {"huge and tiny factors", PROBE_PRODUCT, RULE_LOOP, far_levels, 1, 0},
    {"a NaN term", PROBE_RECURRENCE, RULE_CAUSAL, nan_term, 1, PROBE_REAL | PROBE_ONE_FACTOR},
    {"an infinite state",
     PROBE_RECURRENCE, RULE_LOOP, infinite_state, 1, PROBE_REAL | PROBE_ONE_FACTOR},
    {"a NaN factor on a zero state",
     PROBE_RECURRENCE, RULE_LOOP, nan_factor_on_zero, 0, PROBE_REAL},
    {"large factors on a zero state", PROBE_RECURRENCE, RULE_LOOP, zero_state, 0, PROBE_ONE_FACTOR},
    {"factors near 1", PROBE_RECURRENCE, RULE_LOOP, state_near_one, 1.25, 0},
    {"huge and tiny factors", PROBE_RECURRENCE, RULE_LOOP, state_at_far_levels, 1, 0},
    {"a growing recurrence",
     PROBE_RECURRENCE, RULE_GROWTH, growing, 16000, PROBE_REAL | PROBE_ONE_FACTOR},
    {"terms that cancel unless operands are out of order",
     PROBE_SUM, RULE_ORDER, differences, 0, 0},
    {"factors that cancel unless operands are out of order",
     PROBE_PRODUCT, RULE_ORDER, ratios, 1, 0},
    {"small terms that can be lost beside a large total", PROBE_SUM, RULE_BOUND, small_terms, 0, 0},
    {0},
};
// clang-format on

/* ---- Trials ------------------------------------------------------------- */

typedef struct {
    const call_arguments *call;
    const probe *data;
    unsigned rules;
    ak_type running;
    operand_shape results;
    array_grid src, factors, dst;
    segments cuts;
    int64_t steps, slice_stride, capacity;
} trial;

typedef struct {
    bool has_begun;
    double value, magnitude; /* The latter takes the same steps on magnitudes. */
    int64_t steps;
    double shown; /* The call's result; NaN where it gives none. */
} running;

/* ---- Calls -------------------------------------------------------------- */

static bool is_float(ak_type type) {
    return type >= AK_F32 && type <= AK_C128;
}

static probe_kind kind_of(const call_arguments *call) {
    if (call->operation == AK_RECURRENCE) return PROBE_RECURRENCE;
    return call->op == AK_ADD ? PROBE_SUM : PROBE_PRODUCT;
}

static const ak_array *factors_of(const call_arguments *call) {
    return kind_of(call) == PROBE_RECURRENCE ? call->options->extra : NULL;
}

bool float_rules_govern(const call_arguments *call) {
    return (call->operation == AK_RECURRENCE || call->op == AK_ADD || call->op == AK_MUL) &&
           call->dst && is_float(element_running_type(call));
}

unsigned float_rules_on(ak_device *device) {
    return workbench_is_gpu(device) ? CHOICE_RULES & ~RULE_GROWTH : CHOICE_RULES;
}

bool float_rules_can_probe(const call_arguments *call) {
    const ak_options *options = call->options;
    const ak_array *factors = factors_of(call);
    return !options->map && !options->store && is_float(call->src->type) &&
           !grid_is_broadcast(call->src) && is_float(call->dst->type) &&
           (!factors || is_float(factors->type)) &&
           (!options->init.type || is_float(options->init.type));
}

void float_rules_stand_in(owned_call *made, const call_arguments *call) {
    ak_type type = element_running_type(call);
    owned_call_copy(made, call);
    ak_options *options = &made->options;
    made->src = ak_dense(call->src->device, type, NULL, call->src->rank, call->src->shape);
    *owned_call_add(made, OPERAND_DST) =
        ak_dense(call->src->device, type, NULL, call->dst->rank, call->dst->shape);
    options->map = options->store = NULL;
    options->extra = options->extra_out = NULL;
    options->extra_count = options->extra_out_count = 0;
    if (options->init.type) options->init = ak_scalar(type, NULL);
    if (!factors_of(call)) return;
    *owned_call_add(made, OPERAND_EXTRA) = made->src;
    options->flags &= ~AK_EXCLUSIVE; /* A recurrence takes it only with source text. */
}

/* ---- One slice ---------------------------------------------------------- */

static double rounded(ak_type type, double value) {
    return element_round(type, (element){.real = value}).real;
}

static int reach_of(ak_type type) {
    return type == AK_F16 ? 14 : type == AK_F64 || type == AK_C128 ? 900 : 100;
}

static int64_t position_at(const trial *t, int64_t step) {
    return t->cuts.reverse ? t->src.positions.count - 1 - step : step;
}

static bool restarts_at(const trial *t, int64_t slice, int64_t step) {
    return t->cuts.exist && segments_restart(&t->cuts, slice, position_at(t, step));
}

static running starting_from(const trial *t, const ak_array *start) {
    if (!start->type) return (running){.shown = NAN};
    double value = t->data->start;
    return (running){true, value, fabs(value), .shown = rounded(t->dst.type, value)};
}

static running advanced(const trial *t, running h, probe_term term) {
    if (!h.has_begun) return (running){true, term.x, fabs(term.x), .shown = NAN};
    probe_kind kind = t->data->kind;
    double a = kind == PROBE_SUM ? 1 : kind == PROBE_PRODUCT ? term.x : term.factor;
    double b = kind == PROBE_PRODUCT ? 0 : term.x;
    return (running){true, a * h.value + b, fabs(a) * h.magnitude + fabs(b), h.steps + 1, NAN};
}

/* Where dst has the running value after a step; NULL if nowhere. `runs` counts those that ended. */
static const void *result_after(const trial *t, int64_t slice, int64_t step, int64_t *runs) {
    bool is_exclusive = t->call->options->flags & AK_EXCLUSIVE;
    if (t->results == OPERAND_PER_ELEMENT && !is_exclusive)
        return grid_at(&t->dst, slice, position_at(t, step));
    bool ends = step + 1 == t->src.positions.count || restarts_at(t, slice, step + 1);
    if (is_exclusive) return ends ? NULL : grid_at(&t->dst, slice, position_at(t, step + 1));
    if (!ends) return NULL;
    if (t->results == OPERAND_PER_SLICE) return grid_at(&t->dst, 0, slice);
    if (t->call->options->groups.type) return grid_at(&t->dst, slice, 0);
    int64_t at = t->results == OPERAND_VECTOR ? (*runs)++
                                              : segments_by_offsets(&t->cuts, position_at(t, step));
    return at < 0 || at >= t->capacity ? NULL : grid_at(&t->dst, slice, at);
}

/* A loop's roundings add up like a random walk. They are not judged in sums, whose bound binds only
 * the built-in algorithms, nor in reductions, which may round otherwise. */
static double slack_for(const trial *t, const running *h) {
    if (t->data->rules & (RULE_GROWTH | RULE_ORDER)) return 0;
    if (t->data->rules == RULE_BOUND) return h->magnitude * 1e-4;
    if (t->data->kind == PROBE_SUM || t->results != OPERAND_PER_ELEMENT) return h->magnitude / 8;
    double roundoff = (reach_of(t->running) > 100 ? DBL_EPSILON : FLT_EPSILON) / 2;
    return h->magnitude * roundoff * (64 + 8 * sqrt((double)h->steps));
}

static bool is_near(const trial *t, const running *h) {
    if (isnan(h->value)) return isnan(h->shown);
    double slack = isinf(h->value) ? 0 : slack_for(t, h);
    return h->shown >= rounded(t->dst.type, h->value - slack) &&
           h->shown <= rounded(t->dst.type, h->value + slack);
}

static bool moves_against(const trial *t, double x, double before, double after) {
    if (t->results != OPERAND_PER_ELEMENT) return false;
    if (t->data->kind == PROBE_PRODUCT && element_is_complex(t->running)) return false;
    double direction = t->data->kind == PROBE_SUM ? x : x - 1;
    return (direction >= 0 && after < before) || (direction <= 0 && after > before);
}

static bool judge(const trial *t, int64_t step, double x, const running *before, const running *h) {
    if (t->rules & ~RULE_MONOTONE && !is_near(t, h))
        return failure_describe("with %s, the result at position %" PRId64
                                " is %.9g where a loop's is %.9g",
                                t->data->name, position_at(t, step), h->shown, h->value);
    if (t->rules & RULE_MONOTONE && moves_against(t, x, before->shown, h->shown))
        return failure_describe("with %s, the element %.9g at position %" PRId64
                                " moves the result from %.17g to %.17g",
                                t->data->name, x, position_at(t, step), before->shown, h->shown);
    return true;
}

static void put(const array_grid *grid, int64_t slice, int64_t position, double value) {
    if (grid->type)
        element_store(grid->type, grid_at(grid, slice, position), (element){.real = value});
}

static bool walk(const trial *t, int64_t slice, bool judges) {
    const ak_options *options = t->call->options;
    ak_type steering = t->factors.type ? t->factors.type : t->src.type;
    probe_place place = {.random = (uint64_t)slice,
                         .length = t->steps,
                         .reach = (int)fmin(reach_of(steering), reach_of(t->running))};
    /* In the first of the long segments that test_data_fill makes. */
    int64_t event = 2 + t->steps * 3 / 16 + slice % 3, runs = 0;
    running h = starting_from(t, options->carry_in.type ? &options->carry_in : &options->init);
    for (; place.step < t->steps; place.step++) {
        if (restarts_at(t, slice, place.step)) {
            h = starting_from(t, &options->init);
            place.level = 0;
        }
        place.since = place.step - event;
        place.is_first = !h.has_begun;
        probe_term term = t->data->at(&place);
        if (!judges) {
            put(&t->src, slice, position_at(t, place.step), term.x);
            put(&t->factors, slice, position_at(t, place.step), term.factor);
            h.has_begun = true;
            continue;
        }
        term.x = rounded(t->running, rounded(t->src.type, term.x));
        term.factor = rounded(t->running, rounded(steering, term.factor));
        running before = h;
        h = advanced(t, before, term);
        const void *result = result_after(t, slice, place.step, &runs);
        if (!result) continue;
        h.shown = element_load(t->dst.type, result).real;
        if (!judge(t, place.step, term.x, &before, &h)) return false;
    }
    return true;
}

/* ---- Probing ------------------------------------------------------------ */

static trial trial_of(const call_arguments *call, unsigned rules) {
    uint32_t mask = call->options->axis_mask;
    operand_shape results = workbench_shape(call, OPERAND_DST);
    trial t = {.call = call,
               .running = element_running_type(call),
               .results = results,
               .src = grid_of(call->src, mask),
               .factors = grid_of(factors_of(call), mask),
               .dst = grid_of(call->dst, results == OPERAND_PER_SLICE ? 0 : mask),
               .cuts = segments_of(call->options),
               .slice_stride = 1,
               .capacity = oracle_capacity(call)};
    t.steps = t.src.positions.count;
    if (rules & ~CHOICE_RULES) return t; /* Those are probed in every element. */
    if (results == OPERAND_PER_ELEMENT && t.steps > LONGEST_SCAN) t.steps = LONGEST_SCAN;
    /* It is odd, so that the slices lie in every lane of a vector. */
    t.slice_stride = t.src.slices.count * t.steps / MOST_ELEMENTS | 1;
    return t;
}

static bool suits(const trial *t, const probe *data) {
    const ak_array *factors = factors_of(t->call);
    return data->kind == kind_of(t->call) &&
           !(data->traits & PROBE_REAL && element_is_complex(t->running)) &&
           (data->traits & PROBE_ONE_FACTOR || !factors || !grid_is_broadcast(factors));
}

static void fill_with(const ak_array *array, double value) {
    array_grid grid = grid_of(array, 0);
    element stored = element_convert((element){.real = value}, AK_F64, grid.type);
    for (int64_t at = 0; at < grid.positions.count; at++)
        element_store(grid.type, grid_at(&grid, 0, at), stored);
}

static test_case_verdict run_probe(test_case *subject, const ak_plan *plan, const trial *t) {
    const ak_options *options = t->call->options;
    fill_with(&options->init, t->data->start);
    fill_with(&options->carry_in, t->data->start);
    fill_with(&options->scale, 1);
    fill_with(&options->groups, 0); /* The one group is then its slice. */
    for (int64_t slice = 0; slice < t->src.slices.count; slice += t->slice_stride)
        walk(t, slice, false);
    if (!test_case_run_loan(subject, plan)) return TEST_CASE_FAILED;
    for (int64_t slice = 0; slice < t->src.slices.count; slice += t->slice_stride)
        if (!walk(t, slice, true)) return TEST_CASE_WRONG;
    return TEST_CASE_RIGHT;
}

test_case_verdict float_rules_verify(test_case *subject, const ak_plan *plan, unsigned rules) {
    owned_call loan;
    test_case_verdict verdict = test_case_lend(subject, &loan) ? TEST_CASE_RIGHT : TEST_CASE_FAILED;
    for (const probe *data = probes; !verdict && data->name; data++) {
        trial t = trial_of(&loan.call, rules);
        t.data = data;
        t.rules = rules & data->rules;
        if (t.rules && suits(&t, data)) verdict = run_probe(subject, plan, &t);
    }
    return test_case_take_back(subject) ? verdict : TEST_CASE_FAILED;
}
