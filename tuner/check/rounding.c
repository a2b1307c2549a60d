/* Floats on which order and long accumulation show. The oracle's data gives the same bits under any
 * grouping, so it cannot tell. */
#include "candidate.h"
#include "check.h"
#include "verify/test_data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    const char *name;
    int32_t operation;
    int64_t columns;
} layout;

typedef struct {
    char name[80];
    const series *data;
    call_arguments call;
    ak_array src, dst; /* On the device; `values` is the host's copy of either. */
    float *values;
    int64_t length, columns;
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
};

static const layout layouts[] = {
    {"", AK_SCAN, 1},
    {", columns", AK_SCAN, 2},
    {", reduced", AK_REDUCE, 1},
};

static ak_array on_host(const rounding_case *c, const ak_array *like) {
    return ak_dense(NULL, AK_F32, c->values, like->rank, like->shape);
}

static ak_status run_case(const rounding_case *c, const char *algorithm) {
    for (int64_t position = 0; position < c->length; position++)
        for (int64_t column = 0; column < c->columns; column++)
            c->values[position * c->columns + column] = c->data->at(position).element;
    ak_options options = *c->call.options;
    options.algorithm = algorithm;
    ak_array input = on_host(c, &c->src), output = on_host(c, &c->dst);
    ak_plan *plan = NULL;
    ak_status status = ak_copy(&c->src, &input);
    if (!status)
        status = ak_plan_create(c->call.operation, &c->dst, &c->src, c->call.op, &options, &plan);
    if (!status) status = ak_plan_run(plan, &c->dst, &c->src, NULL);
    ak_plan_destroy(plan);
    return status ? status : ak_copy(&output, &c->dst);
}

static bool find_error(const rounding_case *c, char *detail, size_t size) {
    int64_t first = c->dst.rank == c->src.rank ? 0 : c->length - 1;
    for (int64_t at = 0; at < (c->length - first) * c->columns; at++) {
        int64_t position = first + at / c->columns;
        double right = c->data->at(position).result;
        if (fabs(c->values[at] - right) <= c->data->tolerance * right) continue;
        snprintf(detail, size, "the result at position %" PRId64 " is %.9g and should be %.9g: %s",
                 position, c->values[at], right,
                 c->data->tolerance ? "small terms are lost beside a large total"
                                    : "operands are out of order");
        return true;
    }
    return false;
}

/* Every algorithm must keep order, but the bound on a sum's error binds only the built-in ones. */
static void check_one(check_run *run, const char *algorithm, const void *context) {
    const rounding_case *c = context;
    char detail[200] = "";
    ak_status status = run_case(c, algorithm);
    if (status)
        check_report_no_plan(run, c->name, algorithm, status);
    else if (!find_error(c, detail, sizeof detail))
        run->report(run, c->name, algorithm, CHECK_PASSED, "");
    else if (c->data->tolerance && !candidate_origin_of(&c->call, algorithm).is_built_in)
        run->report(run, c->name, algorithm, CHECK_SKIPPED, detail);
    else
        run->report(run, c->name, algorithm, CHECK_FAILED, detail);
}

static void check_layout(check_run *run, const layout *how, float *values, void *memory,
                         int64_t count) {
    const ak_options *options = AK_WITH(.axis_mask = how->columns > 1 ? AK_AXIS(0) : 0);
    rounding_case c = {.values = values, .length = count / how->columns, .columns = how->columns};
    c.src = c.dst = ak_dense(run->device, AK_F32, memory, 2, (int64_t[]){c.length, c.columns});
    if (how->operation == AK_REDUCE) {
        c.dst = ak_vector(run->device, AK_F32, memory, 1);
        c.dst.offset = count * (int64_t)sizeof(float);
    }
    for (c.data = all_series; c.data < all_series + sizeof all_series / sizeof *all_series;
         c.data++) {
        snprintf(c.name, sizeof c.name, "%s%s", c.data->name, how->name);
        c.call = (call_arguments){how->operation, &c.dst, &c.src, c.data->op, options};
        check_each_algorithm(run, c.name, &c.call, check_one, &c);
    }
}

void check_rounding(check_run *run) {
    int64_t count = check_length(run);
    float *values = malloc((size_t)count * sizeof *values);
    void *memory = NULL;
    if (!values || ak_alloc(run->device, (size_t)(count + 1) * sizeof *values, &memory))
        run->report(run, "rounding", "", CHECK_FAILED, "out of memory");
    for (size_t k = 0; memory && k < sizeof layouts / sizeof *layouts; k++)
        check_layout(run, &layouts[k], values, memory, count);
    ak_free(run->device, memory);
    free(values);
}
