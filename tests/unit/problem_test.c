/* What tells one problem from another: to the templates, in a recording, and among the usual ones.
 */
#include "cli/console.h"
#include "plan/plan.h"
#include "workbench.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define FLOATS(...)                                                                                \
    ak_dense(NULL, AK_F32, NULL, sizeof((int64_t[]){__VA_ARGS__}) / 8, (int64_t[]){__VA_ARGS__})

enum { NIL = -1 };

static ak_array in_fortran_order(ak_array matrix) {
    matrix.strides[0] = 4;
    matrix.strides[1] = 4 * matrix.shape[0];
    return matrix;
}

static ak_array every_other(ak_array array) {
    for (int axis = 0; axis < array.rank; axis++) array.strides[axis] *= 2;
    return array;
}

static json_int_t integer_or_nil(const json_t *problem, const char *key) {
    const json_t *value = json_object_get(problem, key);
    return json_is_null(value) ? NIL : json_integer_value(value);
}

static void expect_narrow(ak_array x, uint32_t axes, int length, int width) {
    call subject;
    const call_arguments scan = {AK_SCAN, &x, &x, AK_ADD, AK_WITH(.axis_mask = axes)};
    assert_int_equal(operation_describe(&subject, &scan), AK_OK);
    json_t *problem = request_problem(&subject);
    assert_int_equal(integer_or_nil(problem, "narrow_length"), length);
    assert_int_equal(integer_or_nil(problem, "narrow_width"), width);
    json_decref(problem);
}

static void templates_see_exact_extents_up_to_128(void **state) {
    (void)state;
    expect_narrow(FLOATS(1000, 60), AK_AXIS(1), 60, NIL);
    expect_narrow(FLOATS(3, 128), AK_AXIS(1), 128, NIL);
    expect_narrow(FLOATS(3, 129), AK_AXIS(1), NIL, NIL);
    expect_narrow(FLOATS(1000, 3), AK_AXIS(0), NIL, 3);
    expect_narrow(FLOATS(1000, 129), AK_AXIS(0), NIL, NIL);
    expect_narrow(FLOATS(1000, 5, 3), AK_AXIS(1), 5, 3);
    expect_narrow(FLOATS(1000, 2, 2), AK_AXIS(0), NIL, 4);
    expect_narrow(FLOATS(1000, 5, 3), AK_AXIS(1) | AK_AXIS(2), 15, NIL);
    expect_narrow(in_fortran_order(FLOATS(3, 1000)), AK_AXIS(1), NIL, 3);
    expect_narrow(FLOATS(5, 3), 0, NIL, NIL);
}

static void a_vector_has_no_exact_extent_since_its_plan_takes_shorter_ones(void **state) {
    (void)state;
    expect_narrow(FLOATS(60), 0, NIL, NIL);
    expect_narrow(FLOATS(60), AK_AXIS(0), NIL, NIL);
    expect_narrow(FLOATS(60), AK_AXIS(1), NIL, NIL);
}

static void plan_scan(ak_array src, int axis) {
    ak_array dst = ak_dense(NULL, AK_F32, NULL, src.rank, src.shape);
    const ak_options *options = AK_WITH(.axis_mask = AK_AXIS(axis));
    ak_plan *made;
    assert_int_equal(ak_plan_create(AK_SCAN, &dst, &src, AK_ADD, options, &made), AK_OK);
    ak_plan_destroy(made);
}

/* Each is recorded as if by a program of its own, with no plan from before. */
static size_t entries_for(ak_array first, ak_array second, int axis) {
    char path[] = P_tmpdir "/akscan-calls-XXXXXX";
    close(mkstemp(path));
    for (int k = 0; k < 2; k++) {
        assert_int_equal(ak_device_set(NULL, "record", path), AK_OK);
        plan_scan(k ? second : first, axis);
        assert_int_equal(ak_device_set(NULL, "record", ""), AK_OK);
    }
    json_t *workload = json_load_file(path, 0, NULL);
    size_t count = json_array_size(json_object_get(workload, "calls"));
    json_decref(workload);
    unlink(path);
    return count;
}

static void a_recording_keeps_apart_the_calls_that_run_differently(void **state) {
    (void)state;
    assert_int_equal(entries_for(FLOATS(1000, 60), FLOATS(1000, 61), 1), 2);
    assert_int_equal(entries_for(FLOATS(1000, 3), FLOATS(1000, 4), 0), 2);
    assert_int_equal(entries_for(FLOATS(1000, 5, 3), FLOATS(1000, 6, 3), 1), 2);
    ak_array square = FLOATS(200, 200);
    assert_int_equal(entries_for(in_fortran_order(square), every_other(square), 1), 2);

    assert_int_equal(entries_for(FLOATS(1000, 200), FLOATS(1001, 201), 1), 1);
    assert_int_equal(entries_for(FLOATS(60, 1000), FLOATS(61, 1000), 1), 1);
    assert_int_equal(entries_for(FLOATS(60), FLOATS(61), 0), 1);
}

static int place_of(json_t *usual, const char *words) {
    for (size_t k = 0; k < json_array_size(usual); k++) {
        json_t *note = json_object_get(json_array_get(usual, k), "note");
        json_auto_t *problem = script_call("aktune", "problem", "[O]", note);
        json_auto_t *label =
            script_call("drafts", "label", "[OO]", note, json_object_get(problem, "key"));
        if (strstr(json_string_value(label), words)) return (int)k;
    }
    fail_msg("no usual problem has \"%s\"", words);
    return NIL;
}

static void the_usual_problems_reach_bf16_and_recurrences_at_once(void **state) {
    (void)state;
    json_auto_t *usual = script_call("drafts", "list_usual", "[]");
    assert_in_range(place_of(usual, "bf16 add"), 0, 4);
    assert_in_range(place_of(usual, "recurrence f32"), 0, 4);
    assert_in_range(place_of(usual, "recurrence bf16"), 0, 4);
    const char *const common[] = {"x60 axis 1", "x3 axis 0", "x5x3 axis 1", "offsets", "a scalar"};
    for (size_t k = 0; k < sizeof common / sizeof *common; k++)
        assert_in_range(place_of(usual, common[k]), 0, 25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(templates_see_exact_extents_up_to_128),
        cmocka_unit_test(a_vector_has_no_exact_extent_since_its_plan_takes_shorter_ones),
        cmocka_unit_test(a_recording_keeps_apart_the_calls_that_run_differently),
        cmocka_unit_test(the_usual_problems_reach_bf16_and_recurrences_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
