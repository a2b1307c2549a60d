/* Calls on host memory that reach to its edges: options of the first release's size that end at an
 * unreadable page, and views whose few elements lie very far apart. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counting.h"

static char *reserve(size_t bytes) {
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

static void options_of_the_first_release_are_not_read_past_their_end(void **state) {
    (void)state;
    enum { RELEASED_SIZE = 1576 };
    _Static_assert(sizeof(ak_options) > RELEASED_SIZE, "the struct has grown");
    size_t page = (size_t)getpagesize();
    char *memory = reserve(2 * page);
    assert_int_equal(mprotect(memory, page, PROT_READ | PROT_WRITE), 0);
    const ak_options *old = memcpy(memory + page - RELEASED_SIZE, &(uint32_t){RELEASED_SIZE}, 4);
    unlink("old_options.json");
    assert_ok(ak_device_set(NULL, "record", "old_options.json"));

    counting c;
    int64_t total = 0;
    ak_array made, result = ak_scalar(AK_I64, &total);
    ak_plan *plan;
    assert_ok(counting_open(&c, NULL, 100));
    assert_ok(ak_scan(&c.counts, &c.ones, AK_ADD, old));
    assert_true(counting_is_right(&c, 1));
    assert_ok(ak_plan_create(AK_SCAN, &c.counts, &c.ones, AK_ADD, old, &plan));
    assert_ok(ak_plan_run(plan, &c.counts, &c.ones, old));
    assert_true(counting_is_right(&c, 1));
    assert_ok(ak_findall(&c.counts, &result, &c.ones, old));
    assert_true(counting_is_right(&c, 0));
    assert_ok(ak_reduce(&result, &c.counts, AK_ADD, old));
    assert_int_equal(total, 100);
    assert_ok(ak_scan_new(&made, &c.ones, AK_ADD, old));
    assert_int_equal(((int64_t *)made.data)[99], 100);
    assert_int_equal(ak_loop(&c.counts, &c.ones, AK_ADD, old), AK_ERR_ARGUMENT);

    ak_free(NULL, made.data);
    ak_plan_destroy(plan);
    counting_close(&c);
    assert_ok(ak_device_set(NULL, "record", ""));
    munmap(memory, 2 * page);
}

/* Sixteen rows of four, too far apart for any buffer to span them. */
static void a_sparse_view_takes_a_map(void **state) {
    (void)state;
    enum { ROWS = 16 };
    const int64_t apart = INT64_C(16) << 30;
    char *memory = reserve((size_t)(ROWS * apart));
    for (int row = 0; row < ROWS; row++) {
        assert_int_equal(mprotect(memory + row * apart, 16, PROT_READ | PROT_WRITE), 0);
        memcpy(memory + row * apart, (int32_t[]){row, 1, -1, -1}, 16);
    }
    ak_array first = ak_vector(NULL, AK_I32, memory, ROWS);
    first.strides[0] = -apart;
    first.offset = (ROWS - 1) * apart;
    ak_array third = first;
    third.offset += 8;
    assert_ok(ak_scan(&third, &first, AK_ADD, AK_WITH(.map = "2 * x")));

    ak_array pairs = ak_dense(NULL, AK_I32, memory, 2, (int64_t[]){ROWS, 2});
    pairs.strides[0] = apart;
    assert_ok(ak_scan(&pairs, &pairs, AK_ADD, AK_WITH(.map = "2 * x", .axis_mask = AK_AXIS(1))));
    for (int row = 0; row < ROWS; row++) {
        const int32_t right[] = {2 * row, 2 * row + 2, ROWS * (ROWS - 1) - row * (row - 1), -1};
        assert_memory_equal(memory + row * apart, right, sizeof right);
    }
    munmap(memory, (size_t)(ROWS * apart));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_of_the_first_release_are_not_read_past_their_end),
        cmocka_unit_test(a_sparse_view_takes_a_map)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
