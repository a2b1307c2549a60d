/* A warm call on the host runs no Lua and no SQL and allocates nothing. The linker sends the
 * library's calls of these functions through the counters here. */
#include "akscan.h"
#include "tunedb.h"

#include <lua.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static atomic_int allocations, lua_calls, sql_calls;

#define COUNTED(counter, type, name, parameters, arguments)                                        \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        (counter)++;                                                                               \
        return __real_##name arguments;                                                            \
    }

COUNTED(allocations, void *, malloc, (size_t size), (size))
COUNTED(allocations, void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(allocations, void *, realloc, (void *old, size_t size), (old, size))
COUNTED(allocations, char *, strdup, (const char *text), (text))
COUNTED(allocations, int, posix_memalign, (void **to, size_t alignment, size_t size),
        (to, alignment, size))
COUNTED(lua_calls, int, lua_pcallk,
        (lua_State * lua, int given, int results, int handler, lua_KContext context,
         lua_KFunction next),
        (lua, given, results, handler, context, next))
COUNTED(sql_calls, int, sqlite3_step, (sqlite3_stmt * statement), (statement))

enum { LENGTH = 1 << 20 };

/* A tiny scan, and each operation at a size that takes threads and scratch. */
static void call_everything(int64_t shorter) {
    static float src[LENGTH], dst[LENGTH];
    static int32_t positions[LENGTH];
    int64_t length = LENGTH - shorter, found = 0;
    float total = 0;
    ak_array tiny = ak_vector(NULL, AK_F32, dst, 16), sum = ak_scalar(AK_F32, &total);
    ak_array from = ak_vector(NULL, AK_F32, src, length), to = ak_vector(NULL, AK_F32, dst, length);
    ak_array matches = ak_vector(NULL, AK_I32, positions, length),
             count = ak_scalar(AK_I64, &found);
    src[shorter] = 1;

    assert_int_equal(ak_scan(&tiny, &tiny, AK_ADD, NULL), AK_OK);
    assert_int_equal(ak_scan(&to, &from, AK_ADD, NULL), AK_OK);
    assert_int_equal(ak_reduce(&sum, &from, AK_ADD, NULL), AK_OK);
    assert_int_equal(ak_findall(&matches, &count, &from, NULL), AK_OK);
    assert_int_equal(found, shorter + 1);
    assert_int_equal(total, found);
    assert_int_equal(dst[length - 1], found);
}

static void warm_calls_only_compute(void **state) {
    (void)state;
    char path[] = "warm-XXXXXX";
    close(mkstemp(path));
    tunedb_close(tunedb_open(path, TUNEDB_WRITE));
    assert_int_equal(ak_device_set(NULL, "tunedb", path), AK_OK);
    assert_int_equal(ak_device_set(NULL, "threads", "3"), AK_OK);
    allocations = lua_calls = sql_calls = 0;
    call_everything(0);
    assert_true(allocations > 0 && lua_calls > 0 && sql_calls > 0);

    allocations = lua_calls = sql_calls = 0;
    for (int64_t shorter = 1; shorter < 4; shorter++) call_everything(shorter);
    unlink(path);
    assert_int_equal(allocations, 0);
    assert_int_equal(lua_calls, 0);
    assert_int_equal(sql_calls, 0);
}

static void a_plans_first_run_allocates_nothing(void **state) {
    (void)state;
    static int32_t values[LENGTH];
    values[0] = 7;
    ak_array vector = ak_vector(NULL, AK_I32, values, LENGTH);
    ak_plan *plan = NULL;
    assert_int_equal(ak_device_set(NULL, "threads", "3"), AK_OK);
    assert_int_equal(ak_plan_create(AK_SCAN, &vector, &vector, AK_ADD,
                                    AK_WITH(.algorithm = "partitioned tile_bytes=1024"), &plan),
                     AK_OK);
    allocations = 0;
    assert_int_equal(ak_plan_run(plan, &vector, &vector, NULL), AK_OK);
    assert_int_equal(allocations, 0);
    assert_int_equal(values[LENGTH - 1], 7);
    ak_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(warm_calls_only_compute),
                                       cmocka_unit_test(a_plans_first_run_allocates_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
