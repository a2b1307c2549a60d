/* A findall as a scan of counts: folding a block counts its matches, scanning it stores them. */
#include "../job.h"

static void count_matches(const host_job *job, const host_block *block, host_running *total,
                          const host_prefetch *prefetch) {
    (void)prefetch;
    host_buffer buffer;
    total->count += job_count_flags(stage_load(job, ROLE_SRC, block, buffer.bytes), block->rows);
}

static void store_matches(const host_job *job, const host_block *block, host_running *running,
                          const host_prefetch *prefetch) {
    uintptr_t ahead = prefetch->dense.at;
    if (running->count >= job->call->capacity) {
        count_matches(job, block, running, prefetch);
        return;
    }
    host_buffer buffer;
    const uint8_t *flags = stage_load(job, ROLE_SRC, block, buffer.bytes);
    int64_t positions[HOST_MOST_PICKED];
    size_t pace = ahead ? job->plan->formats[ROLE_SRC].size : 0;
    int64_t found = (int64_t)job->plan->isa->moves->compact(positions, flags, (size_t)block->rows,
                                                            block->position,
                                                            ahead ? ahead : (uintptr_t)flags, pace);
    stage_store_entries(job, ROLE_DST, running->count, found, positions);
    FOR_EACH_ROLE(column, job->plan->given >> ROLE_COLUMNS_OUT) {
        stage_pick(job, ROLE_COLUMNS_OUT + column, running->count, ROLE_COLUMNS + column, positions,
                   found);
    }
    running->count += found;
}

static void store_count(const host_job *job, const host_block *tile, host_running *running) {
    host_block row = job_first_row(tile);
    stage_store(job, ROLE_CARRY_OUT, &row, &running->count);
}

const host_sink sink_matches = {.scan = store_matches,
                                .fold = count_matches,
                                .end_strip = store_count,
                                .picks = true,
                                .counts = true};
