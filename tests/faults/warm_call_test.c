/* warm_call_test DEVICE: a warm call runs no Lua and no SQL, and allocates nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counting.h"
#include "spy.h"

static const char *backend;

static bool is_host(void) {
    return strcmp(backend, "host") == 0;
}

/* The host needs scratch only when threads share a call, so it gets some on any machine. */
static ak_device *open_device(void) {
    ak_device *device;
    assert_ok(ak_device_open(backend, &device));
    if (is_host()) assert_ok(ak_device_set(device, "threads", "3"));
    return device;
}

static void reset_counters(void) {
    spy.allocations = spy.lua_calls = spy.sql_calls = 0;
}

static void assert_nothing_counted(void) {
    assert_int_equal(spy.lua_calls, 0);
    assert_int_equal(spy.sql_calls, 0);
    assert_int_equal(spy.allocations, 0);
}

static void run_each_operation(counting *c, int32_t init) {
    int64_t total = 0, length = c->ones.shape[0];
    ak_array result = ak_scalar(AK_I64, &total);
    assert_ok(ak_scan(&c->counts, &c->ones, AK_ADD, AK_WITH(.init = ak_scalar(AK_I32, &init))));
    assert_true(counting_is_right(c, init + 1));
    assert_ok(ak_reduce(&result, &c->ones, AK_ADD, NULL));
    assert_int_equal(total, length);
    assert_ok(ak_findall(&c->counts, &result, &c->ones, NULL));
    assert_true(counting_is_right(c, 0));

    counting tiny = *c; /* With no options, the host takes a shortcut. */
    tiny.ones.shape[0] = tiny.counts.shape[0] = 16;
    assert_ok(ak_scan(&tiny.counts, &tiny.ones, AK_ADD, NULL));
    assert_true(counting_is_right(&tiny, 1));
}

static void a_new_length_or_scalar_is_still_warm(void **state) {
    (void)state;
    ak_device *device = open_device();
    counting c;
    assert_ok(counting_open(&c, device, COUNTING_MOST));
    reset_counters();
    run_each_operation(&c, 0);
    assert_true(spy.lua_calls > 0 && spy.sql_calls > 0 && spy.allocations > 0);

    reset_counters();
    for (int32_t k = 1; k < 10; k++) {
        c.ones.shape[0] = c.counts.shape[0] -= 1001;
        run_each_operation(&c, k);
    }
    assert_nothing_counted();
    counting_close(&c);
    ak_device_close(device);
}

static void even_the_first_run_of_a_plan_is_warm(void **state) {
    (void)state;
    ak_device *fresh = open_device(); /* Its workspace has not yet grown. */
    /* The host's scratch outlives devices, so small tiles ask for more than there is. */
    const char *algorithm = is_host() ? "partitioned tile_bytes=256" : NULL;
    counting c;
    ak_plan *plan;
    assert_ok(counting_open(&c, fresh, COUNTING_MOST));
    assert_ok(ak_plan_create(AK_SCAN, &c.counts, &c.ones, AK_ADD, AK_WITH(.algorithm = algorithm),
                             &plan));
    reset_counters();
    assert_ok(ak_plan_run(plan, &c.counts, &c.ones, NULL));
    assert_nothing_counted();
    assert_true(counting_is_right(&c, 1));
    ak_plan_destroy(plan);
    counting_close(&c);
    ak_device_close(fresh);
}

/* A setting that kernels take as an argument makes a new kind of call, but no compilation. */
static void five_thousand_kinds_of_call_stay_warm(void **state) {
    (void)state;
    ak_device *device = open_device();
    counting c;
    assert_ok(counting_open(&c, device, 16));
    for (int pass = 0; pass < 2; pass++) {
        reset_counters();
        for (int kind = 0; kind < (is_host() ? 5000 : 400); kind++) {
            char algorithm[64];
            (void)snprintf(algorithm, sizeof algorithm, "%s=%d",
                           is_host() ? "partitioned tile_bytes" : "single_pass items_per_thread",
                           64 + kind);
            assert_ok(ak_scan(&c.counts, &c.ones, AK_ADD, AK_WITH(.algorithm = algorithm)));
        }
    }
    assert_nothing_counted();
    counting_close(&c);
    ak_device_close(device);
}

static void add_modulo(void *result, const void *a, const void *b, void *modulus) {
    *(int32_t *)result = (*(const int32_t *)a + *(const int32_t *)b) % *(int32_t *)modulus;
}

static int32_t last_of(const ak_plan *plan, ak_op op, int32_t *modulus) {
    int32_t numbers[] = {100000, 200000, 300000};
    ak_array v = ak_vector(NULL, AK_I32, numbers, 3);
    const ak_options *options = AK_WITH(.context = modulus);
    assert_ok(plan ? ak_plan_run(plan, &v, &v, options) : ak_scan(&v, &v, op, options));
    return numbers[2];
}

static void each_call_of_a_callback_may_have_its_own_context(void **state) {
    (void)state;
    enum { CALLS = 70000 };
    static int32_t moduli[CALLS], defined = 7, planned = 11;
    ak_op op;
    ak_plan *plan;
    ak_array v = ak_vector(NULL, AK_I32, NULL, 3);
    assert_ok(ak_op_define_host(AK_I32, add_modulo, &defined, 0, &op));
    assert_ok(ak_plan_create(AK_SCAN, &v, &v, op, AK_WITH(.context = &planned), &plan));
    reset_counters();
    for (int32_t k = 0; k < CALLS; k++) {
        moduli[k] = k + 1;
        assert_int_equal(last_of(k % 2 ? plan : NULL, op, &moduli[k]), 600000 % (k + 1));
    }
    assert_int_equal(last_of(NULL, op, NULL), 600000 % defined);
    assert_int_equal(last_of(plan, op, NULL), 600000 % planned);
    assert_nothing_counted();
    ak_plan_destroy(plan);
    assert_int_equal(ak_plan_create(AK_SCAN, &v, &v, AK_ADD, AK_WITH(.context = &planned), &plan),
                     AK_ERR_ARGUMENT);
    assert_non_null(strstr(ak_error(), "context has no use"));
}

int main(int argc, char **argv) {
    /* An empty file is a database with no tuning, which a cold call does consult. */
    FILE *database = fopen("warm_call.db", "a");
    if (!database || fclose(database) || setenv("AK_TUNEDB", "warm_call.db", 1)) return 1;
    backend = argc > 1 ? argv[1] : "host";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_length_or_scalar_is_still_warm),
        cmocka_unit_test(even_the_first_run_of_a_plan_is_warm),
        cmocka_unit_test(five_thousand_kinds_of_call_stay_warm),
        cmocka_unit_test(each_call_of_a_callback_may_have_its_own_context)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
