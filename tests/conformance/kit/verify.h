/* Runs a call and judges it: outputs against the oracle, and every other byte for being as it was.
 */
#ifndef VERIFY_H
#define VERIFY_H

#include "oracle.h"

/* A scan that names no algorithm gets the rig's contender. */
call call_of(int32_t operation, const ak_array *dst, const ak_array *src, ak_op op,
             const ak_options *options);
void call_print(const call *c);

ak_status call_run(const call *c);
ak_status call_plan(const call *c, ak_plan **plan);

/* Judges a call that has been run and gave `status`. */
void verify_outcome(const call *c, ak_status status);

/* Each runs and judges a call, and returns dst. */
const ak_array *verify(const call *c);
const ak_array *verify_scan(const ak_array *dst, const ak_array *src, ak_op op,
                            const ak_options *options);

/* The same into a new dst of `type`. */
const ak_array *scanned(ak_type type, const ak_array *src, ak_op op, const ak_options *options);
const ak_array *reduced(ak_type type, const ak_array *src, ak_op op, const ak_options *options);

/* A workspace that is just large enough for the plan, `shift` bytes off alignment, full of 0xff. */
ak_array workspace_for(const ak_plan *plan, int shift);

/* Compares an array, as last verified or accepted, with literal values. */
#define assert_holds(array, ...)                                                                   \
    verify_values(array, NUMBERS(__VA_ARGS__), COUNT(NUMBERS(__VA_ARGS__)), __FILE__, __LINE__)
void verify_values(const ak_array *array, const long double *values, size_t count, const char *file,
                   int line);

/* The call must fail with that status, say `words`, and write nothing. */
#define assert_refused(call, status, words) verify_refusal(call, status, words, __FILE__, __LINE__)
void verify_refusal(ak_status status, ak_status expected, const char *words, const char *file,
                    int line);

#endif
