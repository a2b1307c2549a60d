/* Folds or scans one block: finds or stages its elements, and picks the kernel. */
#include "job.h"

#include <string.h>

/* A block, and the same as a kernel takes it. */
typedef struct {
    host_block block;
    host_span span;
    bool is_staged; /* Its results go to a buffer, and are still to be stored. */
} piece;

/* Elements that are not as they should be in memory have to be found anew afterwards. */
static void skip_elements(const host_job *job, host_span *span, size_t count) {
    size_t bytes = count * job->plan->size;
    span->src.data = (const char *)span->src.data + bytes;
    if (span->beside.data) span->beside.data = (const char *)span->beside.data + bytes;
    if (span->dst) span->dst = (char *)span->dst + bytes;
    if (span->heads) span->heads += count;
}

static void skip_rows(const host_job *job, piece *of, size_t rows) {
    host_span *span = &of->span;
    skip_elements(job, span, rows * span->width);
    span->rows -= rows;
    span->opens &= !rows;
    of->block.position += (int64_t)rows;
    of->block.rows -= (int64_t)rows;
}

/* Of a single row. */
static void skip_columns(const host_job *job, piece *of, size_t columns) {
    host_span *span = &of->span;
    skip_elements(job, span, columns);
    span->carry = (char *)span->carry + columns * job->plan->size;
    if (span->base) span->base = (char *)span->base + columns * job->plan->size;
    if (span->far) span->far = (char *)span->far + columns * job->plan->size;
    span->width -= columns;
    of->block.slice += (int64_t)columns;
    of->block.width -= (int64_t)columns;
}

/* Kernels need values to continue from. Where there are none yet, the identity stands in, and
 * failing that the first row is its own result. */
static void seed(const host_job *job, piece *of, host_running *running) {
    const host_plan *plan = job->plan;
    host_span *span = &of->span;
    span->carry = running->values;
    span->base = running_base(job, running);
    span->far = running_far(job, running);
    if (running->present) return;
    if (plan->has_identity) {
        span->opens = true;
        running_fill(job, (int64_t)span->width, running, job->identity);
        return;
    }
    memcpy(running->values, span->src.data, span->width * plan->size);
    if (span->dst) memcpy(span->dst, running->values, span->width * plan->size);
    running->present = true;
    skip_rows(job, of, 1);
}

void block_rebase_if_due(const host_job *job, const host_block *block, host_running *running) {
    if (job->rebases && running->present && block->position >= HOST_REBASE_STEPS &&
        (!running->bases || block->position % HOST_REBASE_STEPS < job->block_rows))
        running_rebase(job, block->width, running);
}

/* ---- Elements ---- */

host_source block_stage(const host_job *job, grid_role role, const host_block *block,
                        void *buffer) {
    const host_plan *plan = job->plan;
    const void *data = stage_load(job, role, block, buffer);
    size_t count = (size_t)(block->rows * block->width);
    if (role == ROLE_SRC && plan->formats[ROLE_SCALE].given) {
        plan->scale(buffer, data, count, job->factor);
        data = buffer;
    }
    if (role == ROLE_SRC && plan->skip) {
        plan->skip(buffer, data, count, plan->neutral);
        data = buffer;
    }
    return (host_source){data, HOST_AS_IS};
}

static host_source find_source(const host_job *job, grid_role role, const host_block *block,
                               host_buffer *buffer) {
    host_source source;
    source.data = stage_direct(job, role, block, &source.access);
    return source.data ? source : block_stage(job, role, block, buffer->bytes);
}

static void load(const host_job *job, const host_block *block, block_inputs *room, piece *into) {
    const host_plan *plan = job->plan;
    into->block = *block;
    host_span *span = &into->span;
    *span = job->span;
    span->src = find_source(job, ROLE_SRC, block, &room->elements);
    if (plan->pairing == PAIRED_FACTOR)
        span->beside = find_source(job, ROLE_EXTRA, block, &room->beside);
    span->rows = (size_t)block->rows;
    span->width = (size_t)block->width;
    span->prefetch.dense.at = (uintptr_t)room; /* A kernel always prefetches something. */
    span->position = plan->reverse ? job->call->length - 1 - block->position : block->position;
    span->indices = (int64_t *)room->beside.bytes;
}

/* ---- Kernels ---- */

/* Takes less than a group through the vector kernel. If its vectors would overlap in place, or pass
 * the end, it gets a copy, with rows after it to leave. */
static void sweep_rest(const host_job *job, host_span *span) {
    size_t padding = ((size_t)job->plan->group_length / 4 - 1) / span->width;
    span->prefetch = (host_prefetch){.dense.at = (uintptr_t)span};
    if (!padding && span->dst != span->src.data) {
        job->plan->vector->sweep(span);
        return;
    }
    size_t count = span->rows * span->width, bytes = count * job->plan->size;
    _Alignas(HOST_LINE_BYTES) struct {
        char src[HOST_GROUP_BYTES], beside[HOST_GROUP_BYTES], dst[HOST_GROUP_BYTES];
        uint8_t heads[HOST_GROUP_BYTES];
    } copy = {0};
    void *dst = span->dst;
    span->src.data = memcpy(copy.src, span->src.data, bytes);
    if (span->beside.data) span->beside.data = memcpy(copy.beside, span->beside.data, bytes);
    if (span->heads) span->heads = memcpy(copy.heads, span->heads, count);
    if (dst) span->dst = copy.dst;
    span->rows += padding;
    job->plan->vector->sweep(span);
    if (dst) memcpy(dst, copy.dst, bytes);
}

/* Does the elements that a vector kernel has left. If it converted them or streamed, they are less
 * than a group. */
static void finish(const host_job *job, piece *rest, size_t done) {
    const host_plan *plan = job->plan;
    host_span *span = &rest->span;
    if (done == span->rows * span->width) return;
    skip_rows(job, rest, done / span->width);
    skip_columns(job, rest, done % span->width);
    _Alignas(HOST_LINE_BYTES) char elements[HOST_GROUP_BYTES], beside[HOST_GROUP_BYTES];
    if (span->src.access) span->src = block_stage(job, ROLE_SRC, &rest->block, elements);
    if (span->beside.access) span->beside = block_stage(job, ROLE_EXTRA, &rest->block, beside);
    if (span->dst_access || span->streaming) span->dst = elements;
    /* Without tiles, the number of threads decides how a wide row is cut, and so which elements are
     * left. They must be rounded as the others are, which the serial kernel may not do. */
    if (plan->vector && !plan->exact && job->form == FORM_SWEEP && job->tiles == 1 &&
        job->run > plan->group_length)
        sweep_rest(job, span);
    else
        plan->serial(span);
    if (span->streaming)
        stage_stream(job, &rest->block, elements);
    else if (span->dst_access)
        stage_store(job, ROLE_DST, &rest->block, elements);
}

/* Narrow rows fill no vector, so several are folded side by side as one wide row. */
static void fold_side_by_side(const host_job *job, piece *folded) {
    const host_plan *plan = job->plan;
    size_t together = (size_t)plan->group_length;
    if (folded->span.width >= 4 || folded->span.rows < 4 * together) return;
    host_buffer buffer;
    host_running partial = {.values = buffer.bytes};
    piece wide = *folded;
    wide.span.width *= together;
    wide.span.rows /= together;
    seed(job, &wide, &partial);
    plan->vector->sweep(&wide.span);

    host_span sums = folded->span;
    sums.src.data = buffer.bytes;
    sums.rows = together;
    plan->serial(&sums);
    skip_rows(job, folded, wide.span.rows * together);
    folded->span.prefetch = (host_prefetch){.dense.at = (uintptr_t)folded};
}

static void run_kernel(const host_job *job, piece *of) {
    const host_vector_kernels *vector = job->vector;
    host_span *span = &of->span;
    size_t done = 0;
    if (vector && job->form == FORM_SWEEP) {
        if (!span->dst && job->strips_per_run == 1 && job->plan->reorders)
            fold_side_by_side(job, of);
        done = vector->sweep(span);
    } else if (vector && (int64_t)span->rows >= job->plan->group_length) {
        bool scans = span->dst || (job->plan->is_product && !span->is_lost);
        done = span->heads ? vector->segmented(span)
               : scans     ? vector->pass(span, NULL)
                           : vector->pass(NULL, span);
    }
    finish(job, of, done);
}

static void aim(piece *at, const host_prefetch *prefetch) {
    if (prefetch->dense.at) at->span.prefetch.dense = prefetch->dense;
    at->span.prefetch.other = prefetch->other;
}

/* A fold takes about half as long as a scan, and memory should be busy during both. */
static void share_prefetch(host_reach *fold, host_reach *scan) {
    *fold = (host_reach){.at = scan->at, .bytes = scan->bytes / 3};
    scan->at += (uintptr_t)fold->bytes;
    scan->bytes -= fold->bytes;
}

/* ---- Folds and scans ---- */

static void load_fold(const host_job *job, const host_block *block, host_running *total,
                      block_inputs *room, piece *into) {
    load(job, block, room, into);
    into->span.exclusive = false;
    if (total->is_partial) into->span.is_lost = &total->is_lost;
    block_rebase_if_due(job, block, total);
    seed(job, into, total);
}

/* The results go straight to dst if they can, else to a buffer. */
static void place_results(const host_job *job, block_room *room, piece *scanned) {
    const host_plan *plan = job->plan;
    const host_block *block = &scanned->block;
    host_span *span = &scanned->span;
    bool is_ragged = job_goes_down_columns(job, block);
    if (plan->sink->stores_each && plan->formats[ROLE_DST].given)
        span->dst = stage_direct(job, ROLE_DST, block, &span->dst_access);
    int64_t bytes = block->rows * block->width * (int64_t)plan->formats[ROLE_DST].size;
    bool streams = span->dst && stage_streams(job, span->dst, bytes);
    span->streaming = streams && job->vector && !is_ragged;
    scanned->is_staged = !span->dst || (is_ragged && span->dst == span->src.data) ||
                         (streams && !span->streaming && job->form != FORM_DIRECT);
    if (!scanned->is_staged) return;
    /* Where it can, the kernel works in place, which leaves more of the cache to the rest. */
    span->dst = is_ragged || !plan->sink->stores_each ? &room->results : &room->inputs.elements;
    span->dst_access = HOST_AS_IS;
}

/* Gives where the results will be. */
static const void *load_scan(const host_job *job, const host_block *block, host_running *running,
                             block_room *room, piece *into) {
    load(job, block, &room->inputs, into);
    into->span.heads = segments_heads(job, block, (uint8_t *)room->heads.bytes);
    place_results(job, room, into);
    const void *results = into->span.dst;
    /* The total of a tile with heads owes nothing to its bases. */
    if (into->span.heads && job->nests) running_round(job, 1, running, running);
    block_rebase_if_due(job, block, running);
    seed(job, into, running);
    return results;
}

static void store_results(const host_job *job, const host_block *block, const piece *scanned,
                          const void *results) {
    if (scanned->is_staged) stage_store(job, ROLE_DST, block, results);
    if (job->plan->pairing == PAIRED_POSITION)
        stage_store(job, ROLE_INDICES, block, scanned->span.indices);
}

/* With no state before them, the first terms are their own results, whatever their factors. */
static void open_recurrences(const host_job *job, host_block *block, host_running *running) {
    host_block row = {block->slice, block->width, block->position++, 1};
    block->rows--;
    memmove(running->values, stage_load(job, ROLE_SRC, &row, running->values),
            (size_t)row.width * job->plan->size);
    stage_store(job, ROLE_DST, &row, running->values);
    running->present = true;
}

void block_scan(const host_job *job, const host_block *given, host_running *running,
                const host_prefetch *prefetch) {
    host_block rest = *given, *block = &rest;
    if (!running->present && job->form == FORM_SWEEP && job->plan->pairing == PAIRED_FACTOR)
        open_recurrences(job, block, running);
    if (!block->rows) return;
    block_room room;
    piece scan;
    const void *results = load_scan(job, block, running, &room, &scan);
    aim(&scan, prefetch);
    run_kernel(job, &scan);
    store_results(job, block, &scan, results);
}

const uint8_t *block_scan_aside(const host_job *job, const host_block *block, host_running *running,
                                const host_prefetch *prefetch, block_room *room) {
    piece scan;
    load_scan(job, block, running, room, &scan);
    bool has_heads = scan.span.heads, only_folds = !has_heads && job->form != FORM_SWEEP;
    if (only_folds) scan.span.dst = NULL;
    aim(&scan, prefetch);
    run_kernel(job, &scan);
    if (!only_folds) return has_heads ? (const uint8_t *)room->heads.bytes : NULL;

    _Alignas(HOST_MAX_ELEMENT_BYTES) char pair[2][HOST_MAX_ELEMENT_BYTES];
    host_running last = {.values = pair};
    size_t row = (size_t)block->rows - 1;
    running_round(job, 1, &last, running);
    memcpy(room->results.bytes + row * job->plan->size, last.values, job->plan->size);
    if (job->plan->pairing)
        scan.span.indices[row] = host_max(*(int64_t *)running_base(job, &last), -1);
    return NULL;
}

/* Nothing before the last head counts. From its group on, the block is scanned, so that the total
 * has the bits of the last result. Only single slices are folded in segments. */
__attribute__((noinline)) static bool fold_if_cut(const host_job *job, const host_block *block,
                                                  host_running *total) {
    block_room room;
    const uint8_t *heads = segments_heads(job, block, (uint8_t *)room.heads.bytes);
    if (!heads) return false;
    if (job->plan->sink->counts) total->count += job_count_flags(heads, block->rows);
    int64_t last = (const uint8_t *)memrchr(heads, 1, (size_t)block->rows) - heads;
    int64_t skipped = last - last % job->plan->group_length;
    total->restarts = true;
    total->present = total->is_lost = false;
    if (job->init) running_fill(job, 1, total, job->init);

    piece rest;
    load(job, &(host_block){block->slice, 1, block->position + skipped, block->rows - skipped},
         &room.inputs, &rest);
    rest.span.heads = heads + skipped;
    rest.span.dst = room.results.bytes;
    seed(job, &rest, total);
    run_kernel(job, &rest);
    return true;
}

void block_fold(const host_job *job, const host_block *block, host_running *total,
                const host_prefetch *prefetch) {
    if (job->plan->segmented && fold_if_cut(job, block, total)) return;
    block_inputs room;
    piece fold;
    load_fold(job, block, total, &room, &fold);
    aim(&fold, prefetch);
    run_kernel(job, &fold);
}

void block_scan_and_fold(const host_job *job, const host_block *scanned, host_running *running,
                         const host_block *folded, host_running *total,
                         const host_prefetch *prefetch) {
    if (job->plan->segmented && fold_if_cut(job, folded, total)) {
        block_scan(job, scanned, running, prefetch);
        return;
    }
    block_inputs fold_room;
    block_room room;
    piece fold, scan;
    load_fold(job, folded, total, &fold_room, &fold);
    const void *results = load_scan(job, scanned, running, &room, &scan);

    const host_vector_kernels *vector = job->vector;
    if (vector && job->form != FORM_SWEEP && !scan.span.heads && scan.span.rows == fold.span.rows) {
        aim(&fold, prefetch);
        size_t done = vector->pass(&scan.span, &fold.span);
        finish(job, &fold, done);
        finish(job, &scan, done);
    } else {
        aim(&scan, prefetch);
        if (job->form == FORM_SWEEP)
            share_prefetch(&fold.span.prefetch.dense, &scan.span.prefetch.dense);
        run_kernel(job, &fold);
        run_kernel(job, &scan);
    }
    store_results(job, scanned, &scan, results);
}
