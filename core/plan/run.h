/* Runs a plan: on the host, on a device, or on a device over the host's memory. */
#ifndef AKSCAN_RUN_H
#define AKSCAN_RUN_H

#include "plan.h"

/* The bytes that a caller's workspace must have. They also do for shorter vectors. */
size_t run_workspace_bytes(const plan *self, const call *subject);

/* Makes the runner's own workspace large enough, so that the call will not allocate. */
ak_status run_reserve(const plan *self, const call *subject);

/* The call's memory has been checked. */
ak_status run_plan(const plan *self, call *subject);

#endif
