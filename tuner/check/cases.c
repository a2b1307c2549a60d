/* Calls of every kind, compared with the oracle between guard zones. A case on vectors compiles
 * once, for its greatest length, and runs that plan at lengths around its tile. */
#include "candidate.h"
#include "check.h"
#include "operations/operation.h"
#include "search/space.h"
#include "verify/float_rules.h"
#include "verify/grid.h"
#include "verify/oracle.h"
#include "verify/test_case.h"

#include <inttypes.h>
#include <string.h>

/* A case, the operation that it is of, and the operator that stands for its `op`. */
typedef struct {
    check_run *run;
    const tuner_operation *operation;
    const check_case *row;
    ak_op op;
} operation_case;

/* ---- From a case to a call ---------------------------------------------- */

static void add_features(const check_case *c, owned_call *made) {
    ak_options *options = &made->options;
    ak_device *device = made->src.device;
    if (c->features & IN_PLACE) made->call.dst = &made->src;
    if (c->features & WITH_INIT) options->init = ak_scalar(c->type, NULL);
    if (c->features & WITH_SCALE) options->scale = ak_scalar(c->type, NULL);
    if (c->features & WITH_CARRIES)
        options->carry_in = options->carry_out =
            owned_call_array(made, OPERAND_PER_SLICE, made->dst.type);
    if (c->features & WITH_INDICES) owned_call_add_shaped(made, OPERAND_INDICES, AK_I32);
    if (c->features & WITH_COLUMNS) {
        owned_call_add_column(made, AK_F64);
        owned_call_add_column(made, AK_U8);
    }
    if (c->features & WITH_WORKSPACE) options->workspace = ak_vector(device, AK_U8, NULL, 1);
    if (c->features & STRIDED) {
        made->src.strides[0] *= -2;
        made->dst.strides[0] *= 3;
    }
    if (c->features & UNALIGNED) {
        made->src.offset = (int64_t)ak_type_size(c->type);
        made->dst.offset = 3 * (int64_t)ak_type_size(made->dst.type);
        if (options->workspace.type) options->workspace.offset = 4;
    }
}

static void describe(const operation_case *c, int64_t length, owned_call *made) {
    const check_case *row = c->row;
    ak_device *device = c->run->device;
    owned_call_begin(made, c->operation->id);
    made->call.op = c->op;
    made->src = row->shape[0] ? ak_dense(device, row->type, NULL, 2, row->shape)
                              : ak_vector(device, row->type, NULL, length);
    made->options.flags = row->flags;
    made->options.axis_mask = row->shape[0] ? AK_AXIS(row->axis) : 0;
    tuner_operation_add_segments(made, row->features, 100);
    c->operation->add_outputs(made, row->dst_type);
    add_features(row, made);
}

/* ---- Lengths ------------------------------------------------------------ */

static int64_t greatest_length(const operation_case *c) {
    return c->row->features & SHORT ? 1000 : check_length(c->run);
}

static int64_t setting_of(const char *algorithm, const char *name) {
    json_auto_t *value = space_setting(algorithm, name);
    return json_integer_value(value);
}

/* Where the settings do not tell, a tile is most likely a power of two. */
static int64_t tile_of(const ak_plan *plan) {
    const char *algorithm = ak_plan_get(plan, "algorithm");
    int64_t tile = setting_of(algorithm, "block_size") * setting_of(algorithm, "items_per_thread");
    return tile > 1 && tile <= INT32_MAX ? tile : 1 << 15;
}

/* ---- Running ------------------------------------------------------------ */

static bool verify(const operation_case *c, const ak_plan *plan, int64_t length) {
    owned_call made;
    describe(c, length, &made);
    test_case *subject = test_case_create(&made.call, c->run->seed + (uint64_t)length);
    bool right = subject && test_case_verify(subject, plan) == TEST_CASE_RIGHT;
    test_case_destroy(subject);
    if (right) return true;
    char detail[2048];
    snprintf(detail, sizeof detail, "at length %" PRId64 ": %s",
             grid_of(&made.src, made.options.axis_mask).positions.count, test_case_error());
    check_report(c->row->name, ak_plan_get(plan, "algorithm"), CHECK_FAILED, detail);
    return false;
}

static bool verify_lengths(const operation_case *c, const ak_plan *plan) {
    int64_t tile = tile_of(plan), greatest = greatest_length(c);
    const int64_t shorter[] = {
        0, 1, 2, 33, tile - 1, tile, tile + 1, 2 * tile + 1, tile * tile + 1};
    for (size_t k = 0; !c->row->shape[0] && k < sizeof shorter / sizeof *shorter; k++)
        if (shorter[k] < greatest && !verify(c, plan, shorter[k])) return false;
    if (!verify(c, plan, greatest)) return false;
    check_report(c->row->name, ak_plan_get(plan, "algorithm"), CHECK_PASSED, "");
    return true;
}

/* Any algorithm may be named, so only the built-in ones must keep the rules that depend on the
 * grouping, and only Auto's choice the one for CPUs. */
static unsigned rules_that_bind(const call_arguments *call, const char *algorithm) {
    candidate_origin origin = candidate_origin_of(call, algorithm);
    if (!origin.is_built_in) return RULE_CAUSAL;
    if (!origin.is_reproducible) return RULE_CAUSAL | RULE_LOOP;
    ak_status status;
    json_auto_t *automatic = candidate_describe(call, NULL, "", &status);
    bool is_chosen = member_is(automatic, "algorithm", algorithm);
    return is_chosen ? float_rules_on(call->src->device) : ALL_RULES & ~RULE_GROWTH;
}

/* The first breach of these rules; NULL if there is none. */
static const char *find_breach(const operation_case *c, const ak_plan *plan, unsigned rules) {
    const int64_t greatest = greatest_length(c), lengths[] = {greatest, 4, 77};
    const char *breach = NULL;
    for (size_t k = 0; !breach && k < (c->row->shape[0] ? 1 : 3); k++) {
        owned_call made;
        describe(c, lengths[k], &made);
        test_case *subject = test_case_create(&made.call, c->run->seed);
        if (!subject) return test_case_error();
        if (float_rules_verify(subject, plan, rules)) breach = test_case_error();
        test_case_destroy(subject);
    }
    return breach;
}

static void verify_float_rules(const operation_case *c, const ak_plan *plan) {
    owned_call made;
    describe(c, greatest_length(c), &made);
    if (!float_rules_govern(&made.call)) return;
    const char *algorithm = ak_plan_get(plan, "algorithm");
    unsigned binding = rules_that_bind(&made.call, algorithm), others = ~binding;
    if (binding == RULE_CAUSAL) /* Its author will want to know all that the tuner asks. */
        others &= float_rules_on(c->run->device);
    else
        others &= RULE_MONOTONE;

    char name[128], detail[700] = "";
    snprintf(name, sizeof name, "%s: float rules", c->row->name);
    check_outcome outcome = CHECK_PASSED;
    const char *breach = find_breach(c, plan, binding);
    if (breach) {
        outcome = CHECK_FAILED;
        snprintf(detail, sizeof detail, "%s", breach);
    } else if (others && (breach = find_breach(c, plan, others))) {
        outcome = CHECK_SKIPPED;
        snprintf(detail, sizeof detail, "%s; so it runs only when it is named", breach);
    }
    check_report(name, algorithm, outcome, detail);
}

static ak_status make_plan(const operation_case *c, const char *algorithm, ak_plan **plan) {
    owned_call made;
    describe(c, greatest_length(c), &made);
    made.options.algorithm = algorithm;
    return ak_plan_create(made.call.operation, made.call.dst, &made.src, c->op, &made.options,
                          plan);
}

/* A callback needs no compiler, but serves only the host's own algorithm. */
static ak_status choose_operator(operation_case *c, const char *algorithm) {
    c->op = c->row->op;
    bool as_callback = !c->run->device && (!algorithm || space_is_named(algorithm, "partitioned"));
    if (c->operation->takes == TAKES_STEP) return affine_step(&c->op);
    return c->row->op == AFFINE ? affine_op(as_callback, &c->op) : AK_OK;
}

static void check_one(const char *algorithm, const void *context) {
    operation_case own = *(const operation_case *)context, *c = &own;
    ak_plan *plan = NULL;
    ak_status status = choose_operator(c, algorithm);
    if (!status && c->row->features & SMALL_TILES && !strchr(algorithm, '=')) {
        char small[256];
        snprintf(small, sizeof small, "%s block_size=32 items_per_thread=1", algorithm);
        if (make_plan(c, small, &plan)) plan = NULL; /* It need not have these settings. */
    }
    if (!status && !plan) status = make_plan(c, algorithm, &plan);
    if (status)
        check_report_no_plan(c->row->name, algorithm, status);
    else if (verify_lengths(c, plan))
        verify_float_rules(c, plan);
    ak_plan_destroy(plan);
}

void check_against_oracle(check_run *run) {
    operation_case c = {.run = run};
    for (int32_t id = 1; (c.operation = tuner_operation_find(id)); id++) {
        /* A step over host arrays is another device's to run. */
        if (c.operation->takes == TAKES_STEP && !run->device && !run->algorithm) continue;
        for (c.row = c.operation->cases; c.row->name; c.row++) {
            owned_call made;
            ak_status status = choose_operator(&c, NULL);
            describe(&c, greatest_length(&c), &made);
            if (status)
                check_report_no_plan(c.row->name, "", status);
            else
                check_each_algorithm(run, c.row->name, &made.call, check_one, &c);
        }
    }
}
