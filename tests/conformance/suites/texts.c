/* Source text as people write it: its spelling must not matter, and its mistakes must be named. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "suites.h"

static const ak_array *scanned_by(const char *text, const char *helpers, const ak_array *src) {
    rig_needs_source();
    ak_op op = AK_NONE;
    ak_array *dst = array_like(src);
    assert_ok(ak_op_define(text, helpers, 0, &op));
    assert_ok(ak_scan(dst, src, op, NULL));
    array_accept(dst);
    return dst;
}

/* Along an axis past the rank, a scan is just its map and store. */
static const ak_array *each(ak_type type, const ak_array *src, ak_options options) {
    rig_needs_source();
    ak_array *dst = array_new(type, shape_of(src));
    options.axis_mask = AK_AXIS(1);
    assert_ok(ak_scan(dst, src, AK_ADD, &options));
    array_accept(dst);
    return dst;
}

TEST(comments_and_line_ends_do_not_turn_an_expression_into_statements) {
    const char *text =
        "\xEF\xBB\xBF/* a; then b */ (a + b) % 1000 // 100%s; ${caf\xC3\xA9}\r\n\r\n// the end";
    assert_holds(scanned_by(text, NULL, VECTOR(AK_I32, 1, 2, 3)), 1, 3, 6);
}

TEST(literals_and_nested_comment_marks_hide_no_code) {
    ak_array *text = VECTOR(AK_U8, 'a', ';', '"');
    assert_holds(each(AK_I32, text, *AK_WITH(.map = "(x == ';') + 2 * (x == '\\\"')")), 0, 1, 2);
    const char *map = "/* https://example.org */ return x == ';' ? INT16_MAX : '/' + '/';";
    assert_holds(each(AK_I32, text, *AK_WITH(.map = map)), 94, 32767, 94);
}

TEST(helpers_may_hold_macros_types_and_functions_of_any_style) {
    const char *helpers =
        "#define TWICE(v) \\\r\n"
        "    ((v) + (v))\r\n"
        "typedef struct { T low, high; } views;\r\n"
        "static void order(views *v) { if (v->low > v->high) v->high = v->low; }\r\n"
        "static inline T total(T a, T b) { views v = {a, b}; order(&v); return v.high; }\r\n"
        "inline T first(T a) { return TWICE(a) / 2; } // no line end";
    assert_holds(scanned_by("total(first(a), b)", helpers, VECTOR(AK_I32, 2, 1, 3)), 2, 2, 3);
}

TEST(the_names_of_stdint_and_math_are_there) {
    const char *map = "fmaxf(sqrtf(x), powf(2, 1)) + (isnan(x) ? 50 : 0) + floor(log(M_E + 0.5))"
                      " + (int64_t)(UINT64_C(1) << 40 >> 40) + (INT32_MAX > 0) + (x == INFINITY)";
    assert_holds(each(AK_F32, VECTOR(AK_F32, 1, 16, NAN), *AK_WITH(.map = map)), 5, 7, 55);
}

TEST(abs_takes_floats_too) {
    assert_holds(
        each(AK_F64, VECTOR(AK_F64, -1.5, 2.25), *AK_WITH(.map = "abs(x) + abs((float)x)")), 3,
        4.5);
    assert_holds(each(AK_I32, VECTOR(AK_I32, -3, 4), *AK_WITH(.map = "abs(x)")), 3, 4);
}

/* The same text runs on an OpenCL device, which shows that these are its results. */
TEST(opencls_overloaded_functions_are_there) {
    if (rig.backend == ON_CUDA) skip();
    static const char *const truths[] = {
        "min(n, 2) == -7 && max(x, 0.5f) == 2.25f && min(max(n, -3), 5) == -3 && clamp(x, 0.f, "
        "1.f) == 1",
        "sizeof(sqrt(x)) == 4 && sizeof(sqrt((double)x)) == 8 && rsqrt(x * 0 + 4) == 0.5f && "
        "pown(x, 2) == 5.0625f",
        "abs(n) - 8 > 0 && abs((char)-128) == 128 && abs_diff(n, 3) == 10 && sign(-x) == -1",
        "popcount(n) == 30 && clz(5u) == 29 && clz((uchar)0) == 8 && rotate(0x80000001u, 1u) == 3",
        "mul_hi(n, INT_MAX) == -4 && mul_hi(~0ul, ~0ul) == ~1ul && hadd(INT_MAX, INT_MAX) == "
        "INT_MAX",
        "add_sat(INT_MAX, -n) == INT_MAX && sub_sat((uchar)1, (uchar)2) == 0 && sub_sat(INT_MIN, "
        "1) == INT_MIN",
        "mix(0.f, x, 0.5f) == 1.125f && step(1.f, x) == 1 && smoothstep(0.f, 4.5f, x) == 0.5f && "
        "mad(x, x, x) == 7.3125f",
        "as_uint(x) == 0x40100000 && as_float(0x40100000) == x && convert_int(x) == 2 && select(1, "
        "2, n) == 2",
        "isinf(-x / 0) == 1 && signbit(-x) == 1 && isfinite(x) && fabs(M_PI_F - 3.14159f) < 1e-5f "
        "&& ldexp(x, 2) == 9",
        "fabs(native_exp(x) - 9.4877f) < 0.01f && fabs(cospi(x) - M_SQRT1_2) < 1e-6 && fma(x, x, "
        "1.f) == 6.0625f",
    };
    char map[2048] = "const int n = x1; return 0";
    for (size_t k = 0; k < COUNT(truths); k++)
        (void)snprintf(map + strlen(map), sizeof map - strlen(map), " | (%s) << %zu%s", truths[k],
                       k, k + 1 < COUNT(truths) ? "" : ";");
    ak_options options = *AK_WITH(.map = map, .extra = VECTOR(AK_I32, -7), .extra_count = 1);
    assert_holds(each(AK_I32, VECTOR(AK_F32, 2.25), options), (1 << COUNT(truths)) - 1);
}

TEST(a_helper_may_have_the_name_of_a_built_in_function) {
    if (rig.backend == ON_OPENCL) skip(); /* Its compilers differ. */
    const char *helpers = "static T mix(T a, T b) { T step = b; return a + step; }";
    assert_holds(scanned_by("mix(a, b)", helpers, VECTOR(AK_I32, 1, 2, 3)), 1, 3, 6);
}

TEST(a_float_expression_saturates_into_an_integer) {
    ak_array *x = VECTOR(AK_F32, -1, 0.999, 1e20, NAN);
    assert_holds(each(AK_U8, x, *AK_WITH(.store = "y * 100")), 0, 99, 255, 0);
}

TEST(a_returned_float_saturates_and_a_returned_integer_wraps) {
    const char *store = "#define GIVE(v) return v\n"
                        "if (x == 7) GIVE(7);\n"
                        "if (x == 8) return 300 /* ; */;\n"
                        "float scaled = y * 100; // return\n"
                        "return(scaled) // of any size\n;";
    ak_array *x = VECTOR(AK_F32, 7, 8, -1, 0.999, 3, 1e20, NAN);
    assert_holds(each(AK_U8, x, *AK_WITH(.store = store)), 7, 44, 0, 99, 255, 255, 0);
    assert_holds(scanned_by("return a * 1e10f + b;", NULL, VECTOR(AK_I32, 1, 2)), 1, INT32_MAX);
}

TEST(complex_values_have_re_and_im) {
    ak_array *z = array_new(AK_C64, SHAPE(1));
    array_set(z, 0, element_of_complex(AK_C64, 3, 4));
    array_upload(z);
    ak_options options = *AK_WITH(.map = "T c = {x.re, -x.im}; return c;", .acctype = AK_C64,
                                  .store = "y.re * 10 + y.im");
    assert_holds(each(AK_F32, z, options), 26);
}

TEST(all_eight_extras_arrive_in_order) {
    ak_array extra[8];
    for (int k = 0; k < 8; k++)
        extra[k] = k % 2 ? SCALAR(AK_I8 + k, k + 1) : *VECTOR(AK_I8 + k, k + 1);
    const char *map =
        "((((((x1 * 10 + x2) * 10 + x3) * 10 + x4) * 10 + x5) * 10 + x6) * 10 + x7) * 10 + x8";
    assert_holds(
        each(AK_I64, VECTOR(AK_I64, 0), *AK_WITH(.map = map, .extra = extra, .extra_count = 8)),
        12345678);
}

static ak_status sum_ones(ak_op op, const ak_options *options) {
    return ak_scan(array_new(AK_I32, SHAPE(8)), array_filled(AK_I32, SHAPE(8), 1), op, options);
}

/* Such a function would give whatever was left in a register. */
TEST(statements_must_return) {
    rig_needs_source();
    ak_op op = AK_NONE;
    assert_ok(ak_op_define("a + b;", NULL, 0, &op));
    assert_refused(sum_ones(op, NULL), AK_ERR_ARGUMENT, "return");
    assert_refused(sum_ones(AK_ADD, AK_WITH(.map = "x; // return")), AK_ERR_ARGUMENT, "return");
}

TEST(an_error_points_at_the_line_of_the_users_text) {
    rig_needs_source();
    ak_op op = AK_NONE;
    assert_ok(ak_op_define("T sum = a + b;\n\nreturn sum + misspelt;", NULL, 0, &op));
    assert_refused(sum_ones(op, NULL), AK_ERR_COMPILE, "misspelt");
    assert_true(strstr(ak_error(), "operator:3:") || strstr(ak_error(), "operator(3)"));
    assert_refused(sum_ones(AK_ADD, AK_WITH(.store = "y + x1")), AK_ERR_COMPILE, "x1");
    assert_true(strstr(ak_error(), "store:1:") || strstr(ak_error(), "store(1)"));
}

TEST(an_error_from_a_missing_acctype_says_so) {
    rig_needs_source();
    const ak_options *pairs = AK_WITH(.map = "T z = {x, 1}; return z;", .store = "y.re / y.im");
    assert_refused(sum_ones(AK_ADD, pairs), AK_ERR_COMPILE, "running type T is i32");
}

TEST(a_map_is_truncated_only_to_a_type_that_the_caller_names) {
    rig_needs_source();
    ak_array *x = VECTOR(AK_F64, 0.5, 1.5), *y = array_new(AK_I32, SHAPE(2));
    const char *maps[] = {"x * x", "(float)(x * x)", "if (x < 0) return 0; else return x * x;"};
    for (size_t k = 0; k < COUNT(maps); k++) {
        const ak_options *options = AK_WITH(.map = maps[k], .store = "y * 100");
        assert_refused(ak_scan(y, x, AK_ADD, options), AK_ERR_ARGUMENT, "map gives floats");
    }
    assert_holds(each(AK_I32, x, *AK_WITH(.map = "x * x", .store = "y * 100", .acctype = AK_F64)),
                 25, 225);
    assert_holds(each(AK_I32, x, *AK_WITH(.map = "x * x", .store = "y * 100", .acctype = AK_I32)),
                 0, 200);
    assert_holds(each(AK_I32, x, *AK_WITH(.map = "x > 1")), 0, 1);
}

TEST(no_operation_truncates_a_map) {
    rig_needs_source();
    ak_array *x = VECTOR(AK_I32, 3, 2), *y = array_like(x), *one = array_new(AK_I32, SHAPE(1));
    ak_options halves = *AK_WITH(.map = "x * 0.5f");
    assert_refused(ak_reduce(one, x, AK_ADD, &halves), AK_ERR_ARGUMENT, "set acctype");
    assert_refused(ak_sort(y, x, AK_ASCENDING, &halves), AK_ERR_ARGUMENT, "set acctype");
    halves.keys = *x;
    assert_refused(ak_reduce_by_key(y, &SCALAR(AK_I64, 0), x, AK_ADD, &halves), AK_ERR_ARGUMENT,
                   "set acctype");
}

static const ak_array *mapped(ak_type type, const ak_array *src, ak_op op,
                              const ak_options *options) {
    ak_array *dst = array_new(type, shape_of(src));
    assert_ok((op == AK_ASCENDING ? ak_sort : ak_scan)(dst, src, op, options));
    array_accept(dst);
    return dst;
}

TEST(a_map_of_wide_elements_is_not_narrowed_where_that_would_show) {
    rig_needs_source();
    ak_array *x = VECTOR(AK_I64, 0x1p32 + 1, 2);
    assert_holds(mapped(AK_I32, x, AK_MAX, AK_WITH(.map = "x")), 1, 1);
    assert_holds(mapped(AK_I32, x, AK_ADD, AK_WITH(.map = "x", .store = "y >> 30")), 4, 4);
    assert_holds(mapped(AK_BOOL, x, AK_ADD, AK_WITH(.map = "x > 0", .store = "y > 1")), 0, 1);
    assert_holds(mapped(AK_F32, VECTOR(AK_F64, 0x3p100, 0x4p100), AK_ADD,
                        AK_WITH(.map = "x * x", .store = "sqrt(y)")),
                 0x3p100, 0x5p100);
    assert_holds(mapped(AK_I32, VECTOR(AK_I32, 7, 8), AK_ASCENDING,
                        AK_WITH(.map = "x1", .extra = x, .extra_count = 1)),
                 8, 7);
    assert_holds(mapped(AK_I32, x, AK_MAX, AK_WITH(.map = "x", .acctype = AK_I32)), 1, 2);
    assert_holds(mapped(AK_I32, x, AK_MAX, AK_WITH(.map = "x", .carry_in = SCALAR(AK_I32, 0))), 1,
                 2);
}

TEST(a_wrapper_can_demand_integers_for_the_types_that_it_names) {
    rig_needs_source();
    ak_options options = *AK_WITH(.flags = AK_INTEGER_MAP | AK_INTEGER_STORE, .acctype = AK_I64,
                                  .map = "x * 0.5f", .store = "y * 3");
    assert_refused(sum_ones(AK_ADD, &options), AK_ERR_ARGUMENT, "map gives floats");
    options.map = "x * 2";
    assert_holds(each(AK_I32, VECTOR(AK_I32, 1, 2), options), 6, 12);
    options.store = "y * 0.5f";
    assert_refused(sum_ones(AK_ADD, &options), AK_ERR_ARGUMENT, "store gives floats");
    options.store = "y * misspelt";
    assert_refused(sum_ones(AK_ADD, &options), AK_ERR_COMPILE, "misspelt");
}

static ak_status loop_by(const char *text, const char *helpers, const ak_array *dst) {
    ak_op step = AK_NONE;
    assert_ok(ak_step_define(text, helpers, &step));
    return ak_loop(dst, VECTOR(AK_I32, 1, 2), step,
                   AK_WITH(.init = SCALAR(AK_I32, 0), .carry_out = SCALAR(AK_I32, 0)));
}

TEST(a_step_must_set_y_if_there_is_an_output) {
    rig_needs_source();
    const char *helpers = "typedef struct { int y; } point;\nvoid put(int *to, int v) { *to = v; }";
    const char *never[] = {"carry += x; // y = carry;", "carry += x + y; y == carry;",
                           "int y; y = carry += x;", "point p; p.y = carry += x;"};
    const char *sets[] = {"if (x < 0) carry = 0; else y = carry += x;", "put(&y, carry += x);",
                          "{ int y = x; carry += y; } y += carry;"};
    ak_array *y = array_new(AK_I32, SHAPE(2));
    for (size_t k = 0; k < COUNT(never); k++)
        assert_refused(loop_by(never[k], helpers, y), AK_ERR_ARGUMENT, "never sets y");
    assert_ok(loop_by(never[0], NULL, NULL));
    for (size_t k = 0; k < COUNT(sets); k++) {
        assert_ok(loop_by(sets[k], helpers, y));
        array_accept(y);
        assert_holds(y, 1, 3);
    }
    assert_ok(loop_by("GIVE(carry += x);", "#define GIVE(v) y = (v)", y));
    array_accept(y);
}

TEST(a_type_of_another_size_than_declared_is_refused) {
    rig_needs_source();
    ak_type type = AK_NONE;
    ak_op op = AK_NONE;
    assert_ok(ak_type_define("mismeasured", "typedef struct { float a, b, c; } mismeasured;", 8, 4,
                             &type));
    assert_ok(ak_op_define("b", NULL, 0, &op));
    ak_array *x = array_new(type, SHAPE(8));
    assert_refused(ak_scan(x, x, op, NULL), AK_ERR_UNSUPPORTED, "mismeasured");
}

static const struct CMUnitTest tests[] = {
    LISTED(comments_and_line_ends_do_not_turn_an_expression_into_statements),
    LISTED(literals_and_nested_comment_marks_hide_no_code),
    LISTED(helpers_may_hold_macros_types_and_functions_of_any_style),
    LISTED(the_names_of_stdint_and_math_are_there),
    LISTED(abs_takes_floats_too),
    LISTED(opencls_overloaded_functions_are_there),
    LISTED(a_helper_may_have_the_name_of_a_built_in_function),
    LISTED(a_float_expression_saturates_into_an_integer),
    LISTED(a_returned_float_saturates_and_a_returned_integer_wraps),
    LISTED(complex_values_have_re_and_im),
    LISTED(all_eight_extras_arrive_in_order),
    LISTED(statements_must_return),
    LISTED(an_error_points_at_the_line_of_the_users_text),
    LISTED(an_error_from_a_missing_acctype_says_so),
    LISTED(a_map_is_truncated_only_to_a_type_that_the_caller_names),
    LISTED(no_operation_truncates_a_map),
    LISTED(a_map_of_wide_elements_is_not_narrowed_where_that_would_show),
    LISTED(a_wrapper_can_demand_integers_for_the_types_that_it_names),
    LISTED(a_step_must_set_y_if_there_is_an_output),
    LISTED(a_type_of_another_size_than_declared_is_refused),
};

const suite texts_suite = {"texts", UNDER_AUTO, tests, COUNT(tests)};
