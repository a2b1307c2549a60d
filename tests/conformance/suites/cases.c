/* Small inputs that expose the classic faults of parallel scans, under every algorithm. */
#include <math.h>
#include <string.h>

#include "suites.h"

#define TILE (rig.contender.tile)

static void assert_element(const ak_array *array, int64_t position, int64_t expected) {
    assert_int_equal(element_bits(array_get(array, position)), expected);
}

TEST(known_values) {
    assert_holds(scanned(AK_I32, VECTOR(AK_I32, 1, 2, 3, 4, 5, 6, 7, 8), AK_ADD, NULL), 1, 3, 6, 10,
                 15, 21, 28, 36);
    assert_holds(
        scanned(AK_I32, VECTOR(AK_I32, 1, 2, 3, 4, 5), AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE)), 0,
        1, 3, 6, 10);
}

TEST(exclusive_carry_keeps_the_last_element_of_a_tile) {
    ak_array *x = array_filled(AK_I32, SHAPE(2 * TILE), 0);
    array_set(x, TILE - 1, element_of(AK_I32, 5));
    array_upload(x);
    const ak_array *y = scanned(AK_I32, x, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE));
    assert_element(y, TILE - 1, 0);
    assert_element(y, TILE, 5);
}

TEST(init_is_not_taken_for_an_identity) {
    const ak_array *y = scanned(AK_I32, array_filled(AK_I32, SHAPE(3 * TILE), 1), AK_ADD,
                                AK_WITH(.init = SCALAR(AK_I32, 10)));
    assert_element(y, 3 * TILE - 1, 3 * TILE + 10);
}

TEST(exclusive_scan_works_in_place) {
    ak_array *x = VECTOR(AK_I32, 2, 7, 1, 8);
    assert_holds(verify_scan(x, x, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE)), 0, 2, 9, 10);
    x = samples_fill(array_new(AK_I32, SHAPE(5 * TILE + 4)), SAMPLES_BITS, &(dice){1});
    verify_scan(x, x, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE));
}

static void assert_affines(const ak_array *array, const affine expected[3]) {
    assert_memory_equal(array_at(array, 0), expected, 3 * sizeof *expected);
}

TEST(operands_are_never_swapped) {
    const custom *f = custom_get(CUSTOM_AFFINE);
    ak_array *x = array_new(f->type, SHAPE(3));
    memcpy(array_at(x, 0), (affine[]){{2, 1}, {3, 1}, {5, 2}}, 3 * sizeof(affine));
    array_upload(x);
    assert_affines(scanned(f->type, x, f->op, NULL), (affine[]){{2, 1}, {6, 4}, {30, 22}});
    assert_affines(scanned(f->type, x, f->op, AK_WITH(.flags = AK_REVERSE)),
                   (affine[]){{30, 15}, {15, 7}, {5, 2}});

    x = samples_fill_for(array_new(f->type, SHAPE(20 * TILE + 3)), f->op, f->type, &(dice){2});
    scanned(f->type, x, f->op, NULL);
    scanned(f->type, x, f->op, AK_WITH(.flags = AK_REVERSE));
}

TEST(invertible_matrices_multiply_in_order) {
    const custom *m = custom_get(CUSTOM_MATRIX);
    ak_array *x = array_new(m->type, SHAPE(20 * TILE + 3));
    scanned(m->type, samples_fill_for(x, m->op, m->type, &(dice){3}), m->op, NULL);
}

static void add_positives(void *result, const void *first, const void *then, void *context) {
    (void)context;
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)then;
    *(int32_t *)result = a <= 0 || b <= 0 ? -1 : a + b;
}

/* Runs a sum of ones with the caller's workspace, whose bytes are all 0xff. */
static void count_with_workspace(ak_op op, int64_t length, int shift) {
    ak_array *x = array_filled(AK_I32, SHAPE(length), 1);
    call c = call_of(AK_SCAN, array_like(x), x, op, AK_WITH(.algorithm = rig.contender.whole));
    ak_plan *plan = NULL;
    assert_ok(call_plan(&c, &plan));
    c.options.workspace = workspace_for(plan, shift);
    ak_plan_destroy(plan);
    ak_status status = call_run(&c);
    c.op = AK_ADD;
    verify_outcome(&c, status);
    assert_element(c.dst, length - 1, length);
}

TEST(operator_never_sees_padding_or_garbage) {
    ak_op poisoning = AK_NONE;
    assert_ok(rig.backend == ON_HOST
                  ? ak_op_define_host(AK_I32, add_positives, NULL, AK_OP_EXACT, &poisoning)
                  : ak_op_define("a <= 0 || b <= 0 ? -1 : a + b", NULL, AK_OP_EXACT, &poisoning));
    count_with_workspace(poisoning, TILE + 1, 0);
    count_with_workspace(poisoning, 17 * TILE + 1, 0);
}

TEST(workspace_may_be_misaligned) {
    count_with_workspace(AK_ADD, 4 * TILE, 4);
    count_with_workspace(AK_ADD, 4 * TILE, 1);
}

/* Two inputs take turns, so that a total left from the last run is a wrong one. */
TEST(a_fresh_flag_never_brings_a_stale_value) {
    int64_t length = rig_size(70000, 1400);
    ak_array *x = array_new(AK_I32, SHAPE(length)), *y = array_like(x);
    ak_array *ones = array_filled(AK_I32, SHAPE(length), 1);
    for (int64_t i = 0; i < length; i++) array_set(x, i, element_of(AK_I32, i % 7));
    array_upload(x);
    for (int run = 0; run < rig_size(10, 2); run++) {
        assert_element(verify_scan(y, x, AK_ADD, NULL), length - 1, 3 * length);
        assert_element(verify_scan(y, ones, AK_ADD, NULL), length - 1, length);
    }
}

TEST(a_partial_tile_does_not_shift_later_slices) {
    const ak_array *y = scanned(AK_I32, array_filled(AK_I32, SHAPE(3, TILE + 1), 1), AK_ADD,
                                AK_WITH(.axis_mask = AK_AXIS(1)));
    assert_element(y, 2 * (TILE + 1), 1);
    assert_element(y, 3 * (TILE + 1) - 1, TILE + 1);
}

TEST(slices_may_outnumber_a_grid_dimension) {
    int64_t slices = rig_size(70000, 300);
    const ak_array *y = scanned(AK_I32, array_filled(AK_I32, SHAPE(slices, 2), 1), AK_ADD,
                                AK_WITH(.axis_mask = AK_AXIS(1)));
    assert_element(y, 2 * slices - 1, 2);
}

TEST(sums_run_in_the_wide_type) {
    assert_holds(scanned(AK_I64, VECTOR(AK_I8, 127, 127, 127), AK_ADD, NULL), 127, 254, 381);
    scanned(AK_I64, array_filled(AK_I8, SHAPE(9 * TILE), 127), AK_ADD, NULL);
}

TEST(arrays_may_begin_at_any_element) {
    ak_array *y = array_laid_out(AK_I64, SHAPE(2), (layout){.shift = 1});
    assert_holds(verify_scan(y, VECTOR(AK_U32, 3, 4), AK_ADD, NULL), 3, 7);
    for (int shifts = 0; shifts < 16; shifts++) {
        ak_array *x = array_laid_out(AK_I32, SHAPE(4 * TILE + 3), (layout){.shift = shifts / 4});
        y = array_laid_out(AK_I32, shape_of(x), (layout){.shift = shifts % 4});
        verify_scan(y, samples_fill(x, SAMPLES_BITS, &(dice){4}), AK_ADD, NULL);
    }
}

TEST(logaddexp_of_equal_infinities_is_not_nan) {
    const ak_array *y =
        scanned(AK_F32, VECTOR(AK_F32, -INFINITY, -INFINITY, 0, 0), AK_LOGADDEXP, NULL);
    assert_true(element_real(array_get(y, 1)) == -INFINITY);
    assert_true(element_real(array_get(y, 2)) == 0);
    assert_true(fabsl(element_real(array_get(y, 3)) - M_LN2) <= 1e-6);
    assert_holds(scanned(AK_F32, VECTOR(AK_F32, INFINITY, INFINITY, 0), AK_LOGADDEXP, NULL),
                 INFINITY, INFINITY, INFINITY);
    scanned(AK_F32, array_filled(AK_F32, SHAPE(3 * TILE), -INFINITY), AK_LOGADDEXP, NULL);
}

/* Each run has another alignment, and every other one is in place. */
TEST(rounding_is_the_same_on_every_run) {
    const char *algorithm = rig.contender.whole;
    if (strstr(algorithm, "decoupled_lookback")) algorithm = NULL; /* Auto must then avoid it. */
    shape s = SHAPE(rig_size(1000000, 700));
    size_t bytes = (size_t)s.extents[0] * sizeof(float);
    ak_array *tenths = array_filled(AK_F32, s, 0.1), *first = array_new(AK_F32, s);
    assert_ok(ak_scan(first, tenths, AK_ADD, AK_WITH(.algorithm = algorithm)));
    array_accept(first);
    long double mean = element_real(array_get(first, s.extents[0] - 1)) / s.extents[0];
    assert_true(fabsl(mean - 0.1L) <= 0.002L);

    ak_array *room = array_new(AK_F32, SHAPE(s.extents[0] + 16));
    for (int run = 0; run < rig_size(50, 4); run++) {
        ak_array y = *room;
        y.shape[0] = s.extents[0];
        y.offset += run % 16 * (int64_t)sizeof(float);
        memcpy(array_at(&y, 0), array_at(tenths, 0), bytes);
        array_upload(&y);
        assert_ok(ak_scan(&y, run % 2 ? tenths : &y, AK_ADD, AK_WITH(.algorithm = algorithm)));
        array_accept(&y);
        assert_true(!memcmp(array_at(&y, 0), array_at(first, 0), bytes));
    }
}

static const struct CMUnitTest tests[] = {
    LISTED(known_values),
    LISTED(exclusive_carry_keeps_the_last_element_of_a_tile),
    LISTED(init_is_not_taken_for_an_identity),
    LISTED(exclusive_scan_works_in_place),
    LISTED(operands_are_never_swapped),
    LISTED(invertible_matrices_multiply_in_order),
    LISTED(operator_never_sees_padding_or_garbage),
    LISTED(workspace_may_be_misaligned),
    LISTED(a_fresh_flag_never_brings_a_stale_value),
    LISTED(a_partial_tile_does_not_shift_later_slices),
    LISTED(slices_may_outnumber_a_grid_dimension),
    LISTED(sums_run_in_the_wide_type),
    LISTED(arrays_may_begin_at_any_element),
    LISTED(logaddexp_of_equal_infinities_is_not_nan),
    LISTED(rounding_is_the_same_on_every_run),
};

const suite cases_suite = {"cases", UNDER_EACH_ALGORITHM, tests, COUNT(tests)};
