/* One rank's share of a scan across ranks, and the ways of running it. */
#ifndef SPREAD_H
#define SPREAD_H

#include <stdbool.h>

#include "akscan_mpi.h"

/* What travels between ranks: one running value for each slice. An operator need not have a
 * neutral element, so empty ranks send a parcel that says it has none. */
typedef struct {
    unsigned char has_values;
    unsigned char values[];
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
} spread_scan;

ak_array spread_row(const spread_scan *s, int row);
ak_status spread_transfer(const spread_scan *s, int row, const parcel *p, bool to_device);

/* The rank that is so many places later in scan order, or MPI_PROC_NULL. */
int spread_neighbour(const spread_scan *s, int64_t distance);

/* Each of these is collective, and sends all of its messages even after a failure, so that no rank
 * is left waiting. */
ak_status spread_by_doubling(spread_scan *s);
ak_status spread_in_sequence(spread_scan *s);
ak_status spread_float_sum(spread_scan *s);

/* ---- verdict.c ---- */

/* These record a failure of this rank, and return its status. */
ak_status verdict_fail(ak_status status, const char *message);
ak_status verdict_of_library(ak_status status);
ak_status verdict_of_mpi(int code);

/* Collective: every rank gets the status and message of the lowest rank that failed. */
ak_status verdict_share(ak_status mine, MPI_Comm communicator);

#endif
