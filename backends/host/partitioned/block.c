/* Folds or scans one block: stages it, and picks the kernel. */
#include "job.h"

#include <string.h>

static void skip_rows(host_span *span, size_t rows, size_t size) {
    span->src = (const char *)span->src + rows * span->width * size;
    if (span->dst) span->dst = (char *)span->dst + rows * span->width * size;
    if (span->heads) span->heads += rows * span->width;
    if (span->beside) span->beside = (const char *)span->beside + rows * span->width * size;
    span->position += (int64_t)rows * span->step;
    span->rows -= rows;
}

/* Kernels need values to continue from. Where there are none yet, the identity stands in, and
 * failing that the first row is its own result. */
static void seed(const host_job *job, host_span *span, host_running *running) {
    const host_plan *plan = job->plan;
    span->carry = running->values;
    span->base = running_base(job, running);
    span->identity = job->identity;
    span->callback = &job->callback;
    if (running->present) return;
    if (plan->vector || plan->pairing) {
        running_fill(job, (int64_t)span->width, running, job->identity);
        return;
    }
    memcpy(running->values, span->src, span->width * plan->size);
    if (span->dst) memcpy(span->dst, running->values, span->width * plan->size);
    running->present = true;
    skip_rows(span, 1, plan->size);
}

static void settle_if_due(const host_job *job, const host_block *block, host_running *running) {
    if (job->settles && running->present && block->position >= HOST_SETTLE_STEPS &&
        (!running->has_base || block->position % HOST_SETTLE_STEPS < job->block_rows))
        running_settle(job, block->width, running);
}

/* Narrow rows fill no vector, so several are folded side by side as one wide row. */
static void fold_narrow(const host_job *job, host_span span) {
    const host_plan *plan = job->plan;
    size_t together = HOST_WIDE_ROW_BYTES / plan->size;
    together /= span.width < 4 ? 1 : 4;
    if (span.width * plan->size < HOST_LINE_BYTES && span.rows >= 4 * together) {
        host_buffer buffer;
        host_running partial = {.values = buffer.bytes};
        host_span wide = span, sums = span;
        wide.width *= together;
        wide.rows /= together;
        seed(job, &wide, &partial);
        plan->vector->sweep(&wide);

        sums.src = buffer.bytes;
        sums.rows = together;
        plan->serial(&sums, 0);
        skip_rows(&span, wide.rows * together, plan->size);
    }
    plan->vector->sweep(&span);
}

static void run_kernel(const host_job *job, const host_span *span) {
    const host_vector_kernels *vector = job->plan->vector;
    if (!span->rows) return;
    if (!vector)
        job->plan->serial(span, 0);
    else if (job->form == FORM_SWEEP && !span->dst && job->strips_per_run == 1 &&
             job->plan->reorders)
        fold_narrow(job, *span);
    else if (job->form == FORM_SWEEP)
        vector->sweep(span);
    else
        (span->heads ? vector->segmented : span->dst ? vector->scan : vector->fold)(span);
}

static host_span load_span(const host_job *job, const host_block *block, bool in_order,
                           block_room *room) {
    const host_plan *plan = job->plan;
    host_span span = {.rows = (size_t)block->rows, .width = (size_t)block->width};
    if (!in_order && !plan->formats[ROLE_SRC].convert)
        span.src = (const void *)stage_extent(job, ROLE_SRC, block);
    if (!span.src) span.src = stage_load(job, ROLE_SRC, block, room->elements.bytes);
    if (plan->formats[ROLE_SCALE].given) {
        plan->scale(room->elements.bytes, span.src, span.rows * span.width, job->factor);
        span.src = room->elements.bytes;
    }
    if (plan->skip) {
        plan->skip(room->elements.bytes, span.src, span.rows * span.width, plan->neutral);
        span.src = room->elements.bytes;
    }
    if (plan->pairing == PAIRED_FACTOR)
        span.beside = stage_load(job, ROLE_EXTRA, block, room->beside.bytes);
    span.indices = (int64_t *)room->beside.bytes;
    span.step = plan->reverse ? -1 : 1;
    span.position = plan->reverse ? job->call->length - 1 - block->position : block->position;
    span.heads = segments_heads(job, block, (uint8_t *)room->heads.bytes);
    return span;
}

static uint16_t count_heads(const host_span *span) {
    uint16_t count = 0; /* Enough for a block, and narrow sums fill vectors. */
    for (size_t row = 0; row < span->rows; row++) count = (uint16_t)(count + span->heads[row]);
    return count;
}

/* Nothing before the last head counts. Only single slices are folded in segments. */
static host_span load_fold(const host_job *job, const host_block *block, host_running *total,
                           block_room *room) {
    /* If the operator commutes, a reversed block can be folded as it lies. */
    const host_plan *plan = job->plan;
    bool in_order = !plan->vector || !plan->commutes || plan->segmented || job->form == FORM_SWEEP;
    host_span span = load_span(job, block, in_order, room);
    if (span.heads) {
        if (plan->operation == HOST_RUNS) total->count += count_heads(&span);
        const uint8_t *last = memrchr(span.heads, 1, span.rows);
        skip_rows(&span, (size_t)(last - span.heads), job->plan->size);
        span.heads = NULL;
        total->present = total->has_base = false;
        total->restarts = true;
        if (job->init) running_fill(job, 1, total, job->init);
    }
    /* Only tiles are cut the same way for any number of threads. */
    span.may_regroup = job->form != FORM_SWEEP || job->tiles > 1;
    settle_if_due(job, block, total);
    seed(job, &span, total);
    return span;
}

/* A cache line that is partly streamed and partly stored is slow, so that must be rare. */
static bool kernel_can_stream(const host_job *job, const host_span *span) {
    if (!job->plan->vector || (uintptr_t)span->dst % HOST_STREAM_ALIGNMENT) return false;
    size_t bytes = (job->form == FORM_SWEEP ? span->width : span->rows) * job->plan->size;
    if (job->form != FORM_SWEEP)
        return bytes % HOST_LINE_BYTES == 0 || bytes > 2 * HOST_BLOCK_BYTES;
    return bytes >= HOST_WIDE_ROW_BYTES && bytes % HOST_LINE_BYTES == 0;
}

/* The results go straight to dst if they can, else to the staging buffer. */
static host_span load_scan(const host_job *job, const host_block *block, host_running *running,
                           block_room *room, bool *staged) {
    host_span span = load_span(job, block, true, room);
    span.init = job->init;
    span.init_position = job->init_position;
    span.exclusive = job->plan->exclusive;
    bool has_dst = job->plan->operation == HOST_SCAN && job->plan->formats[ROLE_DST].given;
    span.dst = has_dst ? stage_direct(job, ROLE_DST, block) : NULL;
    span.streaming = job->streaming && span.dst && kernel_can_stream(job, &span);
    *staged = !span.dst || (job->form == FORM_SWEEP && span.streaming != job->streaming);
    if (*staged) span.dst = room->elements.bytes;
    settle_if_due(job, block, running);
    seed(job, &span, running);
    return span;
}

/* A kernel always prefetches, so with nothing to fetch it gets memory that is at hand. */
static void aim(host_span *span, host_prefetch prefetch, const block_room *room) {
    span->ahead = prefetch.ahead ? prefetch.ahead : (uintptr_t)room;
    bool is_staged = span->src == room->elements.bytes || span->beside == room->beside.bytes;
    uintptr_t lead = is_staged || !prefetch.ahead ? 0 : span->ahead - (uintptr_t)span->src;
    span->beside_ahead = (uintptr_t)span->beside + lead;
}

static void store_results(const host_job *job, const host_block *block, const block_room *room,
                          bool staged) {
    if (staged && job->plan->formats[ROLE_DST].given)
        stage_store(job, ROLE_DST, block, room->elements.bytes);
    if (job->plan->pairing == PAIRED_POSITION)
        stage_store(job, ROLE_INDICES, block, room->beside.bytes);
}

static void scan_block(const host_job *job, const host_block *block, host_running *running,
                       host_prefetch prefetch) {
    block_room room;
    bool staged;
    host_span span = load_scan(job, block, running, &room, &staged);
    aim(&span, prefetch, &room);
    run_kernel(job, &span);
    store_results(job, block, &room, staged);
}

const uint8_t *block_scan_aside(const host_job *job, const host_block *block, host_running *running,
                                host_prefetch prefetch, block_room *room) {
    bool staged;
    host_span span = load_scan(job, block, running, room, &staged);
    const uint8_t *heads = span.heads ? (const uint8_t *)room->heads.bytes : NULL;
    bool only_folds = !heads && job->form != FORM_SWEEP;
    if (only_folds) span.dst = NULL;
    aim(&span, prefetch, room);
    run_kernel(job, &span);
    if (!only_folds) return heads;

    host_buffer buffer;
    host_running last = {.values = buffer.bytes};
    size_t row = (size_t)block->rows - 1;
    running_round(job, 1, &last, running);
    memcpy(room->elements.bytes + row * job->plan->size, last.values, job->plan->size);
    if (job->plan->pairing) span.indices[row] = host_max(*(int64_t *)running_base(job, &last), -1);
    return NULL;
}

static void fold_block(const host_job *job, const host_block *block, host_running *total,
                       host_prefetch prefetch) {
    block_room room;
    host_span span = load_fold(job, block, total, &room);
    aim(&span, prefetch, &room);
    span.next = prefetch.next;
    run_kernel(job, &span);
}

static void scan_and_fold_blocks(const host_job *job, const host_block *scanned,
                                 host_running *running, const host_block *folded,
                                 host_running *total, host_prefetch prefetch) {
    block_room rooms[2];
    bool staged;
    host_span fold = load_fold(job, folded, total, &rooms[0]);
    host_span scan = load_scan(job, scanned, running, &rooms[1], &staged);
    aim(&fold, prefetch, rooms);
    scan.ahead = fold.ahead;
    scan.beside_ahead = fold.beside_ahead;
    fold.next = prefetch.next;

    const host_vector_kernels *vector = job->plan->vector;
    if (vector && job->form != FORM_SWEEP && !scan.heads && scan.rows == fold.rows) {
        vector->fused(&scan, &fold);
    } else {
        aim(&fold, (host_prefetch){0}, rooms); /* The scan takes longer, so it prefetches. */
        run_kernel(job, &fold);
        run_kernel(job, &scan);
    }
    store_results(job, scanned, &rooms[1], staged);
}

const block_steps block_combining = {scan_block, fold_block, scan_and_fold_blocks};
