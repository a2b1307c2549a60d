/* threads_test DEVICE: forty threads share a device, a plan and definitions. That is more than
 * the device has slots for results. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "counting.h"

enum { THREADS = 40, ROUNDS = 12 };

static ak_device *device;
static ak_plan *plan;
static pthread_barrier_t start;

typedef struct {
    pthread_t thread;
    int32_t number;
    const char *(*job)(int32_t number, counting *c); /* Returns what went wrong, or NULL. */
    char failure[512];
} worker;

static const char *scan_with_own_init(int32_t number, counting *c) {
    ak_options *options = AK_WITH(.init = ak_scalar(AK_I32, &number));
    ak_status status = number % 2 ? ak_plan_run(plan, &c->counts, &c->ones, options)
                                  : ak_scan(&c->counts, &c->ones, AK_ADD, options);
    if (status) return ak_error();
    return counting_is_right(c, number + 1) ? NULL : "a wrong scan";
}

/* A host scalar comes back through the device's one workspace. */
static const char *reduce_to_own_scalar(int32_t number, counting *c) {
    (void)number;
    int64_t total = 0;
    ak_array result = ak_scalar(AK_I64, &total);
    if (ak_reduce(&result, &c->ones, AK_ADD, NULL)) return ak_error();
    return total == c->ones.shape[0] ? NULL : "another thread's total";
}

static const char *change_settings_meanwhile(int32_t number, counting *c) {
    if (number == 0 && ak_device_set(device, "threads", "3")) return ak_error();
    if (number == 1 && ak_device_set(device, "threads", "2")) return ak_error();
    return ak_device_get(device, "threads") ? scan_with_own_init(number, c) : "no setting";
}

static const char *define_and_fail(int32_t number, counting *c) {
    char body[32];
    (void)snprintf(body, sizeof body, "a + b + %d", number / 2);
    ak_op first, again;
    if (ak_op_define(body, NULL, 0, &first) || ak_op_define(body, NULL, 0, &again))
        return ak_error();
    if (first != again) return "one definition has two ids";

    char id[16];
    (void)snprintf(id, sizeof id, "%d", 9000000 + number);
    if (!ak_scan(&c->counts, &c->ones, 9000000 + number, NULL)) return "an unknown operator ran";
    return strstr(ak_error(), id) ? NULL : "another thread's error";
}

static void *work(void *argument) {
    worker *w = argument;
    counting c;
    ak_status status = counting_open(&c, device, COUNTING_MOST - 777 * w->number);
    const char *failure = status ? ak_error() : NULL;
    pthread_barrier_wait(&start);
    for (int round = 0; !failure && round < ROUNDS; round++) failure = w->job(w->number, &c);
    if (failure) (void)snprintf(w->failure, sizeof w->failure, "%s", failure);
    if (!status) counting_close(&c);
    return NULL;
}

static void run_on_all_threads(void **job) {
    worker workers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int32_t k = 0; k < THREADS; k++) {
        workers[k] = (worker){.number = k, .job = *job};
        assert_int_equal(pthread_create(&workers[k].thread, NULL, work, &workers[k]), 0);
    }
    for (int k = 0; k < THREADS; k++) pthread_join(workers[k].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int k = 0; k < THREADS; k++) assert_string_equal(workers[k].failure, "");
}

#define ON_ALL_THREADS(job)                                                                        \
    { #job, run_on_all_threads, NULL, NULL, job }

int main(int argc, char **argv) {
    assert_ok(ak_device_open(argc > 1 ? argv[1] : "host", &device));
    ak_array planned = ak_vector(device, AK_I32, NULL, COUNTING_MOST);
    assert_ok(ak_plan_create(AK_SCAN, &planned, &planned, AK_ADD,
                             AK_WITH(.init = ak_scalar(AK_I32, NULL)), &plan));

    const struct CMUnitTest tests[] = {
        ON_ALL_THREADS(scan_with_own_init), ON_ALL_THREADS(reduce_to_own_scalar),
        ON_ALL_THREADS(change_settings_meanwhile), ON_ALL_THREADS(define_and_fail)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ak_plan_destroy(plan);
    ak_device_close(device);
    return failures;
}
