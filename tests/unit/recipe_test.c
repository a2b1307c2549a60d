/* Recipes: the sizes that they compute, and that a malformed one is never run. */
#include "codegen.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const int64_t frame[2] = {1000, INT64_MAX};

static codegen_status read_recipe(const char *sizes, const char *launches, recipe *result) {
    json_t *text = json_pack("{ss so so}", "source", "", "sizes", json_loads(sizes, 0, NULL),
                             "launches", json_loads(launches, 0, NULL));
    assert_non_null(text);
    codegen_status status = recipe_read(text, sizeof frame, result);
    json_decref(text);
    return status;
}

/* The result of `op` on a symbol and a constant. */
static bool evaluate(int symbol, const char *op, int64_t constant, int64_t *result) {
    char text[128];
    snprintf(text, sizeof text, "[[\"symbol\", %d, 0], [\"constant\", %lld, 0], [\"%s\", 0, 1]]",
             8 * symbol, (long long)constant, op);
    recipe steps;
    assert_int_equal(read_recipe(text, "[]", &steps), CODEGEN_OK);
    int64_t sizes[RECIPE_MAX_SIZES] = {0};
    bool fits = recipe_evaluate(&steps, frame, sizes);
    *result = sizes[2];
    recipe_free(&steps);
    return fits;
}

static void sizes_follow_the_frame(void **state) {
    (void)state;
    const struct {
        const char *op;
        int64_t result;
    } cases[] = {{"+", 1007}, {"-", 993}, {"*", 7000}, {"//", 142}, {"min", 7}, {"max", 1000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int64_t result;
        assert_true(evaluate(0, cases[i].op, 7, &result));
        assert_int_equal(result, cases[i].result);
    }
}

static void overflow_and_division_by_zero_are_caught(void **state) {
    (void)state;
    int64_t result;
    assert_false(evaluate(1, "+", 1, &result));
    assert_false(evaluate(1, "-", -1, &result));
    assert_false(evaluate(1, "*", 2, &result));
    assert_false(evaluate(0, "//", 0, &result));
}

#define LAUNCH(groups, argument)                                                                   \
    "[{\"kernel\": \"k\", \"threads\": 1, \"groups\": " groups ", \"arguments\": [" argument "]}]"

static void an_index_out_of_range_is_refused(void **state) {
    (void)state;
    const char *one = "[[\"constant\", 1, 0]]";
    const char *const cases[][2] = {
        {"[]", "[]"}, /* The size of the scratch is number 0. */
        {"[[\"symbol\", 16, 0]]", "[]"},
        {"[[\"symbol\", 12, 0]]", "[]"},
        {"[[\"+\", 0, 0]]", "[]"},
        {"[[\"^\", 0, 0]]", "[]"},
        {one, LAUNCH("1", "")},
        {one, LAUNCH("0", "[\"size\", 1, 0, 0]")},
        {one, LAUNCH("0", "[\"buffer\", -8, 0, 0]")},
    };
    recipe steps;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(read_recipe(cases[i][0], cases[i][1], &steps), CODEGEN_MISTAKE);
        recipe_free(&steps);
    }
    assert_int_equal(read_recipe(one, LAUNCH("0", "[\"buffer\", 8, 0, 0]"), &steps), CODEGEN_OK);
    recipe_free(&steps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_follow_the_frame),
        cmocka_unit_test(overflow_and_division_by_zero_are_caught),
        cmocka_unit_test(an_index_out_of_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
