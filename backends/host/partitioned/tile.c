/* Takes tiles block by block, and strips tile by tile. */
#include "job.h"

#include <string.h>

void tile_begin_strip(const host_job *job, const host_block *tile, host_running *running) {
    *running = (host_running){.values = running->values};
    if (job->plan->formats[ROLE_CARRY_IN].given) {
        host_block row = job_first_row(tile);
        const void *carries = stage_load(job, ROLE_CARRY_IN, &row, running->values);
        memmove(running->values, carries, (size_t)row.width * job->plan->size);
        running_pair(job, row.width, running, -1);
        running->present = true;
    } else if (job->init) {
        running_fill(job, tile->width, running, job->init);
    }
}

bool tile_is_idle(const host_job *job, const host_block *tile, const host_running *total) {
    return job->sink.passes_over && !total->restarts && !total->is_lost && tile->position &&
           tile->position + tile->rows < job->call->length && job->sink.passes_over(job, tile);
}

bool tile_is_decided(const host_job *job, const host_running *running) {
    return job->plan->decisive >= 0 && job->strip_width == 1 && running->present &&
           *(const uint8_t *)running->values == job->plan->decisive;
}

static host_block block_at(const host_job *job, const host_block *tile, int64_t row) {
    return (host_block){tile->slice, tile->width, tile->position + row,
                        host_min(job->block_rows, tile->rows - row)};
}

/* Kernels that take a whole tile keep a little ahead of themselves. */
static host_reach just_ahead(const host_job *job, grid_role role, const host_block *block,
                             const host_block *upcoming) {
    /* With no stores to share the memory's queues, a short lead is faster. A fold that keeps its
     * order reads several lines at once, and needs more. */
    int64_t lead = job->sink.scan ? HOST_PREFETCH_BYTES : job->plan->reorders ? 512 : 1536;
    host_access access;
    bool turns = upcoming && block->rows * (int64_t)job->plan->formats[ROLE_SRC].size > 2 * lead;
    uintptr_t next = turns ? (uintptr_t)stage_direct(job, role, upcoming, &access) : 0;
    uintptr_t first = (uintptr_t)stage_direct(job, role, block, &access);
    int64_t way = access == HOST_REVERSED ? -1 : 1;
    return (host_reach){first + (uintptr_t)(way * lead), next,
                        way * block->rows * (int64_t)job->plan->formats[role].size};
}

/* Staging reads a block at once, so then the whole of the next is fetched. */
host_prefetch tile_prefetch_after(const host_job *job, const host_block *block,
                                  const host_block *upcoming) {
    host_prefetch prefetch = {0};
    role_set others =
        job->plan->given & (ROLE_BIT(ROLE_EXTRA) | ROLE_BIT(ROLE_HEADS) | ROLE_BIT(ROLE_KEYS));
    grid_role other = others ? (grid_role)__builtin_ctzll(others) : ROLE_SRC;
    if (job->form == FORM_DIRECT) {
        prefetch.dense = just_ahead(job, ROLE_SRC, block, upcoming);
        if (others) prefetch.other = just_ahead(job, other, block, upcoming);
        return prefetch;
    }
    host_block next = upcoming ? *upcoming : *block;
    if (!upcoming) next.position += block->rows;
    if (next.position >= job->call->length) {
        next.position = 0;
        next.slice += block->width;
        if (next.slice + next.width > job->call->slices) return prefetch;
    }
    next.rows = host_min(job->block_rows, job->call->length - next.position);
    host_reach all = stage_reach(job, ROLE_SRC, &next);
    int64_t dense = host_min(all.bytes, block->rows * block->width * (int64_t)job->plan->size);
    prefetch.dense = (host_reach){.at = all.at, .bytes = dense};
    prefetch.other =
        others ? stage_reach(job, other, &next)
               : (host_reach){.at = all.at + (uintptr_t)dense, .bytes = all.bytes - dense};
    return prefetch;
}

/* Takes a step with each block of a tile from this row on. */
static void take_rest(const host_job *job, host_step *step, const host_block *tile, int64_t row,
                      host_running *running) {
    for (; row < tile->rows; row += job->block_rows) {
        host_block block = block_at(job, tile, row);
        host_prefetch prefetch = tile_prefetch_after(job, &block, NULL);
        step(job, &block, running, &prefetch);
    }
}

static void scan_rest(const host_job *job, const host_block *tile, int64_t row,
                      host_running *running) {
    take_rest(job, job->sink.scan, tile, row, running);
    if (tile->position + tile->rows == job->call->length) job->sink.end_strip(job, tile, running);
}

static void open_total(const host_job *job, host_running *total) {
    *total = (host_running){.values = total->values, .is_partial = job->plan->is_product};
}

void tile_scan(const host_job *job, const host_block *tile, host_running *running) {
    scan_rest(job, tile, 0, running);
}

void tile_fold(const host_job *job, const host_block *tile, host_running *total) {
    open_total(job, total);
    take_rest(job, job->sink.fold, tile, 0, total);
}

static void pass_over(const host_job *job, const host_block *tile, host_running *running) {
    running_enter_tile(job, tile->width, running, running);
    take_rest(job, job->sink.fold, tile, 0, running);
    running_leave_tile(job, tile->width, running);
}

void tile_join(const host_job *job, const host_block *tile, host_running *running,
               const host_running *total) {
    if (running_can_join(job, running, total))
        running_join(job, tile->width, running, total);
    else
        pass_over(job, tile, running);
}

/* Nothing before a tile's last head counts, so only the blocks from there on are folded. */
static void fold_last_segment(const host_job *job, const host_block *tile, host_running *total) {
    int64_t row = (host_divide_up(tile->rows, job->block_rows) - 1) * job->block_rows;
    for (; row; row -= job->block_rows) {
        host_buffer buffer;
        host_block block = block_at(job, tile, row);
        if (segments_heads(job, &block, (uint8_t *)buffer.bytes)) break;
    }
    take_rest(job, job->sink.fold, tile, row, total);
}

/* The two tiles advance together, the scanned one from the cache and the folded one from memory.
 * So memory is read and written at the same time, as in a copy. If the previous total met a head,
 * this one probably will: then the tile is only prefetched, and its end folded. */
void tile_scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                        const host_block *folded, host_running *total, const host_block *upcoming) {
    const host_sink *sink = &job->sink;
    bool expects_head = total->restarts && !sink->counts;
    open_total(job, total);
    if (expects_head && folded == scanned) fold_last_segment(job, folded, total);
    host_reach offsets = segments_reach(job, folded);
    if (offsets.at) offsets.bytes /= host_divide_up(folded->rows, job->block_rows);
    int64_t row = 0;
    for (; row < scanned->rows && row < folded->rows; row += job->block_rows) {
        host_block scan = block_at(job, scanned, row), fold = block_at(job, folded, row);
        bool is_last = row + fold.rows == folded->rows;
        host_prefetch prefetch = tile_prefetch_after(job, &fold, is_last ? upcoming : NULL);
        if (offsets.at) {
            prefetch.other = offsets;
            offsets.at += (uintptr_t)offsets.bytes;
        }
        if (!expects_head && sink->scan_and_fold) {
            sink->scan_and_fold(job, &scan, running, &fold, total, &prefetch);
            continue;
        }
        if (!expects_head) sink->fold(job, &fold, total, &(host_prefetch){0});
        sink->scan(job, &scan, running, &prefetch);
    }
    if (!expects_head)
        take_rest(job, job->sink.fold, folded, row, total);
    else if (folded != scanned)
        fold_last_segment(job, folded, total);
    scan_rest(job, scanned, row, running);
}

/* The next tile begins from this one's total, as with threads, and not from where its scan ends. */
static void scan_and_join(const host_job *job, const host_block *tile, host_running *running) {
    host_buffer buffers[2];
    host_running copy = {.values = buffers[0].bytes}, total = {.values = buffers[1].bytes};
    running_round(job, tile->width, &copy, running);
    tile_scan_and_fold(job, tile, &copy, tile, &total, NULL);
    if (running_can_join(job, running, &total))
        running_join(job, tile->width, running, &total);
    else
        running_round(job, tile->width, running, &copy);
}

static void fold_and_join(const host_job *job, const host_block *tile, host_running *running) {
    host_buffer buffer;
    host_running total = {.values = buffer.bytes};
    tile_fold(job, tile, &total);
    tile_join(job, tile, running, &total);
}

void tile_walk_strip(const host_job *job, int64_t strip) {
    host_rows rows;
    host_running running = {.values = &rows};
    host_block tile = job_tile(job, strip, 0);
    tile_begin_strip(job, &tile, &running);

    bool reduces = !job->sink.scan;
    bool ends_as_total = job->plan->exact || job->nests || job->tiles == 1;
    for (int64_t index = 0; index < job->tiles && !(reduces && tile_is_decided(job, &running));
         index++) {
        if (index) tile = job_tile(job, strip, index);
        if (reduces) {
            bool joins =
                job->plan->is_product ? job->form != FORM_SWEEP && job->vector : !ends_as_total;
            (joins && tile.rows ? fold_and_join : pass_over)(job, &tile, &running);
        } else if (ends_as_total || index == job->tiles - 1) {
            running_enter_tile(job, tile.width, &running, &running);
            tile_scan(job, &tile, &running);
            running_leave_tile(job, tile.width, &running);
        } else {
            scan_and_join(job, &tile, &running);
        }
    }
    if (reduces) job->sink.end_strip(job, &tile, &running);
}
