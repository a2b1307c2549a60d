/* A call made real: its arrays on their device between guard zones, filled by the oracle, and the
 * result that they must give. */
#ifndef AKTUNE_SPECIMEN_H
#define AKTUNE_SPECIMEN_H

#include "workbench.h"

typedef struct specimen specimen;

/* Describes this thread's latest failure of a function here, a wrong result included. */
const char *specimen_error(void);

/* Takes the layout of the arrays, and the `offset` of each as a misalignment; of their data only
 * that of `neutral`, if any. The call is in place if dst and src are one pointer. Its strings and
 * its device must outlive the specimen. A workspace grows to fit each plan that is verified.
 * NULL on failure. */
specimen *specimen_create(const workbench_call *call, uint64_t seed);
void specimen_destroy(specimen *subject);

/* The same call with data, for ak_plan_create and workbench functions. */
const workbench_call *specimen_call(const specimen *subject);

/* Compiles the call with this algorithm; NULL is Auto. */
ak_status specimen_plan(const specimen *subject, const char *algorithm, ak_plan **plan);

/* Gives the arrays their spare copies, as rotation.h has them, unless that is done already. */
ak_status specimen_make_spares(specimen *subject);

/* Queues one run, for timing, on the copies whose turn it is. In place, each run scans the result
 * of an earlier one: see specimen_reset. */
ak_status specimen_run(specimen *subject, const ak_plan *plan);

/* Spoils the outputs and the workspace; in place, restores the input. */
bool specimen_reset(specimen *subject);

typedef enum {
    SPECIMEN_RIGHT,
    SPECIMEN_WRONG,       /* An output differs from what was expected. */
    SPECIMEN_STRAY_WRITE, /* A guard zone or an input changed. */
    SPECIMEN_FAILED       /* The library reported an error. */
} specimen_verdict;

/* Resets, runs the plan and compares. Where the oracle does not know the call, the first result
 * becomes the expected one: begin with the plan that you trust most. */
specimen_verdict specimen_verify(specimen *subject, const ak_plan *plan);

/* The bytes that a run must read and write. For findall it is known after a verification. */
int64_t specimen_bytes_moved(const specimen *subject);

#endif
