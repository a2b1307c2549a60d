/* memory_test DEVICE: large scratch goes back to the system, unless a plan has reserved it. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counting.h"
#include "spy.h"

/* A sort of so many keys takes as many bytes of scratch as they do. */
enum { MIB = 1 << 20, KEPT = 64 * MIB, LARGE = 96 * MIB / 8, SMALL = 24 * MIB / 8, CALLERS = 8 };

static ak_device *device;

static int64_t resident_bytes(void) {
    char text[128] = "", *second;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && !fclose(file));
    assert_ok(ak_sync(device));
    (void)strtoll(text, &second, 10);
    return strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* A driver may free a buffer a moment after its queue has finished. */
static void assert_falls_below(int64_t most) {
    for (int turn = 0; turn < 200 && resident_bytes() >= most; turn++) usleep(10000);
    assert_in_range(resident_bytes(), 0, most - 1);
}

/* The squares modulo 2^64 of a progression, which come in no order. */
static ak_array scattered(int64_t length) {
    uint64_t *values = test_malloc((size_t)length * sizeof *values);
    for (int64_t at = 0; at < length; at++)
        values[at] = (uint64_t)(at * at) * UINT64_C(0x9e3779b97f4a7c15);
    ak_array keys = ak_vector(device, AK_U64, NULL, length);
    ak_array here = ak_vector(NULL, AK_U64, values, length);
    assert_ok(ak_alloc(device, (size_t)length * sizeof *values, &keys.data));
    assert_ok(ak_copy(&keys, &here));
    test_free(values);
    return keys;
}

static void *sort(void *keys) {
    return ak_sort(keys, keys, AK_ASCENDING, NULL) || ak_sync(device) ? keys : NULL;
}

static void a_call_keeps_no_large_scratch(void **state) {
    (void)state;
    ak_array keys = scattered(LARGE);
    ak_plan *compiled; /* So that the compiler's memory is counted beforehand. */
    assert_ok(ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, NULL, &compiled));
    ak_plan_destroy(compiled);
    int64_t before = resident_bytes();
    assert_null(sort(&keys));
    assert_falls_below(before + KEPT);
    ak_free(device, keys.data);
}

static void a_plan_keeps_its_scratch_until_it_is_destroyed(void **state) {
    (void)state;
    ak_array keys = scattered(LARGE), few = keys;
    few.shape[0] = 1000;
    ak_plan *plan, *twin, *small;
    assert_ok(ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, NULL, &plan));
    assert_ok(ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, NULL, &twin));
    assert_ok(ak_plan_create(AK_SORT, &few, &few, AK_ASCENDING, NULL, &small));
    ak_plan_destroy(twin);
    int64_t before = resident_bytes();
    spy.allocations = 0;
    for (int run = 0; run < 2; run++) {
        assert_ok(ak_plan_run(plan, &keys, &keys, NULL));
        assert_ok(ak_plan_run(plan, &few, &few, NULL));
    }
    assert_ok(ak_sync(device));
    assert_int_equal(spy.allocations, 0);
    assert_true(resident_bytes() > before + KEPT);
    ak_plan_destroy(plan);
    assert_falls_below(before + KEPT);
    ak_plan_destroy(small);
    ak_free(device, keys.data);
}

/* As the Python package does, each call has a plan for as long as it runs. */
static void modest_scratch_stays_for_the_next_call(void **state) {
    (void)state;
    ak_array keys = scattered(SMALL);
    for (int call = 0; call < 3; call++) {
        ak_plan *plan;
        spy.allocations = 0;
        assert_ok(ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, NULL, &plan));
        assert_ok(ak_plan_run(plan, &keys, &keys, NULL));
        ak_plan_destroy(plan);
        assert_null(sort(&keys));
        if (call) assert_int_equal(spy.allocations, 1); /* The plan itself. */
    }
    ak_free(device, keys.data);
}

static void callers_together_keep_no_more_than_one_may(void **state) {
    (void)state;
    ak_array keys[CALLERS];
    pthread_t threads[CALLERS];
    for (int at = 0; at < CALLERS; at++) keys[at] = scattered(SMALL);
    int64_t before = resident_bytes();
    for (int round = 0; round < 2; round++) {
        for (int at = 0; at < CALLERS; at++)
            assert_int_equal(pthread_create(&threads[at], NULL, sort, &keys[at]), 0);
        for (int at = 0; at < CALLERS; at++) {
            void *failed;
            assert_int_equal(pthread_join(threads[at], &failed), 0);
            assert_null(failed);
        }
    }
    assert_falls_below(before + KEPT);
    for (int at = 0; at < CALLERS; at++) ak_free(device, keys[at].data);
}

int main(int argc, char **argv) {
    if (ak_device_open(argc > 1 ? argv[1] : "host", &device)) {
        puts(ak_error());
        return 1;
    }
    if (!strncmp(ak_device_get(device, "architecture"), "gpu", 3)) {
        puts("skipped: a GPU's memory does not show in this process's");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_keeps_no_large_scratch),
        cmocka_unit_test(a_plan_keeps_its_scratch_until_it_is_destroyed),
        cmocka_unit_test(modest_scratch_stays_for_the_next_call),
        cmocka_unit_test(callers_together_keep_no_more_than_one_may)};
    if (device) cmocka_set_skip_filter("callers_*"); /* On a queue they take turns. */
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ak_device_close(device);
    return failures;
}
