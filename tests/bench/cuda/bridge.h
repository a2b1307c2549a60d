/* The tuner's test cases, for C++, which cannot include all of their headers. Functions that return
 * text return NULL, or the reason for a failure. */
#ifndef AKSCAN_BENCH_CUDA_BRIDGE_H
#define AKSCAN_BENCH_CUDA_BRIDGE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "verify/test_case.h"

typedef struct bridge_case bridge_case;

/* `call` is an object of a workload file. */
const char *bridge_open(const char *call, ak_device *device, bridge_case **result);
void bridge_close(bridge_case *self);

const char *bridge_record(bridge_case *self, const char *path);

/* Makes the arrays and the expected result. Where there is no oracle, that is one block's. */
const char *bridge_fill(bridge_case *self, bool is_unaligned);
test_case *bridge_data(const bridge_case *self);

/* Queues a copy of as many bytes as the call moves. */
ak_status bridge_copy(bridge_case *self, int way);

#ifdef __cplusplus
}
#endif
#endif
