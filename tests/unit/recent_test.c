/* A repeated call skips its description, and none of the checks that its addresses could fail. */
#include "plan/plan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { LENGTH = 4 };

static int32_t memory[4 * LENGTH];

static ak_array vector_at(int first) {
    return ak_vector(NULL, AK_I32, memory + first, LENGTH);
}

static ak_status sum_back(ak_array dst, ak_array src) {
    for (size_t at = 0; at < sizeof memory / sizeof *memory; at++) memory[at] = (int32_t)at;
    return ak_scan(&dst, &src, AK_ADD, AK_WITH(.flags = AK_REVERSE));
}

static bool is_repeated(ak_array dst, ak_array src, const ak_options *options) {
    ak_status status = AK_OK;
    return recent_try(&(call_arguments){AK_SCAN, &dst, &src, AK_ADD, options}, &status) && !status;
}

static void other_memory_gets_its_own_result(void **state) {
    (void)state;
    assert_int_equal(sum_back(vector_at(0), vector_at(4)), AK_OK);
    assert_true(is_repeated(vector_at(12), vector_at(8), AK_WITH(.flags = AK_REVERSE)));
    assert_memory_equal(memory + 12, ((int32_t[]){38, 30, 21, 11}), sizeof(int32_t[LENGTH]));
}

static void bad_addresses_are_still_refused(void **state) {
    (void)state;
    assert_int_equal(sum_back(vector_at(4), vector_at(4)), AK_OK);
    for (int first = 0; first <= 8; first++)
        assert_int_equal(sum_back(vector_at(first), vector_at(4)),
                         first % LENGTH ? AK_ERR_ARGUMENT : AK_OK);
    ak_array bad = vector_at(0);
    bad.data = (char *)memory + 1;
    assert_int_equal(sum_back(bad, vector_at(8)), AK_ERR_ARGUMENT);
    bad.data = NULL;
    assert_int_equal(sum_back(bad, vector_at(8)), AK_ERR_ARGUMENT);

    ak_array total = ak_scalar(AK_I32, memory), terms = vector_at(4);
    assert_int_equal(ak_reduce(&total, &terms, AK_ADD, NULL), AK_OK);
    total.data = terms.data;
    assert_int_equal(ak_reduce(&total, &terms, AK_ADD, NULL), AK_ERR_ARGUMENT);
}

static void any_other_difference_goes_the_general_way(void **state) {
    (void)state;
    ak_array dst = vector_at(0), src = vector_at(4), other = src;
    assert_int_equal(sum_back(dst, src), AK_OK);
    ak_options options = *AK_WITH(.flags = AK_REVERSE);
    other.strides[0] *= 2;
    assert_false(is_repeated(dst, other, &options));
    other = src, other.offset = 4;
    assert_false(is_repeated(dst, other, &options));
    assert_false(is_repeated(dst, src, AK_WITH(.flags = AK_EXCLUSIVE)));
    assert_false(is_repeated(dst, src, AK_WITH(.flags = AK_REVERSE, .algorithm = "partitioned")));
    assert_false(is_repeated(dst, src, AK_WITH(.flags = AK_REVERSE, .heads = src)));
    assert_false(is_repeated(dst, src, AK_WITH(.flags = AK_REVERSE, .label = "one")));
    assert_false(is_repeated(dst, src, AK_WITH(.flags = AK_REVERSE, .column_count = 1)));
    assert_true(is_repeated(dst, src, &options));
    assert_int_equal(ak_device_set(NULL, "threads", "1"), AK_OK);
    assert_false(is_repeated(dst, src, &options));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_memory_gets_its_own_result),
        cmocka_unit_test(bad_addresses_are_still_refused),
        cmocka_unit_test(any_other_difference_goes_the_general_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
