/* mpi_test RANKS DEVICE...: rank r works on the r-th device, cyclically. Every rank makes the whole
 * array and asks the oracle about it, but hands the library only its own part. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <akscan_mpi.h>

#include "customs.h"
#include "float_patterns.h"
#include "float_rules.h"
#include "samples.h"
#include "verify.h"

enum { MOST_RANKS = 4 };
static int rank, size;

/* Rows for each rank; among them, empty ranks at the front, in the middle, at the back, and all. */
static const int64_t splits[][MOST_RANKS] = {{5, 1000, 33, 7}, {0, 0, 9, 4}, {6, 0, 2, 0},
                                             {0, 3, 0, 0},     {1, 1, 1, 1}, {0, 0, 0, 0}};

static ak_array rows_of(const ak_array *whole, int64_t first, int64_t count) {
    ak_array part = *whole;
    part.offset += first * part.strides[0];
    part.shape[0] = count;
    return part;
}

static void check_array(ak_array *dst, ak_array *src, ak_op op, const ak_options *options,
                        const int64_t *split) {
    int64_t first = 0;
    for (int r = 0; r < rank; r++) first += split[r];
    ak_array my_dst = rows_of(dst, first, split[rank]), my_src = rows_of(src, first, split[rank]);
    if (ak_mpi_scan(&my_dst, &my_src, op, options, MPI_COMM_WORLD)) rig_fail("%s", ak_mpi_error());

    call whole = call_of(AK_SCAN, dst, src, op, options);
    oracle_run(&whole);
    const char *difference = array_difference(&my_dst, 0);
    if (difference) rig_fail("rank %d of %d, flags %u: %s", rank, size, options->flags, difference);
}

static int64_t rows_in(const int64_t *split) {
    int64_t rows = 0;
    for (int r = 0; r < size; r++) rows += split[r];
    return rows;
}

static void check_splits(ak_type dst, ak_type src, ak_op op, int64_t columns,
                         const ak_options *options) {
    for (size_t k = 0; k < COUNT(splits); k++) {
        shape s = SHAPE(rows_in(splits[k]), columns);
        ak_array *x = samples_fill_for(array_new(src, s), op, dst, &(dice){k});
        check_array(dst == src && k % 2 ? x : array_new(dst, s), x, op, options, splits[k]);
    }
}

static void sums_widen_and_take_init_once(void **state) {
    (void)state;
    check_splits(AK_I64, AK_I8, AK_ADD, 1, AK_WITH(.init = SCALAR(AK_I32, 1000)));
}

static void order_is_kept_in_both_directions(void **state) {
    (void)state;
    const custom *f = custom_get(CUSTOM_AFFINE);
    ak_array init = *array_holding(element_read(f->type, &(affine){3, 5}));
    check_splits(f->type, f->type, f->op, 1, AK_WITH(.flags = 0));
    check_splits(f->type, f->type, f->op, 1,
                 AK_WITH(.flags = AK_REVERSE | AK_EXCLUSIVE, .init = init));
    if (size == 3) return; /* One rank of three may be a device, where each form is compiled. */
    check_splits(f->type, f->type, f->op, 1, AK_WITH(.flags = AK_REVERSE, .carry_in = init));
    check_splits(f->type, f->type, f->op, 1,
                 AK_WITH(.flags = AK_EXCLUSIVE, .neutral = *array_holding(f->neutral)));
}

static void columns_are_scanned_down_the_ranks(void **state) {
    (void)state;
    check_splits(AK_F32, AK_F32, AK_ADD, 5,
                 AK_WITH(.axis_mask = AK_AXIS(0), .scale = SCALAR(AK_F32, 2)));
}

static void an_exclusive_sum_starts_from_positive_zero(void **state) {
    (void)state;
    ak_array *x = array_filled(AK_F32, SHAPE(rows_in(splits[0])), -0.0);
    check_array(x, x, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE), splits[0]);
}

/* ---- The rules for floats ----------------------------------------------- */

/* Gives every rank's mirror of a dense array the rows that the others have written. */
static void share_rows(const ak_array *whole, const int64_t *split) {
    array_accept(whole);
    for (int64_t r = 0, first = 0; r < size; first += split[r++])
        if (split[r])
            MPI_Bcast(
                array_at(whole, first * whole->strides[0] / (int64_t)ak_type_size(whole->type)),
                (int)(split[r] * whole->strides[0]), MPI_BYTE, (int)r, MPI_COMM_WORLD);
}

static ak_array *patterned(const pattern *p, ak_type type, const arrangement *a, int64_t length) {
    ak_array *x = arrangement_array(a, type, length);
    dice d = {(uint64_t)length};
    for (int64_t slice = 0; slice < a->slices; slice++) {
        place here = {&d, type == AK_F64, .rarity = 1 + slice % 7};
        for (; here.step < length; here.step++) {
            here.since = here.step - slice % length;
            array_set(x, arrangement_visit(a, length, slice, here.step),
                      element_of(type, p->at(&here).x));
        }
    }
    array_upload(x);
    return x;
}

/* There are many columns, so that each pattern meets the joins in many ways. The last
 * pattern also meets empty ranks. */
static void check_rules(ak_type to, ak_type from, ak_op op, const ak_options *given) {
    static const int64_t lengths[][MOST_RANKS] = {{40, 70, 33, 50}, {0, 45, 0, 45}};
    const arrangement a = {.slices = 60, .are_columns = true, .flags = given->flags};
    for (const pattern *p = op == AK_ADD ? sum_patterns : product_patterns; p->name; p++)
        for (size_t k = 0; k < (p[1].name ? 1 : COUNT(lengths)); k++) {
            const int64_t *split = lengths[k];
            int64_t first = 0, length = rows_in(split);
            if (!length) continue;
            for (int r = 0; r < rank; r++) first += split[r];
            ak_array *x = patterned(p, from, &a, length), *y = array_new(to, shape_of(x));
            call whole = call_of(AK_SCAN, y, x, op, given);
            ak_options *o = &whole.options;
            o->axis_mask = AK_AXIS(0);
            o->carry_out = *array_new(oracle_running_type(&whole), SHAPE(a.slices));
            ak_array my_y = rows_of(y, first, split[rank]), my_x = rows_of(x, first, split[rank]);
            if (ak_mpi_scan(&my_y, &my_x, op, o, MPI_COMM_WORLD)) rig_fail("%s", ak_mpi_error());

            share_rows(y, split);
            array_accept(&o->carry_out);
            if (rank != (a.flags & AK_REVERSE ? 0 : size - 1)) o->carry_out = (ak_array){0};
            const char *breach = float_rules_breach(&whole, &a, 1e-4L);
            if (breach) rig_fail("\"%s\" on %d ranks: %s", p->name, size, breach);
            arrays_release(NULL);
        }
}

static void float_sums_behave_as_a_loops_across_the_ranks(void **state) {
    (void)state;
    check_rules(AK_F32, AK_F32, AK_ADD, AK_WITH(.flags = 0));
    if (size == 3) return; /* One rank of three may be a device, where each form is compiled. */
    check_rules(AK_F32, AK_F32, AK_ADD, AK_WITH(.store = "y"));
    check_rules(AK_F64, AK_F64, AK_ADD, AK_WITH(.flags = AK_REVERSE | AK_EXCLUSIVE));
    check_rules(AK_F16, AK_F32, AK_ADD, AK_WITH(.flags = 0));
    check_rules(AK_C64, AK_C64, AK_ADD, AK_WITH(.flags = AK_EXCLUSIVE));
}

static void float_products_behave_as_a_loops_across_the_ranks(void **state) {
    (void)state;
    check_rules(AK_F32, AK_F32, AK_MUL, AK_WITH(.flags = 0));
    if (size != 3) check_rules(AK_F64, AK_F64, AK_MUL, AK_WITH(.flags = AK_REVERSE | AK_EXCLUSIVE));
}

/* Each later rank adds too little to change the sum, but two of them add enough. */
static void what_a_join_rounds_away_is_not_lost(void **state) {
    (void)state;
    ak_array *x = array_filled(AK_F32, SHAPE(1), rank ? 0x1.8p-25L : 1);
    assert_ok(ak_mpi_scan(x, x, AK_ADD, NULL, MPI_COMM_WORLD));
    array_accept(x);
    assert_holds(x, 1 + rank * 0x1.8p-25L);
}

static void float_sums_take_init_once_and_keep_negative_zeros(void **state) {
    (void)state;
    check_splits(AK_F64, AK_F32, AK_ADD, 1, AK_WITH(.init = SCALAR(AK_F32, 1000)));
    for (size_t k = 0; k < COUNT(splits); k++) {
        ak_array *x = array_filled(AK_F32, SHAPE(rows_in(splits[k])), -0.0);
        check_array(x, x, AK_ADD, AK_WITH(.flags = 0), splits[k]);
    }
}

/* ---- Errors ------------------------------------------------------------- */

static void assert_all_fail(const ak_array *dst, ak_op op, const ak_options *options,
                            const char *words) {
    ak_array *src = array_filled(AK_I32, SHAPE(2, 2), 1);
    assert_int_equal(ak_mpi_scan(dst, src, op, options, MPI_COMM_WORLD), AK_ERR_ARGUMENT);
    if (!strstr(ak_mpi_error(), words)) rig_fail("no \"%s\" in: %s", words, ak_mpi_error());
    assert_null(arrays_stray_write());
}

static void an_error_on_one_rank_is_returned_on_all(void **state) {
    (void)state;
    bool odd_one = rank == size - 1;
    char culprit[32];
    (void)snprintf(culprit, sizeof culprit, "rank %d: ", size - 1);
    ak_array *dst = array_new(AK_I32, SHAPE(2, 2));
    assert_all_fail(odd_one ? array_new(AK_I32, SHAPE(3)) : dst, AK_ADD, NULL, culprit);
    assert_all_fail(odd_one ? NULL : dst, AK_ADD, NULL, "dst");
    assert_all_fail(dst, AK_ADD, odd_one ? AK_WITH(.heads = *array_like(dst)) : NULL, "heads");
    assert_int_equal(ak_mpi_scan(dst, dst, AK_ADD, NULL, MPI_COMM_NULL), AK_ERR_ARGUMENT);
    if (size == 1) return;
    assert_all_fail(dst, odd_one ? AK_MAX : AK_ADD, NULL, "operators");
    assert_all_fail(dst, AK_ADD, odd_one ? AK_WITH(.flags = AK_REVERSE) : NULL, "AK_REVERSE");
    assert_all_fail(dst, AK_ADD, odd_one ? AK_WITH(.acctype = AK_I64) : NULL, "running type");
    assert_all_fail(dst, AK_ADD, odd_one ? AK_WITH(.axis_mask = AK_AXIS(0)) : NULL, "slices");
}

/* MPICH polls through this while it waits. With more ranks than cores, that would keep the core
 * from the rank that is awaited. */
__attribute__((visibility("default"))) unsigned ucp_worker_progress(void *worker) {
    static _Thread_local unsigned (*progress)(void *);
    if (!progress) progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    if (!events) nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    return events;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    /* Under another MPI's launcher, each process would be a world of one, and pass. */
    if (argc < 3 || size != strtol(argv[1], NULL, 10) || size > MOST_RANKS) {
        (void)fprintf(stderr, "usage: mpi_test RANKS DEVICE...; this world has %d ranks\n", size);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    /* A rank that fails must end the job, or the others would wait for it. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(rig_open(argv[2 + rank % (argc - 2)]));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(sums_widen_and_take_init_once, arrays_release),
        cmocka_unit_test_teardown(order_is_kept_in_both_directions, arrays_release),
        cmocka_unit_test_teardown(columns_are_scanned_down_the_ranks, arrays_release),
        cmocka_unit_test_teardown(an_exclusive_sum_starts_from_positive_zero, arrays_release),
        cmocka_unit_test_teardown(float_sums_behave_as_a_loops_across_the_ranks, arrays_release),
        cmocka_unit_test_teardown(float_products_behave_as_a_loops_across_the_ranks,
                                  arrays_release),
        cmocka_unit_test_teardown(what_a_join_rounds_away_is_not_lost, arrays_release),
        cmocka_unit_test_teardown(float_sums_take_init_once_and_keep_negative_zeros,
                                  arrays_release),
        cmocka_unit_test_teardown(an_error_on_one_rank_is_returned_on_all, arrays_release),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ak_device_close(rig.device);
    MPI_Finalize();
    return failures != 0;
}
