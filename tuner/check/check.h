/* Conformance checks of a device or of one variant, for aktune check. */
#ifndef AKTUNE_CHECK_H
#define AKTUNE_CHECK_H

#include "workbench.h"

typedef enum { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED } check_outcome;

typedef struct {
    ak_device *device;
    const char *algorithm; /* The only one to check; NULL for all of the device's. */
    bool large;            /* Long arrays too, which a simulator could not finish. */
    uint64_t seed;
} check_run;

/* Tells aktune of a case. `detail` says why it failed or was skipped. */
void check_report(const char *name, const char *algorithm, check_outcome outcome,
                  const char *detail);

/* Reports a case as passed, or as failed with test_case_error(). */
void check_conclude(const char *name, const ak_plan *plan, bool is_right);

/* For suites: calls `check` with a plan of run->algorithm, or else of each variant of the device
 * that can run the call. `wishes` are NULL, or settings for those that take them. */
typedef void check_action(const ak_plan *plan, const void *context);
void check_each_algorithm(check_run *run, const char *name, const call_arguments *call,
                          const char *wishes, check_action *check, const void *context);

/* Reports a plan that could not be made: a refusal skips the case, anything else fails it. */
void check_report_no_plan(const char *name, const char *algorithm, ak_status status);

/* ---- The suites --------------------------------------------------------- */

void check_against_oracle(check_run *run);
void check_cuda_streams(check_run *run);
void check_past_32_bits(check_run *run);

#endif
