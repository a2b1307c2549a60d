/* However the host shares a call out, it gives the same bits: for every thread count, alignment and
 * way of storing, in place or not. For integers those are the bits of a serial loop. */
#include "akscan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { MOST = 40000, SLACK = 16 };

typedef enum { PLAIN, EXCLUSIVE, REVERSE, HEADS, CARRIES, REDUCE, FEATURE_COUNT } feature;

/* Each is a different cut: one slice, a few, many, short ones, narrow rows and wide rows, of
 * whole groups of vectors or not. */
static const struct shape {
    int64_t extents[2];
    int axis;
} shapes[] = {
    {{1, 39989}, 1}, {{3, 13001}, 1}, {{130, 301}, 1}, {{7001, 5}, 1}, {{13001, 3}, 0},
    {{2001, 19}, 0}, {{530, 75}, 0},  {{31, 1280}, 0}, {{5, 7003}, 0}, {{300, 133}, 0},
    {{19999, 2}, 0}, {{3001, 13}, 0}, {{601, 64}, 0},  {{300, 67}, 0}, {{120, 331}, 0},
};

/* Every type here has four bytes. */
typedef struct {
    ak_type type;
    ak_op op;
    uint32_t (*combine)(uint32_t a, uint32_t b); /* NULL where grouping changes the bits. */
    const struct shape *shape;
    feature feature;
    int tile_bytes;
} problem;

typedef struct {
    const char *threads;
    int offset;
    bool in_place, streaming;
} schedule;

typedef struct {
    uint32_t values[MOST], carries[MOST];
} outcome;

static _Alignas(8) uint32_t input[MOST];
static uint8_t heads[MOST];
static const uint32_t init = 0x3e99999b; /* As a float, about 0.3. */

static void draw_input(ak_type type) {
    uint64_t seed = 1;
    for (int index = 0; index < MOST; index++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        float real = (float)(seed >> 40) / (1 << 23) - 1;
        input[index] = (uint32_t)(seed >> 32) | 1;
        if (type == AK_F32) memcpy(&input[index], &real, sizeof real);
        heads[index] = (seed >> 20) % (index < MOST / 2 ? 7 : 1500) == 0;
    }
}

static void run(const problem *call, schedule how, outcome *result) {
    static _Alignas(64) uint32_t from[MOST + SLACK], to[MOST + SLACK];
    const int64_t *extents = call->shape->extents;
    int64_t slices = extents[!call->shape->axis], count = extents[0] * extents[1];
    bool reduces = call->feature == REDUCE;
    uint32_t *source = from + how.offset;
    uint32_t *target = how.in_place && !reduces ? source : to + how.offset;
    memset(result, 0, sizeof *result);
    memset(to, 0xff, sizeof to);
    memcpy(source, input, sizeof input);

    char algorithm[96];
    snprintf(algorithm, sizeof algorithm,
             "partitioned tile_bytes=%d thread_bytes=0 stream_bytes=%d", call->tile_bytes,
             how.streaming ? 0 : 1 << 30);
    ak_options *options = AK_WITH(.algorithm = algorithm, .axis_mask = AK_AXIS(call->shape->axis));
    options->flags = call->feature == EXCLUSIVE ? AK_EXCLUSIVE
                     : call->feature == REVERSE ? AK_REVERSE
                                                : 0;
    if (call->feature == EXCLUSIVE || reduces) options->init = ak_scalar(call->type, &init);
    if (call->feature == HEADS) options->heads = ak_dense(NULL, AK_U8, heads, 2, extents);
    if (call->feature == CARRIES) {
        memcpy(result->carries, input, (size_t)slices * sizeof *input);
        options->carry_in = options->carry_out =
            ak_vector(NULL, call->type, result->carries, slices);
    }

    ak_array src = ak_dense(NULL, call->type, source, 2, extents);
    ak_array dst = reduces ? ak_vector(NULL, call->type, result->carries, slices)
                           : ak_dense(NULL, call->type, target, 2, extents);
    if (ak_device_set(NULL, "threads", how.threads) ||
        (reduces ? ak_reduce : ak_scan)(&dst, &src, call->op, options))
        fail_msg("%s", ak_error());
    if (!reduces) memcpy(result->values, target, (size_t)count * sizeof *target);
}

static void run_serially(const problem *call, outcome *result) {
    const struct shape *shape = call->shape;
    int64_t slices = shape->extents[!shape->axis], length = shape->extents[shape->axis];
    memset(result, 0, sizeof *result);
    for (int64_t slice = 0; slice < slices; slice++) {
        bool begun = call->feature == EXCLUSIVE || call->feature >= CARRIES;
        uint32_t running = call->feature == CARRIES ? input[slice] : init;
        for (int64_t step = 0; step < length; step++, begun = true) {
            int64_t position = call->feature == REVERSE ? length - 1 - step : step;
            int64_t at = shape->axis ? slice * length + position : position * slices + slice;
            uint32_t before = running;
            if (call->feature == HEADS && heads[at]) begun = false;
            running = begun ? call->combine(running, input[at]) : input[at];
            if (call->feature != REDUCE)
                result->values[at] = call->feature == EXCLUSIVE ? before : running;
        }
        if (call->feature >= CARRIES) result->carries[slice] = running;
    }
}

static void compare_schedules(const problem *call) {
    static const schedule schedules[] = {
        {"1", 0, false, false},
        {"2", 4, false, true},
        {"3", 1, false, true},
        {"7", 3, true, false},
    };
    static outcome expected, got;
    if (call->combine)
        run_serially(call, &expected);
    else
        run(call, schedules[0], &expected);
    for (size_t index = !call->combine; index < sizeof schedules / sizeof *schedules; index++) {
        run(call, schedules[index], &got);
        if (memcmp(&expected, &got, sizeof got) != 0)
            fail_msg("shape %d, feature %d, tile_bytes=%d differs under schedule %zu",
                     (int)(call->shape - shapes), call->feature, call->tile_bytes, index);
    }
}

static void compare_all(problem call) {
    draw_input(call.type);
    for (call.shape = shapes; call.shape < shapes + sizeof shapes / sizeof *shapes; call.shape++)
        for (call.feature = PLAIN; call.feature < FEATURE_COUNT; call.feature++)
            for (call.tile_bytes = 1000; call.tile_bytes < 30000; call.tile_bytes *= 20)
                compare_schedules(&call);
}

static uint32_t add(uint32_t a, uint32_t b) {
    return a + b;
}

/* Affine maps on 16 bits, the factor in the low half: exact, and not commutative. */
static uint32_t compose(uint32_t a, uint32_t b) {
    return (a * b & 0xffff) | ((a >> 16) * b + (b >> 16)) << 16;
}

static void compose_callback(void *result, const void *a, const void *b, void *context) {
    (void)context;
    *(uint32_t *)result = compose(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_callback(void *result, const void *a, const void *b, void *context) {
    (void)context;
    *(float *)result = *(const float *)a + *(const float *)b;
}

static void integer_sums_match_a_loop(void **state) {
    (void)state;
    compare_all((problem){.type = AK_U32, .op = AK_ADD, .combine = add});
}

static void float_sums_keep_their_bits(void **state) {
    (void)state;
    compare_all((problem){.type = AK_F32, .op = AK_ADD});
}

/* Its vector form rounds otherwise than its scalar one, so an element must always meet the same. */
static void logaddexp_keeps_its_bits(void **state) {
    (void)state;
    compare_all((problem){.type = AK_F32, .op = AK_LOGADDEXP});
}

static void exact_callbacks_keep_operand_order(void **state) {
    (void)state;
    problem call = {.type = AK_U32, .combine = compose};
    assert_int_equal(ak_op_define_host(AK_U32, compose_callback, NULL, AK_OP_EXACT, &call.op),
                     AK_OK);
    compare_all(call);
}

static void inexact_callbacks_keep_their_bits(void **state) {
    (void)state;
    problem call = {.type = AK_F32};
    assert_int_equal(ak_op_define_host(AK_F32, add_callback, NULL, 0, &call.op), AK_OK);
    compare_all(call);
}

static void compare_streaming(ak_type type, ak_type source, uint32_t flags) {
    enum { BYTES = 1 << 15, LINE = 64 };
    static _Alignas(LINE) char expected[BYTES + 2 * LINE], got[BYTES + 2 * LINE];
    int64_t size = (int64_t)ak_type_size(type), alignment = type == AK_C64 ? 4 : size;
    ak_array src = ak_vector(NULL, source, input, BYTES / size - 3);
    for (int64_t offset = 0; offset < LINE; offset += alignment) {
        for (int streaming = 0; streaming < 2; streaming++) {
            char *memory = memset(streaming ? got : expected, 0x5a, sizeof got);
            ak_array dst = ak_vector(NULL, type, memory + offset, src.shape[0]);
            const char *algorithm = streaming ? "partitioned tile_bytes=4200 stream_bytes=0"
                                              : "partitioned tile_bytes=4200";
            assert_int_equal(
                ak_scan(&dst, &src, AK_ADD, AK_WITH(.algorithm = algorithm, .flags = flags)),
                AK_OK);
        }
        assert_memory_equal(got, expected, sizeof got);
    }
}

static void streaming_writes_its_own_bytes_at_every_alignment(void **state) {
    (void)state;
    static const ak_type types[][2] = {{AK_U8, AK_U8},   {AK_U16, AK_U16}, {AK_F32, AK_F32},
                                       {AK_U64, AK_U64}, {AK_C64, AK_C64}, {AK_U64, AK_I32},
                                       {AK_F16, AK_F32}, {AK_BF16, AK_F32}};
    draw_input(AK_F32);
    for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
        compare_streaming(types[index][0], types[index][1], 0);
        compare_streaming(types[index][0], types[index][1], AK_REVERSE);
    }
}

static void findall_keeps_order_and_stops_when_full(void **state) {
    (void)state;
    static int32_t expected[MOST], got[MOST];
    draw_input(AK_U32);
    int64_t total = 0;
    for (int32_t index = 0; index < MOST; index++)
        if (heads[index]) expected[total++] = index;

    ak_array src = ak_vector(NULL, AK_U8, heads, MOST);
    for (char threads[] = "1"; threads[0] < '6'; threads[0]++) {
        int64_t found = -1, room = total - 600 * (threads[0] - '2');
        size_t kept = (size_t)(room < total ? room : total);
        memset(got, 0, sizeof got);
        ak_array dst = ak_vector(NULL, AK_I32, got, room), count = ak_scalar(AK_I64, &found);
        assert_int_equal(ak_device_set(NULL, "threads", threads), AK_OK);
        assert_int_equal(
            ak_findall(&dst, &count, &src,
                       AK_WITH(.algorithm = "partitioned tile_bytes=300 thread_bytes=0")),
            AK_OK);
        assert_int_equal(found, total);
        assert_memory_equal(got, expected, kept * sizeof *got);
        assert_int_equal(got[kept], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_sums_match_a_loop),
        cmocka_unit_test(float_sums_keep_their_bits),
        cmocka_unit_test(logaddexp_keeps_its_bits),
        cmocka_unit_test(exact_callbacks_keep_operand_order),
        cmocka_unit_test(inexact_callbacks_keep_their_bits),
        cmocka_unit_test(streaming_writes_its_own_bytes_at_every_alignment),
        cmocka_unit_test(findall_keeps_order_and_stops_when_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
