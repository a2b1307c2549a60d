/* The total of each segment between offsets: a segmented scan into a buffer, of which the results
 * at the ends are kept. Each is stored by the block that has its last element in scan order. */
#include "../job.h"

#include <string.h>

typedef struct {
    host_block segments;
    int64_t rows[HOST_MOST_PICKED]; /* Of the block's results; 0 for an empty segment. */
    int64_t empties[HOST_MOST_PICKED], empty_count;
} batch;

/* Ends the batch before the first segment that is another block's. */
static void find_ends(const host_job *job, const host_block *block, batch *found) {
    int64_t buffer[HOST_MOST_PICKED], length = job->call->length, at = 0;
    const int64_t *offsets =
        segments_offsets(job, found->segments.position, found->segments.rows + 1, buffer);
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
        strides_repeat(kept.bytes + (size_t)found->empties[at] * width * size, nothing, size,
                       found->segments.width);
    stage_store(job, role, &found->segments, kept.bytes);
}

static void store_segments(const host_job *job, const host_block *block, const block_room *room) {
    int64_t segments = job->call->offset_count - 1, length = job->call->length;
    int64_t least = job->plan->reverse ? length - block->position - block->rows : block->position;
    int64_t next = !least               ? 0
                   : job->plan->reverse ? segments_first_offset(job, least)
                                        : host_max(segments_first_offset(job, least + 1) - 1, 0);
    /* Few segments end in most blocks, so batches begin small. Their offsets must fit a buffer. */
    for (int64_t most = 16; next < segments; most = host_min(2 * most, HOST_MOST_PICKED - 1)) {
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

static void end_strip(const host_job *job, const host_block *tile, host_running *running) {
    (void)running;
    static const block_room no_results;
    if (!job->call->length) store_segments(job, tile, &no_results);
}

/* A segment that ends with the tile has its next one's head in the tile after. */
static bool passes_over(const host_job *job, const host_block *tile) {
    int64_t end = tile->position + tile->rows;
    int64_t cut = job->plan->reverse ? job->call->length - end : end;
    return segments_first_offset(job, cut) == segments_first_offset(job, cut + 1);
}

const host_sink sink_segments = {.scan = scan_segments,
                                 .fold = block_fold,
                                 .end_strip = end_strip,
                                 .passes_over = passes_over,
                                 .picks = true};
