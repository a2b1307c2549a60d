/* A call made real: its arrays on their device between guard zones, filled by the oracle, and the
 * result that they must give. */
#ifndef AKTUNE_TEST_CASE_H
#define AKTUNE_TEST_CASE_H

#include "workbench.h"

typedef struct test_case test_case;
struct owned_call; /* Its header is not for C++, as this one is. */

/* Whether the library succeeded. If not, its message becomes failure_text(), as do those of the
 * functions below, a wrong result included. */
bool test_case_succeeds(ak_status status);

/* Takes the layout of the arrays, and the `offset` of each as a misalignment; of their data only
 * that of `neutral`, if any. The call is in place if dst and src are one pointer. Its strings and
 * its device must outlive the test case. A workspace grows to fit each plan that is verified.
 * NULL on failure. */
test_case *test_case_create(const call_arguments *call, uint64_t seed);
void test_case_destroy(test_case *subject);

/* Has the oracle work out the result now, if it can, and not in the first test_case_verify. */
void test_case_solve(test_case *subject);

/* The same call with data, for ak_plan_create and workbench functions. */
const call_arguments *test_case_call(const test_case *subject);

/* Gives the arrays their spare copies, as cold_buffers has them, unless that is done already. */
ak_status test_case_make_spares(test_case *subject);

/* Queues one run, for timing, on the copies whose turn it is. In place, each run scans the result
 * of an earlier one: see test_case_reset. */
ak_status test_case_run(test_case *subject, const ak_plan *plan);

/* Whether a run leaves an input on which the next would be timed wrongly: a sort in place. Each
 * then needs a test_case_reset before it. */
bool test_case_is_spent_by_a_run(const test_case *subject);

/* Spoils the outputs and the workspace; in place, restores the input. */
bool test_case_reset(test_case *subject);

typedef enum {
    TEST_CASE_RIGHT,
    TEST_CASE_WRONG,       /* An output differs from what was expected. */
    TEST_CASE_STRAY_WRITE, /* A guard zone or an input changed. */
    TEST_CASE_FAILED       /* The library reported an error. */
} test_case_verdict;

/* Resets, runs the plan and compares. Where the oracle does not know the call, the first result
 * becomes the expected one: begin with the plan that you trust most. */
test_case_verdict test_case_verify(test_case *subject, const ak_plan *plan);

/* Only compares, after a reset and a run by other means. */
test_case_verdict test_case_judge(test_case *subject);

/* Lends out the arrays, for runs on other data. `loan` becomes the call on a copy of them in host
 * memory. Take them back before any other use, even after a failure. */
bool test_case_lend(test_case *subject, struct owned_call *loan);

/* Runs the plan on that copy's inputs, and puts the outputs there. Verify the plan first if the
 * call has a workspace. */
bool test_case_run_loan(test_case *subject, const ak_plan *plan);

bool test_case_take_back(test_case *subject);

/* Copies bytes to or from the memory of any array, `at` bytes past its `data`. */
ak_status test_case_transfer(const ak_array *array, int64_t at, int64_t size, void *host,
                             bool upload);

/* The bytes that a run must read and write. Where the data decides, verify first. */
int64_t test_case_bytes_moved(const test_case *subject);

/* ---- Cold buffers ------------------------------------------------------- */

/* Spare copies of a buffer, which timed calls take in turn. A GPU's L2 cache would hold the whole
 * of a small problem from one call to the next, and flatter the settings that read it twice. */

/* A call so small that this many fit in the cache takes the time of its launches. */
enum { COLD_BUFFERS_MOST_SPARES = 1023 };

/* All zero, it has no spares. */
typedef struct {
    unsigned count, turn;
    void *spares[COLD_BUFFERS_MOST_SPARES];
} cold_buffers;

/* Copies the `size` bytes of `data` as often as a call that moves `moved` bytes needs; on a CPU,
 * never. The set of spares needs releasing after a failure too. */
ak_status cold_buffers_fill(cold_buffers *ring, ak_device *device, void *data, int64_t size,
                            int64_t moved);
void cold_buffers_release(cold_buffers *ring, ak_device *device);

/* Exchanges `*data` for the spare that has waited longest, if there is any, and returns it. */
void *cold_buffers_take(cold_buffers *ring, void **data);

#endif
