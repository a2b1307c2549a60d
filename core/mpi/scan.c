/* A scan across ranks: checks the call, and chooses how the ranks get their carries. This folder
 * uses only the public API. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "spread.h"

/* ---- Preparing ---------------------------------------------------------- */

/* Planning checks the call, and compiles it, before any rank has written. */
static bool check(spread_scan *s, const ak_options *options) {
    ak_plan *plan = NULL;
    if (!verdict_of_library(s, ak_plan_create(AK_SCAN, s->dst, s->src, s->op, options, &plan)))
        return false;
    if (options)
        memcpy(&s->options, options,
               options->size < sizeof *options ? options->size : sizeof *options);
    s->options.size = sizeof s->options;
    s->options.acctype = ak_plan_acctype(plan);
    ak_plan_destroy(plan);

    if (s->options.heads.type || s->options.keys.type || s->options.offsets.type)
        return verdict_fail(s, AK_ERR_ARGUMENT,
                            "ak_mpi_scan takes no heads, keys or offsets; "
                            "put a flag in a custom type to scan segments");
    if (s->options.indices.type || s->options.groups.type)
        return verdict_fail(s, AK_ERR_ARGUMENT, "ak_mpi_scan takes no indices or groups");
    if (s->options.queue)
        return verdict_fail(s, AK_ERR_ARGUMENT, "ak_mpi_scan takes no queue; use ak_device_adopt");
    return true;
}

static bool prepare(spread_scan *s) {
    uint32_t mask = s->options.axis_mask;
    s->device = s->dst->device ? s->dst->device : s->src->device;
    s->place = s->options.flags & AK_REVERSE ? s->size - 1 - s->rank : s->rank;
    if (s->place > 0) s->options.init = s->options.carry_in = (ak_array){0};
    s->slices = 1;
    for (int axis = 0; axis < s->src->rank; axis++) {
        int64_t extent = s->src->shape[axis];
        s->is_empty |= extent == 0;
        if (mask && !(mask & AK_AXIS(axis))) s->slices *= s->carry_shape[s->carry_rank++] = extent;
    }
    int64_t size = (int64_t)ak_type_size(s->options.acctype);
    if (s->slices > (INT_MAX - (int64_t)sizeof(parcel)) / size)
        return verdict_fail(s, AK_ERR_UNSUPPORTED,
                            "the carries of so many slices pass MPI's limit of "
                            "2 GiB; scan fewer slices in one call");
    s->row_bytes = s->slices * size;
    s->parcel_bytes = (int64_t)sizeof(parcel) + s->row_bytes;
    s->total = calloc(1, (size_t)s->parcel_bytes);
    s->carry = calloc(1, (size_t)s->parcel_bytes);
    s->received = calloc(1, (size_t)s->parcel_bytes);
    if (!s->total || !s->carry || !s->received)
        return verdict_fail(s, AK_ERR_MEMORY, "no memory for the carries");
    return verdict_of_library(s, ak_alloc(s->device, ROW_COUNT * (size_t)s->row_bytes, &s->rows));
}

/* Custom types and operators are numbered by each process, so their numbers prove nothing. */
static bool check_agreement(spread_scan *s) {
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
    int code = MPI_Allreduce(mine, most, 2 * FACTS, MPI_INT64_T, MPI_MAX, s->communicator);
    for (int k = 0; !code && k < FACTS; k++)
        if (most[k] != -most[FACTS + k]) return verdict_fail(s, AK_ERR_ARGUMENT, complaints[k]);
    return verdict_of_mpi(s, code);
}

/* ---- The call ----------------------------------------------------------- */

static bool check_communicator(spread_scan *s, MPI_Comm communicator) {
    int started = 0, ended = 0, joins_two_groups = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return verdict_fail(s, AK_ERR_ARGUMENT,
                            "call ak_mpi_scan between MPI_Init and MPI_Finalize");
    if (communicator != MPI_COMM_NULL) MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (communicator == MPI_COMM_NULL || joins_two_groups)
        return verdict_fail(s, AK_ERR_ARGUMENT,
                            "the communicator is null or joins two groups; "
                            "pass an intracommunicator such as MPI_COMM_WORLD");
    return true;
}

/* A reduction may round otherwise than a scan, and a part's own product may leave the range, so
 * neither gives a carry with which floats behave as a loop's do. */
static void run(spread_scan *s) {
    ak_type type = s->options.acctype;
    bool is_float = type == AK_F32 || type == AK_F64 || type == AK_C64 || type == AK_C128;
    int is_plain_sum = s->op == AK_ADD && !s->options.store, is_so_everywhere;
    if (!is_float || (s->op != AK_ADD && s->op != AK_MUL))
        spread_by_doubling(s);
    else if (verdict_of_mpi(s, MPI_Allreduce(&is_plain_sum, &is_so_everywhere, 1, MPI_INT, MPI_MIN,
                                             s->communicator)))
        (is_so_everywhere ? spread_float_sum : spread_in_sequence)(s);
}

ak_status ak_mpi_scan(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options,
                      MPI_Comm communicator) {
    spread_scan s = {.dst = dst, .src = src, .op = op};
    if (!check_communicator(&s, communicator) ||
        !verdict_of_mpi(&s, MPI_Comm_dup(communicator, &s.communicator)))
        return s.status;
    MPI_Comm_rank(communicator, &s.rank);
    MPI_Comm_size(communicator, &s.size);

    bool is_ready = check(&s, options) && prepare(&s);
    if (verdict_share(&s) && is_ready && check_agreement(&s)) run(&s);

    MPI_Comm_free(&s.communicator);
    if (s.rows) ak_free(s.device, s.rows);
    free(s.total);
    free(s.carry);
    free(s.received);
    return s.status;
}
