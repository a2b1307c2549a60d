/* Turns a failure on any rank into the same failure on all of them, so that none waits for ever. */
#include "spread.h"

#include <limits.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 4096 };

static _Thread_local char latest[MESSAGE_BYTES + sizeof "rank 2147483647: "];

const char *ak_mpi_error(void) {
    return latest;
}

ak_status verdict_fail(ak_status status, const char *message) {
    (void)snprintf(latest, sizeof latest, "%s", message);
    return status;
}

ak_status verdict_of_library(ak_status status) {
    return status ? verdict_fail(status, ak_error()) : AK_OK;
}

ak_status verdict_of_mpi(int code) {
    if (code == MPI_SUCCESS) return AK_OK;
    char text[MPI_MAX_ERROR_STRING] = "an MPI call failed";
    int length;
    MPI_Error_string(code, text, &length);
    return verdict_fail(AK_ERR_DEVICE, text);
}

ak_status verdict_share(ak_status mine, MPI_Comm communicator) {
    int rank = 0, culprit;
    int code = MPI_Comm_rank(communicator, &rank);
    int candidate = mine ? rank : INT_MAX;
    if (!code) code = MPI_Allreduce(&candidate, &culprit, 1, MPI_INT, MPI_MIN, communicator);
    if (code || culprit == INT_MAX) return verdict_of_mpi(code);

    struct {
        ak_status status;
        char message[MESSAGE_BYTES];
    } verdict = {mine, ""};
    (void)snprintf(verdict.message, MESSAGE_BYTES, "%.*s", MESSAGE_BYTES - 1, latest);
    code = MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, culprit, communicator);
    if (code) return verdict_of_mpi(code);
    (void)snprintf(latest, sizeof latest, "rank %d: %s", culprit, verdict.message);
    return verdict.status;
}
