/* Tests a plan for the contract's rules on float sums, products and recurrences. The oracle's data
 * gives the same bits under any grouping, so it cannot tell. */
#ifndef AKTUNE_FLOAT_RULES_H
#define AKTUNE_FLOAT_RULES_H

#include "owned_call.h"
#include "test_case.h"

/* What the contract promises of floats. */
typedef enum {
    RULE_CAUSAL = 1,   /* An infinity or a NaN shows from its element on, as in any grouping. */
    RULE_MONOTONE = 2, /* A result moves only as its term does. */
    RULE_LOOP = 4,     /* Zeros, infinities, NaNs and the size of errors are a loop's. */
    RULE_GROWTH = 8,   /* On a CPU, a recurrence that grows has a loop's very results. */
    CHOICE_RULES = 15, /* Those that a choice must keep. The rest are for plain calls on f32. */
    RULE_ORDER = 16,   /* Only neighbours are combined. */
    RULE_BOUND = 32    /* A sum of any length is accurate to 1e-4. */
} float_rule;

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
