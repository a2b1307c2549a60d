/* Each rank reduces its part, the ranks turn their totals into carries, and each scans its part
 * from its carry. */
#include <string.h>

#include "spread.h"

static void combine(spread_scan *s, const parcel *earlier, parcel *later) {
    if (!earlier->has_values) return;
    if (!later->has_values) {
        memcpy(later, earlier, (size_t)s->parcel_bytes);
        return;
    }
    ak_array pairs = ak_dense(s->device, s->options.acctype, s->rows, 2, (int64_t[]){2, s->slices});
    ak_array result = ak_vector(s->device, s->options.acctype, s->rows, s->slices);
    result.offset = RESULT * s->row_bytes;
    /* Only for these is a NaN total that of nothing but NaNs. */
    bool skips = s->op == AK_MIN || s->op == AK_MAX || s->op == AK_LAST;
    spread_transfer(s, EARLIER, earlier, true);
    spread_transfer(s, LATER, later, true);
    SPREAD_TRY(s, ak_reduce(&result, &pairs, s->op,
                            AK_WITH(.flags = skips ? s->options.flags & AK_SKIP_NAN : 0,
                                    .axis_mask = AK_AXIS(0), .context = s->options.context)));
    spread_transfer(s, RESULT, later, false);
}

static void reduce_part(spread_scan *s) {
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
    if (!s->total->has_values) return;
    ak_array totals = spread_row(s, RESULT);
    SPREAD_TRY(s, ak_reduce(&totals, s->src, s->op, &options));
    spread_transfer(s, RESULT, s->total, false);
}

/* In each round a rank's `total` doubles the ranks that it covers, and its `carry` takes the same
 * from before it. MPI_Exscan would do this, but it may call an operator on a thread of its own,
 * where ours has neither its context nor the caller's CUDA stream. */
static void exchange(spread_scan *s) {
    int code = MPI_SUCCESS, bytes = (int)s->parcel_bytes;
    for (int64_t distance = 1; !code && distance < s->size; distance *= 2) {
        int later = spread_neighbour(s, distance), earlier = spread_neighbour(s, -distance);
        code = MPI_Sendrecv(s->total, bytes, MPI_BYTE, later, 0, s->received, bytes, MPI_BYTE,
                            earlier, 0, s->communicator, MPI_STATUS_IGNORE);
        if (!verdict_of_mpi(s, code) || earlier == MPI_PROC_NULL) continue;
        combine(s, s->received, s->carry);
        if (later != MPI_PROC_NULL) combine(s, s->received, s->total);
    }
}

void spread_by_doubling(spread_scan *s) {
    if (s->place < s->size - 1) reduce_part(s); /* None needs the last. */
    if (!verdict_share(s)) return;
    exchange(s);
    if (!verdict_share(s)) return;
    spread_start_from_carry(s);
    SPREAD_TRY(s, ak_scan(s->dst, s->src, s->op, &s->options));
    SPREAD_TRY(s, ak_sync(s->device));
    verdict_share(s);
}
