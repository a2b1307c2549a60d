/* The host's threads: when they start, how many, when they sleep, and whom they serve. Each test
 * has a process of its own, since the pool lasts as long as that. */
#include "akscan.h"
#include "workers.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { LARGE = 1 << 20, PATIENCE_MILLISECONDS = 20000 };

static bool counts_up(const int32_t *values, int64_t length, int32_t step) {
    for (int32_t index = 0; index < length; index++)
        if (values[index] != (index + 1) * step) return false;
    return true;
}

static bool scans_right(int64_t length, int32_t step) {
    int32_t *values = malloc((size_t)length * sizeof *values);
    if (!values) return false;
    for (int64_t index = 0; index < length; index++) values[index] = step;
    ak_array vector = ak_vector(NULL, AK_I32, values, length);
    bool right = !ak_scan(&vector, &vector, AK_ADD, NULL) && counts_up(values, length, step);
    free(values);
    return right;
}

static void starts_at_first_need(void **state) {
    (void)state;
    setenv("AK_THREADS", "3", 1);
    assert_true(scans_right(1000, 1));
    assert_int_equal(count_workers(""), 0);
    assert_true(scans_right(LARGE, 1));
    assert_int_equal(count_workers(""), 2);
    assert_true(scans_right(LARGE, 2));
    assert_int_equal(count_workers(""), 2);
}

static void one_thread_starts_none(void **state) {
    (void)state;
    setenv("AK_THREADS", "1", 1);
    assert_true(scans_right(LARGE, 1));
    assert_int_equal(count_workers(""), 0);
}

static void follows_the_affinity_mask(void **state) {
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_true(scans_right(LARGE, 1));
    assert_int_equal(count_workers(""), 0);

    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_true(scans_right(LARGE, 1));
    assert_in_range(count_workers(""), 0, CPU_COUNT(&all) - 1); /* There may be a quota. */
}

static void sleeps_when_idle(void **state) {
    (void)state;
    setenv("AK_THREADS", "3", 1);
    for (int round = 0; round < 2; round++) {
        assert_true(scans_right(LARGE, 1));
        for (int waited = 0; waited < PATIENCE_MILLISECONDS && count_workers("S") < 2; waited++)
            usleep(1000);
        assert_int_equal(count_workers("S"), 2);
    }
}

static void *scan_repeatedly(void *step) {
    for (int round = 0; round < 20; round++)
        if (!scans_right(LARGE / 4 + round, (int32_t)(intptr_t)step)) return NULL;
    return step;
}

static void serves_concurrent_callers(void **state) {
    (void)state;
    setenv("AK_THREADS", "4", 1);
    pthread_t callers[5];
    for (intptr_t index = 0; index < 5; index++)
        assert_int_equal(
            pthread_create(&callers[index], NULL, scan_repeatedly, (void *)(index + 1)), 0);
    for (int index = 0; index < 5; index++) {
        void *succeeded = NULL;
        pthread_join(callers[index], &succeeded);
        assert_non_null(succeeded);
    }
    assert_in_range(count_workers(""), 1, 3);
}

static void works_in_a_forked_child(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* That sanitizer ends a child that starts threads. */
#endif
    setenv("AK_THREADS", "3", 1);
    assert_true(scans_right(LARGE, 1));
    pid_t child = fork();
    if (!child) {
        alarm(PATIENCE_MILLISECONDS / 1000);
        exit(!(scans_right(LARGE, 2) && count_workers("") == 2));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(scans_right(LARGE, 3));
}

static void rounds_as_the_caller_does(void **state) {
    (void)state;
    static float src[LARGE], alone[LARGE], shared[LARGE];
    for (int index = 0; index < LARGE; index++) src[index] = 0.1F;
    ak_array from = ak_vector(NULL, AK_F32, src, LARGE);
    ak_array to_alone = ak_vector(NULL, AK_F32, alone, LARGE);
    ak_array to_shared = ak_vector(NULL, AK_F32, shared, LARGE);
    assert_int_equal(ak_device_set(NULL, "threads", "4"), AK_OK);
    assert_int_equal(ak_scan(&to_shared, &from, AK_ADD, NULL), AK_OK);
    float nearest = shared[LARGE - 1];

    fesetround(FE_UPWARD);
    assert_int_equal(ak_device_set(NULL, "threads", "1"), AK_OK);
    assert_int_equal(ak_scan(&to_alone, &from, AK_ADD, NULL), AK_OK);
    assert_true(alone[LARGE - 1] > nearest);
    assert_int_equal(ak_device_set(NULL, "threads", "4"), AK_OK);
    for (int round = 0; round < 20; round++) {
        assert_int_equal(ak_scan(&to_shared, &from, AK_ADD, NULL), AK_OK);
        assert_memory_equal(alone, shared, sizeof alone);
    }
}

/* The first thread to touch one page stops there until the end of the array has been written. */
static struct {
    int32_t *values;
    void *page;
    size_t page_size;
    atomic_bool sprung, overtaken;
} trap;

/* It watches memory that another thread writes, on purpose. */
__attribute__((no_sanitize("thread"))) static void stall(int signal) {
    (void)signal;
    mprotect(trap.page, trap.page_size, PROT_READ | PROT_WRITE);
    if (atomic_exchange(&trap.sprung, true)) return;
    const volatile int32_t *last = &trap.values[LARGE - 1];
    for (int waited = 0; waited < PATIENCE_MILLISECONDS && *last == 1; waited++) usleep(1000);
    trap.overtaken = *last != 1;
}

static void overtakes_a_stalled_thread(void **state) {
    (void)state;
    setenv("AK_THREADS", "2", 1);
    trap.values = mmap(NULL, LARGE * sizeof(int32_t), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(trap.values != MAP_FAILED);
    for (int index = 0; index < LARGE; index++) trap.values[index] = 1;
    trap.page = trap.values + LARGE / 4;
    trap.page_size = (size_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stall}, NULL), 0);
    assert_int_equal(mprotect(trap.page, trap.page_size, PROT_NONE), 0);

    ak_array vector = ak_vector(NULL, AK_I32, trap.values, LARGE);
    assert_int_equal(ak_scan(&vector, &vector, AK_ADD, NULL), AK_OK);
    assert_true(trap.overtaken);
    assert_true(counts_up(trap.values, LARGE, 1));
}

/* `index` is that of the word in statm which counts the pages that the resource limits. */
static void sorts_under_a_cap(int resource, int index) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip(); /* Their own mappings fit under no cap. */
#endif
    enum { MIB = 1 << 20, LENGTH = 32 * MIB / sizeof(int32_t) };
    char text[128] = "", *word = text;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && !fclose(file));
    while (index--) word = strchr(word, ' ') + 1;
    rlim_t cap = strtoull(word, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + 200 * MIB;
    assert_int_equal(setrlimit(resource, &(struct rlimit){cap, cap}), 0);

    pthread_attr_t usual; /* Whatever `ulimit -s` says. */
    assert_false(pthread_attr_init(&usual) || pthread_attr_setstacksize(&usual, 8 * MIB) ||
                 pthread_setattr_default_np(&usual));
    setenv("AK_THREADS", "64", 1);
    assert_true(scans_right(LENGTH, 1));
    int32_t *values = test_malloc(3 * LENGTH * sizeof *values);
    for (int32_t at = 0; at < LENGTH; at++) values[at] = (int32_t)(at * 40503L % LENGTH) + 1;
    ak_array vector = ak_vector(NULL, AK_I32, values, LENGTH);
    assert_int_equal(ak_sort(&vector, &vector, AK_ASCENDING, NULL), AK_OK);
    assert_true(counts_up(values, LENGTH, 1));
    assert_true(count_workers("") > 0);
    test_free(values);
}

static void leaves_room_under_ulimit_v(void **state) {
    (void)state;
    sorts_under_a_cap(RLIMIT_AS, 0);
}

static void leaves_room_under_ulimit_d(void **state) {
    (void)state;
    sorts_under_a_cap(RLIMIT_DATA, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_at_first_need),       cmocka_unit_test(one_thread_starts_none),
        cmocka_unit_test(follows_the_affinity_mask),  cmocka_unit_test(sleeps_when_idle),
        cmocka_unit_test(serves_concurrent_callers),  cmocka_unit_test(works_in_a_forked_child),
        cmocka_unit_test(rounds_as_the_caller_does),  cmocka_unit_test(overtakes_a_stalled_thread),
        cmocka_unit_test(leaves_room_under_ulimit_v), cmocka_unit_test(leaves_room_under_ulimit_d),
    };
    unsetenv("AK_THREADS");
    return run_each_alone(tests, sizeof tests / sizeof *tests);
}
