/* Scans, reductions and recurrences of groups in any order. */
#include <math.h>

#include "suites.h"

static dice data = {30};

/* Enough for several tables on any device. */
static int64_t long_length(void) {
    return rig_size(20011, 2100);
}

static ak_array *numbers_below(int64_t count, ak_array *numbers) {
    for (int64_t at = 0; at < shape_size(shape_of(numbers)); at++)
        array_set(numbers, at, element_of(numbers->type, dice_between(&data, 0, count - 1)));
    array_upload(numbers);
    return numbers;
}

static const ak_array *totals(const ak_array *dst, const ak_array *src, ak_op op,
                              const ak_options *options) {
    call c = call_of(AK_REDUCE, dst, src, op, options);
    return verify(&c);
}

TEST(each_group_goes_on_where_it_left_off) {
    ak_array *x = VECTOR(AK_I32, 1, 2, 3, 4, 5);
    ak_options options = *AK_WITH(.groups = *VECTOR(AK_U8, 2, 0, 2, 0, 2), .group_count = 4);
    assert_holds(scanned(AK_I32, x, AK_ADD, &options), 1, 2, 4, 6, 9);
    assert_holds(totals(array_new(AK_I32, SHAPE(4)), x, AK_ADD, &options), 6, 0, 9, 0);
    options.init = SCALAR(AK_I32, 10);
    assert_holds(totals(array_new(AK_I32, SHAPE(4)), x, AK_ADD, &options), 16, 10, 19, 10);
    options.flags = AK_EXCLUSIVE | AK_REVERSE;
    assert_holds(scanned(AK_I32, x, AK_ADD, &options), 18, 14, 15, 10, 10);

    ak_array *none = array_new(AK_I32, SHAPE(0));
    options = *AK_WITH(.groups = *none, .group_count = 2);
    assert_holds(totals(array_new(AK_I32, SHAPE(2)), none, AK_MUL, &options), 1, 1);
    totals(array_like(none), none, AK_MUL, AK_WITH(.groups = *none));
}

TEST(operators_types_and_flags_mean_what_they_do_elsewhere) {
    static const struct {
        ak_op op;
        ak_type src, dst, numbers;
        uint32_t flags;
    } rows[] = {
        {AK_ADD, AK_F32, AK_F32, AK_I64, 0},
        {AK_ADD, AK_I8, AK_I64, AK_I16, AK_REVERSE},
        {AK_ADD, AK_C128, AK_C128, AK_U32, AK_EXCLUSIVE},
        {AK_MUL, AK_F32, AK_F32, AK_I32, AK_EXCLUSIVE},
        {AK_MAX, AK_F16, AK_F16, AK_U16, AK_SKIP_NAN},
        {AK_MIN, AK_F64, AK_F64, AK_I8, AK_REVERSE},
        {AK_LAST, AK_F32, AK_F32, AK_U64, AK_SKIP_NAN},
        {AK_XOR, AK_BOOL, AK_BOOL, AK_U8, 0},
        {AK_LOGADDEXP, AK_F64, AK_F64, AK_I32, AK_SKIP_NAN},
    };
    shape s = SHAPE(long_length());
    for (size_t k = 0; k < COUNT(rows); k++) {
        ak_array *x = samples_fill_for(array_new(rows[k].src, s), rows[k].op, rows[k].dst, &data);
        int64_t count = k % 2 ? 3 : 100;
        ak_options options =
            *AK_WITH(.flags = rows[k].flags, .group_count = count + 1,
                     .groups = *numbers_below(count, array_new(rows[k].numbers, s)));
        scanned(rows[k].dst, x, rows[k].op, &options);
        options.flags &= ~(uint32_t)AK_EXCLUSIVE;
        totals(array_new(rows[k].dst, SHAPE(count + 1)), x, rows[k].op, &options);
    }
}

TEST(operands_keep_their_order_in_any_layout) {
    rig_needs_source();
    const custom *packed = custom_get(CUSTOM_PACKED);
    shape s = SHAPE(2, long_length() / 2, 3);
    ak_array *x = array_laid_out(packed->type, s, (layout){.flipped = 2, .gap = 1});
    ak_array *numbers = array_laid_out(AK_I32, s, (layout){.broadcast = 4, .rotation = 1});
    samples_fill_for(x, packed->text, packed->type, &data);
    ak_options options = *AK_WITH(.groups = *numbers_below(7, numbers), .group_count = 7,
                                  .neutral = *array_holding(packed->neutral));
    scanned(packed->type, x, packed->text, &options);
    options.axis_mask = AK_AXIS(1);
    totals(array_new(packed->type, SHAPE(2, 7, 3)), x, packed->text, &options);
    options.flags = AK_REVERSE;
    verify_scan(x, x, packed->text, &options);
}

TEST(each_of_many_slices_has_groups_of_its_own) {
    shape s = SHAPE(rig_size(2000, 30), 37);
    ak_array *x = samples_fill(array_new(AK_I16, s), SAMPLES_SMALL, &data);
    ak_options options = *AK_WITH(.groups = *numbers_below(5, array_new(AK_I32, s)),
                                  .group_count = 5, .scale = SCALAR(AK_I32, 3));
    scanned(AK_I32, x, AK_ADD, &options);
    options.axis_mask = AK_AXIS(0);
    scanned(AK_I32, x, AK_ADD, &options);
    totals(array_new(AK_I64, SHAPE(5, 37)), x, AK_ADD, &options);
}

TEST(a_map_and_a_store_see_each_element) {
    rig_needs_source();
    shape s = SHAPE(long_length());
    scanned(AK_I32, samples_fill(array_new(AK_I32, s), SAMPLES_SMALL, &data), AK_ADD,
            AK_WITH(.groups = *numbers_below(9, array_new(AK_I32, s)), .group_count = 9,
                    .map = bodies[MAP_POSITION].text, .store = bodies[STORE_NONZERO].text));
}

TEST(a_recurrence_has_a_state_for_each_group) {
    shape s = SHAPE(long_length());
    ak_array *a = array_new(AK_F64, s), *b = samples_fill(array_like(a), SAMPLES_SMALL, &data);
    for (int64_t at = 0; at < long_length(); at++)
        array_set(a, at, element_of(AK_F64, dice_one_in(&data, 2) ? -1 : 1));
    array_upload(a);
    ak_options options = *AK_WITH(.groups = *numbers_below(20, array_new(AK_I32, s)),
                                  .group_count = 20, .extra = a, .extra_count = 1);
    call c = call_of(AK_RECURRENCE, array_like(b), b, AK_NONE, &options);
    verify(&c);
    c.options.extra = &SCALAR(AK_F64, -1);
    c.options.init = SCALAR(AK_F64, 5);
    c.options.flags = AK_REVERSE;
    verify(&c);
}

/* Group 0 gets a one and then terms that are each too small to change it. */
TEST(float_sums_never_move_against_a_term_and_do_not_drift) {
    int64_t length = rig_size(400000, 6000);
    ak_array *x = array_new(AK_F32, SHAPE(length)), *y = array_like(x);
    ak_array *numbers = array_new(AK_I32, SHAPE(length));
    for (int64_t at = 0; at < length; at++) {
        long double mixed = dice_one_in(&data, 2) ? 0 : dice_between(&data, -999, 999) / 7.0L;
        array_set(numbers, at, element_of(AK_I32, at % 2));
        array_set(x, at, element_of(AK_F32, at % 2 ? mixed : at ? 0x1.fp-25 : 1));
    }
    array_upload(x);
    array_upload(numbers);
    assert_ok(ak_scan(y, x, AK_ADD, AK_WITH(.groups = *numbers, .group_count = 2)));
    array_accept(y);
    for (int64_t at = 2; at < length; at++) {
        long double term = element_real(array_get(x, at));
        long double step = element_real(array_get(y, at)) - element_real(array_get(y, at - 2));
        assert_false((term >= 0 && step < 0) || (term <= 0 && step > 0));
    }
    long double exact = 1 + (length / 2.0L - 1) * 0x1.fp-25;
    assert_true(fabsl(element_real(array_get(y, length - 2)) - exact) < 1e-4);
}

TEST(scratch_follows_the_groups_and_a_plan_serves_shorter_vectors) {
    int64_t count = rig_size(1000000, 3000);
    shape s = SHAPE(rig_size(300000, 1000));
    ak_array *x = samples_fill(array_new(AK_I32, s), SAMPLES_BITS, &data);
    call c = call_of(AK_SCAN, array_like(x), x, AK_ADD,
                     AK_WITH(.groups = *numbers_below(count, array_new(AK_I32, s))));
    ak_plan *few, *many;
    c.options.group_count = 10;
    assert_ok(call_plan(&c, &few));
    c.options.group_count = count;
    assert_ok(call_plan(&c, &many));
    assert_true(ak_plan_workspace(few) < ak_plan_workspace(many));
    assert_true(ak_plan_workspace(many) < 32 * (size_t)count);
    assert_refused(ak_plan_run(few, c.dst, x, &c.options), AK_ERR_ARGUMENT, "group_count");

    c.options.workspace = workspace_for(many, 1);
    verify_outcome(&c, ak_plan_run(many, c.dst, x, &c.options));
    c.src = VECTOR(AK_I32, 1, 2, 3);
    c.dst = array_like(c.src);
    c.options.groups = *VECTOR(AK_I32, count - 1, 0, count - 1);
    ak_options unsaid = *AK_WITH(.groups = c.options.groups, .workspace = c.options.workspace);
    verify_outcome(&c, ak_plan_run(many, c.dst, c.src, &unsaid));
    assert_holds(c.dst, 1, 2, 4);
    ak_plan_destroy(few);
    ak_plan_destroy(many);
}

TEST(numbers_out_of_range_are_refused_or_passed_over) {
    ak_array *x = VECTOR(AK_I32, 1, 2, 3), *y = array_filled(AK_I32, SHAPE(3), -1);
    const ak_array *strays[] = {VECTOR(AK_I8, 0, -1, 0), VECTOR(AK_U16, 0, 300, 0),
                                VECTOR(AK_I64, 0, 0x1p32, 0), VECTOR(AK_I32, 0, -0x1p31, 0)};
    for (size_t k = 0; k < COUNT(strays); k++) {
        ak_status status = ak_scan(y, x, AK_ADD, AK_WITH(.groups = *strays[k], .group_count = 300));
        if (!(rig.backend & ON_DEVICES)) {
            assert_refused(status, AK_ERR_ARGUMENT, "group_count=300");
            continue;
        }
        assert_ok(status);
        array_accept(y);
        assert_holds(y, 1, -1, 4);
        assert_null(arrays_stray_write());
    }
    if (rig.backend & ON_DEVICES) return;
    shape s = SHAPE(700, 500);
    ak_array *numbers = numbers_below(2, array_laid_out(AK_U8, s, (layout){.row_gap = 3}));
    array_set(numbers, shape_size(s) - 1, element_of(AK_U8, 2));
    array_upload(numbers);
    assert_refused(ak_scan(array_new(AK_U8, s), numbers, AK_ADD,
                           AK_WITH(.groups = *numbers, .group_count = 2)),
                   AK_ERR_ARGUMENT, "group_count=2");
}

#define assert_wrong(call, words) assert_refused(call, AK_ERR_ARGUMENT, words)
#define GROUPED(...) AK_WITH(.groups = *n, .group_count = 3, __VA_ARGS__)

TEST(mistakes_are_refused_by_name) {
    ak_array *x = VECTOR(AK_F32, 1, 2), *y = array_like(x), *n = VECTOR(AK_I32, 0, 1);
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.group_count = 2)), "no use for group_count");
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.groups = *n, .group_count = -1)), "=-1");
    assert_wrong(ak_scan(y, x, AK_ADD, AK_WITH(.groups = *x, .group_count = 3)), "integers");
    assert_wrong(ak_scan(y, x, AK_ADD, GROUPED(.keys = *n)), "groups do not go with keys");
    assert_wrong(ak_scan(y, x, AK_MAX, GROUPED(.indices = *array_like(n))), "with indices");
    assert_wrong(ak_scan(y, x, AK_ADD, GROUPED(.carry_in = SCALAR(AK_F32, 1))), "with carry_in");
    assert_wrong(ak_reduce(y, x, AK_ADD, GROUPED()), "one element for each group");
    assert_wrong(ak_sort(y, x, AK_ASCENDING, GROUPED()), "no use for groups");
    const char *other = rig.backend == ON_HOST ? "partitioned strategy=along" : "single_pass";
    assert_refused(ak_scan(y, x, AK_ADD, GROUPED(.algorithm = other)), AK_ERR_UNSUPPORTED,
                   rig.backend == ON_HOST ? "try groups" : "try group_tables");
    const custom *packed = custom_get(CUSTOM_PACKED);
    ak_array *words = VECTOR(AK_U32, 1, 2);
    assert_refused(ak_scan(words, words, packed->callback, GROUPED()), AK_ERR_UNSUPPORTED,
                   "ak_op_define_host");
}

static const struct CMUnitTest tests[] = {
    LISTED(each_group_goes_on_where_it_left_off),
    LISTED(operators_types_and_flags_mean_what_they_do_elsewhere),
    LISTED(operands_keep_their_order_in_any_layout),
    LISTED(each_of_many_slices_has_groups_of_its_own),
    LISTED(a_map_and_a_store_see_each_element),
    LISTED(a_recurrence_has_a_state_for_each_group),
    LISTED(float_sums_never_move_against_a_term_and_do_not_drift),
    LISTED(scratch_follows_the_groups_and_a_plan_serves_shorter_vectors),
    LISTED(numbers_out_of_range_are_refused_or_passed_over),
    LISTED(mistakes_are_refused_by_name),
};

const suite grouped_suite = {"grouped", UNDER_AUTO, tests, COUNT(tests)};
