/* Floats on which a careless grouping gives what a loop never would. */
#include "float_rules.h"
#include "oracle.h"

#include <math.h>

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

// clang-format off
const probe probes[] = {
    {"infinite terms", PROBE_SUM, RULE_CAUSAL, infinite_terms, 1, PROBE_NOT_FINITE},
    {"terms of which half are zero", PROBE_SUM, RULE_MONOTONE, masked_terms, 0.25, 0},
    {"an infinite factor", PROBE_PRODUCT, RULE_CAUSAL, infinite_factor, 1, PROBE_NOT_FINITE},
    {"factors near 1", PROBE_PRODUCT, RULE_MONOTONE | RULE_LOOP, near_one, 1.25, 0},
    {"a zero before large factors", PROBE_PRODUCT, RULE_LOOP, zero_then_large, 1, 0},
    {"an infinity before small factors",
     PROBE_PRODUCT, RULE_LOOP, infinity_then_small, 1, PROBE_NOT_FINITE},
    {"huge and tiny factors", PROBE_PRODUCT, RULE_LOOP, far_levels, 1, 0},
    {"a NaN term", PROBE_RECURRENCE, RULE_CAUSAL, nan_term, 1, PROBE_NOT_FINITE | PROBE_ONE_FACTOR},
    {"an infinite state",
     PROBE_RECURRENCE, RULE_LOOP, infinite_state, 1, PROBE_NOT_FINITE | PROBE_ONE_FACTOR},
    {"a NaN factor on a zero state",
     PROBE_RECURRENCE, RULE_LOOP, nan_factor_on_zero, 0, PROBE_NOT_FINITE},
    {"large factors on a zero state", PROBE_RECURRENCE, RULE_LOOP, zero_state, 0, PROBE_ONE_FACTOR},
    {"factors near 1", PROBE_RECURRENCE, RULE_LOOP, state_near_one, 1.25, 0},
    {"huge and tiny factors", PROBE_RECURRENCE, RULE_LOOP, state_at_far_levels, 1, 0},
    {"a growing recurrence", PROBE_RECURRENCE, RULE_GROWTH, growing, 16000, PROBE_ONE_FACTOR},
    {0},
};
// clang-format on
