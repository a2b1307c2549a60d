/* Calls of every kind, compared with the oracle between guard zones. A case on vectors compiles
 * once, for its greatest length, and runs that plan at lengths around its tile. */
#include "candidate.h"
#include "check.h"
#include "cli/console.h"
#include "operations/operation.h"

#include <inttypes.h>
#include <stdlib.h>

/* A case, whose `op` is a real one, and the operation that it is of. */
typedef struct {
    check_run *run;
    const tuner_operation *operation;
    check_case row;
    int64_t greatest; /* Of its lengths. */
    owned_call longest;
} operation_case;

/* Several tiles of the size that suits the device, which for a CPU is that of a cache. */
static int64_t check_length(const check_run *run) {
    if (run->large) return (1 << 24) + 77;
    return strcmp(ak_device_get(run->device, "backend"), "cuda") ? 600011 : 40009;
}

static int64_t setting_of(const char *algorithm, const char *name) {
    const char *found = strstr(algorithm, name);
    return found ? strtoll(found + strlen(name), NULL, 10) : 0;
}

/* Where the settings do not tell, a tile is most likely a power of two. */
static int64_t tile_of(const ak_plan *plan) {
    const char *algorithm = ak_plan_get(plan, "algorithm");
    int64_t tile =
        setting_of(algorithm, " block_size=") * setting_of(algorithm, " items_per_thread=");
    return tile > 1 && tile <= INT32_MAX ? tile : 1 << 15;
}

/* Compares the plan with the oracle or, given `rules`, tests it for those. */
static test_case_verdict verify(const operation_case *c, const ak_plan *plan, int64_t length,
                                unsigned rules) {
    owned_call made;
    tuner_operation_describe(c->operation, &c->row, c->run->device, length, &made);
    test_case *subject = test_case_create(&made.call, c->run->seed + (uint64_t)length);
    if (!subject) return TEST_CASE_FAILED;
    test_case_verdict verdict =
        rules ? float_rules_verify(subject, plan, rules) : test_case_verify(subject, plan);
    test_case_destroy(subject);
    return verdict;
}

static bool verify_lengths(const operation_case *c, const ak_plan *plan) {
    int64_t tile = tile_of(plan);
    const int64_t lengths[] = {
        0, 1, 2, 33, tile - 1, tile, tile + 1, 2 * tile + 1, tile * tile + 1, c->greatest};
    const size_t last = sizeof lengths / sizeof *lengths - 1;
    for (size_t k = c->row.shape[0] ? last : 0; k <= last; k++)
        if (lengths[k] <= c->greatest && verify(c, plan, lengths[k], 0))
            return test_case_fail("at length %" PRId64 ": %s", lengths[k], test_case_error());
    return true;
}

/* Any algorithm may be named, so only the built-in ones must keep the rules that depend on the
 * grouping, and only Auto's choice the one for CPUs. */
static unsigned rules_that_bind(const call_arguments *call, const char *algorithm) {
    candidate_origin origin = candidate_origin_of(call, algorithm);
    if (!origin.is_built_in) return RULE_CAUSAL;
    if (!origin.is_reproducible) return RULE_CAUSAL | RULE_LOOP;
    json_auto_t *automatic = NULL;
    candidate_generate(call, NULL, &automatic);
    bool is_chosen = member_is(automatic, "algorithm", algorithm);
    return is_chosen ? float_rules_on(call->src->device) : CHOICE_RULES & ~RULE_GROWTH;
}

static bool breaks(const operation_case *c, const ak_plan *plan, unsigned rules) {
    return verify(c, plan, c->greatest, rules) ||
           (!c->row.shape[0] && (verify(c, plan, 4, rules) || verify(c, plan, 77, rules)));
}

static void verify_float_rules(const operation_case *c, const ak_plan *plan) {
    const char *algorithm = ak_plan_get(plan, "algorithm");
    unsigned binding = rules_that_bind(&c->longest.call, algorithm);
    /* The author of an algorithm will want to know all that the tuner asks. */
    unsigned others =
        ~binding & (binding == RULE_CAUSAL ? float_rules_on(c->run->device) : RULE_MONOTONE);
    char name[128];
    snprintf(name, sizeof name, "%s: float rules", c->row.name);
    bool keeps = !breaks(c, plan, binding);
    if (keeps && others && breaks(c, plan, others)) {
        test_case_fail("%s; so it runs only when it is named", test_case_error());
        check_report(name, algorithm, CHECK_SKIPPED, test_case_error());
    } else {
        check_conclude(name, plan, keeps);
    }
}

/* Every algorithm must keep order, but the bound on a sum's error binds only the built-in ones. */
static void verify_one_rule(const ak_plan *plan, const void *context) {
    const operation_case *c = context;
    const char *algorithm = ak_plan_get(plan, "algorithm");
    test_case_verdict verdict = verify(c, plan, c->greatest, c->row.rule);
    if (verdict == TEST_CASE_WRONG && c->row.rule == RULE_BOUND &&
        !candidate_origin_of(&c->longest.call, algorithm).is_built_in)
        check_report(c->row.name, algorithm, CHECK_SKIPPED, test_case_error());
    else
        check_conclude(c->row.name, plan, !verdict);
}

static void verify_all(const ak_plan *plan, const void *context) {
    const operation_case *c = context;
    bool is_right = verify_lengths(c, plan);
    check_conclude(c->row.name, plan, is_right);
    if (is_right && float_rules_govern(&c->longest.call)) verify_float_rules(c, plan);
}

/* A callback needs no compiler, but serves only the host's own algorithm. */
static ak_status choose_operator(operation_case *c) {
    const char *algorithm = c->run->algorithm;
    json_auto_t *name =
        script_call("search.space", "variant_of", "[s]", algorithm ? algorithm : "partitioned");
    bool as_callback = !c->run->device && !strcmp(json_string_value(name), "partitioned");
    if (c->operation->takes == TAKES_STEP) return affine_step(&c->row.op);
    return c->row.op == AFFINE ? affine_op(as_callback, &c->row.op) : AK_OK;
}

static void check_row(check_run *run, const tuner_operation *operation, const check_case *row) {
    operation_case c = {run, operation, *row, .greatest = check_length(run)};
    if (row->features & SHORT) c.greatest = 1000;
    if (row->shape[0]) c.greatest = row->shape[row->axis];
    ak_status status = choose_operator(&c);
    tuner_operation_describe(operation, &c.row, run->device, c.greatest, &c.longest);
    const char *wishes = row->features & SMALL_TILES ? "block_size=32 items_per_thread=1" : NULL;
    if (status)
        check_report_no_plan(row->name, "", status);
    else
        check_each_algorithm(run, row->name, &c.longest.call, wishes,
                             row->rule ? verify_one_rule : verify_all, &c);
}

void check_against_oracle(check_run *run) {
    const tuner_operation *operation;
    for (int32_t id = 1; (operation = tuner_operation_find(id)); id++) {
        /* A step over host arrays is another device's to run. */
        if (operation->takes == TAKES_STEP && !run->device && !run->algorithm) continue;
        for (const check_case *row = operation->cases; row->name; row++)
            check_row(run, operation, row);
    }
}
