/* Tests a plan for the contract's rules on float sums, products and recurrences. The oracle's data
 * gives the same bits under any grouping, so it cannot tell. */
#ifndef AKTUNE_FLOAT_RULES_H
#define AKTUNE_FLOAT_RULES_H

#include "test_case.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { PROBE_SUM, PROBE_PRODUCT, PROBE_RECURRENCE } probe_kind;

/* What the contract promises of floats. */
typedef enum {
    RULE_CAUSAL = 1,   /* An infinity or a NaN shows from its element on, as in any grouping. */
    RULE_MONOTONE = 2, /* A result moves only as its term does. */
    RULE_LOOP = 4,     /* Zeros, infinities, NaNs and the size of errors are a loop's. */
    RULE_GROWTH = 8,   /* On a CPU, a recurrence that grows has a loop's very results. */
    ALL_RULES = 15
} float_rule;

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
        PROBE_NOT_FINITE = 1, /* Complex numbers have no rule for that. */
        PROBE_ONE_FACTOR = 2  /* So it serves factors that are broadcast. */
    } traits;
} probe;

extern const probe probes[]; /* Up to one with no name. */

bool float_rules_govern(const call_arguments *call);

/* Those that Auto must keep on this device. */
unsigned float_rules_on(ak_device *device);

/* Whether the probes' floats reach the running value, and come out of it, as they are. */
bool float_rules_can_probe(const call_arguments *call);

/* Makes the nearest call to a governed one that can be probed. */
void float_rules_stand_in(owned_call *made, const call_arguments *call);

/* Runs the plan on each probe of these `rules`. The test case is as before afterwards. */
test_case_verdict float_rules_verify(test_case *subject, const ak_plan *plan, unsigned rules);

#endif
