/* endurance_test DEVICE: once its cache of plans is full, thousands of new problems leave the
 * process no larger, and closing the device leaves no OpenCL object. */
#include <malloc.h>
#include <stdio.h>

#include "counting.h"
#include "spy.h"

static const char *device_name = "host";
enum { FILLING = 8500, PROBLEMS = 10500 };

/* A setting that kernels take as an argument makes a new plan each time, but no compilation. */
static void solve(const counting *c, long number) {
    char algorithm[64];
    (void)snprintf(algorithm, sizeof algorithm,
                   c->ones.device ? "single_pass items_per_thread=%ld"
                                  : "partitioned tile_bytes=%ld",
                   64 + number);
    assert_ok(ak_scan(&c->counts, &c->ones, AK_ADD, AK_WITH(.algorithm = algorithm)));
    assert_true(counting_is_right(c, 1));
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Lua's garbage comes and goes, so the heap is taken at its lowest over the last problems. */
static size_t solve_and_weigh(const counting *c, long first, long end) {
    size_t least = SIZE_MAX;
    for (long number = first; number < end; number++) {
        solve(c, number);
        if (number >= end - 300 && heap_bytes() < least) least = heap_bytes();
    }
    return least;
}

static void memory_and_driver_objects_are_bounded(void **state) {
    (void)state;
    ak_device *device;
    counting c;
    assert_ok(ak_device_open(device_name, &device));
    assert_ok(counting_open(&c, device, 20000));
    size_t bytes = solve_and_weigh(&c, 0, FILLING);
    long objects = spy.live_opencl_objects;
    assert_true(objects > 0 || !device);

    spy.lua_calls = 0;
    size_t later = solve_and_weigh(&c, FILLING, PROBLEMS);
    assert_true(spy.lua_calls >= PROBLEMS - FILLING); /* They were new to the library. */
    printf("heap: %zu bytes, then %zu; OpenCL objects: %ld, then %ld\n", bytes, later, objects,
           (long)spy.live_opencl_objects);
    assert_in_range(later, 0, bytes + bytes / 200 + (256 << 10)); /* Reused chunks fit less well. */
    assert_in_range(spy.live_opencl_objects, 0, objects + 16);

    counting_close(&c);
    ak_device_close(device);
    assert_int_equal(spy.live_opencl_objects, 0);
}

int main(int argc, char **argv) {
    if (argc > 1) device_name = argv[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_and_driver_objects_are_bounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
