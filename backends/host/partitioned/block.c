/* Folds or scans one block: stages it, and picks the kernel. */
#include "job.h"

#include <string.h>

static void skip_rows(host_span *span, size_t rows, size_t size) {
    span->src = (const char *)span->src + rows * span->width * size;
    if (span->dst) span->dst = (char *)span->dst + rows * span->width * size;
    if (span->heads) span->heads += rows * span->width;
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
    if (plan->vector) {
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

typedef struct {
    host_buffer elements, heads;
} staging;

static host_span load_span(const host_job *job, const host_block *block, bool in_order,
                           staging *room) {
    const host_plan *plan = job->plan;
    host_span span = {.rows = (size_t)block->rows, .width = (size_t)block->width};
    if (!in_order && !plan->formats[ROLE_SRC].convert)
        span.src = (const void *)stage_extent(job, ROLE_SRC, block);
    if (!span.src) span.src = stage_load(job, ROLE_SRC, block, room->elements.bytes);
    if (plan->formats[ROLE_SCALE].given) {
        plan->scale(room->elements.bytes, span.src, span.rows * span.width, job->factor);
        span.src = room->elements.bytes;
    }
    span.heads = segments_heads(job, block, (uint8_t *)room->heads.bytes);
    return span;
}

/* Nothing before the last head counts. Only single slices are folded in segments. */
static host_span load_fold(const host_job *job, const host_block *block, host_running *total,
                           staging *room) {
    /* Operators with a vector form commute, so a reversed block can be folded as it lies. */
    bool in_order = !job->plan->vector || job->plan->segmented || job->form == FORM_SWEEP;
    host_span span = load_span(job, block, in_order, room);
    if (span.heads) {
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
                           staging *room, bool *staged) {
    host_span span = load_span(job, block, true, room);
    span.init = job->init;
    span.exclusive = job->plan->exclusive;
    span.dst = stage_direct(job, ROLE_DST, block);
    span.streaming = job->streaming && span.dst && kernel_can_stream(job, &span);
    *staged = !span.dst || (job->form == FORM_SWEEP && span.streaming != job->streaming);
    if (*staged) span.dst = room->elements.bytes;
    settle_if_due(job, block, running);
    seed(job, &span, running);
    return span;
}

/* A kernel always prefetches, so with nothing to fetch it gets memory that is at hand. */
static uintptr_t ahead_of(host_prefetch prefetch, const staging *room) {
    return prefetch.ahead ? prefetch.ahead : (uintptr_t)room;
}

static void scan_block(const host_job *job, const host_block *block, host_running *running,
                       host_prefetch prefetch) {
    staging room;
    bool staged;
    host_span span = load_scan(job, block, running, &room, &staged);
    span.ahead = ahead_of(prefetch, &room);
    run_kernel(job, &span);
    if (staged) stage_store(job, ROLE_DST, block, room.elements.bytes);
}

static void fold_block(const host_job *job, const host_block *block, host_running *total,
                       host_prefetch prefetch) {
    staging room;
    host_span span = load_fold(job, block, total, &room);
    span.ahead = ahead_of(prefetch, &room);
    span.next = prefetch.next;
    run_kernel(job, &span);
}

static void scan_and_fold_blocks(const host_job *job, const host_block *scanned,
                                 host_running *running, const host_block *folded,
                                 host_running *total, host_prefetch prefetch) {
    staging rooms[2];
    bool staged;
    host_span fold = load_fold(job, folded, total, &rooms[0]);
    host_span scan = load_scan(job, scanned, running, &rooms[1], &staged);
    fold.ahead = scan.ahead = ahead_of(prefetch, rooms);
    fold.next = prefetch.next;

    const host_vector_kernels *vector = job->plan->vector;
    if (vector && job->form != FORM_SWEEP && !scan.heads && scan.rows == fold.rows) {
        vector->fused(&scan, &fold);
    } else {
        fold.ahead =
            (uintptr_t)rooms; /* The scan takes longer, and so has more time to prefetch. */
        run_kernel(job, &fold);
        run_kernel(job, &scan);
    }
    if (staged) stage_store(job, ROLE_DST, scanned, rooms[1].elements.bytes);
}

const block_steps block_combining = {scan_block, fold_block, scan_and_fold_blocks};
