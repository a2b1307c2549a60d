/* Floats on which order and long accumulation show, in every layout. The data of the other suites
 * gives the same bits under any grouping, so it cannot tell. */
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "arrangements.h"
#include "suites.h"

/* ---- Order -------------------------------------------------------------- */

TEST(fours_and_quarters_never_overflow) {
    ak_array *x = array_new(AK_F32, SHAPE(rig_size(40000, 4000)));
    for (int64_t k = 0; k < x->shape[0]; k++) array_set(x, k, element_of(AK_F32, k % 2 ? 0.25 : 4));
    array_upload(x);
    scanned(AK_F32, x, AK_MUL, NULL);
    assert_holds(reduced(AK_F32, x, AK_MUL, NULL), 1);
}

TEST(terms_that_cancel_stay_beside_each_other) {
    int64_t pairs = rig_size(20000, 2000);
    ak_array *x = array_new(AK_F32, SHAPE(2 * pairs)), *y = array_like(x);
    for (int64_t k = 0; k < 2 * pairs; k++)
        array_set(x, k, element_of(AK_F32, k % 2 ? -1000 : 1000.1));
    array_upload(x);
    float total = 0, right = (1000.1F - 1000) * (float)pairs;
    ak_array result = ak_scalar(AK_F32, &total);
    assert_ok(ak_reduce(&result, x, AK_ADD, NULL));
    assert_float_equal(total, right, right / 100);
    assert_ok(ak_scan(y, x, AK_ADD, AK_WITH(.algorithm = rig.contender.whole)));
    array_accept(y);
    assert_float_equal(element_real(array_get(y, 2 * pairs - 1)), right, right / 100);
}

/* Each element leads from one random level to the next, so any run of neighbours comes to the step
 * between two levels, exactly. Elements that are not neighbours round, or leave the type's range.
 */
static element step_between_levels(ak_type type, ak_op op, dice *d, long double level[2]) {
    bool is_double = type == AK_F64 || type == AK_C128;
    long double step[2];
    for (int part = 0; part < 2; part++) {
        long double most = op == AK_MUL ? (is_double ? 1000 : 120) : is_double ? 0x1p53 : 0x1p24;
        long double next = (long double)dice_between(d, 0, (int64_t)most - 1);
        step[part] = next - level[part];
        level[part] = next;
    }
    if (op == AK_MUL) return element_of(type, ldexpl(1, (int)step[0]));
    return type_kind_of(type) == KIND_COMPLEX ? element_of_complex(type, step[0], step[1])
                                              : element_of(type, step[0]);
}

static void check_order(ak_type type, ak_op op, const arrangement *a) {
    int64_t length = rig_size(a->slices > 3 ? 1100 : 33001, 1100);
    ak_array *x = arrangement_array(a, type, length);
    dice d = {rig.seed};
    for (int64_t slice = 0; slice < a->slices; slice++) {
        long double level[2] = {0, 0};
        for (int64_t at = 0; at < length; at++)
            array_set(x, arrangement_index(a, length, slice, at),
                      step_between_levels(type, op, &d, level));
    }
    array_upload(x);
    ak_options options = arrangement_options(a, length);
    scanned(type, x, op, &options);
    if (arrangement_can_reduce(a)) reduced(type, x, op, &options);
    arrays_release(NULL);
}

static const ak_type float_types[] = {AK_F32, AK_C64, AK_F64, AK_C128};

/* On a device, all types but the first go through two arrangements only. */
static bool is_chosen(size_t type, size_t chosen) {
    if (rig.backend == ON_HOST || rig.thorough) return true;
    return type == 0 || (type < 3 && chosen == type - 1 && !rig.small);
}

TEST(only_neighbours_are_combined) {
    for (size_t type = 0; type < COUNT(float_types); type++)
        for (size_t k = 0; k < arrangement_count(); k++) {
            if (!is_chosen(type, k)) continue;
            check_order(float_types[type], AK_ADD, &arrangements[k]);
            if (is_chosen(type + 1, k + 1))
                check_order(float_types[type], AK_MUL, &arrangements[k]);
        }
}

/* ---- Long sums ---------------------------------------------------------- */

/* The contract's bound, as a share of the sum of the terms' magnitudes. */
static long double bound_for(ak_type type) {
    return type == AK_F32 || type == AK_C64 ? 1e-4L : 2e-13L;
}

static void assert_near(const ak_array *y, int64_t index, long double right, long double bound) {
    long double got = element_real(array_get(y, index));
    if (!(fabsl(got - right) <= bound * right))
        rig_fail("element %" PRId64 " of %s is %.17Lg, and should be within %Lg of %.17Lg", index,
                 type_name(y->type), got, bound, right);
}

/* A large term, and then many that are each too small to change it: added one by one, all are lost.
 */
static void check_small_terms(ak_type type, const arrangement *a) {
    int64_t length = rig_size(a->slices > 3 ? 4000 : 140000, 4000);
    long double small = type == AK_F32 || type == AK_C64 ? 0x1.fp-25L : 0x1.fp-54L;
    ak_array *x = arrangement_array(a, type, length);
    ak_options options = arrangement_options(a, length);
    bool reverse = a->flags & AK_REVERSE;
    for (int64_t index = 0; index < a->slices * length; index++) {
        int64_t at = a->are_columns ? index / a->slices : index % length;
        bool opens = at == (reverse ? length - 1 : 0) ||
                     (a->cut && element_real(array_get(&options.heads, index)) != 0);
        array_set(x, index, element_of(type, opens ? 1 : small));
    }
    array_upload(x);

    call scan = call_of(AK_SCAN, array_new(type, shape_of(x)), x, AK_ADD, &options);
    assert_ok(call_run(&scan));
    array_accept(scan.dst);
    for (int64_t slice = 0; slice < a->slices; slice++)
        for (int64_t step = 0, since = -1; step < length; step++) {
            int64_t index = arrangement_visit(a, length, slice, step);
            since = element_real(array_get(x, index)) == 1 ? 0 : since + 1;
            int64_t terms = since - (a->flags & AK_EXCLUSIVE ? 1 : 0);
            assert_near(scan.dst, index, terms < 0 ? 0 : 1 + small * terms, bound_for(type));
        }
    if (arrangement_can_reduce(a)) {
        ak_array *totals = array_new(type, shape_of_slices(shape_of(x), options.axis_mask));
        assert_ok(ak_reduce(totals, x, AK_ADD, &options));
        array_accept(totals);
        for (int64_t slice = 0; slice < a->slices; slice++)
            assert_near(totals, slice, 1 + small * (length - 1), bound_for(type));
    }
    arrays_release(NULL);
}

TEST(small_terms_are_not_lost_beside_a_large_one) {
    for (size_t type = 0; type < COUNT(float_types); type++)
        for (size_t k = 0; k < arrangement_count(); k++)
            if (is_chosen(type, k)) check_small_terms(float_types[type], &arrangements[k]);
}

TEST(a_long_sum_keeps_its_infinities_and_zeros) {
    for (size_t k = 0; k < arrangement_count(); k++) {
        const arrangement *a = &arrangements[k];
        int64_t length = rig_size(a->slices > 3 ? 1100 : 33001, 1100);
        ak_array *x = arrangement_array(a, AK_F32, length);
        for (int64_t at = 0; at < a->slices * length; at++)
            array_set(x, at, element_of(AK_F32, -0.0));
        array_set(x, arrangement_index(a, length, 0, length / 2), element_of(AK_F32, INFINITY));
        array_upload(x);
        ak_options options = arrangement_options(a, length);
        scanned(AK_F32, x, AK_ADD, &options);
        arrays_release(NULL);
    }
}

static void check_equal_terms(int64_t length, int64_t columns, float term) {
    size_t count = (size_t)(length * columns);
    float *values, totals[2] = {0};
    void *memory;
    assert_ok(ak_alloc(NULL, count * sizeof(float), (void **)&values));
    assert_ok(ak_alloc(rig.device, (count + 2) * sizeof(float), &memory));
    for (size_t k = 0; k < count; k++) values[k] = term;
    const int64_t extents[] = {length, columns};
    ak_array here = ak_dense(NULL, AK_F32, values, 2, extents);
    ak_array there = ak_dense(rig.device, AK_F32, memory, 2, extents);
    ak_array totals_here = ak_vector(NULL, AK_F32, totals, columns);
    ak_array totals_there = ak_vector(rig.device, AK_F32, memory, columns);
    totals_there.offset = (int64_t)(count * sizeof(float));

    const ak_options *options = AK_WITH(.axis_mask = columns > 1 ? AK_AXIS(0) : 0);
    assert_ok(ak_copy(&there, &here));
    assert_ok(ak_reduce(&totals_there, &there, AK_ADD, options));
    assert_ok(ak_scan(&there, &there, AK_ADD, options));
    assert_ok(ak_copy(&totals_here, &totals_there));
    assert_ok(ak_copy(&here, &there));
    double worst = 0;
    for (int64_t k = 0; k < columns; k++)
        worst = fmax(worst, fabs(totals[k] / ((double)length * term) - 1));
    for (int64_t row = 0; row < length; row++)
        for (int64_t k = 0; k < columns; k++) {
            double error = fabs(values[row * columns + k] / ((double)(row + 1) * term) - 1);
            if (!(error <= worst)) worst = error;
        }
    print_message("%" PRId64 " x %" PRId64 " of %g: off by at most %.2g\n", length, columns, term,
                  worst);
    ak_free(rig.device, memory);
    ak_free(NULL, values);
    assert_true(worst <= 1e-4);
}

TEST(millions_of_equal_terms_neither_stall_nor_drift) {
    if (rig.small || rig.contender.whole) skip(); /* Too long for a simulator, or for tiny tiles. */
    check_equal_terms(1 << 25, 1, 0.1F);
    check_equal_terms(20000000, 2, 1);
}

/* ---- The floating-point environment ------------------------------------- */

static ak_array *filled_for(const arrangement *a, ak_type type, int64_t length, long double value) {
    return array_filled(type, arrangement_shape(a, length), value);
}

TEST(zeros_stay_positive_when_rounding_downward) {
    if (rig.backend != ON_HOST) skip(); /* Other devices always round to nearest. */
    static const int64_t lengths[] = {3, 100, 3000};
    for (size_t type = 0; type < COUNT(float_types); type++)
        for (size_t k = 0; k < COUNT(arrangements) * COUNT(lengths); k++) {
            const arrangement *a = &arrangements[k / COUNT(lengths)];
            int64_t length = lengths[k % COUNT(lengths)];
            if (a->cut && length < 100) continue;
            ak_options options = arrangement_options(a, length);
            ak_array *x = filled_for(a, float_types[type], length, 0);
            call scan = call_of(AK_SCAN, array_like(x), x, AK_ADD, &options);
            fesetround(FE_DOWNWARD);
            ak_status status = call_run(&scan);
            fesetround(FE_TONEAREST);
            verify_outcome(&scan, status);
            arrays_release(NULL);
        }
}

/* The flags are those of the calling thread, so it must be the only one. */
static void check_no_exception(const arrangement *a, ak_type type, ak_op op, long double value) {
    ak_options options = arrangement_options(a, 1000);
    options.algorithm = "partitioned tile_bytes=1024 thread_bytes=1000000000";
    ak_array *x = filled_for(a, type, 1000, value), *y = array_like(x);
    feclearexcept(FE_ALL_EXCEPT);
    assert_ok(ak_scan(y, x, op, &options));
    if (fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW))
        rig_fail("operator %d on %s of %Lg raised an exception", op, type_name(type), value);
    arrays_release(NULL);
}

TEST(no_exception_is_raised_that_a_loop_would_not_raise) {
    if (rig.backend != ON_HOST || rig.contender.whole) skip(); /* Only the host has such flags. */
    static const ak_op ops[] = {AK_ADD, AK_MUL, AK_MIN, AK_MAX, AK_LOGADDEXP};
    static const ak_type types[] = {AK_F32, AK_F64, AK_F16, AK_BF16};
    for (size_t k = 0; k < 6; k++)
        for (size_t type = 0; type < COUNT(types); type++)
            for (size_t op = 0; op < COUNT(ops); op++) {
                check_no_exception(&arrangements[k], types[type], ops[op], 1);
                check_no_exception(&arrangements[k], types[type], ops[op], -INFINITY);
            }
}

static const struct CMUnitTest tests[] = {
    LISTED(fours_and_quarters_never_overflow),
    LISTED(terms_that_cancel_stay_beside_each_other),
    LISTED(only_neighbours_are_combined),
    LISTED(small_terms_are_not_lost_beside_a_large_one),
    LISTED(a_long_sum_keeps_its_infinities_and_zeros),
    LISTED(millions_of_equal_terms_neither_stall_nor_drift),
    LISTED(zeros_stay_positive_when_rounding_downward),
    LISTED(no_exception_is_raised_that_a_loop_would_not_raise),
};

const suite rounding_suite = {"rounding", UNDER_EACH_IF_THOROUGH, tests, COUNT(tests)};
