/* Turns a failure on any rank into the same failure on all of them, so that none waits for ever. */
#include "spread.h"

#include <limits.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 4096 };

static _Thread_local char latest[MESSAGE_BYTES + sizeof "rank 2147483647: "];

const char *ak_mpi_error(void) {
    return latest;
}

bool verdict_fail(spread_scan *s, ak_status status, const char *message) {
    if (!s->status) (void)snprintf(latest, sizeof latest, "%s", message);
    if (!s->status) s->status = status;
    return false;
}

bool verdict_of_library(spread_scan *s, ak_status status) {
    return status ? verdict_fail(s, status, ak_error()) : !s->status;
}

bool verdict_of_mpi(spread_scan *s, int code) {
    if (code == MPI_SUCCESS) return !s->status;
    char text[MPI_MAX_ERROR_STRING] = "an MPI call failed";
    MPI_Error_string(code, text, &(int){0});
    return verdict_fail(s, AK_ERR_DEVICE, text);
}

bool verdict_share(spread_scan *s) {
    int candidate = s->status ? s->rank : INT_MAX, culprit;
    int code = MPI_Allreduce(&candidate, &culprit, 1, MPI_INT, MPI_MIN, s->communicator);
    if (code || culprit == INT_MAX) return verdict_of_mpi(s, code);

    struct {
        ak_status status;
        char message[MESSAGE_BYTES];
    } verdict = {s->status, ""};
    (void)snprintf(verdict.message, MESSAGE_BYTES, "%.*s", MESSAGE_BYTES - 1, latest);
    code = MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, culprit, s->communicator);
    if (code) return verdict_of_mpi(s, code);
    (void)snprintf(latest, sizeof latest, "rank %d: %s", culprit, verdict.message);
    s->status = verdict.status;
    return false;
}
