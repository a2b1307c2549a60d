/* Conformance checks of a device or of one variant. cases.lua decides what is asked.
 *
 * A request has a "step", the "device", the "seed", and as "case" a draft of that length:
 *   "plan", with a "length" and an "algorithm"  makes the plan that the next tries run
 *   "try", with a "length", and "rules" or 0    compares it with the oracle, or tests the rules
 *   "stream", "graph" or "past_32_bits", with an "algorithm"   runs a whole case of its own
 * A reply's "status" is "passed", "failed" or "skipped". It has a "reason", and the plan's whole
 * "algorithm" if there is one. */
#ifndef AKTUNE_CHECK_H
#define AKTUNE_CHECK_H

#include "workbench.h"

/* These return replies. */
json_t *check_serve(json_t *request);
json_t *check_cuda_stream(ak_device *device, const char *algorithm, bool captures);
json_t *check_past_32_bits(ak_device *device, const char *algorithm);

/* Passed, or failed with test_case_error(). The plan may be NULL. */
json_t *check_conclude(const ak_plan *plan, bool is_right);

/* For a failure of the library: a refusal skips the case, and anything else fails it. */
json_t *check_abandon(ak_status status);

#endif
