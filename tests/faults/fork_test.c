/* fork_test DEVICE [DATABASE]: after fork a call works or gives the remedy, whatever the parent's
 * other threads were doing. A child that hangs is ended by its alarm, which fails the test. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counting.h"

enum { FORKS = 150, PATIENCE_SECONDS = 20 };

static const char *backend, *database;

static void assert_child_succeeds(bool (*job)(void *context), void *context) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (!child) {
        (void)signal(SIGALRM, SIG_DFL);
        alarm(PATIENCE_SECONDS);
        _exit(!job(context));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        fail_msg("the child %s", WTERMSIG(status) == SIGALRM ? "hung" : "crashed");
    assert_int_equal(WEXITSTATUS(status), 0);
}

static bool scans_1_2_3(const char *algorithm) {
    int32_t numbers[] = {1, 2, 3};
    ak_array v = ak_vector(NULL, AK_I32, numbers, 3);
    return !ak_scan(&v, &v, AK_ADD, AK_WITH(.algorithm = algorithm)) && numbers[1] == 3 &&
           numbers[2] == 6;
}

/* ---- The host ----------------------------------------------------------- */

static atomic_bool is_done;

static bool plan_and_define(void *unused) {
    (void)unused;
    ak_op op;
    return !ak_op_define("a + b + 0", NULL, 0, &op) && scans_1_2_3("partitioned tile_bytes=12");
}

static void *keep_planning(void *unused) {
    for (int number = 100; !is_done; number++) {
        char algorithm[64];
        (void)snprintf(algorithm, sizeof algorithm, "partitioned tile_bytes=%d", number);
        if (!scans_1_2_3(algorithm)) abort();
    }
    return unused;
}

static void *keep_defining(void *unused) {
    for (int number = 0; !is_done; number = (number + 1) % 20000) {
        char body[32];
        ak_op op;
        (void)snprintf(body, sizeof body, "a + b + %d", number);
        if (ak_op_define(body, NULL, 0, &op)) abort();
    }
    return unused;
}

static void fork_beside(void *(*busy)(void *), const char *key, const char *value) {
    pthread_t thread;
    assert_ok(ak_device_set(NULL, key, value));
    is_done = false;
    assert_int_equal(pthread_create(&thread, NULL, busy, NULL), 0);
    for (int round = 0; round < FORKS; round++) assert_child_succeeds(plan_and_define, NULL);
    is_done = true;
    pthread_join(thread, NULL);
    assert_ok(ak_device_set(NULL, key, ""));
}

static void while_a_thread_reads_the_database(void **state) {
    (void)state;
    fork_beside(keep_planning, "tunedb", database);
}

static void while_a_thread_records(void **state) {
    (void)state;
    unlink("fork_test.json");
    fork_beside(keep_planning, "record", "fork_test.json");
}

static void while_a_thread_defines(void **state) {
    (void)state;
    fork_beside(keep_defining, "tunedb", "");
}

static void *hold_sqlite(void *meeting) {
    sqlite3_mutex *allocator = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MEM);
    sqlite3_mutex_enter(allocator);
    pthread_barrier_wait(meeting);
    pthread_barrier_wait(meeting);
    sqlite3_mutex_leave(allocator);
    return NULL;
}

static void while_the_program_itself_is_in_sqlite(void **state) {
    (void)state;
    pthread_t thread;
    pthread_barrier_t meeting;
    assert_ok(ak_device_set(NULL, "tunedb", database));
    pthread_barrier_init(&meeting, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, hold_sqlite, &meeting), 0);
    pthread_barrier_wait(&meeting);
    assert_child_succeeds(plan_and_define, NULL);
    pthread_barrier_wait(&meeting);
    pthread_join(thread, NULL);
}

/* ---- Drivers ------------------------------------------------------------ */

static bool gives_remedy(ak_status status) {
    return status == AK_ERR_UNSUPPORTED && strstr(ak_error(), "fork before its first use");
}

typedef struct {
    counting arrays;
    ak_plan *plan;
} inheritance;

static bool use_inherited_device(void *context) {
    inheritance *from = context;
    const counting *c = &from->arrays;
    ak_device *device = c->ones.device, *other;
    ak_plan *plan;
    void *memory;
    bool refused =
        gives_remedy(ak_scan(&c->counts, &c->ones, AK_ADD, NULL)) &&
        gives_remedy(ak_plan_run(from->plan, &c->counts, &c->ones, NULL)) &&
        gives_remedy(ak_plan_create(AK_SCAN, &c->counts, &c->ones, AK_MAX, NULL, &plan)) &&
        gives_remedy(ak_copy(&c->counts, &c->ones)) && gives_remedy(ak_sync(device)) &&
        gives_remedy(ak_alloc(device, 1, &memory)) &&
        gives_remedy(ak_device_open(backend, &other)) &&
        gives_remedy(ak_device_adopt(backend, ak_device_queue(device), &other));
    ak_plan_destroy(from->plan);
    counting_close(&from->arrays);
    ak_device_close(device);
    return refused && scans_1_2_3(NULL);
}

static void an_inherited_device_is_refused(void **state) {
    (void)state;
    ak_device *device;
    inheritance made;
    assert_ok(ak_device_open(backend, &device));
    assert_ok(counting_open(&made.arrays, device, 1000));
    assert_ok(
        ak_plan_create(AK_SCAN, &made.arrays.counts, &made.arrays.ones, AK_ADD, NULL, &made.plan));
    for (int round = 0; round < 2; round++) { /* The parent goes on as before. */
        assert_ok(ak_plan_run(made.plan, &made.arrays.counts, &made.arrays.ones, NULL));
        assert_child_succeeds(use_inherited_device, &made);
        assert_true(counting_is_right(&made.arrays, 1));
    }
    ak_plan_destroy(made.plan);
    counting_close(&made.arrays);
    ak_device_close(device);
}

static ak_status scan_with_map(const char *map) {
    int32_t numbers[] = {1, 2, 3};
    ak_array v = ak_vector(NULL, AK_I32, numbers, 3);
    ak_status status = ak_scan(&v, &v, AK_ADD, AK_WITH(.map = map));
    return status ? status : numbers[2] != 12;
}

static bool map_works(void *unused) {
    (void)unused;
    alarm(10 * PATIENCE_SECONDS); /* It compiles. */
    return !scan_with_map("2 * x");
}

static bool map_is_refused(void *unused) {
    (void)unused;
    return gives_remedy(scan_with_map("2 * x")) && gives_remedy(scan_with_map("x + x")) &&
           !ak_device_set(NULL, "threads", "2") && scans_1_2_3(NULL);
}

static void with_no_compiler_a_map_needs_a_fork_that_comes_first(void **state) {
    (void)state;
    setenv("CC", "/nonexistent", 1);
    assert_child_succeeds(map_works, NULL);
    assert_ok(scan_with_map("2 * x"));
    assert_child_succeeds(map_is_refused, NULL);
}

static void a_map_on_the_host_survives_a_fork(void **state) {
    (void)state;
    assert_child_succeeds(map_works, NULL);
    assert_ok(scan_with_map("2 * x"));
    assert_child_succeeds(map_works, NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest host[] = {cmocka_unit_test(while_a_thread_reads_the_database),
                                      cmocka_unit_test(while_a_thread_records),
                                      cmocka_unit_test(while_a_thread_defines),
                                      cmocka_unit_test(a_map_on_the_host_survives_a_fork),
                                      cmocka_unit_test(while_the_program_itself_is_in_sqlite)};
    const struct CMUnitTest opencl[] = {
        cmocka_unit_test(with_no_compiler_a_map_needs_a_fork_that_comes_first),
        cmocka_unit_test(an_inherited_device_is_refused)};
    const struct CMUnitTest cuda[] = {cmocka_unit_test(an_inherited_device_is_refused)};
    if (argc < 2) return 2;
    backend = argv[1];
    database = argv[2];
    if (!strcmp(backend, "host")) return cmocka_run_group_tests(host, NULL, NULL);
    if (!strcmp(backend, "opencl")) return cmocka_run_group_tests(opencl, NULL, NULL);
    return cmocka_run_group_tests(cuda, NULL, NULL);
}
