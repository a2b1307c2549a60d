/* Float sums and products. A rank's carry is the very result with which the rank before it ends, so
 * the contract's rules hold across the joins. */
#include <math.h>
#include <string.h>

#include "spread.h"

static void receive(spread_scan *s, parcel *p) {
    verdict_of_mpi(s, MPI_Recv(p, (int)s->parcel_bytes, MPI_BYTE, spread_neighbour(s, -1), 0,
                               s->communicator, MPI_STATUS_IGNORE));
}

static void pass_on(spread_scan *s, const parcel *p) {
    verdict_of_mpi(
        s, MPI_Send(p, (int)s->parcel_bytes, MPI_BYTE, spread_neighbour(s, 1), 0, s->communicator));
}

static bool is_scanned(const spread_scan *s, int axis) {
    return !s->options.axis_mask || s->options.axis_mask & AK_AXIS(axis);
}

/* A row in src's shape, with each slice's value all along it. */
static ak_array along_slices(const spread_scan *s, int row) {
    ak_array values = spread_row(s, row), repeated = values;
    repeated.rank = s->src->rank;
    for (int axis = 0, kept = 0; axis < repeated.rank; axis++) {
        repeated.shape[axis] = s->src->shape[axis];
        repeated.strides[axis] = is_scanned(s, axis) ? 0 : values.strides[kept++];
    }
    return repeated;
}

/* Scans the part, and keeps its last running values as its total. */
static void scan_to_total(spread_scan *s, const ak_array *dst, ak_options options) {
    options.carry_out = spread_row(s, RESULT);
    s->total->has_values =
        !s->is_empty || options.init.type || options.carry_in.type || options.flags & AK_EXCLUSIVE;
    SPREAD_TRY(s, ak_scan(dst, s->src, s->op, &options));
    spread_transfer(s, RESULT, s->total, false);
}

/* The caller's carry_out may have any strides, so a scan of one value for each slice writes it. */
static void finish(spread_scan *s, const parcel *last) {
    if (s->options.carry_out.type) {
        ak_array values = along_slices(s, RESULT);
        for (int axis = 0; axis < values.rank; axis++)
            if (is_scanned(s, axis)) values.shape[axis] = 1;
        spread_transfer(s, RESULT, last, true);
        SPREAD_TRY(s, ak_scan(&values, &values, AK_LAST,
                              AK_WITH(.axis_mask = s->options.axis_mask,
                                      .carry_out = s->options.carry_out)));
    }
    SPREAD_TRY(s, ak_sync(s->device));
    verdict_share(s);
}

/* ---- One rank after another --------------------------------------------- */

void spread_in_sequence(spread_scan *s) {
    receive(s, s->carry);
    spread_start_from_carry(s);
    scan_to_total(s, s->dst, s->options);
    pass_on(s, s->total);
    finish(s, s->total);
}

/* ---- Sums, all ranks at once -------------------------------------------- */

/* Every rank but the first scans its part from nothing. Its results are then base + (error +
 * local): the base is the last result before the part, and the error is what rounding has lost from
 * that, too little to change it. */

static bool is_single(const spread_scan *s) {
    return s->options.acctype == AK_F32 || s->options.acctype == AK_C64;
}

/* Of the real numbers in a row. */
static int64_t number_count(const spread_scan *s) {
    return s->row_bytes / (int64_t)(is_single(s) ? sizeof(float) : sizeof(double));
}

static double sum_of(const spread_scan *s, double a, double b) {
    return is_single(s) ? (float)(a + b) : a + b;
}

static double number_at(const spread_scan *s, const parcel *p, int64_t at) {
    return is_single(s) ? ((const float *)p->values)[at] : ((const double *)p->values)[at];
}

static void set_number(const spread_scan *s, parcel *p, int64_t at, double value) {
    if (is_single(s))
        ((float *)p->values)[at] = (float)value;
    else
        ((double *)p->values)[at] = value;
}

/* Takes the base and the error past a part with this total, by Knuth's two-sum. An error of zero is
 * -0, which changes no sign. */
static void add_total(const spread_scan *s, parcel *base, parcel *error, const parcel *total) {
    bool has_error = false;
    for (int64_t at = 0; at < number_count(s); at++) {
        double a = number_at(s, base, at);
        double b =
            sum_of(s, error->has_values ? number_at(s, error, at) : -0.0, number_at(s, total, at));
        double sum = sum_of(s, a, b), b_taken = sum_of(s, sum, -a);
        double lost = sum_of(s, sum_of(s, a, -sum_of(s, sum, -b_taken)), sum_of(s, b, -b_taken));
        bool counts = isfinite(lost) && lost != 0;
        set_number(s, base, at, sum);
        set_number(s, error, at, counts ? lost : -0.0);
        has_error |= counts;
    }
    base->has_values = true;
    error->has_values = has_error;
}

static void scan_from_nothing(spread_scan *s, ak_array *local) {
    static const float minus_zero[2] = {-0.0F, -0.0F};
    ak_options options = s->options;
    bool is_complex = options.acctype == AK_C64 || options.acctype == AK_C128;
    if (options.flags & AK_EXCLUSIVE)
        options.init = ak_scalar(is_complex ? AK_C64 : AK_F32, minus_zero);
    if (local->type != options.acctype) {
        size_t bytes = ak_type_size(options.acctype);
        for (int axis = 0; axis < local->rank; axis++) bytes *= (size_t)local->shape[axis];
        *local = ak_dense(s->device, options.acctype, NULL, s->dst->rank, s->dst->shape);
        SPREAD_TRY(s, ak_alloc(s->device, bytes, &local->data));
    }
    scan_to_total(s, local, options);
}

/* Along an axis past the rank every element is a slice of its own, and so gets its own carry_in. */
static void add_to_each(spread_scan *s, const ak_array *dst, const ak_array *src, int row) {
    SPREAD_TRY(s, ak_scan(dst, src, AK_ADD,
                          AK_WITH(.axis_mask = AK_AXIS(src->rank), .acctype = s->options.acctype,
                                  .carry_in = along_slices(s, row))));
}

void spread_float_sum(spread_scan *s) {
    parcel *base = s->carry, *error = s->received;
    ak_array local = *s->dst;
    s->place ? scan_from_nothing(s, &local) : scan_to_total(s, s->dst, s->options);
    receive(s, base);
    receive(s, error);

    bool has_error = error->has_values;
    for (int64_t at = 0; !base->has_values && at < number_count(s); at++)
        set_number(s, base, at, -0.0);
    spread_transfer(s, EARLIER, base, true);
    if (has_error) spread_transfer(s, LATER, error, true);
    if (s->total->has_values) add_total(s, base, error, s->total);
    pass_on(s, base);
    pass_on(s, error);

    if (has_error) add_to_each(s, &local, &local, LATER);
    if (s->place) add_to_each(s, s->dst, &local, EARLIER);
    finish(s, base->has_values ? base : s->total);
    if (local.data != s->dst->data) ak_free(s->device, local.data);
}
