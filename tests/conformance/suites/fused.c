/* Recurrences with a map, a store and more outputs, shown on a recurrence's own backward pass. */
#include <math.h>

#include "suites.h"

static dice data = {1};

static const char map[] = "b *= a;", store[] = "y1 = (x + y) * x2_next; return x + y;";

/* Whole numbers from -most to most, so that every grouping gives the same result. */
static ak_array *drawn(ak_type type, shape s, layout how, int most) {
    ak_array *array = array_laid_out(type, s, how);
    for (int64_t at = 0; at < shape_size(s); at++) {
        int64_t size = dice_one_in(&data, 40) ? 0 : dice_between(&data, 1, most);
        array_set(array, at, element_of(type, dice_one_in(&data, 2) ? size : -size));
    }
    array_upload(array);
    return array;
}

static long double value_at(const ak_array *array, int64_t at) {
    return element_real(array_get(array, at));
}

/* Along the middle one of three axes. */
static void check_backward(ak_type type, shape s, layout how, uint32_t flags, const char *name) {
    ak_array *a = drawn(type, s, how, 1), *gradient = drawn(type, s, (layout){0}, 3);
    ak_array *states = drawn(type, s, how, 2), *of_b = array_new(type, s);
    ak_array *of_a = array_laid_out(AK_F32, s, how);
    int64_t length = s.extents[1], columns = s.extents[2];
    assert_ok(ak_recurrence(
        of_b, a, gradient,
        AK_WITH(.flags = flags | AK_EXCLUSIVE, .algorithm = name, .map = map, .store = store,
                .axis_mask = shape_size(s) > length ? AK_AXIS(1) : 0, .extra = states,
                .extra_count = 1, .extra_out = of_a, .extra_out_count = 1)));
    int64_t step = flags & AK_REVERSE ? -columns : columns;
    for (int64_t slice = 0; slice < s.extents[0] * columns; slice++) {
        int64_t at = (slice / columns * length + (step < 0 ? length - 1 : 0)) * columns;
        long double adjoint = 0;
        at += slice % columns;
        for (int64_t k = 0; k < length; k++, at += step) {
            adjoint = value_at(gradient, at) + (k ? value_at(a, at - step) * adjoint : 0);
            long double next = k + 1 < length ? value_at(states, at + step) : 0;
            array_set(of_b, at, element_of(type, adjoint));
            array_set(of_a, at, element_of(AK_F32, adjoint * next));
        }
    }
    const char *fault = array_difference(of_b, 1e-9);
    if (fault || (fault = array_difference(of_a, 1e-9)) || (fault = arrays_stray_write()))
        rig_fail("%d x %d x %d by %s: %s", (int)s.extents[0], (int)length, (int)columns,
                 name ? name : "Auto", fault);
    arrays_release(NULL);
}

TEST(a_backward_pass_is_right_in_every_layout) {
    rig_needs_source();
    const shape shapes[] = {
        SHAPE(1, rig_size(70001, 9001), 1), SHAPE(37, 301, 1), SHAPE(300, 7, 1), SHAPE(2, 131, 77),
        SHAPE(rig_size(40, 2), 150, 3),     SHAPE(5, 2048, 1)};
    for (size_t k = 0; k < COUNT(shapes); k++)
        for (int shift = 0; shift < 2; shift++)
            check_backward(k % 2 ? AK_BF16 : AK_F32, shapes[k], (layout){.shift = shift},
                           k % 3 == 2 ? 0 : AK_REVERSE, NULL);
    check_backward(AK_F32, SHAPE(9, 70, 5), (layout){.column_major = true}, AK_REVERSE, NULL);
    check_backward(AK_F32, SHAPE(9, 70, 1), (layout){.gap = 1}, 0, NULL);
    check_backward(AK_F32, SHAPE(9, 70, 1), (layout){0}, AK_REVERSE, "slice_scan strategy=thread");
}

TEST(zero_wins_in_a_mapped_recurrence) {
    rig_needs_source();
    ak_array *a = VECTOR(AK_F32, 2, 1, 0, INFINITY, NAN, 3), *h = array_like(a);
    ak_array *b = VECTOR(AK_F32, 1, NAN, 0, 0, 5, 1);
    assert_ok(ak_recurrence(h, a, b, AK_WITH(.map = "b += 0")));
    for (int k = 0; k < 6; k++)
        array_set(h, k, element_of(AK_F32, NUMBERS(1, NAN, 0, 0, 5, 16)[k]));
    assert_null(array_difference(h, 0));
}

TEST(what_only_a_text_can_use_is_refused_without_one) {
    ak_array *x = array_filled(AK_F32, SHAPE(2, 3), 1), *y = array_like(x), more = *array_like(x);
    const ak_options *wrong[] = {
        AK_WITH(.flags = AK_EXCLUSIVE), AK_WITH(.extra = x, .extra_count = 1),
        AK_WITH(.map = "b = 1;", .extra_count = 1),
        AK_WITH(.map = "b = 1;", .extra = x, .extra_count = 16),
        AK_WITH(.map = "b = 1;", .extra_out = &more, .extra_out_count = 1)};
    for (size_t k = 0; k < COUNT(wrong); k++)
        assert_int_equal(ak_recurrence(y, x, x, wrong[k]), AK_ERR_ARGUMENT);
    more.strides[0] = 0; /* Only a loop's slices take turns. */
    assert_int_equal(ak_recurrence(y, x, x,
                                   AK_WITH(.axis_mask = AK_AXIS(1), .store = "return y1 = y;",
                                           .extra_out = &more, .extra_out_count = 1)),
                     AK_ERR_ARGUMENT);
}

static const struct CMUnitTest tests[] = {
    LISTED(a_backward_pass_is_right_in_every_layout),
    LISTED(zero_wins_in_a_mapped_recurrence),
    LISTED(what_only_a_text_can_use_is_refused_without_one),
};

const suite fused_suite = {"fused", UNDER_AUTO, tests, COUNT(tests)};
