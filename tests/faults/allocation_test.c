/* allocation_test DEVICE: fails each place that allocates, in a fresh process each time. The call
 * must give AK_ERR_MEMORY or the right result, and work when it is repeated. */
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counting.h"
#include "spy.h"

/* A place is the nearest few callers, which reaches past Jansson's constructors into ours. */
enum { MOST_PLACES = 2048, PLACE_DEPTH = 7 };

/* Shared with the children. */
static struct {
    long first_numbers[MOST_PLACES];
    uintptr_t places[MOST_PLACES];
    int place_count, refusals;
} * census;

static const char *device_name;
static long failing_number;

static bool take_census(long number) {
    void *callers[PLACE_DEPTH];
    uintptr_t place = 0;
    for (int k = backtrace(callers, PLACE_DEPTH); k-- > 0;)
        place = place * 31 + (uintptr_t)callers[k];
    int known = 0;
    while (known < census->place_count && census->places[known] != place) known++;
    if (known == census->place_count && known < MOST_PLACES) {
        census->places[known] = place;
        census->first_numbers[census->place_count++] = number;
    }
    return false;
}

static bool fail_once(long number) {
    return number == failing_number;
}

static bool fail_from_then_on(long number) {
    return number >= failing_number;
}

static void require(bool condition, const char *what) {
    if (condition) return;
    (void)fprintf(stderr, "%s; the last error: %s\n", what, ak_error());
    _exit(1);
}

/* Whether to try again, now with all the memory there is. */
static bool must_retry(ak_status status, const char *call) {
    if (!status) return false;
    require(status == AK_ERR_MEMORY && spy.should_fail, call);
    spy.should_fail = NULL;
    census->refusals++;
    return true;
}

#define PERSIST(call) while (must_retry(call, #call))

static void add(void *result, const void *a, const void *b, void *context) {
    (void)context;
    *(int32_t *)result = *(const int32_t *)a + *(const int32_t *)b;
}

static void use_the_library(void) {
    ak_device *device;
    ak_type type;
    ak_op op;
    counting c;
    PERSIST(ak_device_open(device_name, &device));
    PERSIST(ak_device_set(device, "cache", "allocation_cache"));
    PERSIST(ak_type_define("pair", "typedef struct { int a, b; } pair;", 8, 4, &type));
    PERSIST(ak_op_define("sum(a, b)", "int sum(int a, int b) { return a + b; }", 0, &op));
    if (!device) PERSIST(ak_op_define_host(AK_I32, add, NULL, 0, &op));
    PERSIST(counting_open(&c, device, COUNTING_MOST));

    ak_plan *plan;
    const char *algorithm = device ? "scan_prefixes" : "partitioned";
    PERSIST(
        ak_plan_create(AK_SCAN, &c.counts, &c.ones, op, AK_WITH(.algorithm = algorithm), &plan));
    PERSIST(ak_plan_run(plan, &c.counts, &c.ones, NULL));
    ak_plan_destroy(plan);
    require(counting_is_right(&c, 1), "a plan gave a wrong result");

    counting made = {.ones = c.ones};
    PERSIST(ak_scan_new(&made.counts, &c.ones, AK_ADD,
                        AK_WITH(.acctype = AK_I32, .flags = AK_EXCLUSIVE)));
    require(counting_is_right(&made, 0), "ak_scan_new gave a wrong result");
    ak_free(device, made.counts.data);

    counting_close(&c);
    ak_device_close(device);
    require(spy.live_opencl_objects == 0, "an OpenCL object is left");
}

static void run_child(bool (*should_fail)(long)) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        spy.allocations = 0;
        spy.should_fail = should_fail;
        use_the_library();
        spy.should_fail = NULL;
        exit(0); /* Not _exit, so that LeakSanitizer has its say. */
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status) fail_msg("failing allocation %ld: wait status %#x", failing_number, status);
}

static void each_place_may_fail(void **state) {
    (void)state;
    census = mmap(NULL, sizeof *census, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(census, MAP_FAILED);
    run_child(NULL); /* Fills the kernel cache, so that every later run takes the same path. */
    run_child(take_census);
    assert_in_range(census->place_count, 20, MOST_PLACES - 1);
    for (int k = 0; k < census->place_count; k++) {
        failing_number = census->first_numbers[k];
        run_child(fail_once);
        run_child(fail_from_then_on);
    }
    printf("%d places; %d calls gave AK_ERR_MEMORY\n", census->place_count, census->refusals);
    assert_true(census->refusals > census->place_count / 2);
}

int main(int argc, char **argv) {
    device_name = argc > 1 ? argv[1] : "host";
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_place_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
