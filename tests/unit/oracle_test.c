/* aktune's oracle: right on known values, and with data on which mistakes show. */
#include "verify/element.h"
#include "verify/oracle.h"
#include "verify/test_case.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void expect_scan(const ak_options *options, const int32_t expected[4]) {
    int32_t in[] = {1, 2, 3, 4}, out[4];
    ak_array src = ak_vector(NULL, AK_I32, in, 4), dst = ak_vector(NULL, AK_I32, out, 4);
    oracle_combine(&(call_arguments){AK_SCAN, &dst, &src, AK_ADD, options});
    assert_memory_equal(out, expected, sizeof out);
}

static void gives_the_contracts_examples(void **state) {
    (void)state;
    ak_array heads = ak_vector(NULL, AK_U8, (uint8_t[]){1, 0, 1, 0}, 4);
    ak_array offsets = ak_vector(NULL, AK_I64, (int64_t[]){2}, 1);
    ak_array ten = ak_scalar(AK_I32, &(int32_t){10});
    expect_scan(AK_WITH(.flags = AK_EXCLUSIVE), (int32_t[]){0, 1, 3, 6});
    expect_scan(AK_WITH(.init = ten, .scale = ten), (int32_t[]){20, 40, 70, 110});
    expect_scan(AK_WITH(.heads = heads), (int32_t[]){1, 3, 3, 7});
    expect_scan(AK_WITH(.heads = heads, .flags = AK_REVERSE), (int32_t[]){1, 5, 3, 4});
    expect_scan(AK_WITH(.offsets = offsets, .flags = AK_REVERSE), (int32_t[]){3, 2, 7, 4});
}

static void every_half_survives_widening_and_ties_round_to_even(void **state) {
    (void)state;
    for (ak_type type = AK_F16; type <= AK_BF16; type++) {
        for (uint16_t bits = 0; isfinite(element_widen_half(type, bits + 1)); bits++) {
            double low = element_widen_half(type, bits), high = element_widen_half(type, bits + 1);
            assert_int_equal(element_narrow_to_half(type, -low), bits | 0x8000);
            assert_int_equal(element_narrow_to_half(type, (low + high) / 2), bits + bits % 2);
        }
    }
    assert_true(element_widen_half(AK_F16, 0x7bff) == 65504);
    assert_int_equal(element_narrow_to_half(AK_F16, 65520), 0x7c00);
}

enum { LENGTH = 1 << 20, TILE = 1 << 12 };

/* Whether the oracle notices a scan that loses the last `lost` elements of every tile. */
static bool notices_loss(ak_type type, ak_op op, int lost) {
    size_t size = ak_type_size(type);
    char *memory = malloc(3 * size * LENGTH);
    assert_non_null(memory);
    char *right = memory + size * LENGTH, *wrong = right + size * LENGTH;
    ak_array src = ak_vector(NULL, type, memory, LENGTH),
             dst = ak_vector(NULL, type, right, LENGTH);
    call_arguments call = {AK_SCAN, &dst, &src, op, AK_WITH(.flags = 0)};
    test_data_fill(&call, 1);
    oracle_combine(&call);

    const int64_t shape[] = {LENGTH / TILE, TILE};
    src = ak_dense(NULL, type, memory, 2, shape);
    dst = ak_dense(NULL, type, wrong, 2, shape);
    src.shape[1] = dst.shape[1] = TILE - lost;
    oracle_combine(&call);
    oracle_tolerance tolerance = oracle_tolerance_of(&call, type);
    bool noticed = false;
    for (size_t at = 0; at < size * LENGTH && !noticed; at += size * TILE)
        noticed = !oracle_agrees(&tolerance, right + at + size, wrong + at + size);
    free(memory);
    return noticed;
}

static void a_lost_element_shows_in_a_long_scan(void **state) {
    (void)state;
    assert_false(notices_loss(AK_F32, AK_ADD, 0));
    for (ak_type type = AK_I8; type <= AK_C128; type++) {
        assert_true(notices_loss(type, AK_ADD, 1));
        assert_true(notices_loss(type, AK_MUL, 1));
    }
    assert_true(notices_loss(AK_F32, AK_LOGADDEXP, TILE - 2));
}

static void results_keep_changing_to_the_end(void **state) {
    (void)state;
    enum { COUNT = 1 << 14 };
    static uint32_t words[COUNT];
    for (ak_op op = AK_ADD; op <= AK_LOGADDEXP; op++) {
        ak_array array =
            ak_vector(NULL, op >= AK_AND && op <= AK_XOR ? AK_U32 : AK_F32, words, COUNT);
        call_arguments call = {AK_SCAN, &array, &array, op, AK_WITH(.flags = 0)};
        test_data_fill(&call, 1);
        oracle_combine(&call);
        int changes = 0;
        for (int k = COUNT / 2; k < COUNT; k++) changes += words[k] != words[k - 1];
        assert_true(changes >= 3);
    }
}

/* The library groups its operands quite differently, so this also shows that the data is exact. */
static void the_host_agrees_for_every_pair_of_types_and_operator(void **state) {
    (void)state;
    int agreed = 0;
    for (int k = 0; k < 15 * 15 * 8; k++) {
        ak_array src = ak_vector(NULL, AK_BOOL + k % 15, NULL, 3001);
        ak_array dst = ak_vector(NULL, AK_BOOL + k / 15 % 15, NULL, 3001);
        const ak_options *options =
            AK_WITH(.flags = (uint32_t)k % 4,
                    .scale = k % 7 ? (ak_array){0} : ak_scalar(src.type, NULL));
        call_arguments call = {AK_SCAN, &dst, &src, AK_ADD + k / 225, options};
        test_case *subject = test_case_create(&call, (uint64_t)k);
        if (!subject) continue; /* The contract refuses this combination. */
        ak_plan *plan;
        assert_int_equal(workbench_plan(test_case_call(subject), NULL, &plan), AK_OK);
        if (test_case_verify(subject, plan))
            fail_msg("%s of %s into %s: %s", definition_of_op(call.op)->name,
                     definition_of_type(src.type)->name, definition_of_type(dst.type)->name,
                     failure_text());
        agreed++;
        ak_plan_destroy(plan);
        test_case_destroy(subject);
    }
    assert_true(agreed > 1000);
}

/* The step's first result is the expected one. The slices share y1, and there is no dst. */
static void every_output_of_a_loop_is_compared(void **state) {
    (void)state;
    const char *const steps[] = {"carry += x * x16; y1 += carry; y2 = x;",
                                 "carry += x * x16; y1 = carry; y2 = x;",
                                 "carry += x * x16; y1 += carry; y2 = x16;"};
    ak_array src = ak_dense(NULL, AK_I32, NULL, 2, (int64_t[]){9, 50});
    ak_array inputs[16], outputs[] = {src, src};
    for (int k = 0; k < 16; k++) inputs[k] = src;
    outputs[0].strides[0] = 0;
    const ak_options *options =
        AK_WITH(.axis_mask = AK_AXIS(1), .init = ak_scalar(AK_I32, NULL), .extra = inputs,
                .extra_count = 16, .extra_out = outputs, .extra_out_count = 2);
    test_case *subject = NULL;
    for (int k = 0; k < 3; k++) {
        ak_op step;
        ak_plan *plan;
        assert_int_equal(ak_step_define(steps[k], NULL, &step), AK_OK);
        if (!k)
            subject = test_case_create(&(call_arguments){AK_LOOP, NULL, &src, step, options}, 1);
        assert_non_null(subject);
        assert_int_equal(ak_plan_create(AK_LOOP, NULL, &src, step, options, &plan), AK_OK);
        assert_int_equal(test_case_verify(subject, plan), k ? TEST_CASE_WRONG : TEST_CASE_RIGHT);
        if (k) assert_non_null(strstr(failure_text(), k == 1 ? "extra_out[0]" : "extra_out[1]"));
        assert_int_equal(test_case_bytes_moved(subject), 4 * (18 * 9 * 50 + 50));
        ak_plan_destroy(plan);
    }
    test_case_destroy(subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_contracts_examples),
        cmocka_unit_test(every_half_survives_widening_and_ties_round_to_even),
        cmocka_unit_test(a_lost_element_shows_in_a_long_scan),
        cmocka_unit_test(results_keep_changing_to_the_end),
        cmocka_unit_test(the_host_agrees_for_every_pair_of_types_and_operator),
        cmocka_unit_test(every_output_of_a_loop_is_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
