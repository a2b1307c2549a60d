/* What becomes of the running values: one table of steps for each kind of output, in sinks/. */
#ifndef AKSCAN_HOST_SINK_H
#define AKSCAN_HOST_SINK_H

#include "host/kernels.h"

typedef struct host_job host_job;
typedef struct host_block host_block;
typedef struct host_running host_running;

typedef void host_step(const host_job *job, const host_block *block, host_running *running,
                       const host_prefetch *prefetch);

typedef struct {
    /* A scan goes on from `running` and stores its results; a fold only adds to it. A sink
     * with no scan needs nothing but each slice's total. */
    host_step *scan, *fold;
    /* Both at once, where that is quicker; the two blocks may be the same one. Or NULL. */
    void (*scan_and_fold)(const host_job *job, const host_block *scanned, host_running *running,
                          const host_block *folded, host_running *total,
                          const host_prefetch *prefetch);
    /* Stores what is left after a strip's last block. */
    void (*end_strip)(const host_job *job, const host_block *tile, host_running *running);
    /* Whether a tile that has no head, and is neither first nor last, stores nothing. Or NULL. */
    bool (*passes_over)(const host_job *job, const host_block *tile);

    bool stores_each; /* Every element has a result, at its own place. */
    bool picks;       /* Only some have, and a block lists their positions. */
    bool counts;      /* They are counted, and carry_out gets their number. */
} host_sink;

extern const host_sink sink_each_element, sink_total, sink_matches, sink_runs, sink_segments;

#endif
