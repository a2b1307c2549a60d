/* What is settled about a problem before its arrays are seen. */
#ifndef AKSCAN_HOST_PLAN_H
#define AKSCAN_HOST_PLAN_H

#include "kernels.h"

/* Data passes through buffers of this size, which stay in the first-level cache. */
enum { HOST_BLOCK_BYTES = 8192 };

/* How the elements of a view become those that kernels work on, or for an output the reverse. */
typedef struct {
    bool given, is_index;
    size_t size, staged_size;
    host_convert *convert, *reverse; /* Or NULL. */
} host_format;

struct host_plan {
    host_operation operation;
    const host_isa *isa;
    host_format formats[ROLE_EXTRA];
    size_t size; /* Of a running value. */

    const host_vector_kernels *vector; /* Or NULL. */
    host_serial_kernel *serial;
    host_callback callback;
    host_scale *scale;
    host_mark *mark;
    const void *neutral; /* NULL for a callback. */

    bool exclusive, reverse, segmented;
    bool exact;  /* Grouping changes no bit. */
    bool costly; /* The operator, not memory, sets the pace. */
    bool plain;  /* A scan that needs nothing of the job but one vector kernel. */

    /* The settings, in elements. */
    int64_t block_length, tile_length, thread_length, stream_length;
};

#endif
