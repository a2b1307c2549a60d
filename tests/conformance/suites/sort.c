/* ak_sort, under Auto and under each algorithm with tiles so small that there are many. */
#include <math.h>
#include <string.h>

#include "sort_oracle.h"
#include "suites.h"

static dice data = {7};

static const struct {
    backends runs_on;
    const char *algorithm;
} sorters[] = {
    {ON_HOST, "bucket_sort bucket_length=128 network_length=8 thread_bytes=0"},
    {ON_OPENCL | ON_CC, "radix_sort block_size=1 items_per_thread=100"},
    {ON_OPENCL | ON_CC, "merge_sort block_size=1 items_per_thread=32"},
    {ON_OPENCL | ON_CC, "bitonic_sort block_size=1 items_per_thread=64"},
    {ON_OPENCL, "radix_sort block_size=8 items_per_thread=3"},
    {ON_CUDA, "radix_sort block_size=64 items_per_thread=3 digit_bits=6"},
    {ON_DEVICES, "merge_sort block_size=16 items_per_thread=4"},
    {ON_DEVICES, "bitonic_sort block_size=32 items_per_thread=2"},
    {ON_HOST | ON_CUDA, NULL}, /* Elsewhere Auto's kernels are those above, with longer tiles. */
};

static const char *algorithm;

/* Gives `algorithm` each value in turn, freeing the arrays of the last. */
static bool next_sorter(size_t *next) {
    arrays_release(NULL);
    while (*next < COUNT(sorters) && !(sorters[*next].runs_on & rig.backend)) ++*next;
    algorithm = *next < COUNT(sorters) ? sorters[*next].algorithm : NULL;
    return (*next)++ < COUNT(sorters);
}

#define FOR_EACH_SORTER for (size_t next = 0; next_sorter(&next);)

static bool is_named(const char *name) {
    return algorithm && !strncmp(algorithm, name, strlen(name));
}

static int64_t long_length(void) {
    return rig_size(50021, 250);
}

static call sort_of(const ak_array *dst, const ak_array *src, ak_op order,
                    const ak_options *options) {
    call c = call_of(AK_SORT, dst, src, order, options);
    c.options.algorithm = algorithm;
    return c;
}

/* Every byte of every array is compared, so the sign of a zero and the bits of a NaN count. */
static void judge(const call *c, ak_status status, sort_value *value) {
    const char *fault = status || ak_sync(rig.device) ? ak_error() : NULL;
    if (!fault) sort_oracle_run(c, value);
    if (!fault && c->options.workspace.type) array_accept(&c->options.workspace);
    if (!fault) fault = arrays_stray_write();
    if (!fault) return;
    call_print(c);
    rig_fail("%s", fault);
}

static const ak_array *sorted_by(sort_value *value, const ak_array *dst, const ak_array *src,
                                 ak_op order, const ak_options *options) {
    call c = sort_of(dst, src, order, options);
    judge(&c, call_run(&c), value);
    return dst;
}

static const ak_array *sorted(const ak_array *dst, const ak_array *src, ak_op order,
                              const ak_options *options) {
    return sorted_by(sort_value_of_src, dst, src, order, options);
}

/* Any bits, so that floats have NaNs of every kind; and one in four from a few values that tie. */
static ak_array *shuffled(ak_array *array) {
    static const long double ties[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1};
    bool is_real = type_kind_of(array->type) <= KIND_FLOAT;
    for (int64_t at = 0; at < shape_size(shape_of(array)); at++) {
        unsigned char *bytes = array_at(array, at);
        for (size_t k = 0; k < ak_type_size(array->type); k++) bytes[k] = (uint8_t)dice_bits(&data);
        if (is_real && dice_one_in(&data, 4))
            array_set(array, at, element_of(array->type, DICE_PICK(&data, ties)));
    }
    array_upload(array);
    return array;
}

static ak_array *noise(ak_type type, shape s) {
    return shuffled(array_new(type, s));
}

/* ---- Built-in orders ---------------------------------------------------- */

TEST(nans_go_last_and_equal_keys_keep_their_order) {
    ak_array *x = VECTOR(AK_F32, -NAN, 2, NAN, -INFINITY), *where = array_new(AK_I64, SHAPE(4));
    assert_holds(sorted(array_like(x), x, AK_ASCENDING, NULL), -INFINITY, 2, -NAN, NAN);
    assert_holds(sorted(x, x, AK_DESCENDING, NULL), 2, -INFINITY, -NAN, NAN);
    sorted(NULL, VECTOR(AK_F32, 0, -0.0, 0, -1), AK_ASCENDING, AK_WITH(.indices = *where));
    assert_holds(where, 3, 0, 1, 2);
    sorted(NULL, VECTOR(AK_I32, 4, 9, 4, 9), AK_DESCENDING, AK_WITH(.indices = *where));
    assert_holds(where, 1, 3, 0, 2);
    x = noise(AK_F32, SHAPE(200));
    sorted(x, x, AK_ASCENDING, AK_WITH(.flags = AK_UNSTABLE));
}

TEST(every_real_type_in_both_directions) {
    for (ak_type type = AK_BOOL; type <= AK_F64; type++) {
        ak_array *x = noise(type, SHAPE(5, 13));
        for (ak_op order = AK_ASCENDING; order <= AK_DESCENDING; order++)
            sorted(array_like(x), x, order, AK_WITH(.axis_mask = AK_AXIS(1)));
    }
}

TEST(keys_of_each_width_with_their_positions) {
    const ak_type types[] = {AK_I8, AK_F16, AK_F64};
    FOR_EACH_SORTER for (size_t k = 0; k < COUNT(types); k++) {
        ak_array *x = noise(types[k], SHAPE(long_length()));
        sorted(k % 2 ? NULL : x, x, AK_DESCENDING,
               AK_WITH(.indices = *array_new(k ? AK_I64 : AK_U16, shape_of(x))));
    }
}

TEST(a_plan_sorts_any_shorter_vector_in_its_workspace) {
    const int64_t lengths[] = {long_length(), 193, 128, 65, 24, 2, 1, 0};
    FOR_EACH_SORTER {
        ak_array nowhere = ak_vector(rig.device, AK_F32, NULL, lengths[0]);
        ak_plan *plan = NULL;
        call c = sort_of(&nowhere, &nowhere, AK_ASCENDING, NULL);
        assert_ok(call_plan(&c, &plan));
        c.options.workspace = workspace_for(plan, 3);
        for (size_t k = 0; k < COUNT(lengths); k++) {
            c.src = noise(AK_F32, SHAPE(lengths[k]));
            c.dst = k % 2 ? array_like(c.src) : c.src;
            judge(&c, ak_plan_run(plan, c.dst, c.src, &c.options), sort_value_of_src);
        }
        ak_plan_destroy(plan);
    }
}

TEST(patterned_keys) {
    int64_t length = rig_size(300007, rig.backend == ON_CUDA ? 7000 : 100);
    ak_array *x = array_new(AK_I32, SHAPE(length)), *where = array_like(x);
    for (int pattern = 0; pattern < 5; pattern++) {
        for (int64_t at = 0; at < length; at++) {
            const int64_t keys[] = {7, at, -at, at % 5, at < length / 2 ? at : length - at};
            array_set(x, at, element_of(AK_I32, keys[pattern]));
        }
        array_upload(x);
        sorted(x, x, AK_ASCENDING, AK_WITH(.indices = *where));
    }
}

TEST(slices_of_strided_views_with_columns) {
    const struct {
        shape whole;
        uint32_t axes;
    } cuts[] = {{SHAPE(9, 11), AK_AXIS(1)},
                {SHAPE(rig_size(13001, 101), 2), AK_AXIS(0)},
                {SHAPE(3, 2, 2, 7), AK_AXIS(0) | AK_AXIS(3)}};
    FOR_EACH_SORTER for (size_t k = 0; k < COUNT(cuts); k++) {
        shape s = cuts[k].whole;
        ak_array *x = shuffled(array_laid_out(AK_I16, s, (layout){.flipped = 1, .row_gap = 2}));
        ak_array *dst = array_laid_out(AK_I16, s, (layout){.gap = 1});
        const ak_array columns[] = {*noise(AK_F64, s), *noise(custom_get(CUSTOM_TRIO)->type, s)};
        const ak_array outputs[] = {columns[0], *array_like(&columns[1])};
        sorted(dst, x, AK_ASCENDING,
               AK_WITH(.axis_mask = cuts[k].axes, .indices = *array_new(AK_I16, s),
                       .columns = columns, .columns_out = outputs, .column_count = 2));
    }
}

TEST(scratch_is_one_more_copy_and_a_twentieth) {
    const shape shapes[] = {SHAPE(30000000), SHAPE(20, 1500000), SHAPE(6000, 5000)};
    for (size_t k = 0; k < COUNT(shapes); k++) {
        ak_array x = ak_dense(rig.device, AK_U32, NULL, shapes[k].rank, shapes[k].extents);
        call c = sort_of(&x, &x, AK_ASCENDING, AK_WITH(.axis_mask = AK_AXIS(x.rank - 1)));
        ak_plan *plan = NULL;
        assert_ok(call_plan(&c, &plan));
        assert_in_range(ak_plan_workspace(plan), 0, 4 * shape_size(shapes[k]) / 20 * 21);
        ak_plan_destroy(plan);
    }
}

/* ---- Source text -------------------------------------------------------- */

static long double by_low_bits(const call *c, int64_t position) {
    return element_bits(array_get(c->src, position)) & 255;
}

static long double by_extra_and_position(const call *c, int64_t position) {
    return -(element_real(array_get(c->options.extra, position)) + position % 3);
}

TEST(a_map_gives_the_keys) {
    rig_needs_source();
    FOR_EACH_SORTER {
        if (is_named("bucket")) continue;
        ak_array *x = noise(AK_U32, SHAPE(long_length())), *weights = noise(AK_I16, shape_of(x));
        sorted_by(by_low_bits, x, x, AK_ASCENDING, AK_WITH(.map = "x & 255", .acctype = AK_U8));
        sorted_by(
            by_extra_and_position, x, x, AK_DESCENDING,
            AK_WITH(.map = "x1 + i % 3", .acctype = AK_F32, .extra = weights, .extra_count = 1));
    }
}

static long double by_second_field(const call *c, int64_t position) {
    return ((const affine *)array_at(c->src, position))->c >> 26;
}

TEST(an_order_sorts_a_custom_type) {
    rig_needs_source();
    ak_op order;
    assert_ok(
        ak_order_define("top(a) < top(b)", "uint32_t top(T x) { return x.c >> 26; }", &order));
    FOR_EACH_SORTER {
        if (is_named("bucket") || is_named("radix")) continue;
        ak_array *x = noise(custom_get(CUSTOM_AFFINE)->type, SHAPE(long_length()));
        sorted_by(by_second_field, x, x, order, NULL);
        x = noise(x->type, SHAPE(9, 21));
        sorted_by(by_second_field, NULL, x, order,
                  AK_WITH(.axis_mask = AK_AXIS(1), .indices = *array_new(AK_U8, shape_of(x))));
    }
}

TEST(an_order_that_contradicts_itself_gives_some_permutation) {
    rig_needs_source();
    ak_op order;
    assert_ok(ak_order_define("(a * 2654435761u + b * 40503u) >> 17 & 1", NULL, &order));
    FOR_EACH_SORTER {
        if (is_named("bucket") || is_named("radix")) continue;
        ak_array *x = array_new(AK_U32, SHAPE(long_length())), *y = array_like(x);
        for (int64_t at = 0; at < long_length(); at++) array_set(x, at, element_of(AK_U32, at));
        array_upload(x);
        assert_ok(ak_sort(y, x, order, AK_WITH(.algorithm = algorithm)));
        array_accept(y);
        assert_null(arrays_stray_write());
        for (int64_t at = 0; at < long_length(); at++) {
            int64_t value = (int64_t)element_bits(array_get(y, at));
            assert_in_range(value, 0, long_length() - 1);
            assert_int_equal(element_bits(array_get(x, value)), value);
            array_set(x, value, element_of(AK_U32, long_length())); /* Seen. */
        }
    }
}

/* ---- Choices and refusals ----------------------------------------------- */

static void assert_auto_takes(const char *name, int64_t length, ak_op order) {
    ak_array x = ak_vector(rig.device, AK_I32, NULL, length);
    ak_plan *plan = NULL;
    assert_ok(ak_plan_create(AK_SORT, &x, &x, order, NULL, &plan));
    bool is_other_gpu =
        rig.backend == ON_OPENCL && !strstr(ak_plan_get(plan, "algorithm"), "size=1 ");
    assert_memory_equal(ak_plan_get(plan, "algorithm"), is_other_gpu ? "merge" : name, 5);
    ak_plan_destroy(plan);
}

TEST(auto_follows_the_length_and_the_order) {
    bool is_host = rig.backend == ON_HOST;
    assert_auto_takes(is_host ? "bucket" : "bitonic", 100, AK_ASCENDING);
    assert_auto_takes(is_host ? "bucket" : "radix", 1 << 20, AK_DESCENDING);
    if (rig.no_source) return;
    ak_op order;
    assert_ok(ak_order_define("a % 10 < b % 10", NULL, &order));
    assert_auto_takes("merge", 1 << 20, order);
}

#define assert_wrong(call, words) assert_refused(call, AK_ERR_ARGUMENT, words)

TEST(bad_arguments_are_refused_by_name) {
    ak_array *x = noise(AK_I32, SHAPE(300)), *z = noise(AK_C64, SHAPE(3));
    assert_wrong(ak_sort(x, x, AK_ADD, NULL), "not an order");
    assert_wrong(ak_scan(x, x, AK_ASCENDING, NULL), "an order");
    assert_wrong(ak_sort(NULL, x, AK_ASCENDING, NULL), "dst");
    assert_wrong(ak_sort(array_new(AK_I64, SHAPE(300)), x, AK_ASCENDING, NULL), "dst");
    assert_wrong(ak_sort(z, z, AK_ASCENDING, NULL), "c64 has no order");
    assert_wrong(ak_sort(x, x, AK_ASCENDING, AK_WITH(.indices = *array_new(AK_U8, SHAPE(300)))),
                 "up to 299");
    assert_wrong(ak_sort(x, x, AK_ASCENDING, AK_WITH(.indices = *x)), "overlaps");
    assert_wrong(ak_sort(x, x, AK_ASCENDING, AK_WITH(.flags = AK_REVERSE)), "AK_REVERSE");

    ak_array *many = noise(AK_I32, SHAPE(100000));
    assert_wrong(
        ak_sort(many, many, AK_ASCENDING, AK_WITH(.workspace = *array_new(AK_U8, SHAPE(1000)))),
        "workspace");
}

static ak_status sort_by(const char *named, ak_op order) {
    ak_array *x = noise(AK_I32, SHAPE(300));
    return ak_sort(x, x, order, AK_WITH(.algorithm = named));
}

TEST(a_named_algorithm_that_cannot_serve_is_refused) {
    rig_needs_source();
    ak_op order;
    assert_ok(ak_order_define("a > b", NULL, &order));
    assert_refused(sort_by("radix_sort", order), AK_ERR_UNSUPPORTED, "try merge_sort");
    assert_refused(sort_by("bucket_sort", order), AK_ERR_UNSUPPORTED, "bucket_sort");
    assert_refused(sort_by("single_pass", AK_ASCENDING), AK_ERR_UNSUPPORTED, "ak_sort");
    assert_refused(sort_by("merge_sort items_per_thread=6", AK_ASCENDING), AK_ERR_UNSUPPORTED,
                   "try 4 or 8");
    assert_wrong(sort_by("radix_sort digit_bits=12", AK_ASCENDING), "digit_bits");
}

static const struct CMUnitTest tests[] = {
    LISTED(nans_go_last_and_equal_keys_keep_their_order),
    LISTED(every_real_type_in_both_directions),
    LISTED(keys_of_each_width_with_their_positions),
    LISTED(a_plan_sorts_any_shorter_vector_in_its_workspace),
    LISTED(patterned_keys),
    LISTED(slices_of_strided_views_with_columns),
    LISTED(scratch_is_one_more_copy_and_a_twentieth),
    LISTED(a_map_gives_the_keys),
    LISTED(an_order_sorts_a_custom_type),
    LISTED(an_order_that_contradicts_itself_gives_some_permutation),
    LISTED(auto_follows_the_length_and_the_order),
    LISTED(bad_arguments_are_refused_by_name),
    LISTED(a_named_algorithm_that_cannot_serve_is_refused),
};

const suite sort_suite = {"sort", UNDER_AUTO, tests, COUNT(tests)};
