/* Moves running values between a rank's device and its messages. */
#include "spread.h"

ak_array spread_row(const spread_scan *s, int row) {
    ak_array values =
        ak_dense(s->device, s->options.acctype, s->rows, s->carry_rank, s->carry_shape);
    values.offset = row * s->row_bytes;
    return values;
}

/* As bytes, because a parcel may not be aligned for the type. */
void spread_transfer(spread_scan *s, int row, const parcel *p, bool to_device) {
    ak_array here = ak_vector(NULL, AK_U8, p->values, s->row_bytes);
    ak_array there = ak_vector(s->device, AK_U8, s->rows, s->row_bytes);
    there.offset = row * s->row_bytes;
    SPREAD_TRY(s, to_device ? ak_copy(&there, &here) : ak_copy(&here, &there));
}

void spread_start_from_carry(spread_scan *s) {
    if (!s->carry->has_values) return;
    s->options.carry_in = spread_row(s, EARLIER);
    spread_transfer(s, EARLIER, s->carry, true);
}

int spread_neighbour(const spread_scan *s, int64_t distance) {
    int64_t rank = s->rank + (s->options.flags & AK_REVERSE ? -distance : distance);
    return rank >= 0 && rank < s->size ? (int)rank : MPI_PROC_NULL;
}
