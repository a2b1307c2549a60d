/* The host's sort gives the bits of a plain stable sort, for every type, skew and layout. */
#include "akscan.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* With these, a few thousand elements reach every path. */
#define SMALL "bucket_sort thread_bytes=0 bucket_length=128 network_length=8"
#define MEDIUM "bucket_sort thread_bytes=0 bucket_length=2000 network_length=300"

typedef enum {
    RANDOM,
    SORTED,
    REVERSED,
    EQUAL,
    FIVE_VALUES,
    ORGAN_PIPE,
    EVERY_SCALE,
    ONE_FREQUENT,
    CLUSTERS,
    SPECIAL,
    ONE_TOO_MANY,
    AROUND_ZERO,
    SKEW_COUNT
} skew;

typedef enum { DENSE, TRANSPOSED, BACKWARDS_WITH_GAPS, LAYOUT_COUNT } layout;

typedef struct {
    ak_type type, indices;
    skew skew;
    int64_t shape[4]; /* Two axes of slices, then two of positions. */
    layout input, output;
    bool descends, in_place, drops_keys, has_workspace;
    size_t column_sizes[2]; /* Or 0. */
    const char *algorithm;
    int threads;
} problem;

static const ak_type key_types[] = {AK_BOOL, AK_I8,  AK_I16, AK_I32,  AK_I64, AK_U8, AK_U16,
                                    AK_U32,  AK_U64, AK_F16, AK_BF16, AK_F32, AK_F64};

static uint64_t draw(void) {
    static uint64_t state;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

static int fraction_bits(ak_type type) {
    return type == AK_F16    ? 10
           : type == AK_BF16 ? 7
           : type == AK_F32  ? 23
           : type == AK_F64  ? 52
                             : 0;
}

static uint64_t draw_key(const problem *call, uint64_t position, uint64_t length) {
    int bits = 8 * (int)ak_type_size(call->type), fraction = fraction_bits(call->type);
    uint64_t sign = UINT64_C(1) << (bits - 1), infinity = (sign - 1) >> fraction << fraction;
    const uint64_t special[] = {0, 0, 1, infinity, infinity - 1, infinity + 1, sign - 1, draw()};
    switch (call->skew) {
    case SORTED: return position;
    case REVERSED: return length - position;
    case EQUAL: return 42;
    case FIVE_VALUES: return draw() % 5 * 0x3579bdf13579bdf1;
    case ORGAN_PIPE: return position < length / 2 ? position : length - position;
    case EVERY_SCALE: return draw() >> (63 - draw() % (uint64_t)bits);
    case ONE_FREQUENT: return draw() % 50 ? 77 : draw() % 2 ? draw() : 76 + draw() % 3;
    case CLUSTERS: return (draw() & (sign | sign >> 1 | sign >> bits / 3 | sign >> bits / 2 | 7));
    case SPECIAL: return special[draw() % COUNT(special)] | (draw() & sign);
    /* As many as a tally holds, and at the very end one more. */
    case ONE_TOO_MANY: return (position + 1 < length ? draw() % 256 : 256) * 0x3579bdf13579bdf1;
    case AROUND_ZERO: /* Floats of up to 20 powers of two below the greatest, and zeros. */
        return (draw() & sign) |
               (draw() % 30 ? infinity / 2 - draw() % (UINT64_C(20) << fraction) : 0);
    default: return draw();
    }
}

/* ---- The reference ------------------------------------------------------ */

typedef struct {
    double real;
    uint64_t whole, bits;
    int64_t position;
} entry;

static entry decode(ak_type type, uint64_t key, int64_t position) {
    int bits = 8 * (int)ak_type_size(type), fraction = fraction_bits(type);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    key &= sign | (sign - 1);
    entry result = {.bits = key, .position = position};
    if (fraction) {
        int top = (int)((sign - 1) >> fraction), exponent = (int)((key & ~sign) >> fraction);
        double unit = ldexp(1, fraction), digits = (double)(key % (uint64_t)unit);
        result.real = exponent == top ? (digits ? NAN : INFINITY)
                      : exponent      ? ldexp(unit + digits, exponent - top / 2 - fraction)
                                      : ldexp(digits, 1 - top / 2 - fraction);
        if (key & sign) result.real = -result.real;
    } else {
        result.whole = type == AK_BOOL ? key != 0 : key;
        result.real = type >= AK_I8 && type <= AK_I64 && key & sign ? -1 : 0;
    }
    return result;
}

static int direction;

static int compare(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (!isnan(a->real) != !isnan(b->real)) return isnan(a->real) ? 1 : -1;
    if (a->real < b->real || a->real > b->real) return a->real < b->real ? -direction : direction;
    if (a->whole != b->whole) return a->whole < b->whole ? -direction : direction;
    return a->position < b->position ? -1 : 1;
}

/* ---- Arrays ------------------------------------------------------------- */

static ak_array allocate(const problem *call, ak_type type, layout how) {
    ak_array array = {.type = type, .rank = 4};
    int64_t bytes = (int64_t)ak_type_size(type);
    for (int step = 0; step < 4; step++) {
        int axis = how == TRANSPOSED ? step : 3 - step;
        array.shape[axis] = call->shape[axis];
        array.strides[axis] = how == BACKWARDS_WITH_GAPS ? -bytes : bytes;
        if (how == BACKWARDS_WITH_GAPS) array.offset += bytes * (call->shape[axis] - 1);
        bytes *= call->shape[axis] + (how == BACKWARDS_WITH_GAPS && call->shape[axis] > 1);
    }
    array.data = calloc((size_t)bytes, 1);
    assert_non_null(array.data);
    return array;
}

static char *element(const ak_array *array, int64_t index) {
    char *at = (char *)array->data + array->offset;
    for (int axis = 3; axis >= 0 && index; index /= array->shape[axis--])
        at += index % array->shape[axis] * array->strides[axis];
    return at;
}

static ak_type blob_type(size_t size) {
    char name[32], source[96];
    snprintf(name, sizeof name, "blob%zu", size);
    snprintf(source, sizeof source, "typedef struct { uint8_t bytes[%zu]; } %s;", size, name);
    ak_type type;
    if (ak_type_define(name, source, size, 1, &type)) fail_msg("%s", ak_error());
    return type;
}

/* The bytes of a number, over and over. */
static void put(const ak_array *array, int64_t index, uint64_t number) {
    char *at = element(array, index);
    for (size_t byte = 0, size = ak_type_size(array->type); byte < size; byte++)
        at[byte] = (char)(number >> byte % 8 * 8);
}

static void expect(const problem *call, const char *name, const ak_array *array, int64_t index,
                   uint64_t number) {
    const char *at = element(array, index);
    for (size_t byte = 0, size = ak_type_size(array->type); byte < size; byte++)
        if (at[byte] != (char)(number >> byte % 8 * 8))
            fail_msg(
                "%s[%ld] is wrong: type %d, skew %d, %ld x %ld slices of %ld x %ld, layouts %d "
                "and %d, descends %d, in place %d, %d threads, %s",
                name, (long)index, call->type, call->skew, (long)call->shape[0],
                (long)call->shape[1], (long)call->shape[2], (long)call->shape[3], call->input,
                call->output, call->descends, call->in_place, call->threads,
                call->algorithm ? call->algorithm : "Auto");
}

static void set_threads(int threads) {
    char text[16];
    snprintf(text, sizeof text, "%d", threads);
    assert_int_equal(ak_device_set(NULL, "threads", text), AK_OK);
}

/* The workspace is exactly as large as the plan asks, unaligned, and has a guard after it. */
static void run_in_workspace(const ak_array *dst, const ak_array *src, ak_op order,
                             ak_options options) {
    static const char guard[] = "nothing may be written here";
    ak_plan *plan;
    if (ak_plan_create(AK_SORT, dst, src, order, &options, &plan)) fail_msg("%s", ak_error());
    size_t bytes = ak_plan_workspace(plan);
    ak_plan_destroy(plan);
    char *memory = malloc(1 + bytes + sizeof guard);
    memset(memory, 0xa5, 1 + bytes);
    memcpy(memory + 1 + bytes, guard, sizeof guard);
    options.workspace = ak_vector(NULL, AK_U8, memory + 1, (int64_t)bytes);
    if (ak_sort(dst, src, order, &options)) fail_msg("%s", ak_error());
    assert_memory_equal(memory + 1 + bytes, guard, sizeof guard);
    free(memory);
}

static void check(problem call) {
    int64_t length = call.shape[2] * call.shape[3], total = call.shape[0] * call.shape[1] * length;
    size_t count = 1 + (call.column_sizes[0] > 0) + (call.column_sizes[1] > 0);
    ak_array inputs[3], outputs[3]; /* The keys, then the columns. */
    entry *entries = malloc((size_t)total * sizeof *entries);
    for (int64_t index = 0; index < total; index++)
        entries[index] =
            decode(call.type, draw_key(&call, (uint64_t)(index % length), (uint64_t)length), index);
    for (size_t at = 0; at < count; at++) {
        ak_type type = at ? blob_type(call.column_sizes[at - 1]) : call.type;
        inputs[at] = allocate(&call, type, call.input);
        outputs[at] = call.in_place ? inputs[at] : allocate(&call, type, call.output);
        for (int64_t index = 0; index < total; index++)
            put(&inputs[at], index, at ? (uint64_t)index * (2 * at + 1) : entries[index].bits);
    }

    ak_options options =
        *AK_WITH(.algorithm = call.algorithm, .axis_mask = AK_AXIS(2) | AK_AXIS(3));
    if (count > 1)
        options.columns = inputs + 1, options.columns_out = outputs + 1,
        options.column_count = count - 1;
    if (call.indices) options.indices = allocate(&call, call.indices, call.output);
    const ak_array *dst = call.drops_keys ? NULL : outputs;
    ak_op order = call.descends ? AK_DESCENDING : AK_ASCENDING;
    set_threads(call.threads);
    if (call.has_workspace)
        run_in_workspace(dst, inputs, order, options);
    else if (ak_sort(dst, inputs, order, &options))
        fail_msg("%s", ak_error());

    direction = call.descends ? -1 : 1;
    for (int64_t first = 0; first < total; first += length)
        qsort(entries + first, (size_t)length, sizeof *entries, compare);
    for (int64_t index = 0; index < total; index++) {
        uint64_t was = (uint64_t)entries[index].position;
        if (dst) expect(&call, "dst", dst, index, entries[index].bits);
        if (!dst || !call.in_place) expect(&call, "src", inputs, (int64_t)was, entries[index].bits);
        if (call.indices) expect(&call, "indices", &options.indices, index, was % (uint64_t)length);
        for (size_t at = 1; at < count; at++)
            expect(&call, "a column", &outputs[at], index, was * (2 * at + 1));
    }

    for (size_t at = 0; at < count; at++) {
        if (!call.in_place) free(outputs[at].data);
        free(inputs[at].data);
    }
    free(options.indices.data);
    free(entries);
}

/* ---- Tests -------------------------------------------------------------- */

static void every_type_and_skew_sorts_stably(void **state) {
    (void)state;
    const char *algorithms[] = {SMALL, MEDIUM, NULL};
    for (size_t type = 0; type < COUNT(key_types); type++)
        for (skew skewed = 0; skewed < SKEW_COUNT; skewed++)
            for (int way = 0; way < 12; way++)
                check((problem){key_types[type], way % 2 ? AK_I32 : AK_NONE, skewed,
                                .shape = {1, 1, 1, 4200 + (int64_t)(draw() % 999)},
                                .descends = way / 2 % 2, .in_place = draw() % 2,
                                .algorithm = algorithms[way / 4],
                                .threads = 1 + (int)(draw() % 3)});
}

static void networks_sort_every_length(void **state) {
    (void)state;
    for (int64_t length = 1; length < 4400; length += length < 600 ? 1 : 37) {
        check((problem){AK_U32, .skew = length % 2 ? RANDOM : SPECIAL, .shape = {1, 2, 1, length},
                        .threads = 1});
        check((problem){AK_F64, AK_I16, CLUSTERS, .shape = {1, 1, 1, length}, .threads = 1});
    }
}

static void tiny_slices_of_every_length_sort_stably(void **state) {
    (void)state;
    for (size_t type = 0; type < COUNT(key_types); type++)
        for (int64_t length = 1; length <= 26; length++)
            check((problem){key_types[type], AK_I8, length % 3 ? SPECIAL : RANDOM,
                            .shape = {2, 3, 1, length}, .input = (layout)(draw() % LAYOUT_COUNT),
                            .output = (layout)(draw() % LAYOUT_COUNT), .descends = draw() % 2,
                            .in_place = draw() % 2, .column_sizes = {draw() % 4}, .threads = 1});
}

static void columns_travel_through_every_layout(void **state) {
    (void)state;
    const int64_t shapes[][4] = {{1, 1, 1, 3001}, {1, 1, 601, 3}, {2, 3, 7, 90}, {3, 70, 1, 40},
                                 {41, 30, 1, 3},  {1, 300, 1, 1}, {5, 9, 8, 16}, {1, 37, 1, 129}};
    const ak_type indices[] = {AK_NONE, AK_NONE, AK_I16, AK_U16, AK_I32, AK_U32, AK_I64, AK_U64};
    const size_t sizes[] = {0, 0, 0, 1, 2, 3, 4, 8, 16, 24, 1024};
    for (int round = 0; round < 700; round++) {
        problem call = {.algorithm = round % 3 ? SMALL : MEDIUM, .threads = 1 + round % 5};
        memcpy(call.shape, shapes[draw() % COUNT(shapes)], sizeof call.shape);
        call.type = key_types[draw() % COUNT(key_types)];
        call.indices = indices[draw() % COUNT(indices)];
        if (call.shape[2] * call.shape[3] <= 128 && draw() % 2) call.indices = AK_I8;
        call.skew = (skew)(draw() % SKEW_COUNT);
        call.input = (layout)(draw() % LAYOUT_COUNT);
        call.output = (layout)(draw() % LAYOUT_COUNT);
        call.descends = draw() % 2;
        call.in_place = draw() % 2;
        call.has_workspace = draw() % 2;
        call.column_sizes[0] = sizes[draw() % COUNT(sizes)];
        call.column_sizes[1] = call.column_sizes[0] ? sizes[draw() % (COUNT(sizes) - 1)] : 0;
        call.drops_keys = (call.indices || call.column_sizes[0]) && draw() % 3 == 0;
        check(call);
    }
}

/* Many threads have to make do with shorter buckets, or stay away. */
static void long_slices_sort_untuned_on_any_number_of_threads(void **state) {
    (void)state;
    const ak_type types[] = {AK_I32, AK_F32, AK_F64, AK_I64, AK_F16};
    const int threads[] = {1, 2, 7, 40};
    for (skew skewed = 0; skewed < SKEW_COUNT; skewed++)
        for (size_t way = 0; way < 2; way++)
            check((problem){types[(skewed + 2 * way) % COUNT(types)], way ? AK_I64 : AK_NONE,
                            skewed, .shape = {1, 1, 1, 200003}, .in_place = true,
                            .has_workspace = true,
                            .threads = threads[(skewed + way) % COUNT(threads)]});
}

/* Stretches, steps and threads' parts all have their seams within these. */
static void a_single_fall_is_seen_wherever_it_is(void **state) {
    (void)state;
    enum { LENGTH = 4400 };
    int16_t keys[LENGTH];
    ak_array vector = ak_vector(NULL, AK_I16, keys, LENGTH);
    set_threads(1);
    for (int splits = 0; splits < 2; splits++)
        for (int fall = 1; fall < LENGTH; fall++) {
            for (int index = 0; index < LENGTH; index++) keys[index] = (int16_t)(1 + index / 64);
            keys[fall] = 0;
            if (ak_sort(&vector, &vector, AK_ASCENDING,
                        AK_WITH(.algorithm = splits ? MEDIUM : NULL)))
                fail_msg("%s", ak_error());
            assert_int_equal(keys[0], 0);
        }
}

static void lazy_indices_are_keys_and_columns(void **state) {
    (void)state;
    enum { LENGTH = 1000 };
    int64_t keys[LENGTH], moved[LENGTH];
    ak_array src = ak_vector(NULL, AK_INDEX, NULL, LENGTH), column = src;
    src.offset = 500, src.strides[0] = -3;
    column.offset = 7;
    ak_array dst = ak_vector(NULL, AK_I64, keys, LENGTH),
             out = ak_vector(NULL, AK_I64, moved, LENGTH);
    for (int splits = 0; splits < 2; splits++) {
        memset(keys, 0, sizeof keys), memset(moved, 0, sizeof moved);
        if (ak_sort(&dst, &src, AK_ASCENDING,
                    AK_WITH(.algorithm = splits ? SMALL : NULL, .columns = &column,
                            .columns_out = &out, .column_count = 1)))
            fail_msg("%s", ak_error());
        for (int index = 0; index < LENGTH; index++) {
            assert_int_equal(keys[index], 500 - 3 * (LENGTH - 1 - index));
            assert_int_equal(moved[index], 7 + LENGTH - 1 - index);
        }
    }
}

static void scratch_is_one_copy_and_grows_with_the_length(void **state) {
    (void)state;
    for (int has_indices = 0; has_indices < 2; has_indices++) {
        size_t before = 0;
        for (int64_t length = 1; length < INT64_C(1) << 33; length += 1 + length / 9) {
            ak_array keys = ak_vector(NULL, AK_F64, NULL, length);
            ak_options *options = AK_WITH(.workspace = ak_vector(NULL, AK_U8, NULL, 0));
            if (has_indices) options->indices = ak_vector(NULL, AK_I64, NULL, length);
            ak_plan *plan;
            if (ak_plan_create(AK_SORT, &keys, &keys, AK_ASCENDING, options, &plan))
                fail_msg("%s", ak_error());
            size_t moved = (size_t)length * (has_indices ? 16 : 8);
            assert_in_range(ak_plan_workspace(plan), before, moved + moved / 20 + (1 << 20) + 128);
            before = ak_plan_workspace(plan);
            ak_plan_destroy(plan);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_skew_sorts_stably),
        cmocka_unit_test(networks_sort_every_length),
        cmocka_unit_test(tiny_slices_of_every_length_sort_stably),
        cmocka_unit_test(columns_travel_through_every_layout),
        cmocka_unit_test(long_slices_sort_untuned_on_any_number_of_threads),
        cmocka_unit_test(a_single_fall_is_seen_wherever_it_is),
        cmocka_unit_test(lazy_indices_are_keys_and_columns),
        cmocka_unit_test(scratch_is_one_copy_and_grows_with_the_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
