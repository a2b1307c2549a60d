/* Which arrays a timed call is given, on the host and on the simulated GPU. */
#include "measure.h"
#include "tunedb.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { LENGTH = 8192, BYTES = 2 * LENGTH * sizeof(int32_t), MOST_SEEN = 64 };

static struct {
    ak_array outputs[MOST_SEEN];
    const void *inputs[MOST_SEEN];
    int count, repeats;
} seen;

static void note(const ak_array *dst, const void *src) {
    for (int k = 0; k < seen.count; k++) {
        assert_int_equal(seen.inputs[k] == src, seen.outputs[k].data == dst->data);
        if (seen.inputs[k] != src) continue;
        seen.repeats++;
        return;
    }
    assert_true(seen.count < MOST_SEEN);
    seen.inputs[seen.count] = src;
    seen.outputs[seen.count++] = *dst;
}

__typeof__(ak_plan_run) __real_ak_plan_run;
ak_status __wrap_ak_plan_run(const ak_plan *plan, const ak_array *dst, const ak_array *src,
                             const ak_options *options) {
    note(dst, src->data);
    return __real_ak_plan_run(plan, dst, src, options);
}

__typeof__(workbench_copy) __real_workbench_copy;
ak_status __wrap_workbench_copy(ak_device *device, int way, void *to, void *from, size_t bytes) {
    note(&(ak_array){.data = to}, from);
    return __real_workbench_copy(device, way, to, from, bytes);
}

static void fetch(const ak_array *output, int32_t sums[LENGTH]) {
    ak_array here = ak_vector(NULL, AK_I32, sums, LENGTH);
    assert_int_equal(ak_copy(&here, output), AK_OK);
}

/* How many pairs of arrays a scan and a copy go through before the first comes again. */
static int count_turns(ak_device *device) {
    static int32_t first[LENGTH], other[LENGTH];
    ak_array src = ak_vector(device, AK_I32, NULL, LENGTH), dst = src;
    test_case *subject = test_case_create(&(call_arguments){AK_SCAN, &dst, &src, AK_ADD, NULL}, 1);
    assert_non_null(subject);
    ak_plan *plan;
    assert_int_equal(workbench_plan(test_case_call(subject), NULL, &plan), AK_OK);
    double last = 0, seconds;
    for (seen.count = seen.repeats = 0; !seen.repeats;)
        assert_int_equal(measure_plan(subject, plan, &last, &seconds), AK_OK);
    assert_int_equal(test_case_verify(subject, plan), TEST_CASE_RIGHT);
    fetch(test_case_call(subject)->dst, first);
    int turns = seen.count;
    for (int k = 0; k < turns; k++) {
        fetch(&seen.outputs[k], other);
        assert_memory_equal(first, other, sizeof first);
    }
    ak_plan_destroy(plan);
    test_case_destroy(subject);

    measure_copier copier = {.device = device, .bytes = BYTES};
    for (seen.count = seen.repeats = 0; !seen.repeats;)
        assert_int_equal(measure_copy(&copier, &seconds), AK_OK);
    measure_copier_release(&copier);
    assert_int_equal(seen.count, turns);
    return turns;
}

static void a_gpu_goes_through_four_times_its_cache(void **state) {
    (void)state;
    ak_device *device;
    json_t *facts;
    assert_int_equal(ak_device_open("cuda", &device), AK_OK);
    assert_int_equal(workbench_facts(device, &facts), AK_OK);
    assert_int_equal(count_turns(device) * BYTES, 4 * member_number(facts, "cache_bytes"));
    json_decref(facts);
    ak_device_close(device);
}

static void a_cpu_keeps_to_one_pair_of_arrays(void **state) {
    (void)state;
    assert_int_equal(count_turns(NULL), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_gpu_goes_through_four_times_its_cache),
                                       cmocka_unit_test(a_cpu_keeps_to_one_pair_of_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
