/* The elementary functions of source text on cc, against long double: docs/host.md has the same
 * errors. A lane of a vector must get the bits that a single number does. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "suites.h"

typedef long double real;

static real sigmoid(real x) {
    return 1 / (1 + expl(-x));
}

static real ten_to(real x) {
    return powl(10, x);
}

static const struct {
    const char *text;
    double ulps;
    real (*of_one)(real), (*of_two)(real, real);
} functions[] = {
    {"exp(x)", 1.5, expl, NULL},     {"exp2(x)", 1.5, exp2l, NULL},
    {"exp10(x)", 1.5, ten_to, NULL}, {"expm1(x)", 2, expm1l, NULL},
    {"log(x)", 1.5, logl, NULL},     {"log2(x)", 2, log2l, NULL},
    {"log10(x)", 1, log10l, NULL},   {"log1p(x)", 2, log1pl, NULL},
    {"tanh(x)", 3, tanhl, NULL},     {"sinh(x)", 2.5, sinhl, NULL},
    {"cosh(x)", 2, coshl, NULL},     {"sin(x)", 2, sinl, NULL},
    {"cos(x)", 2, cosl, NULL},       {"tan(x)", 4, tanl, NULL},
    {"pow(x, x1)", 1.5, NULL, powl}, {"sqrt(x)", 0.501, sqrtl, NULL},
    {"round(x)", 0, roundl, NULL},   {"fmin(x, x1)", 0, NULL, fminl},
    {"fmax(x, x1)", 0, NULL, fmaxl}, {"1 / (1 + exp(-fmax(x, -80)))", 3, sigmoid, NULL},
};

enum { FUNCTIONS = COUNT(functions), SAMPLES = 100003 };

static const real specials[] = {0, 1, 0.5, 2, 3, 10, 1000, 2.5, 0.75, 20, 88.7, 88.8, 89.4, 103.9,
                                709.7, 710.4, 745.1, 1e10, 1e-40, 1e-310, FLT_MIN, DBL_MIN, FLT_MAX,
                                DBL_MAX, INFINITY, NAN, FLT_TRUE_MIN, 128, 1024, 0x1p24, 0x1p53,
                                0x1p23 + 1, 0x1p52 + 1, 0.49999997, DBL_TRUE_MIN,
                                /* Those that lie nearest to a multiple of pi / 2. */
                                0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849};

static real uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (real)(*state >> 8) * 0x1p-55L - 1;
}

/* Every pair of the specials, with either sign; then the whole range, the usual one, and the
 * places where digits cancel. A power is drawn so that most results are in range. */
static void draw(ak_type type, ak_array *x, ak_array *x1) {
    const int64_t signed_specials = 2 * (int64_t)COUNT(specials);
    const real exponents = type == AK_F32 ? 150 : 1075;
    uint64_t state = rig.seed;
    for (int64_t at = 0; at < SAMPLES; at++) {
        real u = uniform(&state), v = uniform(&state);
        const real drawn[] = {u * exp2l(v * exponents),
                              u * exponents,
                              u * 4,
                              u * exp2l(v * 30),
                              1 + u * exp2l(v * 12 - 13),
                              roundl(u * 1e4L) * acosl(0)};
        real first = drawn[at % (int64_t)COUNT(drawn)];
        real second = uniform(&state) * exponents / log2l(fabsl(first));
        if (at % 5 == 0) second = roundl(second);
        if (at < signed_specials * signed_specials) {
            int64_t row = at / signed_specials, column = at % signed_specials;
            first = row % 2 ? -specials[row / 2] : specials[row / 2];
            second = column % 2 ? -specials[column / 2] : specials[column / 2];
        }
        array_set(x, at, element_of(type, first));
        array_set(x1, at, element_of(type, second));
    }
    array_upload(x);
    array_upload(x1);
}

static real number_at(ak_type type, const void *numbers, int64_t at) {
    return type == AK_F32 ? ((const float *)numbers)[at] : ((const double *)numbers)[at];
}

static bool are_same(real a, real b) {
    return a == b ? !signbit(a) == !signbit(b) : isnan(a) && isnan(b);
}

static real ulps_between(ak_type type, real got, real exact) {
    real rounded = type == AK_F32 ? (float)exact : (double)exact;
    if (!isfinite(rounded) || !isfinite(got) || exact == 0)
        return are_same(got, rounded) ? 0 : INFINITY;
    int exponent = ilogbl(fmaxl(fabsl(exact), type == AK_F32 ? FLT_MIN : DBL_MIN));
    return ldexpl(fabsl(got - exact), (type == AK_F32 ? 23 : 52) - exponent);
}

/* A loop of one step leaves the value of every function in its carry. */
static const void *values_by(const char *algorithm, const ak_array *x, const ak_array *x1) {
    char name[32], source[128], step[2048] = "";
    size_t size = ak_type_size(x->type);
    (void)snprintf(name, sizeof name, "values%zu", size);
    (void)snprintf(source, sizeof source, "typedef struct { %s of[%d]; } %s;",
                   size == 4 ? "float" : "double", FUNCTIONS, name);
    for (int k = 0; k < FUNCTIONS; k++)
        (void)snprintf(step + strlen(step), sizeof step - strlen(step), "carry.of[%d] = %s;\n", k,
                       functions[k].text);
    ak_type type = AK_NONE;
    ak_op op = AK_NONE;
    assert_ok(ak_type_define(name, source, FUNCTIONS * size, size, &type));
    assert_ok(ak_step_define(step, NULL, &op));
    ak_array *room = array_new(x->type, SHAPE(SAMPLES, FUNCTIONS)), carries = *room;
    carries.type = type;
    carries.rank = 1;
    assert_ok(ak_loop(NULL, x, op,
                      AK_WITH(.axis_mask = AK_AXIS(1), .algorithm = algorithm, .extra = x1,
                              .extra_count = 1, .carry_in = carries, .carry_out = carries)));
    array_accept(room);
    return array_at(room, 0);
}

/* Without FMA the functions are the C library's, whose errors are its own affair. */
static void need_our_functions(void) {
    if (rig.backend != ON_CC) skip();
#ifdef __x86_64__
    const char *isa = getenv("AK_ISA");
    if (!__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) skip();
    if (isa && (!strcmp(isa, "baseline") || !strcmp(isa, "sse2"))) skip();
#endif
}

static void check_functions(ak_type type) {
    need_our_functions();
    ak_array *x = array_new(type, SHAPE(SAMPLES, 1)), *x1 = array_like(x);
    draw(type, x, x1);
    const void *alone = values_by("carry_loop items_per_thread=1", x, x1);
    const void *in_lanes = values_by("carry_loop items_per_thread=32", x, x1);
    for (int k = 0; k < FUNCTIONS; k++) {
        real worst = 0;
        for (int64_t at = 0; at < SAMPLES; at++) {
            real a = number_at(type, array_at(x, at), 0), b = number_at(type, array_at(x1, at), 0);
            real got = number_at(type, in_lanes, at * FUNCTIONS + k);
            real exact =
                functions[k].of_two
                    ? functions[k].of_two(a, b)
                    : functions[k].of_one(functions[k].of_one == sigmoid ? fmaxl(a, -80) : a);
            bool may_be_either_zero = functions[k].ulps == 0 && functions[k].of_two && a == b;
            real error = may_be_either_zero && got == a ? 0 : ulps_between(type, got, exact);
            if (error > functions[k].ulps)
                rig_fail("%s of %La and %La is %La, %Lg ulps from %La", functions[k].text, a, b,
                         got, error, exact);
            if (!are_same(got, number_at(type, alone, at * FUNCTIONS + k)))
                rig_fail("%s of %La and %La differs in a vector", functions[k].text, a, b);
            worst = fmaxl(worst, error);
        }
        if (rig.verbose) print_message("%s: %.2Lf ulps\n", functions[k].text, worst);
    }
}

TEST(floats_are_within_their_errors) {
    check_functions(AK_F32);
}

TEST(doubles_are_within_their_errors) {
    check_functions(AK_F64);
}

TEST(whole_powers_and_their_logarithms_are_exact) {
    need_our_functions();
    const char *map = "int wrong = 0;\n"
                      "long power = 1;\n"
                      "for (int n = 0; power < 1L << 53; n++, power *= x)\n"
                      "    wrong += pow(x, n) != power || pow(-x, n) != (n % 2 ? -power : power)\n"
                      "        || (power < 1 << 24 && powf(x, n) != power)\n"
                      "        || (x == 2 && (log2(power) != n || exp2(n) != power))\n"
                      "        || (x == 10 && (log10(power) != n || exp10(n) != power));\n"
                      "return wrong + (pow(x * x, 0.5) != x);";
    ak_array *bases = array_new(AK_I64, SHAPE(1000)), *wrong = array_new(AK_I64, (shape){0});
    for (int64_t at = 0; at < 1000; at++) array_set(bases, at, element_of(AK_I64, at + 2));
    array_upload(bases);
    assert_ok(ak_reduce(wrong, bases, AK_ADD, AK_WITH(.map = map)));
    array_accept(wrong);
    assert_holds(wrong, 0);
}

TEST(a_map_and_a_store_give_the_same_bits_in_vectors_and_tails) {
    if (rig.backend != ON_CC) skip();
    enum { PERIOD = 37, LENGTH = 100 * 1024 + 15 };
    ak_array *x = array_new(AK_F32, SHAPE(LENGTH)), *y = array_like(x);
    for (int64_t at = 0; at < LENGTH; at++)
        array_set(x, at, element_of(AK_F32, (real)(at % PERIOD) / 7 - 3));
    array_upload(x);
    assert_ok(ak_scan(y, x, AK_LAST, AK_WITH(.map = "exp(x)", .store = "log1p(y) + tanh(x)")));
    array_accept(y);
    for (int64_t at = 0; at < LENGTH; at++) {
        real input = number_at(AK_F32, array_at(x, at), 0);
        assert_true(fabsl(number_at(AK_F32, array_at(y, at), 0) - log1pl(expl(input)) -
                          tanhl(input)) < 1e-6L);
        assert_memory_equal(array_at(y, at), array_at(y, at % PERIOD), sizeof(float));
    }
}

/* The map is so slow on a few elements that their tiles are late, and other workers visit them. */
static void check_costly_sums(int32_t operation, shape s, const char *map, uint32_t flags) {
    const int64_t count = shape_size(s), width = s.rank > 1 ? s.extents[1] : 1;
    ak_array *x = array_new(AK_I32, s);
    ak_array *y = operation == AK_SCAN ? x : array_new(AK_I32, shape_of_slices(s, AK_AXIS(0)));
    for (int64_t at = 0; at < count; at++)
        array_set(x, at, element_of(AK_I32, at % 100003 ? at % 7 : 8));
    array_upload(x);
    char text[256];
    (void)snprintf(text, sizeof text,
                   "if (x == 8) for (volatile int turn = 0; turn < 3000000; turn++) continue;\n"
                   "return %s;",
                   map);
    call c =
        call_of(operation, y, x, AK_ADD,
                AK_WITH(.map = text, .axis_mask = s.rank > 1 ? AK_AXIS(0) : 0, .flags = flags));
    assert_ok(call_run(&c));
    array_accept(y);
    for (int64_t column = 0; column < width; column++) {
        int64_t sum = 0;
        for (int64_t k = 0; k < s.extents[0]; k++) {
            int64_t row = flags & AK_REVERSE ? s.extents[0] - 1 - k : k, at = row * width + column;
            sum += (1 << (at % 100003 ? at % 7 : 8)) + (strstr(map, "i % 3") ? row % 3 : 0);
            if (operation == AK_SCAN) assert_int_equal(*(int32_t *)array_at(y, at), sum);
        }
        if (operation == AK_REDUCE) assert_int_equal(*(int32_t *)array_at(y, column), sum);
    }
    arrays_release(NULL);
}

TEST(a_costly_map_is_right_in_place_and_with_late_tiles) {
    if (rig.backend != ON_CC) skip();
    check_costly_sums(AK_SCAN, SHAPE(600011), "(int)exp2f(x) + i % 3", AK_REVERSE);
    check_costly_sums(AK_SCAN, SHAPE(200003, 3), "(int)exp2f(x)", 0);
    check_costly_sums(AK_SCAN, SHAPE(30011, 21), "(int)exp2f(x) + i % 3", AK_REVERSE);
    check_costly_sums(AK_REDUCE, SHAPE(600011), "(int)exp2f(x)", 0);
    check_costly_sums(AK_REDUCE, SHAPE(30011, 21), "(int)exp2f(x)", 0);
}

static const struct CMUnitTest tests[] = {
    LISTED(floats_are_within_their_errors),
    LISTED(doubles_are_within_their_errors),
    LISTED(whole_powers_and_their_logarithms_are_exact),
    LISTED(a_map_and_a_store_give_the_same_bits_in_vectors_and_tails),
    LISTED(a_costly_map_is_right_in_place_and_with_late_tiles),
};

const suite functions_suite = {"functions", UNDER_AUTO, tests, COUNT(tests)};
