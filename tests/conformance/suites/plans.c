/* Plans, workspaces, queues, the caches behind a call, and the largest elements and arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "suites.h"

static dice data = {1};

static ak_array *noise(int64_t length) {
    return samples_fill(array_new(AK_I32, SHAPE(length)), SAMPLES_BITS, &data);
}

/* Plans a sum of i32 before any memory for it exists. */
static ak_plan *plan_sum(int64_t length, const ak_options *options) {
    ak_array nowhere = ak_vector(rig.device, AK_I32, NULL, length);
    ak_plan *plan = NULL;
    assert_ok(ak_plan_create(AK_SCAN, &nowhere, &nowhere, AK_ADD, options, &plan));
    return plan;
}

static void run_sum(const ak_plan *plan, int64_t length, const ak_options *options) {
    ak_array *dst = array_laid_out(AK_I32, SHAPE(length), (layout){.shift = (int)(length % 3)});
    call c = call_of(AK_SCAN, dst, noise(length), AK_ADD, options);
    verify_outcome(&c, ak_plan_run(plan, c.dst, c.src, options));
}

/* An algorithm that needs scratch for a few thousand elements. */
static const char *tiled(void) {
    return rig.backend == ON_HOST ? SMALL_PARTITIONS
           : rig.backend == ON_CC ? "single_pass items_per_thread=16"
                                  : "scan_prefixes block_size=8 items_per_thread=2";
}

TEST(a_plan_runs_any_shorter_vector_anywhere) {
    const char *algorithms[] = {NULL, tiled()};
    const int64_t lengths[] = {rig_size(300000, 1500), 1025, 257, 256, 17, 16, 1, 0};
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        ak_plan *plan = plan_sum(lengths[0], AK_WITH(.algorithm = algorithms[a]));
        for (size_t k = 0; k < COUNT(lengths); k++) run_sum(plan, lengths[k], NULL);
        ak_plan_destroy(plan);
    }
}

TEST(a_plan_takes_new_scalars_on_each_run) {
    ak_plan *plan = plan_sum(100, AK_WITH(.init = ak_scalar(AK_I32, NULL)));
    run_sum(plan, 100, AK_WITH(.init = SCALAR(AK_I32, 5)));
    run_sum(plan, 100, AK_WITH(.init = SCALAR(AK_I32, -77)));
    assert_refused(ak_plan_run(plan, noise(100), noise(100), NULL), AK_ERR_ARGUMENT, "init");
    ak_plan_destroy(plan);
}

TEST(a_plan_refuses_what_it_was_not_made_for) {
    ak_plan *plan = plan_sum(100, NULL);
    ak_array *x = noise(100), *spaced = array_laid_out(AK_I32, SHAPE(100), (layout){.gap = 1});
    ak_array nowhere = ak_vector(rig.device, AK_I32, NULL, 100), from = *noise(100), to = from;
    from.shape[0] = to.shape[0] = 50;
    to.offset += sizeof(int32_t);
    assert_refused(ak_plan_run(plan, noise(101), noise(101), NULL), AK_ERR_ARGUMENT, "shape");
    assert_refused(ak_plan_run(plan, array_new(AK_U32, SHAPE(100)), x, NULL), AK_ERR_ARGUMENT,
                   "dst");
    assert_refused(ak_plan_run(plan, x, spaced, NULL), AK_ERR_ARGUMENT, "src");
    assert_refused(ak_plan_run(plan, x, &nowhere, NULL), AK_ERR_ARGUMENT, "src");
    assert_refused(ak_plan_run(plan, x, noise(99), NULL), AK_ERR_ARGUMENT, "dst");
    assert_refused(ak_plan_run(plan, &to, &from, NULL), AK_ERR_ARGUMENT, "overlap");
    assert_refused(ak_plan_run(plan, x, x, AK_WITH(.init = SCALAR(AK_I32, 1))), AK_ERR_ARGUMENT,
                   "init");
    assert_refused(ak_plan_run(plan, x, x, AK_WITH(.flags = AK_REVERSE)), AK_ERR_ARGUMENT, "flags");
    assert_refused(ak_plan_run(NULL, x, x, NULL), AK_ERR_ARGUMENT, "plan");
    ak_plan_destroy(plan);
    assert_refused(ak_plan_create(9, x, x, AK_ADD, NULL, &plan), AK_ERR_ARGUMENT, "operation");
}

TEST(a_plan_describes_itself_so_that_it_can_be_pinned) {
    ak_plan *chosen = plan_sum(100, NULL);
    ak_plan *pinned = plan_sum(100, AK_WITH(.algorithm = ak_plan_get(chosen, "algorithm")));
    assert_string_not_equal(ak_plan_get(chosen, "origin"), "explicit");
    assert_string_equal(ak_plan_get(pinned, "origin"), "explicit");
    assert_string_equal(ak_plan_get(pinned, "algorithm"), ak_plan_get(chosen, "algorithm"));
    assert_string_equal(ak_plan_get(pinned, "source"), ak_plan_get(chosen, "source"));
    assert_string_not_equal(ak_plan_get(chosen, "why"), "");
    assert_null(ak_plan_get(chosen, "colour"));
    ak_plan_destroy(chosen);
    ak_plan_destroy(pinned);
    ak_plan_destroy(NULL);
}

TEST(a_plan_may_be_destroyed_with_its_work_queued) {
    ak_plan *plan = plan_sum(1500, AK_WITH(.algorithm = tiled()));
    call c = call_of(AK_SCAN, noise(1500), noise(1500), AK_ADD, NULL);
    ak_status status = ak_plan_run(plan, c.dst, c.src, NULL);
    ak_plan_destroy(plan);
    verify_outcome(&c, status);
}

TEST(a_plan_outlives_growth_of_the_device_workspace) {
    ak_plan *plan = plan_sum(300, AK_WITH(.algorithm = tiled()));
    scanned(AK_I32, noise(rig_size(300000, 1500)), AK_ADD, AK_WITH(.algorithm = tiled()));
    run_sum(plan, 300, NULL);
    ak_plan_destroy(plan);
}

TEST(a_workspace_is_used_if_large_enough_and_else_refused) {
    int64_t length = rig_size(300000, 1500);
    ak_plan *plan = plan_sum(length, AK_WITH(.algorithm = tiled()));
    ak_options options = *AK_WITH(.algorithm = tiled(), .workspace = workspace_for(plan, 3));
    run_sum(plan, length, &options);
    scanned(AK_I32, noise(length), AK_ADD, &options);

    assert_true(ak_plan_workspace(plan) > 0);
    options.workspace.shape[0]--;
    assert_refused(ak_plan_run(plan, noise(length), noise(length), &options), AK_ERR_ARGUMENT,
                   "workspace");
    assert_refused(ak_scan(noise(length), noise(length), AK_ADD, &options), AK_ERR_ARGUMENT,
                   "workspace");
    ak_plan_destroy(plan);
}

TEST(scratch_is_under_one_percent_of_the_array) {
    int64_t length = INT64_C(1) << 24;
    ak_array borrowed = ak_vector(rig.device, AK_U8, NULL, 0);
    ak_plan *plan = plan_sum(length, AK_WITH(.workspace = borrowed));
    assert_in_range(ak_plan_workspace(plan), 0, length * sizeof(int32_t) / 100 + (1 << 20));
    ak_plan_destroy(plan);
}

static void assert_counts(ak_device *device, const ak_options *options) {
    int32_t numbers[] = {1, 2};
    void *memory = NULL;
    assert_ok(ak_alloc(device, sizeof numbers, &memory));
    ak_array here = ak_vector(NULL, AK_I32, numbers, 2),
             there = ak_vector(device, AK_I32, memory, 2);
    assert_ok(ak_copy(&there, &here));
    assert_ok(ak_scan(&there, &there, AK_ADD, options));
    assert_ok(ak_copy(&here, &there));
    ak_free(device, memory);
    assert_memory_equal(numbers, ((int32_t[]){1, 3}), sizeof numbers);
}

TEST(no_program_outlives_its_device) {
    for (int round = 0; round < 2; round++) {
        assert_counts(rig.device, NULL);
        ak_device_close(rig.device);
        assert_ok(rig_open(rig.name));
    }
}

TEST(a_queue_may_be_adopted_or_given_for_one_call) {
    void *queue = ak_device_queue(rig.device);
    if (!(rig.backend & ON_DEVICES)) {
        assert_null(queue);
        return;
    }
    ak_device *adopted = NULL;
    assert_ok(ak_device_adopt(ak_device_get(rig.device, "backend"), queue, &adopted));
    assert_ptr_equal(ak_device_queue(adopted), queue);
    assert_counts(adopted, NULL);
    ak_device_close(adopted);

    ak_plan *plan = plan_sum(1500, NULL);
    run_sum(plan, 1500, AK_WITH(.queue = queue, .workspace = workspace_for(plan, 0)));
    ak_plan_destroy(plan);
}

TEST(large_scratch_follows_the_length_and_not_its_size_class) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* The host's is never large. */
    const ak_options *options =
        AK_WITH(.algorithm = "scan_prefixes block_size=8 items_per_thread=2");
    size_t bytes[2];
    for (int k = 0; k < 2; k++) {
        ak_array absent = ak_vector(rig.device, AK_I32, NULL, k ? 1 << 26 : (1 << 25) + 1);
        ak_plan *plan;
        assert_ok(ak_plan_create(AK_SCAN, &absent, &absent, AK_ADD, options, &plan));
        bytes[k] = ak_plan_workspace(plan);
        ak_plan_destroy(plan);
    }
    assert_in_range(bytes[0], bytes[1] * 49 / 100, bytes[1] * 51 / 100);
}

TEST(each_block_size_has_a_kernel_of_its_own) {
    if (!(rig.backend & ON_DEVICES)) skip(); /* It has no blocks. */
    ak_plan *previous = NULL;
    for (int size = 1; size <= 1024; size *= rig.thorough ? 2 : 32) {
        char algorithm[64];
        (void)snprintf(algorithm, sizeof algorithm, "scan_prefixes block_size=%d", size);
        ak_plan *plan = plan_sum(1000, AK_WITH(.algorithm = algorithm));
        assert_non_null(strstr(ak_plan_get(plan, "algorithm"), strchr(algorithm, ' ')));
        if (previous)
            assert_string_not_equal(ak_plan_get(plan, "source"), ak_plan_get(previous, "source"));
        run_sum(plan, 1000, NULL);
        ak_plan_destroy(previous);
        previous = plan;
    }
    ak_plan_destroy(previous);
}

TEST(operators_that_differ_only_in_helpers_are_not_confused) {
    rig_needs_source();
    const char *helpers[] = {"int pick(int a, int b) { return a; }",
                             "int pick(int a, int b) { return b; }"};
    ak_op ops[3];
    ak_array *x = VECTOR(AK_I32, 4, 9), *y = array_like(x);
    for (int k = 0; k < 3; k++) {
        assert_ok(ak_op_define("pick(a, b)", helpers[k % 2], 0, &ops[k]));
        assert_ok(ak_scan(y, x, ops[k], NULL));
        array_accept(y);
        assert_holds(y, 4, k % 2 ? 9 : 4);
    }
    assert_int_equal(ops[0], ops[2]);
}

static void add_fields(void *result, const void *a, const void *b, void *count) {
    for (size_t k = 0; k < *(size_t *)count; k++)
        ((int32_t *)result)[k] = ((const int32_t *)a)[k] + ((const int32_t *)b)[k];
}

TEST(auto_shrinks_its_tiles_for_wide_elements) {
    static size_t field_counts[] = {64, 256};
    for (size_t *fields = field_counts; fields < field_counts + COUNT(field_counts); fields++) {
        char name[16], source[80];
        (void)snprintf(name, sizeof name, "ints%zu", *fields);
        (void)snprintf(source, sizeof source, "typedef struct { int32_t at[%zu]; } %s;", *fields,
                       name);
        ak_type type = AK_NONE;
        ak_op op = AK_NONE;
        assert_ok(ak_type_define(name, source, 4 * *fields, 4, &type));
        assert_ok(rig.device
                      ? ak_op_define(
                            "for (int k = 0; k < sizeof a / 4; k++) a.at[k] += b.at[k]; return a;",
                            NULL, 0, &op)
                      : ak_op_define_host(type, add_fields, fields, 0, &op));

        ak_array *table = array_filled(AK_I32, SHAPE(rig_size(1000, 20), (int64_t)*fields), 1);
        ak_array rows = ak_vector(rig.device, type, table->data, table->shape[0]);
        rows.offset = table->offset;
        call by_columns = call_of(AK_SCAN, table, table, AK_ADD, AK_WITH(.axis_mask = AK_AXIS(0)));
        verify_outcome(&by_columns, ak_scan(&rows, &rows, op, NULL));
    }
}

static const struct CMUnitTest tests[] = {
    LISTED(a_plan_runs_any_shorter_vector_anywhere),
    LISTED(a_plan_takes_new_scalars_on_each_run),
    LISTED(a_plan_refuses_what_it_was_not_made_for),
    LISTED(a_plan_describes_itself_so_that_it_can_be_pinned),
    LISTED(a_plan_may_be_destroyed_with_its_work_queued),
    LISTED(a_plan_outlives_growth_of_the_device_workspace),
    LISTED(a_workspace_is_used_if_large_enough_and_else_refused),
    LISTED(scratch_is_under_one_percent_of_the_array),
    LISTED(no_program_outlives_its_device),
    LISTED(a_queue_may_be_adopted_or_given_for_one_call),
    LISTED(large_scratch_follows_the_length_and_not_its_size_class),
    LISTED(each_block_size_has_a_kernel_of_its_own),
    LISTED(operators_that_differ_only_in_helpers_are_not_confused),
    LISTED(auto_shrinks_its_tiles_for_wide_elements),
};

const suite plans_suite = {"plans", UNDER_AUTO, tests, COUNT(tests)};
