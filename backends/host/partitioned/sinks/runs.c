/* The total of each run of keys or heads: a segmented scan into a buffer, of which the results at
 * the ends are kept. Each is stored by the block that has the head of the next. */
#include "../job.h"

static void store_runs(const host_job *job, int64_t first, int64_t count, const void *values,
                       const int64_t *positions) {
    stage_store_entries(job, ROLE_DST, first, count, values);
    stage_store_entries(job, ROLE_INDICES, first, count, positions);
}

static void store_run(const host_job *job, host_running *running) {
    running_round(job, 1, running, running);
    int64_t position =
        job->plan->pairing ? host_max(*(int64_t *)running_base(job, running), -1) : 0;
    store_runs(job, running->count, 1, running->values, &position);
}

static void scan_runs(const host_job *job, const host_block *block, host_running *running,
                      const host_prefetch *prefetch) {
    block_room room;
    host_buffer buffer;
    host_running before = {.values = buffer.bytes};
    running_round(job, 1, &before, running);
    if (!block->position) stage_pick(job, ROLE_KEYS_OUT, 0, ROLE_KEYS, &block->position, 1);
    const uint8_t *heads = block_scan_aside(job, block, running, prefetch, &room);
    if (!heads) return;

    int64_t starts[HOST_MOST_PICKED];
    int64_t count = (int64_t)job->plan->isa->moves->compact(starts, heads, (size_t)block->rows,
                                                            block->position, (uintptr_t)heads, 0);
    stage_pick(job, ROLE_KEYS_OUT, running->count + 1, ROLE_KEYS, starts, count);
    int64_t skipped = *heads; /* That run ended in the block before. */
    if (skipped) store_run(job, &before);
    for (int64_t at = 0; at < count; at++) starts[at] -= block->position + 1;
    char *values = room.inputs.elements.bytes; /* These two are free by now. */
    int64_t *positions = (int64_t *)buffer.bytes;
    stage_gather(values, room.results.bytes, job->plan->size, starts + skipped, count - skipped);
    if (job->plan->pairing)
        stage_gather(positions, room.inputs.beside.bytes, sizeof *positions, starts + skipped,
                     count - skipped);
    store_runs(job, running->count + skipped, count - skipped, values, positions);
    running->count += count;
}

static void end_strip(const host_job *job, const host_block *tile, host_running *running) {
    if (job->call->length) {
        store_run(job, running);
        running->count++;
    }
    sink_matches.end_strip(job, tile, running);
}

static bool passes_over(const host_job *job, const host_block *tile) {
    (void)job, (void)tile;
    return true;
}

const host_sink sink_runs = {.scan = scan_runs,
                             .fold = block_fold,
                             .end_strip = end_strip,
                             .passes_over = passes_over,
                             .picks = true,
                             .counts = true};
