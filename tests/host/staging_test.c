/* Elements reach a kernel where they lie, or through buffers, or by way of a transposed copy.
 * Whichever way they take, they give the same results. */
#include "akscan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST = 1 << 16 };

static const char *const algorithms[] = {
    "partitioned", "partitioned tile_bytes=5000 thread_bytes=0 stream_bytes=0"};

static _Alignas(64) unsigned char input[16 * MOST], got[16 * MOST], expected[16 * MOST];

static int draw_input(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t at = 0; at < sizeof input; at++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        input[at] = seed >> 62 ? (unsigned char)(seed >> 40) : 0;
    }
    if (ak_device_set(NULL, "threads", "3")) fail_msg("%s", ak_error());
    return 0;
}

/* Copies the elements one at a time, in row-major order. */
static ak_array densely(const ak_array *view, void *memory) {
    size_t size = ak_type_size(view->type);
    int64_t index[AK_MAX_RANK] = {0};
    char *to = memory;
    for (int axis = 0; axis >= 0; to += size) {
        const char *from = (const char *)view->data + view->offset;
        for (axis = 0; axis < view->rank; axis++) from += index[axis] * view->strides[axis];
        memcpy(to, from, size);
        while (--axis >= 0 && ++index[axis] == view->shape[axis]) index[axis] = 0;
    }
    return ak_dense(NULL, view->type, memory, view->rank, view->shape);
}

/* Strides count elements. The operators are those that keep every bit of every element in play. */
static void compare_view(int rank, const int64_t *shape, const int64_t *strides, uint32_t axes) {
    static const ak_type types[] = {AK_U8, AK_U16, AK_U32, AK_U64, AK_C128};
    static _Alignas(64) unsigned char copy[sizeof input];
    for (size_t which = 0; which < 2 * sizeof types / sizeof *types; which++) {
        ak_type type = types[which / 2];
        ak_op op = type == AK_C128 ? AK_LAST : AK_ADD;
        ak_array view = ak_dense(NULL, type, input, rank, shape);
        for (int axis = 0; axis < rank; axis++)
            view.strides[axis] = strides[axis] * (int64_t)ak_type_size(type);
        ak_array dense = densely(&view, copy), dst = ak_dense(NULL, type, expected, rank, shape);
        assert_int_equal(ak_scan(&dst, &dense, op, AK_WITH(.axis_mask = axes)), AK_OK);
        dst.data = memcpy(got, expected, sizeof got);
        memset(got, 0, (size_t)(shape[0] * dst.strides[0]));
        const ak_options *options = AK_WITH(.axis_mask = axes, .algorithm = algorithms[which % 2]);
        assert_int_equal(ak_scan(&dst, &view, op, options), AK_OK);
        assert_memory_equal(got, expected, sizeof got);
    }
}

static void transposed_views_match_dense_arrays(void **state) {
    (void)state;
    for (uint32_t axes = 0; axes < 3; axes++) {
        compare_view(2, (int64_t[]){141, 263}, (int64_t[]){1, 150}, axes);
        compare_view(2, (int64_t[]){37, 1001}, (int64_t[]){1, 37}, axes);
        compare_view(3, (int64_t[]){67, 5, 130}, (int64_t[]){1, 70, 350}, axes);
    }
}

static void views_with_gaps_match_dense_arrays(void **state) {
    (void)state;
    compare_view(1, (int64_t[]){30001}, (int64_t[]){2}, 0);
    compare_view(3, (int64_t[]){9, 30, 127}, (int64_t[]){4096, 128, 1}, 0);
    compare_view(4, (int64_t[]){20, 6, 17, 16}, (int64_t[]){2048, 300, 1, 17}, 0x5);
}

static void alternate_axes_match_a_loop(void **state) {
    (void)state;
    const int64_t shape[] = {8, 8, 8, 8, 8};
    ak_array src = ak_dense(NULL, AK_U32, input, 5, shape),
             dst = ak_dense(NULL, AK_U32, got, 5, shape);
    for (int which = 0; which < 4; which++) {
        const int slices = which / 2 ? 070707 : 007070; /* An octal digit for each axis. */
        static uint32_t running[1 << 15];
        memset(running, 0, sizeof running);
        for (int at = 0; at < 1 << 15; at++)
            ((uint32_t *)expected)[at] = running[at & slices] += ((uint32_t *)input)[at];
        const ak_options *options =
            AK_WITH(.axis_mask = which / 2 ? 0x0a : 0x15, .algorithm = algorithms[which % 2]);
        assert_int_equal(ak_scan(&dst, &src, AK_ADD, options), AK_OK);
        assert_memory_equal(got, expected, sizeof running);
    }
}

/* A stride of three elements sends the same ones through the buffers. */
static void compare_widening(ak_type to, ak_type from, const int64_t shape[2],
                             ak_options *options) {
    static _Alignas(64) unsigned char spread[3 * sizeof input], results[3 * sizeof input];
    ak_array src = ak_dense(NULL, from, input, 2, shape), dst = ak_dense(NULL, to, got, 2, shape);
    assert_int_equal(ak_scan(&dst, &src, AK_ADD, options), AK_OK);

    size_t size = ak_type_size(from), count = (size_t)(shape[0] * shape[1]);
    for (size_t at = 0; at < count; at++) memcpy(spread + 3 * at * size, input + at * size, size);
    src.data = spread;
    dst.data = results;
    for (int axis = 0; axis < 2; axis++) src.strides[axis] *= 3, dst.strides[axis] *= 3;
    assert_int_equal(ak_scan(&dst, &src, AK_ADD, options), AK_OK);
    densely(&dst, expected);
    assert_memory_equal(got, expected, count * ak_type_size(to));
}

/* Rows are whole groups of vectors, or end within one, with tiles and without. */
static void integers_widen_alike_in_registers(void **state) {
    (void)state;
    static const ak_type narrow[] = {AK_BOOL, AK_U8, AK_I8, AK_U16, AK_I16, AK_U32, AK_I32};
    static const int64_t shapes[][2] = {{64, 256}, {515, 163}, {9, 2003}};
    for (size_t which = 0; which < sizeof narrow / sizeof *narrow; which++)
        for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
            for (uint32_t way = 0; way < 6; way++) {
                ak_options *options =
                    AK_WITH(.axis_mask = way / 2, .algorithm = algorithms[way % 2]);
                compare_widening(AK_I32, narrow[which], shapes[shape], options);
                compare_widening(AK_I64, narrow[which], shapes[shape], options);
            }
}

static bool is_nan(ak_type type, uint16_t bits) {
    return (bits & 0x7fff) > (type == AK_F16 ? 0x7c00 : 0x7f80);
}

/* The sum of zero and a float is that float, so it shows the rounding: of ties, of the largest
 * numbers, and of NaNs with every bit set. */
static void halves_round_alike_in_registers(void **state) {
    (void)state;
    static uint32_t terms[2][MOST];
    static uint16_t spread[2][3 * MOST];
    static const uint16_t lows[] = {0,      1,      0x0fff, 0x1000, 0x1001,
                                    0x3000, 0x7fff, 0x8000, 0x8001, 0xffff};
    for (size_t which = 0; which < 2 * sizeof lows / sizeof *lows; which++) {
        ak_type type = which % 2 ? AK_F16 : AK_BF16;
        for (size_t at = 0; at < MOST; at++) terms[1][at] = (uint32_t)at << 16 | lows[which / 2];
        const int64_t shape[] = {2, MOST};
        ak_array src = ak_dense(NULL, AK_F32, terms, 2, shape),
                 dst = ak_dense(NULL, type, got, 2, shape);
        assert_int_equal(ak_scan(&dst, &src, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(0))), AK_OK);
        dst.data = spread;
        dst.strides[0] *= 3, dst.strides[1] *= 3;
        assert_int_equal(ak_scan(&dst, &src, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(0))), AK_OK);
        densely(&dst, expected);
        const uint16_t *direct = (uint16_t *)got, *staged = (uint16_t *)expected;
        for (size_t at = MOST; at < 2 * MOST; at++)
            if (direct[at] != staged[at] && !(is_nan(type, direct[at]) && is_nan(type, staged[at])))
                fail_msg("%08x became %04x and %04x", terms[1][at - MOST], direct[at], staged[at]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transposed_views_match_dense_arrays),
        cmocka_unit_test(views_with_gaps_match_dense_arrays),
        cmocka_unit_test(alternate_axes_match_a_loop),
        cmocka_unit_test(integers_widen_alike_in_registers),
        cmocka_unit_test(halves_round_alike_in_registers),
    };
    return cmocka_run_group_tests(tests, draw_input, NULL);
}
