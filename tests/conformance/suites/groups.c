/* Reductions of runs and segments, columns, indices, missing values, any and all, and recurrences.
 */
#include <math.h>

#include "suites.h"

static dice data = {18};

/* Several tiles of any contender. */
static int64_t long_length(void) {
    return rig_size(100003, 1100);
}

/* ---- Runs and segments -------------------------------------------------- */

static int64_t by_key(const ak_array *dst, const ak_array *src, ak_op op,
                      const ak_options *options) {
    call c = call_of(AK_REDUCE_BY_KEY, dst, src, op, options);
    c.options.carry_out = SCALAR(AK_I64, -1);
    verify(&c);
    return (int64_t)element_bits(array_get(&c.options.carry_out, 0));
}

TEST(runs_give_their_totals_and_keys_as_far_as_they_fit) {
    ak_array *keys = VECTOR(AK_F32, 0, -0.0, NAN, -NAN, 7, 0),
             *x = VECTOR(AK_I32, 1, 2, 3, 4, 5, 6);
    ak_array *sums = array_filled(AK_I32, SHAPE(5), -1),
             *distinct = array_filled(AK_F32, SHAPE(5), -1);
    assert_int_equal(by_key(sums, x, AK_ADD, AK_WITH(.keys = *keys, .keys_out = *distinct)), 4);
    assert_holds(sums, 3, 7, 5, 6, -1);
    assert_holds(distinct, 0, NAN, 7, 0, -1);

    ak_array *ones = array_laid_out(AK_I32, SHAPE(6), (layout){.broadcast = 1}),
             *two = array_new(AK_I32, SHAPE(2));
    array_set(ones, 0, element_of(AK_I32, 1));
    array_upload(ones);
    assert_int_equal(by_key(two, ones, AK_ADD, AK_WITH(.keys = *keys)), 4);
    assert_holds(two, 2, 2);
    assert_int_equal(by_key(NULL, ones, AK_ADD, AK_WITH(.keys = *keys, .keys_out = *distinct)), 4);
    ak_array *none = array_new(AK_I32, SHAPE(0));
    assert_int_equal(by_key(sums, none, AK_ADD, AK_WITH(.keys = *none)), 0);
}

TEST(runs_and_segments_of_any_length_keep_order) {
    const custom *packed = custom_get(CUSTOM_PACKED);
    shape s = SHAPE(long_length());
    ak_array *x = samples_fill_for(array_new(packed->type, s), packed->op, packed->type, &data);
    for (int64_t run = 1; run < 2 * long_length(); run = run * run + 1) {
        int64_t runs = (long_length() - 1) / run + 1;
        ak_array *keys = array_new(AK_I64, s), *offsets = array_new(AK_I32, SHAPE(runs + 1));
        for (int64_t at = 0; at < long_length(); at++)
            array_set(keys, at, element_of(AK_I64, (int64_t)(at / run)));
        for (int64_t at = 0; at <= runs; at++)
            array_set(offsets, at, element_of(AK_I32, at < runs ? at * run : long_length()));
        array_upload(keys);
        array_upload(offsets);
        assert_int_equal(by_key(array_like(x), x, packed->op, AK_WITH(.keys = *keys)), runs);
        call c = call_of(AK_REDUCE, array_new(packed->type, SHAPE(runs)), x, packed->op,
                         AK_WITH(.offsets = *offsets, .neutral = *array_holding(packed->neutral)));
        verify(&c);
    }
}

TEST(long_runs_and_segments_may_end_where_a_tile_does) {
    if (rig.backend != ON_HOST) skip(); /* Only its tiles are known here. */
    enum { TILE = SMALL_PARTITION, LENGTH = 40 * TILE };
    ak_array *x = samples_fill(array_new(AK_I32, SHAPE(LENGTH)), SAMPLES_BITS, &data);
    ak_array *offsets = VECTOR(AK_I32, 3 * TILE, 7 * TILE, 7 * TILE, 12 * TILE - 1, 16 * TILE + 1,
                               21 * TILE, 30 * TILE);
    ak_options options = *AK_WITH(.algorithm = SMALL_PARTITIONS, .offsets = *offsets);
    for (options.flags = 0; options.flags <= AK_REVERSE; options.flags += AK_REVERSE) {
        call c = call_of(AK_REDUCE, array_new(AK_I32, SHAPE(6)), x, AK_ADD, &options);
        verify(&c);
    }
    ak_array *keys = array_like(x);
    for (int at = 0; at < LENGTH; at++)
        array_set(keys, at, element_of(AK_I32, (int64_t)(at / (4 * TILE))));
    array_upload(keys);
    assert_int_equal(
        by_key(array_like(x), x, AK_ADD, AK_WITH(.algorithm = SMALL_PARTITIONS, .keys = *keys)),
        10);
}

TEST(segments_may_be_empty_and_need_not_cover_the_slice) {
    ak_array *x = array_listed(AK_F32, SHAPE(5, 2), NUMBERS(9, 9, 1, 2, 3, 1, 5, 6, 9, 9));
    ak_array *offsets = VECTOR(AK_U8, 1, 1, 3, 4, 4), *where = array_new(AK_I8, SHAPE(4, 2));
    call c = call_of(AK_REDUCE, array_new(AK_F32, SHAPE(4, 2)), x, AK_MAX,
                     AK_WITH(.offsets = *offsets, .axis_mask = AK_AXIS(0), .indices = *where));
    assert_holds(verify(&c), -INFINITY, -INFINITY, 3, 2, 5, 6, -INFINITY, -INFINITY);
    assert_holds(where, -1, -1, 2, 1, 3, 3, -1, -1);
}

TEST(offsets_out_of_order_cause_no_stray_access) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* The host refuses them. */
    ak_array *x = array_filled(AK_I32, SHAPE(long_length()), 1),
             *offsets = array_new(AK_I64, SHAPE(300));
    for (int64_t at = 0; at < 300; at++) {
        int64_t near = dice_between(&data, -50, long_length() + 50),
                far = at % 2 ? INT64_MAX : INT64_MIN;
        array_set(offsets, at, element_of(AK_I64, at % 7 ? near : far));
    }
    array_upload(offsets);
    for (uint32_t flags = 0; flags <= AK_REVERSE; flags += AK_REVERSE) {
        call c = call_of(AK_REDUCE, array_new(AK_I32, SHAPE(299)), x, AK_ADD,
                         AK_WITH(.offsets = *offsets, .flags = flags));
        assert_ok(call_run(&c));
        array_accept(c.dst);
        c = call_of(AK_SCAN, array_like(x), x, AK_ADD, &c.options);
        assert_ok(call_run(&c));
        array_accept(c.dst);
        assert_null(arrays_stray_write());
    }
}

/* ---- Indices and missing values ----------------------------------------- */

TEST(indices_are_those_of_the_first_of_equals_and_of_the_first_nan) {
    ak_array *x = VECTOR(AK_F32, INFINITY, 2, 2, 0, -0.0, NAN, -1, NAN),
             *where = array_new(AK_I16, SHAPE(8));
    scanned(AK_F32, x, AK_MIN, AK_WITH(.indices = *where));
    assert_holds(where, 0, 1, 1, 3, 4, 5, 5, 5);
    scanned(AK_F32, x, AK_MIN, AK_WITH(.indices = *where, .flags = AK_EXCLUSIVE));
    assert_holds(where, -1, 0, 1, 1, 3, 4, 5, 5);
    verify_scan(NULL, x, AK_MIN, AK_WITH(.indices = *where, .flags = AK_SKIP_NAN | AK_REVERSE));
    assert_holds(where, 6, 6, 6, 6, 6, 6, 6, -1);
    scanned(AK_F32, x, AK_MIN,
            AK_WITH(.indices = *where, .init = SCALAR(AK_F32, 2), .flags = AK_SKIP_NAN));
    assert_holds(where, -1, -1, -1, 3, 4, 4, 6, 6);
}

TEST(nans_are_skipped_or_filled) {
    ak_array *x = VECTOR(AK_F32, NAN, 2, NAN, NAN, 3);
    const ak_options *skip = AK_WITH(.flags = AK_SKIP_NAN);
    assert_holds(scanned(AK_F32, x, AK_ADD, skip), 0, 2, 2, 2, 5);
    assert_holds(scanned(AK_F32, x, AK_MUL, skip), 1, 2, 2, 2, 6);
    assert_holds(scanned(AK_F32, x, AK_MAX, skip), NAN, 2, 2, 2, 3);
    assert_holds(scanned(AK_F32, x, AK_LAST, skip), NAN, 2, 2, 2, 3);
    assert_holds(scanned(AK_F32, x, AK_LAST, AK_WITH(.flags = AK_SKIP_NAN | AK_REVERSE)), 2, 2, 3,
                 3, 3);
    assert_holds(
        scanned(AK_F32, x, AK_LAST, AK_WITH(.flags = AK_SKIP_NAN, .init = SCALAR(AK_F32, 7))), 7, 2,
        2, 2, 3);
    assert_holds(scanned(AK_F32, VECTOR(AK_F32, NAN, 0), AK_LOGADDEXP, skip), -INFINITY, 0);
    assert_holds(scanned(AK_F32, VECTOR(AK_F32, INFINITY, -INFINITY, 1), AK_ADD, skip), INFINITY,
                 NAN, NAN);
}

/* ---- Any and all -------------------------------------------------------- */

TEST(any_and_all_find_one_element_wherever_it_is) {
    const char *algorithms[] = {NULL, rig.device ? "concurrent_write items_per_thread=16"
                                                 : SMALL_PARTITIONS};
    int64_t length = long_length(), places[] = {0, 1000, length - 1};
    for (size_t k = 0; k < 2 * COUNT(algorithms); k++) {
        bool is_all = k % 2;
        ak_array *x = array_filled(AK_I16, SHAPE(4, length), is_all);
        for (size_t row = 0; row < COUNT(places); row++)
            array_set(x, (int64_t)row * length + places[row], element_of(AK_I16, is_all ? 0 : 256));
        array_upload(x);
        for (uint32_t mask = 0; mask <= AK_AXIS(1); mask += AK_AXIS(1))
            reduced(AK_BOOL, x, is_all ? AK_AND : AK_OR,
                    AK_WITH(.axis_mask = mask, .algorithm = algorithms[k / 2]));
    }
}

/* ---- Recurrences -------------------------------------------------------- */

static call recurrence_of(const ak_array *a, const ak_array *b, ak_options options) {
    options.extra = a;
    options.extra_count = 1;
    return call_of(AK_RECURRENCE, array_like(b), b, AK_NONE, &options);
}

TEST(a_recurrence_begins_from_its_carry_or_init_or_first_term) {
    ak_array *a = VECTOR(AK_F32, NAN, 0.5, 2, 0), *b = VECTOR(AK_F32, 4, 1, 1, 5);
    call c = recurrence_of(a, b, *AK_WITH(.flags = 0));
    assert_holds(verify(&c), 4, 3, 7, 5);
    c = recurrence_of(&SCALAR(AK_F32, 2), b,
                      *AK_WITH(.init = SCALAR(AK_F32, 1), .flags = AK_REVERSE));
    assert_holds(verify(&c), 66, 31, 15, 7);
}

/* As one slice, as rows and as columns. */
static void in_each_layout(void (*check)(shape s, uint32_t mask)) {
    check(SHAPE(long_length()), 0);
    check(SHAPE(2, long_length()), AK_AXIS(1));
    check(SHAPE(long_length() / 8, 19), AK_AXIS(0));
}

static void check_overflow(shape s, uint32_t mask) {
    ak_array *a = array_filled(AK_F32, s, 4), *b = array_filled(AK_F32, s, 0);
    array_set(b, shape_size(s) - 1, element_of(AK_F32, 3));
    array_upload(b);
    call c = recurrence_of(a, b, *AK_WITH(.axis_mask = mask));
    verify(&c);
    if (mask) return;
    array_set(b, 0, element_of(AK_F32, 1)); /* A factor of zero makes the state zero again. */
    array_set(a, 33, element_of(AK_F32, 0));
    array_upload(a);
    array_upload(b);
    verify(&c);
}

TEST(a_zero_state_stays_zero_however_large_the_factors_product) {
    in_each_layout(check_overflow);
}

static void check_decay(shape s, uint32_t mask) {
    ak_array *a = array_new(AK_F32, s), *b = array_new(AK_F32, s);
    for (int64_t at = 0; at < shape_size(s); at++) {
        array_set(a, at, element_of(AK_F32, dice_between(&data, 8000, 9999) / 1e4L));
        array_set(b, at,
                  element_of(AK_F32, at == shape_size(s) / 2
                                         ? NAN
                                         : dice_between(&data, -999, 999) / 1e3L));
    }
    array_upload(a);
    array_upload(b);
    call c = recurrence_of(a, b, *AK_WITH(.axis_mask = mask));
    assert_ok(call_run(&c));
    oracle_run(&c);
    const char *difference = array_difference(c.dst, 1e-5);
    if (difference) rig_fail("%s", difference);
}

TEST(decaying_factors_round_like_a_loop_and_never_forget_a_nan) {
    in_each_layout(check_decay);
}

/* ---- Refusals ----------------------------------------------------------- */

#define assert_wrong(call, words) assert_refused(call, AK_ERR_ARGUMENT, words)

TEST(mistakes_are_refused_by_name) {
    ak_array *x = array_filled(AK_F32, SHAPE(200), 1), *y = array_like(x),
             *n = array_new(AK_I32, SHAPE(200));
    ak_array *square = array_filled(AK_F32, SHAPE(2, 2), 1), *offsets = VECTOR(AK_I32, 0, 1, 2);
    ak_array count = SCALAR(AK_I64, 0), *z = array_new(AK_C64, SHAPE(200));
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.indices = *n)), "AK_MIN");
    assert_wrong(ak_scan(y, x, AK_MIN, AK_WITH(.indices = *array_new(AK_I8, SHAPE(200)))),
                 "indices is i8");
    assert_wrong(ak_scan(y, x, AK_MIN, AK_WITH(.indices = *array_new(AK_U32, SHAPE(200)))), "-1");
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.keys = *z)), "keys is c64");
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.keys_out = *n)), "keys_out");
    const custom *packed = custom_get(CUSTOM_PACKED);
    ak_array *own = array_new(packed->type, SHAPE(2));
    assert_wrong(ak_scan(own, own, packed->op, AK_WITH(.flags = AK_SKIP_NAN)),
                 "built-in operators only");
    assert_wrong(ak_reduce(y, x, AK_ADD, AK_WITH(.offsets = *offsets)),
                 "one element for each segment");
    assert_wrong(ak_reduce(y, square, AK_ADD, AK_WITH(.offsets = *offsets)), "one axis");
    assert_wrong(ak_reduce(y, x, AK_ADD, AK_WITH(.offsets = *array_new(AK_I32, SHAPE(0)))),
                 "offsets is empty");
    assert_wrong(ak_reduce_by_key(y, &count, x, AK_ADD, NULL), "keys or heads");
    assert_wrong(ak_reduce_by_key(y, &count, square, AK_ADD, AK_WITH(.keys = *square)), "vector");
    assert_wrong(ak_reduce_by_key(x, &count, x, AK_ADD, AK_WITH(.keys = *n)), "overlaps");
    assert_wrong(ak_reduce_by_key(NULL, &count, x, AK_ADD, AK_WITH(.keys = *n)), "dst is NULL");
    assert_wrong(ak_reduce_by_key(NULL, &count, x, AK_ADD, AK_WITH(.keys = *n, .keys_out = *y)),
                 "must be i32");
    assert_wrong(ak_findall(NULL, &count, x, AK_WITH(.columns = x, .column_count = 1)),
                 "columns_out");
    assert_wrong(
        ak_findall(NULL, &count, x, AK_WITH(.columns = x, .columns_out = n, .column_count = 1)),
        "must be f32");
    assert_wrong(
        ak_findall(NULL, &count, x, AK_WITH(.columns = y, .columns_out = y, .column_count = 1)),
        "overlaps");
    assert_wrong(ak_recurrence(y, square, x, NULL), "a has shape");
    assert_wrong(ak_recurrence(y, y, x, NULL), "overlaps a");
    assert_wrong(ak_recurrence(y, NULL, x, NULL), "a is NULL");
    assert_wrong(ak_recurrence(n, &SCALAR(AK_I32, 2), n, NULL), "floats");
    assert_wrong(ak_recurrence(y, x, x, AK_WITH(.flags = AK_EXCLUSIVE)), "AK_EXCLUSIVE");
}

static const struct CMUnitTest tests[] = {
    LISTED(runs_give_their_totals_and_keys_as_far_as_they_fit),
    LISTED(runs_and_segments_of_any_length_keep_order),
    LISTED(long_runs_and_segments_may_end_where_a_tile_does),
    LISTED(segments_may_be_empty_and_need_not_cover_the_slice),
    LISTED(offsets_out_of_order_cause_no_stray_access),
    LISTED(indices_are_those_of_the_first_of_equals_and_of_the_first_nan),
    LISTED(nans_are_skipped_or_filled),
    LISTED(any_and_all_find_one_element_wherever_it_is),
    LISTED(a_recurrence_begins_from_its_carry_or_init_or_first_term),
    LISTED(a_zero_state_stays_zero_however_large_the_factors_product),
    LISTED(decaying_factors_round_like_a_loop_and_never_forget_a_nan),
    LISTED(mistakes_are_refused_by_name),
};

const suite groups_suite = {"groups", UNDER_EACH_IF_THOROUGH, tests, COUNT(tests)};
