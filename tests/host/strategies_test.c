/* Each of the host's strategies is forced in turn, is seen to run, and gives a plain loop's results
 * on any number of threads. The linker sends the library's calls of job_run through a spy. */
#include "akscan.h"
#include "host/partitioned/strategy.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST = 150000, SLACK = 16 };

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void __real_job_run(const host_strategy *strategy, const host_plan *plan, const grid *call,
                    int threads, void *workspace, void *context);

static const host_strategy *spied;
static const char *ran;

static void note_run(const host_job *job, void *workspace) {
    ran = spied->name;
    spied->run(job, workspace);
}

void __wrap_job_run(const host_strategy *strategy, const host_plan *plan, const grid *call,
                    int threads, void *workspace, void *context) {
    host_strategy spy = {0};
    if (strategy) spy = *(spied = strategy), spy.run = note_run;
    __real_job_run(strategy ? &spy : NULL, plan, call, threads, workspace, context);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Slices run along the middle of three axes. */
typedef struct {
    const char *strategy;
    int64_t shape[3];
    int mean_segment; /* Or 0. */
    bool is_transposed;
} layout;

typedef enum { SUM, EXCLUSIVE_SUM, MAXIMUM, TOTAL, RECURRENCE, ONE_FACTOR, KIND_COUNT } kind;

typedef struct {
    layout layout;
    kind kind;
    ak_type type;
    bool has_init;
} problem;

static double terms[MOST], factors[MOST], expected[MOST];
static int64_t offsets[MOST];
static int64_t offset_count;

/* Small whole numbers, whose sums are exact in any grouping. Some segments are empty. */
static void draw(const layout *l) {
    srand(1); /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
    for (int at = 0; at < MOST; at++) {
        terms[at] = rand() % 19 - 9;
        factors[at] = rand() % 300 ? 1 - rand() % 2 * 2 : 0;
    }
    offset_count = 0;
    for (int64_t at = 3; l->mean_segment && at < l->shape[1]; at += rand() % (2 * l->mean_segment))
        offsets[offset_count++] = at;
}

static double step(const problem *p, double state, int64_t at) {
    if (p->kind == MAXIMUM) return terms[at] > state ? terms[at] : state;
    return (p->kind == RECURRENCE   ? factors[at]
            : p->kind == ONE_FACTOR ? -1
                                    : 1) *
               state +
           terms[at];
}

/* Gives the number of results. */
static int64_t run_serially(const problem *p) {
    const int64_t *shape = p->layout.shape;
    double start = p->has_init ? 4 : p->kind == MAXIMUM ? -100 : 0;
    for (int64_t slice = 0; slice < shape[0] * shape[2]; slice++) {
        int64_t n = slice / shape[2], j = slice % shape[2], next = 0;
        double state = start;
        for (int64_t k = 0; k < shape[1]; k++) {
            for (; next < offset_count && offsets[next] == k; next++, state = start)
                if (p->kind == TOTAL && next) expected[next - 1] = state;
            int64_t at = (n * shape[1] + k) * shape[2] + j;
            double before = state;
            state =
                step(p, state, p->layout.is_transposed ? (j * shape[1] + k) * shape[0] + n : at);
            if (p->kind != TOTAL) expected[at] = p->kind == EXCLUSIVE_SUM ? before : state;
        }
        if (p->kind == TOTAL && !offset_count) expected[slice] = state;
    }
    if (p->kind != TOTAL) return shape[0] * shape[1] * shape[2];
    return offset_count ? offset_count - 1 : shape[0] * shape[2];
}

static void *typed(ak_type type, const double *values, int64_t count, void *to) {
    for (int64_t at = 0; at < count; at++)
        if (type == AK_F64)
            ((double *)to)[at] = values[at];
        else if (type == AK_F32)
            ((float *)to)[at] = (float)values[at];
        else
            ((int32_t *)to)[at] = (int32_t)values[at];
    return to;
}

static double value_at(ak_type type, const void *values, int64_t at) {
    return type == AK_F64   ? ((const double *)values)[at]
           : type == AK_F32 ? ((const float *)values)[at]
                            : (double)((const int32_t *)values)[at];
}

static ak_status run(const problem *p, const char *settings, bool in_place, void *results) {
    static double from[MOST], beside[MOST], scalars[2];
    const int64_t *shape = p->layout.shape, count = shape[0] * shape[1] * shape[2];
    int64_t size = (int64_t)ak_type_size(p->type);
    ak_array src =
        ak_dense(NULL, p->type, typed(p->type, terms, count, in_place ? results : from), 3, shape);
    for (int64_t axis = 0; p->layout.is_transposed && axis < 3; size *= shape[axis++])
        src.strides[axis] = size;
    ak_array a = src;
    a.data = typed(p->type, factors, count, beside);
    if (p->kind == ONE_FACTOR) a = ak_scalar(p->type, typed(p->type, (double[]){-1}, 1, scalars));
    int64_t rows = p->kind != TOTAL ? shape[1] : offset_count ? offset_count - 1 : 1;
    ak_array dst = ak_dense(NULL, p->type, results, 3, (int64_t[]){shape[0], rows, shape[2]});

    char algorithm[120];
    snprintf(algorithm, sizeof algorithm, "partitioned strategy=%s %s", p->layout.strategy,
             settings);
    ak_options *options = AK_WITH(.algorithm = algorithm, .axis_mask = AK_AXIS(1),
                                  .flags = p->kind == EXCLUSIVE_SUM ? AK_EXCLUSIVE : 0);
    if (p->has_init)
        options->init = ak_scalar(p->type, typed(p->type, (double[]){4}, 1, scalars + 1));
    if (offset_count) options->offsets = ak_vector(NULL, AK_I64, offsets, offset_count);
    if (p->kind >= RECURRENCE) return ak_recurrence(&dst, &a, &src, options);
    return (p->kind == TOTAL ? ak_reduce : ak_scan)(&dst, &src,
                                                    p->kind == MAXIMUM ? AK_MAX : AK_ADD, options);
}

static void check(const problem *p) {
    static const struct {
        const char *threads, *settings;
        bool in_place;
    } schedules[] = {{"1", "", false},
                     {"3", "tile_bytes=4096 thread_bytes=0 stream_bytes=0", false},
                     {"2", "tile_bytes=4096 thread_bytes=0", true}};
    static _Alignas(64) double room[MOST + 2 * SLACK];
    int64_t count = run_serially(p), size = (int64_t)ak_type_size(p->type);
    for (size_t k = 0; k < sizeof schedules / sizeof *schedules; k++) {
        if (schedules[k].in_place && (p->kind == TOTAL || p->layout.is_transposed)) continue;
        char *results = (char *)room + (SLACK - 3) * size;
        memset(room, 0x55, (size_t)((count + 2 * SLACK) * size));
        ran = "nothing";
        assert_int_equal(ak_device_set(NULL, "threads", schedules[k].threads), AK_OK);
        if (run(p, schedules[k].settings, schedules[k].in_place, results))
            fail_msg("%s", ak_error());
        assert_string_equal(ran, p->layout.strategy);
        assert_true(results[-1] == 0x55 && results[count * size] == 0x55);
        for (int64_t at = 0; at < count; at++)
            if (value_at(p->type, results, at) != expected[at])
                fail_msg(
                    "%ld x %ld x %ld, kind %d, type %d, schedule %zu: result %ld is %g, not %g",
                    (long)p->layout.shape[0], (long)p->layout.shape[1], (long)p->layout.shape[2],
                    p->kind, p->type, k, (long)at, value_at(p->type, results, at), expected[at]);
    }
}

static void check_layouts(const layout *layouts, bool reduces) {
    static const ak_type types[] = {AK_F32, AK_F64, AK_I32};
    for (const layout *l = layouts; l->strategy; l++) {
        draw(l);
        for (int which = 0; which < 3 * KIND_COUNT; which++) {
            problem p = {*l, (kind)(which / 3), types[which % 3], (which + l - layouts) % 2};
            if ((p.kind == TOTAL && !reduces) || (p.kind >= RECURRENCE && p.type == AK_I32))
                continue;
            check(&p);
        }
    }
}

static void along_and_across_take_any_layout(void **state) {
    (void)state;
    check_layouts((layout[]){{"along", {7, 1301, 1}, 0, false},
                             {"along", {1, 2001, 5}, 0, false},
                             {"along", {1, 9001, 1}, 20, false},
                             {"across", {70, 131, 1}, 0, false},
                             {"across", {3, 701, 19}, 0, false},
                             {0}},
                  true);
}

static void packed_rows_restart_at_each_row(void **state) {
    (void)state;
    check_layouts(
        (layout[]){{"packed", {901, 3, 1}, 0, false}, {"packed", {21, 500, 1}, 0, false}, {0}},
        false);
}

static void lanes_take_rows_and_middle_axes_of_any_length(void **state) {
    (void)state;
    check_layouts((layout[]){{"lanes", {20001, 2, 1}, 0, false},
                             {"lanes", {3, 17, 1}, 0, false},
                             {"lanes", {301, 256, 1}, 0, false},
                             {"lanes", {37, 1531, 1}, 0, false},
                             {"lanes", {3001, 5, 3}, 0, false},
                             {"lanes", {131, 129, 2}, 0, false},
                             {"lanes", {9, 1100, 5}, 0, false},
                             {"lanes", {77, 43, 4}, 0, false},
                             {"lanes", {41, 9, 31}, 0, false},
                             {0}},
                  true);
}

static void lanes_take_segments_between_offsets(void **state) {
    (void)state;
    check_layouts((layout[]){{"lanes", {1, 50001, 1}, 2, false},
                             {"lanes", {1, 149999, 1}, 700, false},
                             {"lanes", {1, 41, 1}, 5, false},
                             {0}},
                  true);
}

static void lanes_leave_a_very_long_segment_to_threads_that_share_it(void **state) {
    (void)state;
    static double results[MOST];
    problem p = {{"lanes", {1, MOST, 1}, 10, false}, SUM, AK_F64, false};
    draw(&p.layout);
    offset_count /= 2;
    run_serially(&p);
    ran = "another";
    assert_int_equal(run(&p, "", false, results), AK_OK);
    assert_string_equal(ran, "another");
    assert_memory_equal(results, expected, sizeof results);
}

static void columns_take_rows_of_any_width(void **state) {
    (void)state;
    check_layouts((layout[]){{"columns", {1, 9001, 2}, 0, false},
                             {"columns", {1, 5003, 7}, 0, false},
                             {"columns", {2, 1301, 13}, 0, false},
                             {"columns", {1, 700, 64}, 0, false},
                             {"columns", {1, 530, 277}, 0, false},
                             {"columns", {1, 47, 3001}, 0, false},
                             {"columns", {50, 2, 3}, 0, false},
                             {0}},
                  true);
}

static void a_transposed_source_is_copied_and_then_scanned(void **state) {
    (void)state;
    check_layouts((layout[]){{"transposed", {141, 263, 1}, 0, true},
                             {"transposed", {1, 70, 200}, 0, true},
                             {0}},
                  false);
}

static void a_strategy_that_cannot_serve_is_refused_with_one_that_can(void **state) {
    (void)state;
    static double results[MOST];
    problem p = {{"packed", {1, 100, 50}, 0, false}, SUM, AK_F32, false};
    draw(&p.layout);
    assert_int_equal(run(&p, "", false, results), AK_ERR_UNSUPPORTED);
    assert_non_null(strstr(ak_error(), "strategy=packed takes a scan of dense rows"));
    assert_non_null(strstr(ak_error(), "try columns"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(along_and_across_take_any_layout),
        cmocka_unit_test(packed_rows_restart_at_each_row),
        cmocka_unit_test(lanes_take_rows_and_middle_axes_of_any_length),
        cmocka_unit_test(lanes_take_segments_between_offsets),
        cmocka_unit_test(lanes_leave_a_very_long_segment_to_threads_that_share_it),
        cmocka_unit_test(columns_take_rows_of_any_width),
        cmocka_unit_test(a_transposed_source_is_copied_and_then_scanned),
        cmocka_unit_test(a_strategy_that_cannot_serve_is_refused_with_one_that_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
