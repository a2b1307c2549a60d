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

static bool is_broadcast(const ak_array *array) {
    bool repeats = !array->rank;
    for (int axis = 0; axis < array->rank; axis++)
        repeats |= !array->strides[axis] && array->shape[axis] > 1;
    return repeats;
}

bool float_rules_govern(const call_arguments *call) {
    return (call->operation == AK_RECURRENCE || call->op == AK_ADD || call->op == AK_MUL) &&
           call->dst && is_float(element_running_type(call));
}

unsigned float_rules_on(ak_device *device) {
    return workbench_is_gpu(device) ? ALL_RULES & ~RULE_GROWTH : ALL_RULES;
}

bool float_rules_can_probe(const call_arguments *call) {
    const ak_options *options = call->options;
    const ak_array *factors = factors_of(call);
    return !options->map && !options->store && is_float(call->src->type) &&
           !is_broadcast(call->src) && is_float(call->dst->type) &&
           (!factors || is_float(factors->type)) &&
           (!options->init.type || is_float(options->init.type));
}

void float_rules_stand_in(owned_call *made, const call_arguments *call) {
    ak_type type = element_running_type(call);
    owned_call_copy(made, call);
    ak_options *options = &made->options;
    made->src = ak_dense(call->src->device, type, NULL, call->src->rank, call->src->shape);
    owned_call_add_dst(made, type);
    options->map = options->store = NULL;
    options->extra = NULL;
    options->extra_count = 0;
    if (options->init.type) options->init = ak_scalar(type, NULL);
    if (factors_of(call)) *owned_call_add(made, OPERAND_EXTRA) = made->src;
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
    int64_t at = t->results == OPERAND_VECTOR ? (*runs)++
                                              : segments_by_offsets(&t->cuts, position_at(t, step));
    return at < 0 || at >= t->capacity ? NULL : grid_at(&t->dst, slice, at);
}

/* A loop's roundings add up like a random walk. They are not judged in sums, whose bound binds only
 * the built-in algorithms, nor in reductions, which may round otherwise. */
static double slack_for(const trial *t, const running *h) {
    if (t->data->rules == RULE_GROWTH) return 0;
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
        return test_case_fail("with %s, the result at position %" PRId64
                              " is %.9g where a loop's is %.9g",
                              t->data->name, position_at(t, step), h->shown, h->value);
    if (t->rules & RULE_MONOTONE && moves_against(t, x, before->shown, h->shown))
        return test_case_fail("with %s, the element %.9g at position %" PRId64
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

static trial trial_of(const call_arguments *call) {
    uint32_t mask = call->options->axis_mask;
    operand_shape results = workbench_shape(call, OPERAND_DST);
    trial t = {.call = call,
               .running = element_running_type(call),
               .results = results,
               .src = grid_of(call->src, mask),
               .factors = grid_of(factors_of(call), mask),
               .dst = grid_of(call->dst, results == OPERAND_PER_SLICE ? 0 : mask),
               .cuts = segments_of(call->options),
               .capacity = oracle_capacity(call)};
    t.steps = t.src.positions.count;
    if (results == OPERAND_PER_ELEMENT && t.steps > LONGEST_SCAN) t.steps = LONGEST_SCAN;
    /* It is odd, so that the slices lie in every lane of a vector. */
    t.slice_stride = t.src.slices.count * t.steps / MOST_ELEMENTS | 1;
    return t;
}

static bool suits(const trial *t, const probe *data) {
    const ak_array *factors = factors_of(t->call);
    return data->kind == kind_of(t->call) &&
           !(data->traits & PROBE_NOT_FINITE && element_is_complex(t->running)) &&
           !(data->rules == RULE_GROWTH && element_is_complex(t->running)) &&
           (data->traits & PROBE_ONE_FACTOR || !factors || !is_broadcast(factors));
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
        trial t = trial_of(&loan.call);
        t.data = data;
        t.rules = rules & data->rules;
        if (t.rules && suits(&t, data)) verdict = run_probe(subject, plan, &t);
    }
    return test_case_take_back(subject) ? verdict : TEST_CASE_FAILED;
}
