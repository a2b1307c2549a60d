/* What CPUs do a second way once there are enough elements to fill a SIMD vector. Scanning two wide
 * rows down their columns applies the operator's vector form to each pair, exactly once. */
#include <float.h>
#include <math.h>

#include "suites.h"

static dice data = {1};

static void set_pair(const ak_array *rows, int64_t column, long double a, long double b) {
    array_set(rows, column, element_of(rows->type, a));
    array_set(rows, rows->shape[1] + column, element_of(rows->type, b));
}

static const ak_array *combine_pairs(const ak_array *rows, ak_op op) {
    array_upload(rows);
    return scanned(rows->type, rows, op, AK_WITH(.axis_mask = AK_AXIS(0)));
}

TEST(every_pair_of_special_floats_combines_as_single_values_do) {
    static const double special[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, -NAN};
    static const ak_op ops[] = {AK_MIN, AK_MAX, AK_LOGADDEXP};
    for (ak_type type = AK_F32; type <= AK_F64; type++) {
        ak_array *rows = array_new(type, SHAPE(2, 64));
        for (int k = 0; k < 64; k++) set_pair(rows, k, special[k / 8], special[k % 8]);
        for (size_t k = 0; k < COUNT(ops); k++) combine_pairs(rows, ops[k]);
    }
}

/* Beside 0 the result is all in the small term, whose error a larger operand would hide. */
TEST(logaddexp_is_right_to_the_last_few_bits) {
    const int64_t count = rig_size(8192, 64);
    for (ak_type type = AK_F32; type <= AK_F64; type++) {
        const long double least = type == AK_F32 ? -86 : -707;
        const long double epsilon = type == AK_F32 ? FLT_EPSILON : DBL_EPSILON;
        ak_array *rows = array_new(type, SHAPE(2, count));
        for (int64_t k = 0; k < count; k++)
            set_pair(rows, k, 0, least * powl((long double)k / (long double)count, 3));
        const ak_array *y = combine_pairs(rows, AK_LOGADDEXP);
        for (int64_t k = count; k < 2 * count; k++) {
            long double exact = log1pl(expl(element_real(array_get(rows, k))));
            assert_true(fabsl(element_real(array_get(y, k)) - exact) <= 4 * epsilon * exact);
        }
    }
}

TEST(products_of_bytes_leave_their_neighbours_alone) {
    const int64_t count = rig_size(1 << 16, 256);
    ak_array *rows = array_new(AK_U8, SHAPE(2, count));
    for (int64_t k = 0; k < count; k++) set_pair(rows, k, k % 256, (k / 256 + 77 * k) % 256);
    combine_pairs(rows, AK_MUL);
}

static void check_segments(shape s, int axis, uint32_t flags) {
    ak_array *src = samples_fill_for(array_new(AK_U32, s), AK_ADD, AK_U32, &data);
    const ak_options plain =
        *AK_WITH(.axis_mask = AK_AXIS(axis), .flags = flags, .init = SCALAR(AK_U32, 7));
    ak_options heads = plain, keys = plain, offsets = plain;
    heads.heads = *samples_fill(array_new(AK_U8, s), SAMPLES_SPARSE, &data);
    keys.keys = *samples_fill(array_new(AK_I16, s), SAMPLES_RUNS, &data);
    int64_t length = s.extents[axis], middle = length / 2;
    offsets.offsets = *VECTOR(AK_I32, 1, middle, middle, length - 1);
    verify_scan(array_like(src), src, AK_ADD, &heads);
    verify_scan(array_like(src), src, AK_ADD, &keys);
    verify_scan(array_like(src), src, AK_ADD, &offsets);
    arrays_release(NULL);
}

TEST(segments_cut_columns_and_rows_of_any_width) {
    /* The first is the one that every device takes; each more costs some compilations. */
    static const int64_t widths[] = {147, 3, 19, 128};
    for (size_t k = 0; k < (rig.thorough ? COUNT(widths) : 1); k++)
        for (int axis = 0; axis < 2; axis++) {
            shape s = SHAPE(rig_size(150, 9), widths[k]);
            check_segments(s, axis, AK_EXCLUSIVE | AK_REVERSE);
            if (rig.thorough) check_segments(s, axis, 0);
        }
}

static const struct CMUnitTest tests[] = {
    LISTED(every_pair_of_special_floats_combines_as_single_values_do),
    LISTED(logaddexp_is_right_to_the_last_few_bits),
    LISTED(products_of_bytes_leave_their_neighbours_alone),
    LISTED(segments_cut_columns_and_rows_of_any_width),
};

const suite vectors_suite = {"vectors", UNDER_AUTO, tests, COUNT(tests)};
