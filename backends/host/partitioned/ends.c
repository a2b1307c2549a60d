/* Reductions of runs and of segments: a segmented scan into a buffer, of which the results at the
 * ends are kept. */
#include "job.h"

#include <string.h>

enum { MOST_ROWS = HOST_BLOCK_BYTES / sizeof(int64_t) };

/* ---- Runs. Each is stored by the block that has the head of the next. ---- */

static void store_runs(const host_job *job, int64_t first, int64_t count, const void *values,
                       const int64_t *positions) {
    count = host_min(count, job->call->capacity - first);
    if (count <= 0) return;
    if (job->plan->formats[ROLE_DST].given)
        stage_store_entries(job, ROLE_DST, first, count, values);
    if (job->plan->pairing) stage_store_entries(job, ROLE_INDICES, first, count, positions);
}

static void store_run(const host_job *job, host_running *running) {
    running_round(job, 1, running, running);
    int64_t position =
        job->plan->pairing ? host_max(*(int64_t *)running_base(job, running), -1) : 0;
    store_runs(job, running->count, 1, running->values, &position);
}

static void store_keys(const host_job *job, int64_t first, int64_t count, const int64_t *heads) {
    count = host_min(count, job->call->capacity - first);
    if (count > 0 && job->plan->formats[ROLE_KEYS_OUT].given)
        stage_pick(job, ROLE_KEYS_OUT, first, ROLE_KEYS, heads, count);
}

static void scan_runs(const host_job *job, const host_block *block, host_running *running,
                      const host_prefetch *prefetch) {
    block_room room;
    host_buffer buffer;
    host_running before = {.values = buffer.bytes};
    running_round(job, 1, &before, running);
    if (!block->position) store_keys(job, 0, 1, &block->position);
    const uint8_t *heads = block_scan_aside(job, block, running, prefetch, &room);
    if (!heads) return;

    int64_t starts[MOST_ROWS];
    int64_t count = (int64_t)job->plan->isa->moves->compact(starts, heads, (size_t)block->rows,
                                                            block->position, (uintptr_t)heads, 0);
    store_keys(job, running->count + 1, count, starts);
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

void runs_end_strip(const host_job *job, host_running *running) {
    if (!job->call->length) return;
    store_run(job, running);
    running->count++;
}

/* ---- Segments. Each is stored by the block that has its last element in scan order. ---- */

typedef struct {
    host_block segments;
    int64_t rows[MOST_ROWS]; /* Of the block's results; 0 for an empty segment. */
    int64_t empties[MOST_ROWS], empty_count;
} batch;

/* Ends the batch before the first segment that is another block's. */
static void find_ends(const host_job *job, const host_block *block, batch *found) {
    int64_t offsets[MOST_ROWS + 1], length = job->call->length, at = 0;
    stage_load_entries(job, ROLE_OFFSETS, found->segments.position, found->segments.rows, offsets);
    stage_load_entries(job, ROLE_OFFSETS, found->segments.position + found->segments.rows, 1,
                       offsets + found->segments.rows);
    for (found->empty_count = 0; at < found->segments.rows; at++) {
        int64_t from = host_min(host_max(offsets[at], 0), length);
        int64_t to = host_min(host_max(offsets[at + 1], 0), length);
        int64_t row = (job->plan->reverse ? length - from : to) - 1 - block->position;
        if (row >= block->rows || (row < 0 && block->position)) break;
        found->rows[at] = from < to ? row : 0;
        found->empties[found->empty_count] = at;
        found->empty_count += from >= to;
    }
    found->segments.rows = at;
}

static void store_ends(const host_job *job, grid_role role, const batch *found, const char *results,
                       const void *nothing) {
    size_t size = job->plan->formats[role].staged_size, width = (size_t)found->segments.width;
    host_buffer kept;
    if (!job->plan->formats[role].given || !found->segments.rows) return;
    stage_gather(kept.bytes, results, width * size, found->rows, found->segments.rows);
    for (int64_t at = 0; at < found->empty_count; at++)
        for (size_t column = 0; column < width; column++)
            memcpy(kept.bytes + ((size_t)found->empties[at] * width + column) * size, nothing,
                   size);
    stage_store(job, role, &found->segments, kept.bytes);
}

static void store_segments(const host_job *job, const host_block *block, const block_room *room) {
    int64_t segments = job->call->offset_count - 1, length = job->call->length;
    int64_t least = job->plan->reverse ? length - block->position - block->rows : block->position;
    int64_t next = !least               ? 0
                   : job->plan->reverse ? segments_first_offset(job, least)
                                        : host_max(segments_first_offset(job, least + 1) - 1, 0);
    /* Few segments end in most blocks, so batches begin small. */
    for (int64_t most = 16; next < segments; most *= most < MOST_ROWS ? 2 : 1) {
        batch found;
        int64_t count =
            host_min(host_min(most, job->plan->block_length / block->width), segments - next);
        found.segments = (host_block){block->slice, block->width, next, count};
        find_ends(job, block, &found);
        store_ends(job, ROLE_DST, &found, room->results.bytes,
                   job->init ? job->init : job->neutral);
        store_ends(job, ROLE_INDICES, &found, room->inputs.beside.bytes, &(int64_t){-1});
        if (found.segments.rows < count) return;
        next += count;
    }
}

static void scan_segments(const host_job *job, const host_block *block, host_running *running,
                          const host_prefetch *prefetch) {
    block_room room;
    block_scan_aside(job, block, running, prefetch, &room);
    store_segments(job, block, &room);
}

void segments_end_strip(const host_job *job, const host_block *tile) {
    static const block_room no_results;
    if (!job->call->length) store_segments(job, tile, &no_results);
}

/* ---- Both --------------------------------------------------------------- */

bool ends_lacking(const host_job *job, const host_block *tile, const host_running *total) {
    int64_t end = tile->position + tile->rows, length = job->call->length;
    if (total->restarts || total->is_lost || !tile->position || end == length) return false;
    if (job->plan->operation != HOST_SEGMENTS) return job->plan->operation == HOST_RUNS;
    int64_t cut = job->plan->reverse ? length - end : end; /* Its head is in the next tile. */
    return segments_first_offset(job, cut) == segments_first_offset(job, cut + 1);
}

static void fold(const host_job *job, const host_block *block, host_running *total,
                 const host_prefetch *prefetch) {
    block_combining.fold(job, block, total, prefetch);
}

static void scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                          const host_block *folded, host_running *total,
                          const host_prefetch *prefetch) {
    fold(job, folded, total, &(host_prefetch){0});
    (job->plan->operation == HOST_RUNS ? scan_runs : scan_segments)(job, scanned, running,
                                                                    prefetch);
}

const block_steps runs_ending = {scan_runs, fold, scan_and_fold};
const block_steps segments_ending = {scan_segments, fold, scan_and_fold};
