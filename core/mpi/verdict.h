/* Turns a failure on any rank into the same failure on all of them, so that none waits for ever. */
#ifndef VERDICT_H
#define VERDICT_H

#include "akscan_mpi.h"

void verdict_note(const char *message);

/* These record a failure of this rank, and return its status. */
static inline ak_status verdict_fail(ak_status status, const char *message) {
    verdict_note(message);
    return status;
}
ak_status verdict_of_library(ak_status status);
ak_status verdict_of_mpi(int code);

/* Collective: every rank gets the status and message of the lowest rank that failed. */
ak_status verdict_share(ak_status mine, MPI_Comm communicator);

#endif
