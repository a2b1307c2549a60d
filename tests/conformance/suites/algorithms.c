/* Every algorithm, block scan and strategy, at the lengths where its structure changes. */
#include <stdio.h>
#include <string.h>

#include "suites.h"

static dice data = {1};

static void check(int32_t operation, ak_op op, shape s, ak_options options) {
    ak_array *src = samples_fill_for(array_new(AK_U32, s), op, AK_U32, &data);
    shape results = operation == AK_SCAN ? s : shape_of_slices(s, options.axis_mask);
    if (custom_with_op(op) && (options.flags & AK_EXCLUSIVE || !shape_size(s)))
        options.neutral = *array_holding(custom_with_op(op)->neutral);
    call c = call_of(operation, array_new(AK_U32, results), src, op, &options);
    verify(&c);
    if (operation == AK_SCAN) verify_scan(src, src, op, &options);
    arrays_release(NULL);
}

static void check_whole(int32_t operation, const char *algorithm, int64_t tile, ak_op op,
                        uint32_t flags) {
    int64_t tiles = rig.backend == ON_HOST ? 64 * tile : tile * tile;
    const int64_t lengths[] = {0,
                               1,
                               2,
                               tile - 1,
                               tile,
                               tile + 1,
                               3 * tile + 5,
                               tiles - 1,
                               tiles,
                               tiles + 1,
                               rig_size(17 * tiles + 3, 2 * tiles + 3)};
    for (size_t k = 0; k < COUNT(lengths); k++)
        check(operation, op, SHAPE(lengths[k]), *AK_WITH(.algorithm = algorithm, .flags = flags));
}

static void check_axis(int32_t operation, const char *algorithm, int axis, ak_op op) {
    /* Slices, then their length. */
    const int64_t sizes[][2] = {
        {2, 2},  {3, 15}, {3, 16}, {3, 17},  {9, 33},
        {70, 3}, {0, 5},  {5, 0},  {2, 257}, {rig_size(130, 2), rig_size(1100, 300)}};
    for (size_t k = 0; k < COUNT(sizes); k++)
        check(operation, op, SHAPE(sizes[k][!axis], sizes[k][axis]),
              *AK_WITH(.algorithm = algorithm, .axis_mask = AK_AXIS(axis)));
}

/* Both a sum, which may take a vector path, and an operator that shows any change of order. */
static void check_algorithm(const char *algorithm, int64_t tile) {
    check_whole(AK_SCAN, algorithm, tile, AK_ADD, 0);
    check_whole(AK_SCAN, algorithm, tile, custom_get(CUSTOM_PACKED)->op, AK_EXCLUSIVE);
}

static void check_block_scans(const char *name) {
    static const char *const block_scans[] = {"hillis_steele", "blelloch", "sklansky", "raking",
                                              "warp_shuffle"};
    bool shuffles = rig.backend == ON_CUDA || rig.lanes;
    int block_size = shuffles ? 64 : 8, items = shuffles ? 1 : 3;
    for (size_t k = 0; k < COUNT(block_scans) - !shuffles; k++) {
        char algorithm[128];
        (void)snprintf(algorithm, sizeof algorithm,
                       "%s block_size=%d items_per_thread=%d block_scan=%s", name, block_size,
                       items, block_scans[k]);
        check_whole(AK_SCAN, algorithm, block_size * items, custom_get(CUSTOM_PACKED)->op, 0);
    }
}

TEST(auto_is_right_at_every_size) {
    for (int64_t length = 1; length < rig_size(1 << 22, 1 << 13); length *= 8)
        for (int64_t near = length - 1; near <= length + 1; near++)
            check(AK_SCAN, AK_ADD, SHAPE(near), *AK_WITH(.flags = 0));
    for (int axis = 0; axis < 2; axis++) check_axis(AK_SCAN, NULL, axis, AK_ADD);
}

TEST(whole_array_algorithms_keep_order_across_tiles) {
    if (rig.backend == ON_HOST) {
        check_algorithm(SMALL_PARTITIONS, SMALL_PARTITION);
        return;
    }
    if (rig.backend & (ON_OPENCL | ON_CC)) {
        check_algorithm("single_pass block_size=1 items_per_thread=32 streaming=0", 32);
        check_whole(AK_SCAN, "single_pass block_size=1 items_per_thread=32 streaming=1", 32, AK_ADD,
                    AK_EXCLUSIVE);
    }
    if (rig.backend == ON_CC) return;
    check_algorithm("scan_prefixes block_size=8 items_per_thread=2 staging=registers", 16);
    check_algorithm("scan_prefixes block_size=4 items_per_thread=4 staging=shared", 16);
    if (rig.backend == ON_OPENCL) {
        check_algorithm("single_pass block_size=32 items_per_thread=1 patience=1", 32);
    } else {
        check_algorithm("single_pass block_size=32 items_per_thread=1", 32);
        check_algorithm("decoupled_lookback block_size=32 items_per_thread=1", 32);
    }
}

/* Several full tiles, at each alignment of src and of dst. */
static void check_default_tiles(int32_t operation, ak_type from, ak_type to, ak_options options) {
    const int64_t length = rig_size(300007, 20011);
    ak_op op = operation == AK_FINDALL ? AK_NONE : AK_ADD;
    for (int misplaced = 0; misplaced < 4; misplaced++) {
        ak_array src = *samples_fill_for(array_new(from, SHAPE(length + 1)), op, to, &data);
        ak_array dst = *array_new(to, SHAPE(length + 1));
        src.shape[0] = dst.shape[0] = length;
        src.offset += misplaced & 1 ? src.strides[0] : 0;
        dst.offset += misplaced & 2 ? dst.strides[0] : 0;
        if (operation == AK_FINDALL) options.carry_out = *array_new(AK_I64, SHAPE(1));
        call c = call_of(operation, &dst, &src, op, &options);
        verify(&c);
        if (from == to && operation == AK_SCAN && misplaced < 2)
            verify_scan(&src, &src, op, &options);
        arrays_release(NULL);
    }
}

TEST(auto_is_right_on_full_tiles_at_any_alignment) {
    check_default_tiles(AK_SCAN, AK_U32, AK_U32, *AK_WITH(.flags = AK_EXCLUSIVE));
    check_default_tiles(AK_SCAN, AK_U8, AK_U8, *AK_WITH(.flags = 0));
    check_default_tiles(AK_SCAN, AK_I16, AK_I64, *AK_WITH(.flags = 0));
    check_default_tiles(AK_FINDALL, AK_U8, AK_I64, *AK_WITH(.flags = 0));
    check_default_tiles(AK_FINDALL, AK_BOOL, AK_I32, *AK_WITH(.flags = 0));
}

TEST(an_opencl_gpu_scans_in_one_pass_with_its_sub_groups) {
    if (!rig.lanes) skip();
    char width[32];
    ak_plan *plan;
    ak_array absent = ak_vector(rig.device, AK_I32, NULL, 1 << 20);
    assert_ok(ak_plan_create(AK_SCAN, &absent, &absent, AK_ADD, NULL, &plan));
    (void)snprintf(width, sizeof width, "sub_group_size(%d)", rig.lanes);
    assert_non_null(strstr(ak_plan_get(plan, "source"), width));
    assert_non_null(strstr(ak_plan_get(plan, "source"), "sub_group_shuffle"));
    assert_non_null(strstr(ak_plan_get(plan, "source"), "ak_catch_up"));
    ak_plan_destroy(plan);
}

TEST(every_block_scan_keeps_order) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* It has no blocks. */
    check_block_scans("scan_prefixes");
    if (rig.backend == ON_CUDA && rig.thorough) {
        check_block_scans("single_pass");
        check_block_scans("decoupled_lookback");
    }
}

static void check_strategies(int32_t operation, const char *name) {
    static const struct {
        const char *settings;
        uint32_t axes;
        bool has_blocks;
    } strategies[] = {
        {"strategy=thread", AK_AXIS(1), false},
        {"strategy=block items_per_thread=2", AK_AXIS(1), true},
        {"strategy=sweep", AK_AXIS(0), false},
        {"strategy=split items_per_thread=2", AK_AXIS(0) | AK_AXIS(1), true},
        {"strategy=warp block_size=64 items_per_thread=1", AK_AXIS(1), false},
    };
    ak_op op = custom_get(CUSTOM_PACKED)->op;
    for (int axis = 0; axis < 2; axis++) {
        if (rig.backend == ON_HOST) {
            check_axis(operation, SMALL_PARTITIONS, axis, op);
            continue;
        }
        for (size_t k = 0; k < COUNT(strategies) - (rig.backend != ON_CUDA); k++) {
            char algorithm[128];
            (void)snprintf(algorithm, sizeof algorithm, "%s %s%s", name, strategies[k].settings,
                           strategies[k].has_blocks && rig.backend != ON_CC ? " block_size=8" : "");
            if (strategies[k].axes & AK_AXIS(axis)) check_axis(operation, algorithm, axis, op);
        }
    }
}

TEST(every_slice_strategy_keeps_order) {
    check_strategies(AK_SCAN, "slice_scan");
}

/* Streaming stores have a path for each alignment, and for rows that do not end with a line. */
TEST(streamed_slices_are_right_at_every_alignment) {
    if (!(rig.backend & (ON_OPENCL | ON_CC))) skip(); /* Only a CPU's kernels have that setting. */
    static const struct {
        const char *algorithm;
        int axis, columns;
    } cases[] = {{"slice_scan strategy=split items_per_thread=4 streaming=1", 0, 3},
                 {"slice_scan strategy=sweep items_per_thread=64 streaming=1", 0, 47},
                 {"slice_scan strategy=sweep items_per_thread=16 streaming=1", 0, 13},
                 {"slice_scan strategy=sweep items_per_thread=16 streaming=1", 0, 35},
                 {"slice_scan strategy=thread streaming=1", 1, 47},
                 {"slice_scan strategy=thread block_size=256 streaming=1", 1, 3}};
    for (size_t k = 0; k < COUNT(cases) - (rig.backend == ON_CC); k++) /* It has no blocks. */
        for (int shift = 0; shift < 8; shift++) {
            shape s = SHAPE(rig_size(2100, 40), cases[k].columns + shift / 4);
            ak_array *src = samples_fill_for(array_new(AK_U32, s), AK_ADD, AK_U32, &data);
            const ak_options *options =
                AK_WITH(.algorithm = cases[k].algorithm, .flags = AK_EXCLUSIVE,
                        .axis_mask = AK_AXIS(cases[k].axis));
            layout placed = {.shift = (int[]){0, 1, 4, 8}[shift % 4], .row_gap = shift == 7};
            verify_scan(array_laid_out(AK_U32, s, placed), src, AK_ADD, options);
            verify_scan(src, src, AK_ADD, options);
            arrays_release(NULL);
        }
}

/* Wide rows of whole cache lines are streamed from registers, and others from a buffer. */
TEST(wide_rows_are_streamed_in_either_direction) {
    if (!(rig.backend & (ON_OPENCL | ON_CC))) skip();
    for (int way = 0; way < 8; way++) {
        shape s = SHAPE(rig_size(300, 3), way & 1 ? 531 : 544);
        ak_array *src = samples_fill(array_new(AK_F32, s), SAMPLES_SMALL, &data);
        const ak_options *options =
            AK_WITH(.algorithm = "slice_scan strategy=sweep items_per_thread=256 streaming=1",
                    .flags = way & 2 ? AK_REVERSE : 0, .axis_mask = AK_AXIS(0));
        verify_scan(array_laid_out(AK_F32, s, (layout){.shift = way & 4}), src, AK_ADD, options);
        verify_scan(src, src, AK_ADD, options);
        arrays_release(NULL);
    }
}

/* A CPU takes vectors where they fit within a row, and single elements across its end. */
TEST(a_cropped_matrix_is_scanned_as_one_sequence) {
    for (int width = 7; width < 200; width *= 5)
        for (uint32_t flags = 0; flags <= AK_REVERSE; flags += AK_REVERSE) {
            shape s = SHAPE(rig_size(40000, 600) / width, width);
            ak_array *src = array_laid_out(AK_U32, s, (layout){.row_gap = 3});
            samples_fill_for(src, AK_ADD, AK_U32, &data);
            verify_scan(array_new(AK_U32, s), src, AK_ADD, AK_WITH(.flags = flags));
            verify_scan(src, src, AK_ADD, AK_WITH(.flags = flags));
            arrays_release(NULL);
        }
}

/* The host takes wide rows as one line, so that a group of vectors may span two of them. The first
 * width is cut into tiles, and all are long enough for sums to have bases. */
TEST(wide_rows_may_end_within_a_group_of_vectors) {
    if (rig.backend != ON_HOST) skip();
    const shape shapes[] = {SHAPE(rig_size(1100, 530), 163), SHAPE(300, 323), SHAPE(270, 701)};
    for (size_t k = 0; k < (rig.small ? 1 : COUNT(shapes)); k++) {
        ak_array *x = samples_fill(array_new(AK_F32, shapes[k]), SAMPLES_SMALL, &data);
        ak_array *signs = array_like(x), *y = array_like(x);
        for (int64_t at = 0; at < shape_size(shapes[k]); at++)
            array_set(signs, at, element_of(AK_F32, 2 * dice_between(&data, 0, 1) - 1));
        array_upload(signs);
        ak_options options =
            *AK_WITH(.axis_mask = AK_AXIS(0), .algorithm = SMALL_PARTITIONS " stream_bytes=0");
        verify_scan(y, x, AK_ADD, &options);
        verify_scan(array_new(AK_F16, shapes[k]), x, AK_ADD, &options);
        call c = call_of(AK_RECURRENCE, y, x, AK_NONE, &options);
        c.options.extra = signs;
        c.options.extra_count = 1;
        verify(&c);
        options.heads = *samples_fill(array_new(AK_U8, shapes[k]), SAMPLES_SPARSE, &data);
        verify_scan(x, x, AK_ADD, &options);
        arrays_release(NULL);
    }
}

/* A stage has a way for each direction in which an array may be dense, for runs that follow each
 * other, for edges that are not on 16 bytes, and for results that lie otherwise than their inputs.
 */
TEST(staged_tiles_are_right_in_every_layout) {
    if (rig.backend != ON_CUDA && !rig.lanes) skip(); /* Auto stages only on a GPU. */
    static const layout placed[] = {{0}, {.shift = 3}, {.row_gap = 1}, {.column_major = true}};
    const shape shapes[] = {SHAPE(70, 33, 1), SHAPE(19, 197, 1), SHAPE(13, 1301, 1),
                            SHAPE(2, 601, 70), SHAPE(2, 1100, 3)};
    for (size_t k = 0; k < COUNT(shapes); k++)
        for (size_t way = 0; way < COUNT(placed); way++) {
            ak_type from = k % 2 ? AK_U8 : AK_U32, to = k == 2 ? AK_U64 : from;
            ak_array *src = array_laid_out(from, shapes[k], placed[way]);
            ak_options options = *AK_WITH(.axis_mask = AK_AXIS(1));
            options.flags = (k + way / 3) % 2 ? AK_REVERSE : AK_EXCLUSIVE;
            if (k % 3 == 0)
                options.keys = *samples_fill(array_new(AK_I16, shapes[k]), SAMPLES_SPARSE, &data);
            samples_fill_for(src, AK_ADD, to, &data);
            verify_scan(array_new(to, shapes[k]), src, AK_ADD, &options);
            if (from == to && way < 2) verify_scan(src, src, AK_ADD, &options);
            arrays_release(NULL);
        }
}

TEST(a_scalar_on_the_host_gets_its_result_past_the_stage) {
    if (rig.backend != ON_CUDA && !rig.lanes) skip();
    ak_array *src = array_filled(AK_I32, (shape){0}, 3);
    const char *staged = "single_pass block_size=32 items_per_thread=4 staging=shared";
    verify_scan(array_holding(element_of(AK_I32, 0)), src, AK_ADD,
                AK_WITH(.algorithm = staged, .init = SCALAR(AK_I32, 4)));
}

TEST(a_loop_may_have_more_threads_than_slices) {
    if (rig.backend != ON_CUDA && !rig.lanes) skip();
    ak_op step;
    assert_ok(ak_step_define("y = carry += x;", NULL, &step));
    ak_array *src = array_filled(AK_I32, SHAPE(99), 2), *dst = array_like(src);
    ak_array *carry = array_filled(AK_I32, (shape){0}, 5);
    assert_ok(ak_loop(
        dst, src, step,
        AK_WITH(.algorithm = "carry_loop block_size=64", .carry_in = *carry, .carry_out = *carry)));
    for (int k = 0; k < 99; k++) array_set(dst, k, element_of(AK_I32, 7 + 2 * k));
    array_set(carry, 0, element_of(AK_I32, 203));
    assert_null(array_difference(dst, 0));
    assert_null(array_difference(carry, 0));
}

TEST(every_reduction_keeps_order) {
    check_strategies(AK_REDUCE, "block_reduce");
    bool host = rig.backend == ON_HOST;
    const char *algorithm = host                   ? SMALL_PARTITIONS
                            : rig.backend == ON_CC ? "block_reduce"
                                                   : "block_reduce block_size=8 items_per_thread=2";
    check_whole(AK_REDUCE, algorithm, host ? SMALL_PARTITION : 16, custom_get(CUSTOM_PACKED)->op,
                0);
}

static const struct CMUnitTest tests[] = {
    LISTED(auto_is_right_at_every_size),
    LISTED(whole_array_algorithms_keep_order_across_tiles),
    LISTED(auto_is_right_on_full_tiles_at_any_alignment),
    LISTED(an_opencl_gpu_scans_in_one_pass_with_its_sub_groups),
    LISTED(every_block_scan_keeps_order),
    LISTED(every_slice_strategy_keeps_order),
    LISTED(a_cropped_matrix_is_scanned_as_one_sequence),
    LISTED(wide_rows_may_end_within_a_group_of_vectors),
    LISTED(staged_tiles_are_right_in_every_layout),
    LISTED(a_scalar_on_the_host_gets_its_result_past_the_stage),
    LISTED(a_loop_may_have_more_threads_than_slices),
    LISTED(every_reduction_keeps_order),
    LISTED(streamed_slices_are_right_at_every_alignment),
    LISTED(wide_rows_are_streamed_in_either_direction),
};

const suite algorithms_suite = {"algorithms", UNDER_AUTO, tests, COUNT(tests)};
