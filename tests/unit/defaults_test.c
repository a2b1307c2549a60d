/* What an untuned GPU runs. No device is needed. */
#include "workbench.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static int occurrences(const json_t *result, const char *key, const char *wanted) {
    int count = 0;
    const char *text = json_string_value(json_object_get(result, key));
    for (; (text = strstr(text, wanted)); text++) count++;
    return count;
}

/* The array is 2^28 floats, in 2^row_class rows. */
static void expect(const char *target, const char *algorithm, int row_class, int axis,
                   const char *setting, int kernels) {
    const int64_t shape[] = {1 << row_class, 1 << (28 - row_class)};
    ak_array x = ak_dense(NULL, AK_F32, NULL, 2, shape);
    const ak_options *options = AK_WITH(.axis_mask = AK_AXIS(axis), .algorithm = algorithm);
    json_t *result = NULL;
    if (workbench_generate(&(call_arguments){AK_SCAN, &x, &x, AK_ADD, options}, target, &result))
        fail_msg("%s", ak_error());
    assert_int_equal(occurrences(result, "algorithm", setting), 1);
    assert_int_equal(occurrences(result, "source", ") akscan_"), kernels);
    json_decref(result);
}

static void auto_splits_few_long_slices_and_cuda_does_so_in_one_pass(void **state) {
    (void)state;
    for (int cuda = 0; cuda < 2; cuda++) {
        const char *target = cuda ? "cuda:sm_90" : "opencl";
        expect(target, NULL, 1, 1, "strategy=split", 2 - cuda);
        expect(target, NULL, 27, 0, "strategy=split", 2 - cuda);
        expect(target, NULL, 21, 0, "strategy=split", 2 - cuda);
    }
}

static void auto_takes_one_pass_wherever_that_is_safe(void **state) {
    (void)state;
    const char *const targets[] = {"cuda:sm_75",  "cuda:sm_80", "cuda:sm_86",   "cuda:sm_90",
                                   "cuda:sm_120", "opencl:amd", "opencl:intel", "opencl"};
    ak_array x = ak_vector(NULL, AK_F32, NULL, 1 << 28);
    for (size_t k = 0; k < sizeof targets / sizeof *targets; k++) {
        json_t *result = NULL;
        bool has_atomics = strcmp(targets[k], "opencl") != 0;
        assert_int_equal(workbench_generate(&(call_arguments){AK_SCAN, &x, &x, AK_ADD, NULL},
                                            targets[k], &result),
                         AK_OK);
        assert_int_equal(occurrences(result, "source", ") akscan_") == 1, has_atomics);
        assert_int_equal(occurrences(result, "algorithm", "staging=registers"), !has_atomics);
        json_decref(result);
    }
}

static void auto_gives_many_slices_a_walker_that_coalesces(void **state) {
    (void)state;
    expect("cuda:sm_90", NULL, 14, 0, "strategy=sweep", 1);
    expect("cuda:sm_90", NULL, 14, 1, "strategy=block", 1);
    expect("cuda:sm_90", NULL, 21, 1, "strategy=warp", 1);
    expect("cuda:sm_90", NULL, 1, 0, "strategy=sweep", 1);
}

static void named_slice_scan_takes_a_thread_or_a_block(void **state) {
    (void)state;
    expect("cuda:sm_90", "slice_scan", 21, 1, "strategy=thread", 1);
    expect("cuda:sm_90", "slice_scan", 1, 1, "strategy=block", 1);
}

static void tiles_too_small_to_publish_take_two_passes(void **state) {
    (void)state;
    expect("cuda:sm_90", "slice_scan strategy=split items_per_thread=1", 21, 0, "split", 2);
}

static void a_default_staging_gives_way_to_a_named_tile(void **state) {
    (void)state;
    expect("cuda:sm_90", "slice_scan strategy=split", 1, 1, "staging=bulk", 1);
    expect("cuda:sm_90", "slice_scan strategy=split items_per_thread=256", 1, 1,
           "staging=registers", 1);
}

static void expect_of_auto(const call_arguments *call, const char *settings) {
    json_t *result = NULL;
    if (workbench_generate(call, "cuda:sm_90", &result)) fail_msg("%s", ak_error());
    if (!occurrences(result, "algorithm", settings))
        fail_msg("%s", json_string_value(json_object_get(result, "algorithm")));
    json_decref(result);
}

static void a_block_takes_a_short_row_as_one_tile_however_few_there_are(void **state) {
    (void)state;
    ak_array x = ak_dense(NULL, AK_F32, NULL, 2, (int64_t[]){4, 2048});
    expect_of_auto(&(call_arguments){AK_SCAN, &x, &x, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(1))},
                   "block_size=64 items_per_thread=33 ");
}

static void a_staged_band_keeps_to_one_narrow_plane(void **state) {
    (void)state;
    ak_array x = ak_dense(NULL, AK_F32, NULL, 3, (int64_t[]){4096, 1000, 2});
    expect_of_auto(&(call_arguments){AK_SCAN, &x, &x, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(1))},
                   "block_size=256 items_per_thread=9 ");
}

static void auto_takes_small_elements_with_the_largest_running_type(void **state) {
    (void)state;
    ak_type counts;
    ak_op add, step;
    assert_int_equal(
        ak_type_define("counts", "typedef struct { int of[256]; } counts;", 1024, 4, &counts),
        AK_OK);
    assert_int_equal(ak_op_define("a.of[0] += b.of[0]; return a;", NULL, 0, &add), AK_OK);
    assert_int_equal(ak_step_define("y = ++carry.of[x];", NULL, &step), AK_OK);
    int zeros[256] = {0};
    ak_array x = ak_dense(NULL, AK_U8, NULL, 2, (int64_t[]){1 << 14, 1 << 14});
    for (uint32_t mask = 0; mask < 3; mask++) {
        ak_options options = *AK_WITH(.axis_mask = mask, .init = ak_scalar(counts, zeros));
        expect_of_auto(&(call_arguments){AK_LOOP, &x, &x, step, &options}, "staging=bulk");
        options.map = "T one = {{x}}; return one;";
        options.store = "return y.of[0];";
        expect_of_auto(&(call_arguments){AK_SCAN, &x, &x, add, &options}, "staging=bulk");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_splits_few_long_slices_and_cuda_does_so_in_one_pass),
        cmocka_unit_test(auto_takes_one_pass_wherever_that_is_safe),
        cmocka_unit_test(auto_gives_many_slices_a_walker_that_coalesces),
        cmocka_unit_test(named_slice_scan_takes_a_thread_or_a_block),
        cmocka_unit_test(tiles_too_small_to_publish_take_two_passes),
        cmocka_unit_test(a_default_staging_gives_way_to_a_named_tile),
        cmocka_unit_test(a_block_takes_a_short_row_as_one_tile_however_few_there_are),
        cmocka_unit_test(a_staged_band_keeps_to_one_narrow_plane),
        cmocka_unit_test(auto_takes_small_elements_with_the_largest_running_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
