/* The paths that only CUDA has, which short arrays on an untuned device never take:
 * large tiles, each way of staging them, and slices split in one pass. Each is held against the
 * oracle under every scheduler, aligned and not, and in place. */
#include "verify/oracle.h"
#include "verify/test_case.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { AFFINE = -1 };
enum { HEADS = 1, KEYS = 2, CARRIES = 4, COLUMNS = 8 };

typedef struct {
    const char *algorithm;
    ak_type type;
    ak_op op;
    int64_t rows, length; /* No rows makes a whole array. */
    uint32_t flags, features;
} setting_case;

#define LOOK_BACK "decoupled_lookback block_size=64 "
#define SINGLE_PASS "single_pass block_size=64 "
#define SLICES "slice_scan block_size=32 "

/* An odd number of 16-byte chunks a thread is written back through shared memory. */
/* clang-format off */
static const setting_case cases[] = {
    {LOOK_BACK "items_per_thread=12 staging=registers read_ahead=8", AK_F32, AK_ADD, 0, 40001, AK_EXCLUSIVE, 0},
    {LOOK_BACK "items_per_thread=6 staging=bulk read_ahead=8", AK_U64, AFFINE, 0, 30001, 0, CARRIES},
    {LOOK_BACK "items_per_thread=48 staging=async", AK_I8, AK_ADD, 0, 40001, AK_EXCLUSIVE, 0},
    {LOOK_BACK "items_per_thread=12 staging=async read_ahead=8", AK_U32, AFFINE, 0, 20001, AK_REVERSE, KEYS},
    {SINGLE_PASS "items_per_thread=4 staging=bulk read_ahead=8", AK_U32, AFFINE, 0, 50001, 0, HEADS},
    {SINGLE_PASS "items_per_thread=16 staging=bulk", AK_F16, AK_MAX, 0, 30001, AK_EXCLUSIVE, 0},
    {SINGLE_PASS "items_per_thread=3 staging=shared block_scan=raking", AK_C128, AK_ADD, 0, 10001, AK_EXCLUSIVE, CARRIES},
    {SINGLE_PASS "items_per_thread=12 staging=bulk stages=2", AK_U32, AFFINE, 0, 50001, AK_EXCLUSIVE, CARRIES},
    {SINGLE_PASS "items_per_thread=8 staging=async stages=2", AK_U32, AFFINE, 0, 40001, AK_REVERSE, KEYS},
    {SINGLE_PASS "items_per_thread=12 staging=shared patience=1", AK_U32, AFFINE, 0, 50001, 0, 0},
    {"single_pass block_size=32 items_per_thread=1 patience=2", AK_F64, AK_ADD, 0, 5001, 0, HEADS},
    {"scan_prefixes block_size=128 items_per_thread=24 staging=bulk", AK_I16, AK_ADD, 0, 20001, 0, 0},
    {SLICES "items_per_thread=2 strategy=split", AK_U64, AFFINE, 5, 4500, 0, CARRIES},
    {SLICES "items_per_thread=12 strategy=split staging=bulk read_ahead=2", AK_F32, AK_ADD, 7, 2002, AK_EXCLUSIVE, HEADS},
    {SLICES "items_per_thread=12 strategy=block staging=bulk read_ahead=2", AK_U32, AFFINE, 7, 2002, 0, 0},
    {SLICES "items_per_thread=2 strategy=thread read_ahead=1", AK_U32, AFFINE, 3001, 2, 0, 0},
    {SLICES "items_per_thread=4 strategy=warp read_ahead=1", AK_I32, AK_ADD, 301, 20, AK_REVERSE, 0},
    {SLICES "items_per_thread=2 strategy=sweep read_ahead=1", AK_F32, AK_ADD, 3, 2001, 0, COLUMNS},
    {SLICES "items_per_thread=2 strategy=split", AK_U32, AFFINE, 9001, 2, AK_EXCLUSIVE, COLUMNS | CARRIES},
    {SLICES "items_per_thread=3 strategy=split", AK_U64, AFFINE, 1601, 3, AK_REVERSE, COLUMNS | HEADS},
    {"slice_scan block_size=64 items_per_thread=1 strategy=split", AK_U32, AFFINE, 141, 70, 0, COLUMNS},
    {"slice_scan block_size=128 items_per_thread=4 strategy=split", AK_I8, AK_ADD, 9001, 2, 0, COLUMNS},
    {"slice_scan strategy=split", AK_F32, AK_ADD, 2305, 33, AK_EXCLUSIVE, COLUMNS},
    {"slice_scan strategy=split", AK_F32, AK_ADD, 2, 70001, 0, 0},
};
/* clang-format on */

static ak_device *device;

static test_case *make_test_case(const setting_case *c, int64_t misalignment, bool in_place) {
    const int64_t shape[] = {c->rows, c->length};
    int rank = c->rows ? 2 : 1, axis = c->features & COLUMNS ? 0 : 1;
    ak_op op = c->op;
    if (op == AFFINE) assert_int_equal(affine_op(false, &op), AK_OK);
    ak_array src = ak_dense(device, c->type, NULL, rank, shape + 2 - rank);
    src.offset = misalignment * (int64_t)ak_type_size(c->type);
    ak_array dst = src;
    ak_options options = *AK_WITH(.flags = c->flags, .axis_mask = c->rows ? AK_AXIS(axis) : 0);
    if (c->features & HEADS) options.heads = ak_dense(device, AK_U8, NULL, rank, src.shape);
    if (c->features & KEYS) options.keys = ak_dense(device, AK_I32, NULL, rank, src.shape);
    if (c->features & CARRIES)
        options.carry_in = options.carry_out =
            ak_dense(device, c->type, NULL, rank - 1, shape + !axis);
    test_case *made =
        test_case_create(&(call_arguments){AK_SCAN, in_place ? &src : &dst, &src, op, &options},
                         (uint64_t)c->length);
    if (!made) fail_msg("%s", failure_text());
    return made;
}

static void agrees_with_the_oracle(void **state) {
    static const char *const schedulers[] = {"in_order", "reversed", "random", "starving"};
    const setting_case *c = *state;
    for (int form = 0; form < 3; form++) {
        test_case *subject = make_test_case(c, form == 1, form == 2);
        ak_plan *plan;
        if (workbench_plan(test_case_call(subject), c->algorithm, &plan))
            fail_msg("%s", ak_error());
        for (int s = 0; s < 4; s++) {
            setenv("PTXSIM_SCHEDULER", schedulers[s], 1);
            if (test_case_verify(subject, plan) != TEST_CASE_RIGHT)
                fail_msg("form %d, %s: %s", form, schedulers[s], failure_text());
        }
        ak_plan_destroy(plan);
        test_case_destroy(subject);
    }
}

int main(void) {
    enum { COUNT = sizeof cases / sizeof *cases };
    struct CMUnitTest tests[COUNT];
    for (int i = 0; i < COUNT; i++)
        tests[i] = (struct CMUnitTest){cases[i].algorithm, agrees_with_the_oracle,
                                       .initial_state = (void *)&cases[i]};
    if (ak_device_open("cuda:0", &device)) fail_msg("%s", ak_error());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ak_device_close(device);
    return failures;
}
