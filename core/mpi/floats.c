/* Float sums and products. A rank's carry is the very result with which the rank before it ends, so
 * the contract's rules hold across the joins. */
#include <math.h>
#include <string.h>

#include "spread.h"

static ak_status receive(const spread_scan *s, parcel *p) {
    return verdict_of_mpi(MPI_Recv(p, (int)s->parcel_bytes, MPI_BYTE, spread_neighbour(s, -1), 0,
                                   s->communicator, MPI_STATUS_IGNORE));
}

static ak_status pass_on(const spread_scan *s, const parcel *p) {
    return verdict_of_mpi(
        MPI_Send(p, (int)s->parcel_bytes, MPI_BYTE, spread_neighbour(s, 1), 0, s->communicator));
}

static ak_status first_of(ak_status a, ak_status b) {
    return a ? a : b;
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
static ak_status scan_to_total(const spread_scan *s, const ak_array *dst, ak_options options) {
    options.carry_out = spread_row(s, RESULT);
    s->total->has_values =
        !s->is_empty || options.init.type || options.carry_in.type || options.flags & AK_EXCLUSIVE;
    ak_status status = ak_scan(dst, s->src, s->op, &options);
    return status ? status : spread_transfer(s, RESULT, s->total, false);
}

/* The caller's carry_out may have any strides, so a scan of one value for each slice writes it. */
static ak_status finish(const spread_scan *s, const parcel *last) {
    if (!s->options.carry_out.type) return ak_sync(s->device);
    ak_array values = along_slices(s, RESULT);
    for (int axis = 0; axis < values.rank; axis++)
        if (is_scanned(s, axis)) values.shape[axis] = 1;
    ak_status status = spread_transfer(s, RESULT, last, true);
    if (!status)
        status =
            ak_scan(&values, &values, AK_LAST,
                    AK_WITH(.axis_mask = s->options.axis_mask, .carry_out = s->options.carry_out));
    return status ? status : ak_sync(s->device);
}

/* ---- One rank after another --------------------------------------------- */

ak_status spread_in_sequence(spread_scan *s) {
    ak_options options = s->options;
    ak_status status = receive(s, s->carry);
    if (!status && s->carry->has_values) {
        options.carry_in = spread_row(s, EARLIER);
        status = verdict_of_library(spread_transfer(s, EARLIER, s->carry, true));
    }
    if (!status) status = verdict_of_library(scan_to_total(s, s->dst, options));
    status = first_of(status, pass_on(s, s->total));
    return status ? status : verdict_of_library(finish(s, s->total));
}

/* ---- Sums, all ranks at once -------------------------------------------- */

/* Every rank but the first scans its part from nothing. Its results are then base + (error +
 * local): the base is the last result before the part, and the error is what rounding has lost from
 * that, too little to change it. */

static bool is_single(const spread_scan *s) {
    return s->options.acctype == AK_F32 || s->options.acctype == AK_C64;
}

static int64_t number_bytes(const spread_scan *s) {
    return is_single(s) ? sizeof(float) : sizeof(double);
}

static double sum_of(const spread_scan *s, double a, double b) {
    return is_single(s) ? (float)(a + b) : a + b;
}

static double number_at(const spread_scan *s, const parcel *p, int64_t byte) {
    float narrow;
    double wide;
    if (is_single(s)) return *(float *)memcpy(&narrow, p->values + byte, sizeof narrow);
    return *(double *)memcpy(&wide, p->values + byte, sizeof wide);
}

static void set_number(const spread_scan *s, parcel *p, int64_t byte, double value) {
    if (is_single(s))
        memcpy(p->values + byte, &(float){(float)value}, sizeof(float));
    else
        memcpy(p->values + byte, &value, sizeof value);
}

/* Takes the base and the error past a part with this total, by Knuth's two-sum. An error of zero is
 * -0, which changes no sign. */
static void add_total(const spread_scan *s, parcel *base, parcel *error, const parcel *total) {
    bool has_error = false;
    for (int64_t byte = 0; byte < s->row_bytes; byte += number_bytes(s)) {
        double a = number_at(s, base, byte);
        double b = sum_of(s, error->has_values ? number_at(s, error, byte) : -0.0,
                          number_at(s, total, byte));
        double sum = sum_of(s, a, b), b_taken = sum_of(s, sum, -a);
        double lost = sum_of(s, sum_of(s, a, -sum_of(s, sum, -b_taken)), sum_of(s, b, -b_taken));
        bool counts = isfinite(lost) && lost != 0;
        set_number(s, base, byte, sum);
        set_number(s, error, byte, counts ? lost : -0.0);
        has_error |= counts;
    }
    base->has_values = true;
    error->has_values = has_error;
}

static ak_status scan_from_nothing(const spread_scan *s, ak_array *local) {
    static const float minus_zero[2] = {-0.0F, -0.0F};
    ak_options options = s->options;
    bool is_complex = options.acctype == AK_C64 || options.acctype == AK_C128;
    if (options.flags & AK_EXCLUSIVE)
        options.init = ak_scalar(is_complex ? AK_C64 : AK_F32, minus_zero);
    if (local->type != options.acctype) {
        size_t bytes = ak_type_size(options.acctype);
        for (int axis = 0; axis < local->rank; axis++) bytes *= (size_t)local->shape[axis];
        *local = ak_dense(s->device, options.acctype, NULL, s->dst->rank, s->dst->shape);
        ak_status status = ak_alloc(s->device, bytes, &local->data);
        if (status) return status;
    }
    return scan_to_total(s, local, options);
}

/* Along an axis past the rank every element is a slice of its own, and so gets its own carry_in. */
static ak_status add_to_each(const spread_scan *s, const ak_array *dst, const ak_array *src,
                             int row) {
    return ak_scan(dst, src, AK_ADD,
                   AK_WITH(.axis_mask = AK_AXIS(src->rank), .acctype = s->options.acctype,
                           .carry_in = along_slices(s, row)));
}

ak_status spread_float_sum(spread_scan *s) {
    parcel *base = s->carry, *error = s->received;
    ak_array local = *s->dst;
    ak_status status = verdict_of_library(s->place ? scan_from_nothing(s, &local)
                                                   : scan_to_total(s, s->dst, s->options));
    status = first_of(status, receive(s, base));
    status = first_of(status, receive(s, error));

    bool has_error = error->has_values;
    for (int64_t byte = 0; !base->has_values && byte < s->row_bytes; byte += number_bytes(s))
        set_number(s, base, byte, -0.0);
    if (!status) status = verdict_of_library(spread_transfer(s, EARLIER, base, true));
    if (!status && has_error) status = verdict_of_library(spread_transfer(s, LATER, error, true));
    if (s->total->has_values) add_total(s, base, error, s->total);
    status = first_of(status, pass_on(s, base));
    status = first_of(status, pass_on(s, error));

    ak_status added = AK_OK;
    if (!status && has_error) added = add_to_each(s, &local, &local, LATER);
    if (!status && !added && s->place) added = add_to_each(s, s->dst, &local, EARLIER);
    if (!status && !added) added = finish(s, base->has_values ? base : s->total);
    if (local.data != s->dst->data) ak_free(s->device, local.data);
    return first_of(status, verdict_of_library(added));
}
