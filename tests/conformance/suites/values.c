/* What a scan must return, rule by rule. Each call is also compared with the oracle, so the literal
 * values here check the oracle too. */
#include <math.h>

#include "suites.h"

/* Long enough for several tiles of the contender, or for Auto's vector paths. */
#define LONG SHAPE(9 * rig.contender.tile + 5)

static ak_array *one_to_four(void) {
    return VECTOR(AK_I32, 1, 2, 3, 4);
}

static const ak_array *sum(const ak_array *src, const ak_options *options) {
    return scanned(src->type, src, AK_ADD, options);
}

/* ---- Order and shape ---------------------------------------------------- */

TEST(init_begins_every_slice) {
    ak_array *x = array_listed(AK_I32, SHAPE(2, 2), NUMBERS(1, 2, 3, 4));
    assert_holds(sum(x, AK_WITH(.axis_mask = AK_AXIS(1), .init = SCALAR(AK_I32, 10))), 11, 13, 13,
                 17);
    assert_holds(sum(x, AK_WITH(.init = SCALAR(AK_I32, 10), .flags = AK_EXCLUSIVE | AK_REVERSE)),
                 19, 17, 14, 10);
}

TEST(whole_arrays_go_in_logical_order) {
    ak_array *x =
        array_laid_out(AK_I32, SHAPE(2, 3), (layout){.column_major = true, .flipped = 1, .gap = 1});
    for (int k = 0; k < 6; k++) array_set(x, k, element_of(AK_I32, k + 1));
    array_upload(x);
    assert_holds(sum(x, NULL), 1, 3, 6, 10, 15, 21);
}

TEST(axes_need_not_be_neighbours) {
    ak_array *x = array_listed(AK_I32, SHAPE(2, 2, 2), NUMBERS(1, 2, 3, 4, 5, 6, 7, 8));
    assert_holds(sum(x, AK_WITH(.axis_mask = AK_AXIS(0) | AK_AXIS(2))), 1, 3, 3, 7, 8, 14, 14, 22);
}

TEST(an_axis_past_the_rank_has_one_element) {
    ak_options options = *AK_WITH(.axis_mask = AK_AXIS(3), .init = SCALAR(AK_I32, 10));
    assert_holds(sum(one_to_four(), &options), 11, 12, 13, 14);
    options.flags = AK_EXCLUSIVE;
    assert_holds(sum(one_to_four(), &options), 10, 10, 10, 10);
}

TEST(rank_0_is_one_element) {
    assert_holds(sum(array_filled(AK_I32, (shape){0}, 7), NULL), 7);
}

TEST(an_empty_scan_passes_on_carry_or_init_or_neutral) {
    ak_array *none = array_new(AK_I32, SHAPE(0)), *carry = array_new(AK_I32, (shape){0});
    ak_options options = *AK_WITH(.carry_out = *carry);
    scanned(AK_I32, none, AK_MIN, &options);
    assert_holds(carry, INT32_MAX);
    options.init = SCALAR(AK_I32, 5);
    scanned(AK_I32, none, AK_MIN, &options);
    assert_holds(carry, 5);
    options.carry_in = SCALAR(AK_I32, 9);
    scanned(AK_I32, none, AK_MIN, &options);
    assert_holds(carry, 9);
}

/* ---- Operators ---------------------------------------------------------- */

TEST(negative_zeros_sum_to_negative_zero) {
    assert_holds(sum(VECTOR(AK_F32, -0.0, -0.0, 0.0), NULL), -0.0, -0.0, 0.0);
    assert_holds(sum(VECTOR(AK_F32, -0.0, 1), AK_WITH(.flags = AK_EXCLUSIVE)), 0.0, 0.0);
    sum(array_filled(AK_F32, LONG, -0.0), NULL);
    sum(array_filled(AK_F32, LONG, -0.0), AK_WITH(.flags = AK_EXCLUSIVE));
}

TEST(min_and_max_keep_nan_and_order_the_zeros) {
    ak_array *x = VECTOR(AK_F32, 0.0, -0.0, 0.0, NAN, -5);
    assert_holds(scanned(AK_F32, x, AK_MIN, AK_WITH(.flags = AK_EXCLUSIVE)), INFINITY, 0.0, -0.0,
                 -0.0, NAN);
    x = VECTOR(AK_F64, -0.0, 0.0, -0.0, NAN, 5);
    assert_holds(scanned(AK_F64, x, AK_MAX, NULL), -0.0, 0.0, 0.0, NAN, NAN);
    for (uint64_t seed = 0; seed < 6; seed++) {
        x = samples_fill(array_new(AK_F32, LONG), SAMPLES_EXTREME, &(dice){seed});
        scanned(AK_F32, x, AK_MIN, AK_WITH(.flags = AK_EXCLUSIVE));
    }
}

TEST(integers_wrap) {
    assert_holds(sum(VECTOR(AK_I32, INT32_MAX, 1, -1), NULL), INT32_MAX, INT32_MIN, INT32_MAX);
    assert_holds(scanned(AK_U16, VECTOR(AK_U16, 65535, 65535, 3), AK_MUL, NULL), 65535, 1, 3);
}

TEST(bool_adds_as_or_and_reads_nonzero_as_one) {
    ak_array flags = *VECTOR(AK_U8, 0, 2, 255, 0);
    flags.type = AK_BOOL;
    assert_holds(sum(&flags, NULL), 0, 1, 1, 1);
    assert_holds(scanned(AK_I32, &flags, AK_ADD, NULL), 0, 1, 2, 2);
}

TEST(complex_numbers_multiply) {
    ak_array *x = array_new(AK_C64, SHAPE(4));
    for (int k = 0; k < 4; k++) array_set(x, k, element_of_complex(AK_C64, 1, 1));
    array_upload(x);
    assert_true(element_real(array_get(scanned(AK_C64, x, AK_MUL, NULL), 3)) == -4);
}

/* (1 + 2^-12)^2 rounds to 1 + 2^-11; a fused multiply-add would leave 2^-24 behind. */
TEST(products_are_rounded_before_they_are_added) {
    ak_array *x = VECTOR(AK_F32, 1 + 0x1p-12);
    assert_holds(
        sum(x, AK_WITH(.scale = SCALAR(AK_F32, 1 + 0x1p-12), .init = SCALAR(AK_F32, -1 - 0x1p-11))),
        0.0);
}

/* ---- The running type --------------------------------------------------- */

TEST(scans_run_in_the_wider_of_src_and_dst) {
    assert_holds(scanned(AK_F64, VECTOR(AK_F32, 0x1p24, 1, 1), AK_ADD, NULL), 0x1p24, 0x1p24 + 1,
                 0x1p24 + 2);
    assert_holds(sum(VECTOR(AK_F16, 2048, 1, 1, 1, 70000), NULL), 2048, 2048, 2050, 2052, INFINITY);
}

TEST(a_float_stored_as_an_integer_truncates_and_saturates) {
    ak_array *x = VECTOR(AK_F32, 0.75, 0.75, -3, 500, -1000, NAN);
    assert_holds(scanned(AK_I8, x, AK_ADD, NULL), 0, 1, -1, 127, -128, 0);
}

TEST(acctype_may_be_narrow) {
    assert_holds(scanned(AK_I32, VECTOR(AK_I32, 200, 100), AK_ADD, AK_WITH(.acctype = AK_U8)), 200,
                 44);
}

TEST(min_of_mixed_signs_runs_in_a_type_that_holds_both) {
    ak_array *x = VECTOR(AK_U32, UINT32_MAX, 7);
    assert_holds(scanned(AK_I32, x, AK_MIN, AK_WITH(.init = SCALAR(AK_I32, 9))), 9, 7);
}

static ak_type type_made(ak_type src, ak_op op, const ak_options *options) {
    ak_array dst = {0};
    call c = call_of(AK_SCAN, &dst, array_filled(src, SHAPE(2, 3), 1), op, options);
    assert_ok(ak_scan_new(&dst, c.src, op, &c.options));
    assert_ptr_equal(dst.device, rig.device);
    array_adopt(&dst);
    verify_outcome(&c, AK_OK);
    return dst.type;
}

TEST(scan_new_widens_sums_as_numpy_does) {
    assert_int_equal(type_made(AK_I8, AK_ADD, NULL), AK_I64);
    assert_int_equal(type_made(AK_F16, AK_ADD, NULL), AK_F16);
    assert_int_equal(type_made(AK_I32, AK_ADD, AK_WITH(.acctype = AK_I32)), AK_I32);
    if (!rig.thorough) return;
    assert_int_equal(type_made(AK_BOOL, AK_ADD, NULL), AK_I64);
    assert_int_equal(type_made(AK_U16, AK_MUL, NULL), AK_U64);
    assert_int_equal(type_made(AK_I8, AK_MAX, NULL), AK_I8);
    assert_int_equal(type_made(AK_I64, AK_ADD, AK_WITH(.init = SCALAR(AK_F32, 1))), AK_F32);
    assert_int_equal(type_made(AK_F64, AK_ADD, AK_WITH(.scale = SCALAR(AK_C64, 1))), AK_C128);
}

/* ---- Segments and carries ----------------------------------------------- */

TEST(heads_act_in_scan_order) {
    ak_options options = *AK_WITH(.heads = *VECTOR(AK_U8, 1, 0, 1, 0));
    assert_holds(sum(one_to_four(), &options), 1, 3, 3, 7);
    options.flags = AK_REVERSE;
    assert_holds(sum(one_to_four(), &options), 1, 5, 3, 4);
}

TEST(keys_and_offsets_cut_at_the_same_places_both_ways) {
    ak_options keys = *AK_WITH(.keys = *VECTOR(AK_I64, 5, 5, 5 + 0x1p40, 5));
    ak_options offsets = *AK_WITH(.offsets = *VECTOR(AK_I32, 2, 2, 3));
    assert_holds(sum(one_to_four(), &keys), 1, 3, 3, 4);
    assert_holds(sum(one_to_four(), &offsets), 1, 3, 3, 4);
    keys.flags = offsets.flags = AK_REVERSE;
    assert_holds(sum(one_to_four(), &keys), 3, 2, 3, 4);
    assert_holds(sum(one_to_four(), &offsets), 3, 2, 3, 4);
}

TEST(wild_offsets_make_no_stray_access) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* The host refuses them. */
    ak_array *x = array_filled(AK_I32, LONG, 1), *y = array_like(x);
    ak_array *offsets = VECTOR(AK_I32, 9, -4, INT32_MAX, 3, INT32_MIN, 100000, 0);
    assert_ok(
        ak_scan(y, x, AK_ADD, AK_WITH(.offsets = *offsets, .algorithm = rig.contender.whole)));
    array_accept(y);
    assert_null(arrays_stray_write());
}

TEST(carry_in_replaces_init_up_to_the_first_head) {
    ak_array *carry = array_filled(AK_I32, (shape){0}, 100);
    const ak_array *y =
        sum(one_to_four(),
            AK_WITH(.flags = AK_EXCLUSIVE, .heads = *VECTOR(AK_U8, 0, 0, 1, 0),
                    .init = SCALAR(AK_I32, 10), .carry_in = *carry, .carry_out = *carry));
    assert_holds(y, 100, 101, 10, 13);
    assert_holds(carry, 17);
}

TEST(one_carry_streams_any_number_of_chunks) {
    ak_array *carry = array_filled(AK_I32, (shape){0}, 0);
    const int64_t lengths[] = {3, 0, rig_size(300000, 600), 1, 40 * rig.contender.tile};
    int64_t total = 0;
    for (size_t k = 0; k < COUNT(lengths); k++) {
        sum(array_filled(AK_I32, SHAPE(lengths[k]), 1),
            AK_WITH(.carry_in = *carry, .carry_out = *carry));
        assert_holds(carry, total += lengths[k]);
    }
}

/* ---- Fused inputs and outputs ------------------------------------------- */

TEST(index_arrays_count_without_memory) {
    ak_array counting = ak_vector(NULL, AK_INDEX, NULL, 5);
    assert_holds(scanned(AK_I64, &counting, AK_ADD, NULL), 0, 1, 3, 6, 10);
}

TEST(map_comes_before_scale_and_store_comes_last) {
    rig_needs_source();
    const ak_array extra[] = {*VECTOR(AK_I8, 1, -1, 2, 1)};
    ak_options options =
        *AK_WITH(.map = bodies[MAP_PRODUCT].text, .store = bodies[STORE_MASKED].text,
                 .extra = extra, .extra_count = 1, .scale = SCALAR(AK_I32, 10));
    assert_holds(sum(one_to_four(), &options), 10, 0, 50, 90);
}

TEST(positions_stay_the_same_in_reverse) {
    rig_needs_source();
    ak_options options = *AK_WITH(.map = bodies[MAP_POSITION].text, .flags = AK_REVERSE);
    assert_holds(sum(array_filled(AK_I32, SHAPE(4), 2), &options), 6, 6, 5, 3);
}

TEST(one_field_of_a_struct_may_be_scanned_into_another) {
    ak_array *pairs = array_listed(AK_I32, SHAPE(3, 2), NUMBERS(1, 0, 2, 0, 3, 0));
    ak_array first = *pairs;
    first.rank = 1;
    first.shape[1] = first.strides[1] = 0;
    ak_array second = first;
    second.offset += sizeof(int32_t);
    verify_scan(&second, &first, AK_ADD, NULL);
    assert_holds(pairs, 1, 1, 2, 3, 3, 6);
}

static const struct CMUnitTest tests[] = {
    LISTED(init_begins_every_slice),
    LISTED(whole_arrays_go_in_logical_order),
    LISTED(axes_need_not_be_neighbours),
    LISTED(an_axis_past_the_rank_has_one_element),
    LISTED(rank_0_is_one_element),
    LISTED(an_empty_scan_passes_on_carry_or_init_or_neutral),
    LISTED(negative_zeros_sum_to_negative_zero),
    LISTED(min_and_max_keep_nan_and_order_the_zeros),
    LISTED(integers_wrap),
    LISTED(bool_adds_as_or_and_reads_nonzero_as_one),
    LISTED(complex_numbers_multiply),
    LISTED(products_are_rounded_before_they_are_added),
    LISTED(scans_run_in_the_wider_of_src_and_dst),
    LISTED(a_float_stored_as_an_integer_truncates_and_saturates),
    LISTED(acctype_may_be_narrow),
    LISTED(min_of_mixed_signs_runs_in_a_type_that_holds_both),
    LISTED(scan_new_widens_sums_as_numpy_does),
    LISTED(heads_act_in_scan_order),
    LISTED(keys_and_offsets_cut_at_the_same_places_both_ways),
    LISTED(wild_offsets_make_no_stray_access),
    LISTED(carry_in_replaces_init_up_to_the_first_head),
    LISTED(one_carry_streams_any_number_of_chunks),
    LISTED(index_arrays_count_without_memory),
    LISTED(map_comes_before_scale_and_store_comes_last),
    LISTED(positions_stay_the_same_in_reverse),
    LISTED(one_field_of_a_struct_may_be_scanned_into_another),
};

const suite values_suite = {"values", UNDER_EACH_IF_THOROUGH, tests, COUNT(tests)};
