/* ak_reduce, ak_findall and ak_loop. */
#include <math.h>
#include <string.h>

#include "suites.h"

static dice data = {1};

static int64_t length_number(size_t k) {
    const int64_t lengths[] = {0, 1, 15, 16, 17, 255, 257, rig_size(200003, 1100)};
    return k < COUNT(lengths) ? lengths[k] : -1;
}

/* ---- Reduce ------------------------------------------------------------- */

TEST(reduce_sums_any_length_into_a_host_scalar) {
    for (size_t k = 0; length_number(k) >= 0; k++) {
        ak_array *x = samples_fill(array_new(AK_I32, SHAPE(length_number(k))), SAMPLES_BITS, &data);
        call c = call_of(AK_REDUCE, &SCALAR(AK_I64, 0), x, AK_ADD, NULL);
        verify(&c);
    }
}

TEST(a_host_scalar_is_ready_when_the_call_returns) {
    int64_t total = 0;
    ak_array result = ak_scalar(AK_I64, &total);
    assert_ok(ak_reduce(&result, VECTOR(AK_I32, 1, 2, 3, 4), AK_ADD, NULL));
    assert_int_equal(total, 10);
}

TEST(reduce_drops_or_keeps_its_axes) {
    ak_array *x = array_listed(AK_I32, SHAPE(2, 3), NUMBERS(1, 2, 3, 4, 5, 6));
    assert_holds(reduced(AK_I32, x, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(0))), 5, 7, 9);
    call c = call_of(AK_REDUCE, array_new(AK_I32, SHAPE(2, 1)), x, AK_ADD,
                     AK_WITH(.axis_mask = AK_AXIS(1)));
    assert_holds(verify(&c), 6, 15);
}

TEST(reducing_nothing_gives_carry_or_init_or_neutral) {
    ak_array *none = array_new(AK_F32, SHAPE(2, 0));
    ak_options options = *AK_WITH(.axis_mask = AK_AXIS(1));
    assert_holds(reduced(AK_F32, none, AK_ADD, &options), 0.0, 0.0);
    options.init = SCALAR(AK_F32, 5);
    assert_holds(reduced(AK_F32, none, AK_ADD, &options), 5, 5);
    options.carry_in = *VECTOR(AK_F32, 8, 9);
    assert_holds(reduced(AK_F32, none, AK_ADD, &options), 8, 9);
}

TEST(any_and_all_test_each_element_against_zero) {
    assert_holds(reduced(AK_BOOL, VECTOR(AK_I32, 1, 2, 256), AK_AND, NULL), 1);
    assert_holds(reduced(AK_BOOL, VECTOR(AK_I32, 1, 0, 256), AK_AND, NULL), 0);
    assert_holds(reduced(AK_BOOL, VECTOR(AK_F32, 0, -0.0, 0), AK_OR, NULL), 0);
    assert_holds(reduced(AK_BOOL, VECTOR(AK_F32, 0, 0.25, 0), AK_OR, NULL), 1);
}

/* ---- Findall ------------------------------------------------------------ */

static int64_t find(const ak_array *dst, const ak_array *src, const ak_options *options) {
    call c = call_of(AK_FINDALL, dst, src, AK_NONE, options);
    c.options.carry_out = SCALAR(AK_I64, -1);
    verify(&c);
    return (int64_t)element_bits(array_get(&c.options.carry_out, 0));
}

TEST(findall_gives_row_major_positions_as_far_as_they_fit) {
    ak_array *x = array_listed(AK_F32, SHAPE(2, 3), NUMBERS(0, 0.5, -0.0, NAN, 0, 7));
    ak_array *roomy = array_filled(AK_I32, SHAPE(4), -1), *tight = array_new(AK_I32, SHAPE(2));
    assert_int_equal(find(roomy, x, NULL), 3);
    assert_holds(roomy, 1, 3, 5, -1);
    assert_int_equal(find(tight, x, NULL), 3);
    assert_holds(tight, 1, 3);
    assert_int_equal(find(array_new(AK_I32, SHAPE(0)), x, NULL), 3);
}

TEST(findall_keeps_order_across_tiles) {
    const char *algorithms[] = {NULL, rig.backend == ON_HOST ? SMALL_PARTITIONS
                                      : rig.backend == ON_CC
                                          ? "scan_scatter items_per_thread=300"
                                          : "scan_scatter block_size=8 items_per_thread=2"};
    for (size_t k = 0; length_number(k) >= 0; k++) {
        for (size_t a = 0; a < COUNT(algorithms); a++) {
            shape s = SHAPE(length_number(k));
            ak_array *x =
                samples_fill(array_new(AK_F32, s), a ? SAMPLES_DENSE : SAMPLES_SPARSE, &data);
            find(array_new(AK_I32, s), x, AK_WITH(.algorithm = algorithms[a]));
        }
    }
}

TEST(findall_tests_its_condition_in_its_own_type_and_can_keep_values) {
    rig_needs_source();
    ak_array *kept = array_new(AK_I32, SHAPE(3));
    ak_options options =
        *AK_WITH(.map = bodies[MAP_FRACTION].text, .store = bodies[STORE_VALUE].text);
    assert_int_equal(find(kept, VECTOR(AK_I32, 5, 1, -3, 2, 0, 9), &options), 3);
    assert_holds(kept, 5, 2, 9);
}

/* ---- The carry loop ----------------------------------------------------- */

static void loop(const ak_array *dst, const ak_array *src, body_id step,
                 const ak_options *options) {
    rig_needs_source();
    call c = call_of(AK_LOOP, dst, src, body_step(step), options);
    verify(&c);
}

TEST(a_loop_gives_each_output_and_the_last_carry) {
    ak_array *x = VECTOR(AK_I64, 1, 2, 3, 4), *y = array_like(x), carry = SCALAR(AK_I64, -1);
    ak_options options = *AK_WITH(.init = SCALAR(AK_I64, 0), .carry_out = carry);
    loop(y, x, STEP_SUM, &options);
    assert_holds(y, 1, 3, 6, 10);
    assert_holds(&carry, 10);
    options.flags = AK_REVERSE;
    loop(x, x, STEP_SUM, &options);
    assert_holds(x, 10, 9, 7, 4);
}

TEST(a_single_step_may_write_to_a_host_scalar) {
    ak_array y = SCALAR(AK_I64, 0);
    loop(&y, array_filled(AK_I64, (shape){0}, 4), STEP_SUM, AK_WITH(.init = SCALAR(AK_I64, 3)));
    assert_holds(&y, 7);
}

TEST(a_counted_loop_may_run_for_its_carry_alone_or_not_at_all) {
    ak_array carry = SCALAR(AK_I64, 7), steps = ak_vector(rig.device, AK_INDEX, NULL, 100);
    loop(NULL, &steps, STEP_SUM, AK_WITH(.carry_in = carry, .carry_out = carry));
    assert_holds(&carry, 4957);
    steps.shape[0] = 0;
    loop(NULL, &steps, STEP_SUM, AK_WITH(.carry_in = carry, .carry_out = carry));
    assert_holds(&carry, 4957);
}

TEST(slices_loop_apart_with_struct_carries_and_several_inputs) {
    const custom *f = custom_get(CUSTOM_AFFINE);
    shape s = SHAPE(rig_size(300, 20), 37);
    ak_array *x = samples_fill(array_new(AK_I8, s), SAMPLES_SMALL, &data);
    ak_array *x1 = samples_fill(array_new(AK_F32, s), SAMPLES_SMALL, &data);
    for (int axis = 0; axis < 2; axis++) {
        ak_array *carries =
            samples_fill_for(array_new(f->type, SHAPE(s.extents[!axis])), f->op, f->type, &data);
        loop(array_new(f->type, s), x, STEP_AFFINE,
             AK_WITH(.axis_mask = AK_AXIS(axis), .extra = x1, .extra_count = 1,
                     .carry_in = *carries, .carry_out = *carries));
    }
}

static int64_t whole_at(const ak_array *array, int64_t at) {
    return *(const int32_t *)array_at(array, at);
}

static void assert_as_mirrored(const ak_array *output) {
    const char *difference = array_difference(output, 0);
    if (difference) rig_fail("%s", difference);
}

TEST(a_loop_takes_sixteen_extras_and_has_several_outputs) {
    rig_needs_source();
    ak_op step = AK_NONE;
    assert_ok(ak_step_define("carry += x * x9 - x16; y = carry; y1 = x1 > 0; y2 = carry * 0.5f;",
                             NULL, &step));
    shape s = SHAPE(rig_size(70, 9), 21);
    ak_array *x = samples_fill(array_new(AK_I32, s), SAMPLES_SMALL, &data), extra[16];
    for (size_t k = 0; k < COUNT(extra); k++)
        extra[k] = *samples_fill(array_new(AK_I32, s), SAMPLES_SMALL, &data);
    for (int axis = 0; axis < 2; axis++) {
        ak_array *y = array_like(x), more[] = {*array_new(AK_BOOL, s), *array_new(AK_F32, s)};
        assert_ok(ak_loop(y, x, step,
                          AK_WITH(.axis_mask = AK_AXIS(axis), .init = SCALAR(AK_I32, 0),
                                  .extra = extra, .extra_count = COUNT(extra), .extra_out = more,
                                  .extra_out_count = COUNT(more))));
        for (int64_t at = 0; at < shape_size(s); at++) {
            bool is_first = axis ? at % 21 == 0 : at < 21;
            int64_t carry = (is_first ? 0 : whole_at(y, at - (axis ? 1 : 21))) +
                            whole_at(x, at) * whole_at(&extra[8], at) - whole_at(&extra[15], at);
            array_set(y, at, element_of(AK_I32, carry));
            array_set(&more[0], at, element_of(AK_BOOL, whole_at(&extra[0], at) > 0));
            array_set(&more[1], at, element_of(AK_F32, carry / 2.0L));
        }
        assert_as_mirrored(y);
        assert_as_mirrored(&more[0]);
        assert_as_mirrored(&more[1]);
    }
}

/* The hash shows both who took a turn, and in which order. */
TEST(slices_that_share_an_output_take_turns_in_order) {
    rig_needs_source();
    ak_op step = AK_NONE;
    assert_ok(ak_step_define("carry += x; y1 = y1 * 31u + carry;", NULL, &step));
    const int64_t length = 5, extents[] = {3, rig_size(600, 20)};
    shape s = SHAPE(length, extents[0], extents[1]);
    ak_array *x = samples_fill(array_new(AK_U32, s), SAMPLES_BITS, &data);
    for (uint32_t shared = AK_AXIS(1); shared <= (AK_AXIS(1) | AK_AXIS(2)); shared += AK_AXIS(1)) {
        ak_array *hashes = array_laid_out(AK_U32, s, (layout){.broadcast = shared});
        assert_ok(ak_loop(NULL, x, step,
                          AK_WITH(.axis_mask = AK_AXIS(0), .init = SCALAR(AK_U32, 0),
                                  .extra_out = hashes, .extra_out_count = 1)));
        int64_t slices = extents[0] * extents[1];
        for (int64_t at = 0; at < shape_size(s); at++) *(uint32_t *)array_at(hashes, at) = 0;
        for (int64_t slice = 0; slice < slices; slice++)
            for (uint32_t at = (uint32_t)slice, carry = 0; at < shape_size(s); at += slices) {
                uint32_t *hash = array_at(hashes, at);
                carry += *(const uint32_t *)array_at(x, at);
                *hash = *hash * 31 + carry;
            }
        assert_as_mirrored(hashes);
    }
}

TEST(outputs_are_shared_only_by_whole_slices_and_all_alike) {
    shape s = SHAPE(2, 3, 4);
    ak_array *x = array_filled(AK_I32, s, 1), shared[3];
    for (int axis = 0; axis < 3; axis++)
        shared[axis] = *array_laid_out(AK_I32, s, (layout){.broadcast = AK_AXIS(axis)});
    ak_options options = *AK_WITH(.axis_mask = AK_AXIS(0), .init = SCALAR(AK_I32, 0),
                                  .extra_out = shared, .extra_out_count = 1);
    assert_int_equal(ak_loop(NULL, x, body_step(STEP_SUM), &options), AK_ERR_ARGUMENT);
    assert_non_null(strstr(ak_error(), "extra_out[0] overlaps itself"));
    options.extra_out = shared + 1;
    options.extra_out_count = 2;
    assert_int_equal(ak_loop(NULL, x, body_step(STEP_SUM), &options), AK_ERR_UNSUPPORTED);
    assert_non_null(strstr(ak_error(), "must share the same axes"));
}

static const struct CMUnitTest tests[] = {
    LISTED(reduce_sums_any_length_into_a_host_scalar),
    LISTED(a_host_scalar_is_ready_when_the_call_returns),
    LISTED(reduce_drops_or_keeps_its_axes),
    LISTED(reducing_nothing_gives_carry_or_init_or_neutral),
    LISTED(any_and_all_test_each_element_against_zero),
    LISTED(findall_gives_row_major_positions_as_far_as_they_fit),
    LISTED(findall_keeps_order_across_tiles),
    LISTED(findall_tests_its_condition_in_its_own_type_and_can_keep_values),
    LISTED(a_loop_gives_each_output_and_the_last_carry),
    LISTED(a_single_step_may_write_to_a_host_scalar),
    LISTED(a_counted_loop_may_run_for_its_carry_alone_or_not_at_all),
    LISTED(slices_loop_apart_with_struct_carries_and_several_inputs),
    LISTED(a_loop_takes_sixteen_extras_and_has_several_outputs),
    LISTED(slices_that_share_an_output_take_turns_in_order),
    LISTED(outputs_are_shared_only_by_whole_slices_and_all_alike),
};

const suite operations_suite = {"operations", UNDER_AUTO, tests, COUNT(tests)};
