/* Floats on which order and long accumulation show. The oracle's data gives the same bits under any
 * grouping, so it cannot tell. */
#include "candidate.h"
#include "check.h"
#include "verify/grid.h"
#include "verify/oracle.h"
#include "verify/owned_call.h"
#include "verify/test_case.h"

#include <inttypes.h>
#include <math.h>

/* A slice's element at a position, and the right result there. */
typedef struct {
    float element;
    double result;
} step;

typedef struct {
    const char *name;
    ak_op op;
    step (*at)(int64_t position);
    double tolerance; /* Relative. */
} series;

typedef struct {
    char name[80];
    const series *data;
    uint64_t seed;
    owned_call made;
} rounding_case;

static double level(int64_t position, int bits) {
    uint64_t state = (uint64_t)position;
    return position < 0 ? 0 : (double)(test_data_random(&state) >> (64 - bits));
}

/* Each element leads from one random level to the next, so any run of neighbours comes to the step
 * between two levels, exactly. Elements that are not neighbours round, or leave a float's range. */
static step difference(int64_t position) {
    return (step){(float)(level(position, 24) - level(position - 1, 24)), level(position, 24)};
}

static step ratio(int64_t position) {
    return (step){(float)exp2(level(position, 6) - level(position - 1, 6)),
                  exp2(level(position, 6))};
}

/* A one, and then terms that are each too small to change it. */
static step small_term(int64_t position) {
    const float small = 0x1.fp-25F;
    return (step){position ? small : 1, 1 + (double)position * small};
}

static const series all_series[] = {
    {"f32 sum that cancels", AK_ADD, difference, 0},
    {"f32 product that cancels", AK_MUL, ratio, 0},
    {"f32 sum of small terms", AK_ADD, small_term, 1e-4},
    {0},
};

static const struct {
    const char *name;
    int32_t operation;
    int64_t columns;
} layouts[] = {
    {"", AK_SCAN, 1},
    {", columns", AK_SCAN, 2},
    {", reduced", AK_REDUCE, 1},
};

static test_case_verdict verify(test_case *subject, const ak_plan *plan, const series *data) {
    owned_call loan;
    if (!test_case_lend(subject, &loan)) return TEST_CASE_FAILED;
    array_grid src = grid_of(&loan.src, AK_AXIS(0)), dst = grid_of(loan.call.dst, AK_AXIS(0));
    for (int64_t at = 0; at < src.positions.count; at++)
        for (int64_t slice = 0; slice < src.slices.count; slice++)
            *(float *)grid_at(&src, slice, at) = data->at(at).element;
    if (!test_case_run_loan(subject, plan)) return TEST_CASE_FAILED;

    int64_t first = src.positions.count - dst.positions.count; /* A reduction has only the last. */
    for (int64_t at = first; at < src.positions.count; at++)
        for (int64_t slice = 0; slice < src.slices.count; slice++) {
            double got = *(float *)grid_at(&dst, slice, at - first), right = data->at(at).result;
            if (fabs(got - right) <= data->tolerance * right) continue;
            test_case_fail("the result at position %" PRId64 " is %.9g and should be %.9g: %s", at,
                           got, right,
                           data->tolerance ? "small terms are lost beside a large total"
                                           : "operands are out of order");
            return TEST_CASE_WRONG;
        }
    return TEST_CASE_RIGHT;
}

/* Every algorithm must keep order, but the bound on a sum's error binds only the built-in ones. */
static void check_one(const char *algorithm, const void *context) {
    const rounding_case *c = context;
    test_case *subject = test_case_create(&c->made.call, c->seed);
    ak_plan *plan = NULL;
    ak_status status = subject ? test_case_plan(subject, algorithm, &plan) : AK_OK;
    test_case_verdict verdict = plan ? verify(subject, plan, c->data) : TEST_CASE_FAILED;
    if (status)
        check_report_no_plan(c->name, algorithm, status);
    else if (verdict == TEST_CASE_WRONG && c->data->tolerance &&
             !candidate_origin_of(&c->made.call, algorithm).is_built_in)
        check_report(c->name, algorithm, CHECK_SKIPPED, test_case_error());
    else
        check_conclude(c->name, algorithm, !verdict);
    test_case_destroy(subject);
    ak_plan_destroy(plan);
}

void check_rounding(check_run *run) {
    for (size_t k = 0; k < sizeof layouts / sizeof *layouts; k++) {
        const int64_t columns = layouts[k].columns,
                      shape[] = {check_length(run) / columns, columns};
        rounding_case c = {.seed = run->seed};
        owned_call_begin(&c.made, layouts[k].operation);
        c.made.src = ak_dense(run->device, AK_F32, NULL, 2, shape);
        c.made.options.axis_mask = columns > 1 ? AK_AXIS(0) : 0;
        c.made.call.dst = &c.made.src;
        if (layouts[k].operation == AK_REDUCE) owned_call_add_dst(&c.made, AK_F32);
        for (c.data = all_series; c.data->name; c.data++) {
            snprintf(c.name, sizeof c.name, "%s%s", c.data->name, layouts[k].name);
            c.made.call.op = c.data->op;
            check_each_algorithm(run, c.name, &c.made.call, check_one, &c);
        }
    }
}
