/* Runs a plan: on the host, on a device, or on a device over the host's memory. */
#ifndef AKSCAN_RUN_H
#define AKSCAN_RUN_H

#include "plan.h"

/* The bytes that a caller's workspace must have. They also do for shorter vectors. */
size_t run_workspace_bytes(const plan *self, const call *subject);

typedef struct {
    host_reservation *host; /* At most one of these. */
    workspace_area *device;
} run_reservation;

/* Has the runner keep enough scratch that the call will not allocate, until the release. */
ak_status run_reserve(const plan *self, const call *subject, run_reservation *result);
void run_release(const plan *self, run_reservation reserved);

/* The call's memory has been checked. */
ak_status run_plan(const plan *self, call *subject);

#endif
