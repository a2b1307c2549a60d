/* A scan across ranks: each reduces its part, the ranks turn their totals into carries, and each
 * scans its part from its carry. This file uses only the public API. */
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "verdict.h"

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
    int64_t slices, row_bytes;
    bool is_empty;
    void *rows;
    parcel *total, *carry, *received;
} spread_scan;

/* ---- Preparing ---------------------------------------------------------- */

/* Planning checks the call, and compiles it, before any rank has written. */
static ak_status check(spread_scan *s, const ak_options *options) {
    ak_plan *plan = NULL;
    ak_status status = ak_plan_create(AK_SCAN, s->dst, s->src, s->op, options, &plan);
    if (status) return verdict_of_library(status);
    if (options)
        memcpy(&s->options, options,
               options->size < sizeof *options ? options->size : sizeof *options);
    s->options.size = sizeof s->options;
    s->options.acctype = ak_plan_acctype(plan);
    ak_plan_destroy(plan);

    if (s->options.heads.type || s->options.keys.type || s->options.offsets.type)
        return verdict_fail(AK_ERR_ARGUMENT, "ak_mpi_scan takes no heads, keys or offsets; "
                                             "put a flag in a custom type to scan segments");
    if (s->options.indices.type)
        return verdict_fail(AK_ERR_ARGUMENT, "ak_mpi_scan takes no indices");
    if (s->options.queue)
        return verdict_fail(AK_ERR_ARGUMENT, "ak_mpi_scan takes no queue; use ak_device_adopt");
    return AK_OK;
}

static ak_status allocate(spread_scan *s) {
    uint32_t mask = s->options.axis_mask;
    s->device = s->dst->device ? s->dst->device : s->src->device;
    s->slices = 1;
    for (int axis = 0; axis < s->src->rank; axis++) {
        int64_t extent = s->src->shape[axis];
        s->is_empty |= extent == 0;
        if (mask && !(mask & AK_AXIS(axis))) s->slices *= s->carry_shape[s->carry_rank++] = extent;
    }
    int64_t size = (int64_t)ak_type_size(s->options.acctype);
    if (s->slices >= INT_MAX / size)
        return verdict_fail(AK_ERR_UNSUPPORTED, "the carries of so many slices pass MPI's limit of "
                                                "2 GiB; scan fewer slices in one call");
    s->row_bytes = s->slices * size;
    s->total = calloc(1, sizeof(parcel) + (size_t)s->row_bytes);
    s->carry = calloc(1, sizeof(parcel) + (size_t)s->row_bytes);
    s->received = calloc(1, sizeof(parcel) + (size_t)s->row_bytes);
    if (!s->total || !s->carry || !s->received)
        return verdict_fail(AK_ERR_MEMORY, "no memory for the carries");
    return verdict_of_library(ak_alloc(s->device, ROW_COUNT * (size_t)s->row_bytes, &s->rows));
}

/* Custom types and operators are numbered by each process, so their numbers prove nothing. */
static ak_status check_agreement(const spread_scan *s, MPI_Comm communicator) {
    static const char *const complaints[] = {
        "the ranks pass different operators",
        "the ranks differ in AK_EXCLUSIVE or AK_REVERSE or AK_SKIP_NAN",
        "the ranks differ in their running type; set acctype",
        "the ranks differ in their number of slices",
    };
    enum { FACTS = sizeof complaints / sizeof *complaints };
    ak_type type = s->options.acctype;
    int64_t mine[2 * FACTS] = {s->op <= AK_LAST ? s->op : 0,
                               s->options.flags & (AK_EXCLUSIVE | AK_REVERSE | AK_SKIP_NAN),
                               type <= AK_C128 ? type : -(int64_t)ak_type_size(type), s->slices};
    int64_t most[2 * FACTS];
    for (int k = 0; k < FACTS; k++) mine[FACTS + k] = -mine[k];
    int code = MPI_Allreduce(mine, most, 2 * FACTS, MPI_INT64_T, MPI_MAX, communicator);
    for (int k = 0; !code && k < FACTS; k++)
        if (most[k] != -most[FACTS + k]) return verdict_fail(AK_ERR_ARGUMENT, complaints[k]);
    return verdict_of_mpi(code);
}

/* ---- Rows and parcels --------------------------------------------------- */

static ak_array result_row(const spread_scan *s) {
    ak_array row = ak_dense(s->device, s->options.acctype, s->rows, s->carry_rank, s->carry_shape);
    row.offset = RESULT * s->row_bytes;
    return row;
}

/* As bytes, because a parcel is not aligned for the type. */
static ak_status transfer(const spread_scan *s, int row, const parcel *p, bool to_device) {
    ak_array here = ak_vector(NULL, AK_U8, p->values, s->row_bytes);
    ak_array there = ak_vector(s->device, AK_U8, s->rows, s->row_bytes);
    there.offset = row * s->row_bytes;
    return to_device ? ak_copy(&there, &here) : ak_copy(&here, &there);
}

static ak_status combine(const spread_scan *s, const parcel *earlier, parcel *later) {
    if (!earlier->has_values) return AK_OK;
    if (!later->has_values) {
        memcpy(later, earlier, sizeof(parcel) + (size_t)s->row_bytes);
        return AK_OK;
    }
    ak_array pairs = ak_dense(s->device, s->options.acctype, s->rows, 2, (int64_t[]){2, s->slices});
    ak_array result = ak_vector(s->device, s->options.acctype, s->rows, s->slices);
    result.offset = RESULT * s->row_bytes;
    /* Only for these is a NaN total that of nothing but NaNs. */
    bool skips = s->op == AK_MIN || s->op == AK_MAX || s->op == AK_LAST;
    ak_status status = transfer(s, EARLIER, earlier, true);
    if (!status) status = transfer(s, LATER, later, true);
    if (!status)
        status = ak_reduce(&result, &pairs, s->op,
                           AK_WITH(.flags = skips ? s->options.flags & AK_SKIP_NAN : 0,
                                   .axis_mask = AK_AXIS(0), .context = s->options.context));
    return status ? status : transfer(s, RESULT, later, false);
}

/* ---- The three steps ---------------------------------------------------- */

static ak_status reduce_part(spread_scan *s, bool is_first) {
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
    /* An exclusive sum starts from +0, which a part of all -0 would otherwise lose. */
    static const uint8_t zero = 0;
    if (is_first && s->op == AK_ADD && o->flags & AK_EXCLUSIVE && !o->init.type)
        options.init = ak_scalar(AK_BOOL, &zero);

    s->total->has_values = !s->is_empty || options.init.type || options.carry_in.type;
    if (!s->total->has_values) return AK_OK;
    ak_array totals = result_row(s);
    ak_status status = ak_reduce(&totals, s->src, s->op, &options);
    return verdict_of_library(status ? status : transfer(s, RESULT, s->total, false));
}

/* In each round a rank's `total` doubles the ranks that it covers, and its `carry` takes the same
 * from before it. MPI_Exscan would do this, but it may call an operator on a thread of its own,
 * where ours has neither its context nor the caller's CUDA stream. After a failure the rounds go
 * on, so that no rank is left waiting. */
static ak_status exchange(spread_scan *s, MPI_Comm communicator, int rank, int size) {
    MPI_Comm own; /* Our messages must not meet the program's. */
    int code = MPI_Comm_dup(communicator, &own), bytes = (int)(sizeof(parcel) + s->row_bytes);
    if (code) return verdict_of_mpi(code);
    ak_status status = AK_OK;
    for (int64_t distance = 1; !code && distance < size; distance *= 2) {
        int higher = rank + distance < size ? (int)(rank + distance) : MPI_PROC_NULL;
        int lower = rank >= distance ? (int)(rank - distance) : MPI_PROC_NULL;
        bool reverse = s->options.flags & AK_REVERSE;
        int later = reverse ? lower : higher, earlier = reverse ? higher : lower;
        code = MPI_Sendrecv(s->total, bytes, MPI_BYTE, later, 0, s->received, bytes, MPI_BYTE,
                            earlier, 0, own, MPI_STATUS_IGNORE);
        if (code || earlier == MPI_PROC_NULL) continue;
        if (!status) status = combine(s, s->received, s->carry);
        if (!status && later != MPI_PROC_NULL) status = combine(s, s->received, s->total);
    }
    MPI_Comm_free(&own);
    return code ? verdict_of_mpi(code) : verdict_of_library(status);
}

static ak_status scan_part(spread_scan *s) {
    ak_status status = AK_OK;
    if (s->carry->has_values) {
        s->options.carry_in = result_row(s);
        status = transfer(s, RESULT, s->carry, true);
    }
    if (!status) status = ak_scan(s->dst, s->src, s->op, &s->options);
    return verdict_of_library(status ? status : ak_sync(s->device));
}

/* ---- The call ----------------------------------------------------------- */

static ak_status check_communicator(MPI_Comm communicator) {
    int started = 0, ended = 0, joins_two_groups = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return verdict_fail(AK_ERR_ARGUMENT, "call ak_mpi_scan between MPI_Init and MPI_Finalize");
    if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (communicator == MPI_COMM_NULL || joins_two_groups)
        return verdict_fail(AK_ERR_ARGUMENT, "the communicator is null or joins two groups; "
                                             "pass an intracommunicator such as MPI_COMM_WORLD");
    return AK_OK;
}

ak_status ak_mpi_scan(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options,
                      MPI_Comm communicator) {
    ak_status status = check_communicator(communicator);
    if (status) return status;
    int rank = 0, size = 1;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);

    spread_scan s = {.dst = dst, .src = src, .op = op};
    status = check(&s, options);
    int place = s.options.flags & AK_REVERSE ? size - 1 - rank : rank;
    if (place > 0) s.options.init = s.options.carry_in = (ak_array){0};
    if (!status) status = allocate(&s);
    if (!status && place < size - 1)
        status = reduce_part(&s, place == 0); /* None needs the last. */

    bool ready = !status;
    status = verdict_share(status, communicator);
    if (ready && !status) status = check_agreement(&s, communicator);
    if (ready && !status)
        status = verdict_share(exchange(&s, communicator, rank, size), communicator);
    if (ready && !status) status = verdict_share(scan_part(&s), communicator);

    if (s.rows) ak_free(s.device, s.rows);
    free(s.total);
    free(s.carry);
    free(s.received);
    return status;
}
