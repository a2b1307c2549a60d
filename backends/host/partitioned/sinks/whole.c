/* The sinks that take running values as they come: each of them, or the last of each slice. */
#include "../job.h"

static host_block round_last_row(const host_job *job, const host_block *tile,
                                 host_running *running) {
    host_block row = job_first_row(tile);
    running_round(job, row.width, running, running);
    if (!running->present) running_fill(job, row.width, running, job->neutral);
    return row;
}

static void store_carries(const host_job *job, const host_block *tile, host_running *running) {
    if (!job->plan->formats[ROLE_CARRY_OUT].given) return;
    host_block row = round_last_row(job, tile, running);
    stage_store(job, ROLE_CARRY_OUT, &row, running->values);
}

static void store_totals(const host_job *job, const host_block *tile, host_running *running) {
    store_carries(job, tile, running);
    host_block row = round_last_row(job, tile, running);
    stage_store(job, ROLE_DST, &row, running->values);
    if (job->plan->pairing != PAIRED_POSITION) return;
    int64_t *positions = running_base(job, running);
    for (int64_t at = 0; at < row.width; at++) positions[at] = host_max(positions[at], -1);
    stage_store(job, ROLE_INDICES, &row, positions);
}

const host_sink sink_each_element = {.scan = block_scan,
                                     .fold = block_fold,
                                     .scan_and_fold = block_scan_and_fold,
                                     .end_strip = store_carries,
                                     .stores_each = true};

const host_sink sink_total = {.fold = block_fold, .end_strip = store_totals};
