/* One rank's share of a scan across ranks, and the ways of running it. */
#ifndef SPREAD_H
#define SPREAD_H

#include <stdbool.h>

#include "akscan_mpi.h"

/* What travels between ranks: one running value for each slice. An operator need not have a
 * neutral element, so empty ranks send a parcel that says it has none. */
typedef struct {
    unsigned char has_values;
    _Alignas(double) unsigned char values[];
} parcel;

/* Rows of running values on the arrays' device, where the operator is known to compile. */
enum { EARLIER, LATER, RESULT, ROW_COUNT };

typedef struct {
    const ak_array *dst, *src;
    ak_op op;
    ak_options options; /* With the running type filled in. */
    ak_device *device;
    int32_t carry_rank;
    int64_t carry_shape[AK_MAX_RANK];
    int64_t slices, row_bytes, parcel_bytes;
    bool is_empty;
    void *rows;
    MPI_Comm communicator; /* Our own, so that our messages never meet the program's. */
    int rank, size;
    int place; /* The rank, counted in scan order. */
    parcel *total, *carry, *received;
    ak_status status; /* Of this rank's first failure, until the ranks have shared theirs. */
} spread_scan;

ak_array spread_row(const spread_scan *s, int row);
void spread_transfer(spread_scan *s, int row, const parcel *p, bool to_device);
void spread_start_from_carry(spread_scan *s); /* Makes it the carry_in, if it has values. */

/* The rank that is so many places later in scan order, or MPI_PROC_NULL. */
int spread_neighbour(const spread_scan *s, int64_t distance);

/* Each of these is collective, and sends all of its messages even after a failure, so that no rank
 * is left waiting. It ends by sharing the verdict. */
void spread_by_doubling(spread_scan *s);
void spread_in_sequence(spread_scan *s);
void spread_float_sum(spread_scan *s);

/* ---- verdict.c ---- */

/* These note a failure of this rank, if it is the first, and return whether all is still well. */
bool verdict_fail(spread_scan *s, ak_status status, const char *message);
bool verdict_of_mpi(spread_scan *s, int code);

/* Makes a call of the library, unless this rank has failed already. */
#define SPREAD_TRY(s, call) ((void)((s)->status || verdict_of_library(s, call)))
bool verdict_of_library(spread_scan *s, ak_status status);

/* Collective: every rank gets the status and message of the lowest rank that failed. */
bool verdict_share(spread_scan *s);

#endif
