/* Slices that go in step on cc, one to each SIMD lane: bands, tiles and vectors of every fill. */
#include <stdio.h>

#include "suites.h"

static dice data = {1};

typedef struct {
    int64_t planes, length, columns;
    const char *settings;
} band_case;

/* Rows, narrow planes and wide ones. The extents of each differ little, so they share a kernel. */
static const band_case cases[] = {
    {77, 3, 1, "items_per_thread=32 streaming=0"},
    {77, 300, 1, "items_per_thread=32 streaming=1"},
    {77, 5, 3, "items_per_thread=64 streaming=1 exact_shape=1"},
    {37, 150, 6, "items_per_thread=64 streaming=0 vectors=1"},
    {1, 150, 13, "items_per_thread=16 streaming=1"},
    {3, 20, 555, "items_per_thread=256 streaming=1"},
};

static shape shape_for(const band_case *c, int more) {
    return SHAPE(c->planes + (c->planes > 1) * more, c->length,
                 c->columns + (c->columns > 8) * more);
}

/* In place; apart, at another alignment; and with gaps between the rows of both arrays. */
static void check_case(const band_case *c, const char *name, call planned, ak_type src,
                       ak_type dst) {
    char algorithm[128];
    (void)snprintf(algorithm, sizeof algorithm, "%s %s", name, c->settings);
    planned.options.algorithm = algorithm;
    planned.options.axis_mask = AK_AXIS(1);
    for (int way = 0; way < 3; way++) {
        shape s = shape_for(c, way);
        layout placed = {.shift = way, .row_gap = way == 2 && c->columns > 1};
        ak_array *x = samples_fill(array_laid_out(src, s, placed), SAMPLES_SMALL, &data);
        if (planned.options.extra_count)
            planned.options.extra = samples_fill(array_new(AK_F32, s), SAMPLES_SMALL, &data);
        shape slices = shape_of_slices(s, AK_AXIS(1));
        if (planned.operation == AK_LOOP) planned.options.carry_out = *array_new(AK_U32, slices);
        ak_array *y = planned.operation == AK_REDUCE ? array_new(dst, slices)
                      : way == 0 && src == dst       ? x
                                                     : array_laid_out(dst, s, placed);
        call whole = call_of(planned.operation, y, x, planned.op, &planned.options);
        verify(&whole);
    }
}

TEST(a_loop_takes_rows_planes_and_columns_in_either_direction) {
    if (rig.backend != ON_CC) skip();
    for (size_t k = 0; k < 2 * COUNT(cases); k++) {
        bool is_reversed = k >= COUNT(cases);
        call loop = {.operation = AK_LOOP, .op = body_step(STEP_HASH)};
        loop.options = *AK_WITH(.init = SCALAR(AK_U32, 7), .flags = is_reversed ? AK_REVERSE : 0);
        check_case(&cases[k % COUNT(cases)], "carry_loop", loop, is_reversed ? AK_I8 : AK_I32,
                   is_reversed ? AK_I64 : AK_I32);
        arrays_release(NULL);
    }
}

TEST(scans_and_reductions_take_them_too) {
    if (rig.backend != ON_CC) skip();
    for (size_t k = 0; k < COUNT(cases); k++) {
        call sum = {.operation = k % 3 == 1 ? AK_REDUCE : AK_SCAN, .op = AK_ADD};
        sum.options =
            *AK_WITH(.flags = k % 3 == 2 ? AK_EXCLUSIVE : 0, .map = bodies[MAP_PRODUCT].text,
                     .extra_count = bodies[MAP_PRODUCT].extra_count);
        check_case(&cases[k], "lockstep", sum, k % 2 ? AK_F32 : AK_BF16, k % 2 ? AK_F32 : AK_F64);
        arrays_release(NULL);
    }
}

/* A lane with no slice of its own would divide by zero, if it were given blanks or its neighbours'
 * elements: the carry is the element before. */
TEST(a_step_sees_only_the_values_of_some_slice) {
    if (rig.backend != ON_CC) skip();
    ak_op step = AK_NONE;
    assert_ok(ak_step_define("y = 60 / (x == carry + 1); carry = x;", NULL, &step));
    for (int axis = 0; axis < 2; axis++) {
        ak_array *x = array_new(AK_I32, SHAPE(21, 21)), *y = array_like(x);
        for (int64_t at = 0; at < shape_size(shape_of(x)); at++)
            array_set(x, at, element_of(AK_I32, 1 + (axis ? at % 21 : at / 21)));
        array_upload(x);
        assert_ok(ak_loop(y, x, step,
                          AK_WITH(.axis_mask = AK_AXIS(axis), .init = SCALAR(AK_I32, 0),
                                  .algorithm = "carry_loop items_per_thread=16")));
        array_accept(y);
        for (int64_t at = 0; at < shape_size(shape_of(x)); at++)
            assert_int_equal(*(int32_t *)array_at(y, at), 60);
    }
}

static const struct CMUnitTest tests[] = {
    LISTED(a_loop_takes_rows_planes_and_columns_in_either_direction),
    LISTED(scans_and_reductions_take_them_too),
    LISTED(a_step_sees_only_the_values_of_some_slice),
};

const suite bands_suite = {"bands", UNDER_AUTO, tests, COUNT(tests)};
