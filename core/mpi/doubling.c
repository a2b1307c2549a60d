/* Each rank reduces its part, the ranks turn their totals into carries, and each scans its part
 * from its carry. */
#include <string.h>

#include "spread.h"

static ak_status combine(const spread_scan *s, const parcel *earlier, parcel *later) {
    if (!earlier->has_values) return AK_OK;
    if (!later->has_values) {
        memcpy(later, earlier, (size_t)s->parcel_bytes);
        return AK_OK;
    }
    ak_array pairs = ak_dense(s->device, s->options.acctype, s->rows, 2, (int64_t[]){2, s->slices});
    ak_array result = ak_vector(s->device, s->options.acctype, s->rows, s->slices);
    result.offset = RESULT * s->row_bytes;
    /* Only for these is a NaN total that of nothing but NaNs. */
    bool skips = s->op == AK_MIN || s->op == AK_MAX || s->op == AK_LAST;
    ak_status status = spread_transfer(s, EARLIER, earlier, true);
    if (!status) status = spread_transfer(s, LATER, later, true);
    if (!status)
        status = ak_reduce(&result, &pairs, s->op,
                           AK_WITH(.flags = skips ? s->options.flags & AK_SKIP_NAN : 0,
                                   .axis_mask = AK_AXIS(0), .context = s->options.context));
    return status ? status : spread_transfer(s, RESULT, later, false);
}

static ak_status reduce_part(spread_scan *s) {
    const ak_options *o = &s->options;
    ak_options options = {.size = sizeof options,
                          .flags = o->flags & ~(uint32_t)AK_EXCLUSIVE,
                          .axis_mask = o->axis_mask,
                          .acctype = o->acctype,
                          .map = o->map,
                          .extra = o->map ? o->extra : NULL,
                          .extra_count = o->map ? o->extra_count : 0,
                          .scale = o->scale,
                          .init = o->init,
                          .carry_in = o->carry_in,
                          .context = o->context};
    s->total->has_values = !s->is_empty || options.init.type || options.carry_in.type;
    if (!s->total->has_values) return AK_OK;
    ak_array totals = spread_row(s, RESULT);
    ak_status status = ak_reduce(&totals, s->src, s->op, &options);
    return verdict_of_library(status ? status : spread_transfer(s, RESULT, s->total, false));
}

/* In each round a rank's `total` doubles the ranks that it covers, and its `carry` takes the same
 * from before it. MPI_Exscan would do this, but it may call an operator on a thread of its own,
 * where ours has neither its context nor the caller's CUDA stream. */
static ak_status exchange(spread_scan *s) {
    int code = MPI_SUCCESS, bytes = (int)s->parcel_bytes;
    ak_status status = AK_OK;
    for (int64_t distance = 1; !code && distance < s->size; distance *= 2) {
        int later = spread_neighbour(s, distance), earlier = spread_neighbour(s, -distance);
        code = MPI_Sendrecv(s->total, bytes, MPI_BYTE, later, 0, s->received, bytes, MPI_BYTE,
                            earlier, 0, s->communicator, MPI_STATUS_IGNORE);
        if (code || earlier == MPI_PROC_NULL) continue;
        if (!status) status = combine(s, s->received, s->carry);
        if (!status && later != MPI_PROC_NULL) status = combine(s, s->received, s->total);
    }
    return code ? verdict_of_mpi(code) : verdict_of_library(status);
}

static ak_status scan_part(spread_scan *s) {
    ak_status status = AK_OK;
    if (s->carry->has_values) {
        s->options.carry_in = spread_row(s, RESULT);
        status = spread_transfer(s, RESULT, s->carry, true);
    }
    if (!status) status = ak_scan(s->dst, s->src, s->op, &s->options);
    return verdict_of_library(status ? status : ak_sync(s->device));
}

ak_status spread_by_doubling(spread_scan *s) {
    ak_status status = s->place < s->size - 1 ? reduce_part(s) : AK_OK; /* None needs the last. */
    status = verdict_share(status, s->communicator);
    if (!status) status = verdict_share(exchange(s), s->communicator);
    return status ? status : verdict_share(scan_part(s), s->communicator);
}
