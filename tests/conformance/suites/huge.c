/* Arrays of more than 2^32 elements. This suite takes 4 GiB, and runs only when it is named. */
#include "suites.h"

/* One byte seen so many times, so that only the output takes memory. */
static ak_array endless_ones(void) {
    ak_array ones = *VECTOR(AK_U8, 1);
    ones.shape[0] = (INT64_C(1) << 32) + 1;
    ones.strides[0] = 0;
    return ones;
}

TEST(a_reduction_counts_past_32_bits) {
    int64_t total = 0;
    ak_array ones = endless_ones(), result = ak_scalar(AK_I64, &total);
    assert_ok(ak_reduce(&result, &ones, AK_ADD, NULL));
    assert_int_equal(total, ones.shape[0]);
}

TEST(a_scan_reaches_past_32_bits) {
    ak_array ones = endless_ones(), counts = {0};
    assert_ok(ak_scan_new(&counts, &ones, AK_ADD, AK_WITH(.acctype = AK_U8)));
    uint8_t last[3];
    ak_array to = ak_vector(NULL, AK_U8, last, 3),
             from = ak_vector(rig.device, AK_U8, counts.data, 3);
    from.offset = ones.shape[0] - 3;
    assert_ok(ak_copy(&to, &from));
    ak_free(rig.device, counts.data);
    assert_memory_equal(last, ((uint8_t[]){255, 0, 1}), sizeof last);
}

static const struct CMUnitTest tests[] = {
    LISTED(a_reduction_counts_past_32_bits),
    LISTED(a_scan_reaches_past_32_bits),
};

const suite huge_suite = {"huge", ON_REQUEST, tests, COUNT(tests)};
