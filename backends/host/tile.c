/* Takes tiles block by block, and strips tile by tile. */
#include "job.h"

#include <string.h>

static host_block first_row(const host_block *tile) {
    return (host_block){.slice = tile->slice, .width = tile->width, .rows = 1};
}

void tile_begin_strip(const host_job *job, const host_block *tile, host_running *running) {
    *running = (host_running){.values = running->values};
    if (job->plan->formats[ROLE_CARRY_IN].given) {
        host_block row = first_row(tile);
        const void *carries = stage_load(job, ROLE_CARRY_IN, &row, running->values);
        memmove(running->values, carries, (size_t)row.width * job->plan->size);
        running->present = true;
    } else if (job->init) {
        running_fill(job, tile->width, running, job->init);
    } else if (job->plan->operation == HOST_FINDALL) {
        running_fill(job, 1, running, &(int64_t){0});
    }
}

void tile_end_strip(const host_job *job, const host_block *tile, host_running *running) {
    bool reduces = job->plan->operation == HOST_REDUCE;
    bool carries = job->plan->formats[ROLE_CARRY_OUT].given;
    if (!reduces && !carries) return;
    host_block row = first_row(tile);
    running_round(job, row.width, running, running);
    if (!running->present) running_fill(job, row.width, running, job->neutral);
    if (reduces) stage_store(job, ROLE_DST, &row, running->values);
    if (carries) stage_store(job, ROLE_CARRY_OUT, &row, running->values);
}

static const host_block *block_at(const host_job *job, const host_block *tile, int64_t row,
                                  host_block *block) {
    if (!tile || row >= tile->rows) return NULL;
    *block = (host_block){tile->slice, tile->width, tile->position + row,
                          host_min(job->block_rows, tile->rows - row)};
    return block;
}

/* Kernels that read the source itself keep a little ahead. Staging reads a block at once, so then
 * the whole of the next is fetched. */
static host_prefetch source_after(const host_job *job, const host_block *block,
                                  const host_block *upcoming) {
    if (job->direct) {
        /* With no stores to share the memory's queues, a short lead is faster. A fold that keeps
         * its order reads several lines at once, and needs more. */
        size_t lead = job->plan->operation != HOST_REDUCE ? HOST_PREFETCH_BYTES
                      : job->plan->reorders               ? 512
                                                          : 1536;
        bool turns = upcoming && (size_t)block->rows * job->plan->size >= HOST_PREFETCH_BYTES;
        return (host_prefetch){stage_extent(job, ROLE_SRC, block) + lead,
                               turns ? stage_extent(job, ROLE_SRC, upcoming) : 0};
    }
    host_block next = upcoming ? *upcoming : *block;
    if (!upcoming) next.position += block->rows;
    if (next.position >= job->call->length) {
        next.position = 0;
        next.slice += block->width;
        if (next.slice >= job->call->slices) return (host_prefetch){0};
    }
    next.rows = host_min(job->block_rows, job->call->length - next.position);
    return (host_prefetch){.ahead = stage_extent(job, ROLE_SRC, &next)};
}

/* The two tiles advance together, the scanned one from the cache and the folded one from memory.
 * So memory is read and written at the same time, as in a copy. */
void tile_pass(const host_job *job, const host_block *scanned, host_running *running,
               const host_block *folded, host_running *total, const host_block *upcoming) {
    if (folded) *total = (host_running){.values = total->values};
    int64_t scan_rows = scanned ? scanned->rows : 0, fold_rows = folded ? folded->rows : 0;
    for (int64_t row = 0; row < scan_rows || row < fold_rows; row += job->block_rows) {
        host_block blocks[2];
        const host_block *scan = block_at(job, scanned, row, &blocks[0]);
        const host_block *fold = block_at(job, folded, row, &blocks[1]);
        bool is_last = row + job->block_rows >= fold_rows;
        (job->plan->operation == HOST_FINDALL ? findall_pass : block_pass)(
            job, scan, running, fold, total,
            source_after(job, fold ? fold : scan, is_last ? upcoming : NULL));
    }
    if (folded) running_round(job, folded->width, total, total);
    if (scanned && scanned->position + scan_rows == job->call->length)
        tile_end_strip(job, scanned, running);
}

void tile_walk_strip(const host_job *job, int64_t strip) {
    host_buffer buffers[2][2]; /* A wide row of sums fills one, and its bases another. */
    host_running running = {.values = buffers[0]}, total = {.values = buffers[1]};
    host_block tile = job_tile(job, strip, 0);
    tile_begin_strip(job, &tile, &running);

    bool reduces = job->plan->operation == HOST_REDUCE;
    for (int64_t index = 0; index < job->tiles; index++) {
        if (index) tile = job_tile(job, strip, index);
        if (reduces) {
            tile_pass(job, NULL, NULL, &tile, &total, NULL);
            if (tile.rows) running_join(job, tile.width, &running, &total);
        } else if (job->plan->exact || index == job->tiles - 1) {
            running_round(job, tile.width, &running, &running);
            tile_pass(job, &tile, &running, NULL, NULL, NULL);
        } else {
            /* The next tile begins from this one's total, not from where its scan ends. */
            host_running copy = {.values = buffers[1][1].bytes};
            running_round(job, tile.width, &copy, &running);
            tile_pass(job, &tile, &copy, &tile, &total, NULL);
            running_join(job, tile.width, &running, &total);
        }
    }
    if (reduces) tile_end_strip(job, &tile, &running);
}
