/* Folds or scans one block: stages it, and picks the kernel. */
#include "job.h"

#include <string.h>

void block_fill(const host_job *job, int64_t width, host_running *running, const void *value) {
    size_t done = job->plan->size, bytes = (size_t)width * done;
    char *values = memcpy(running->values, value, done);
    for (; done < bytes; done *= 2)
        memcpy(values + done, values, done < bytes - done ? done : bytes - done);
    running->present = true;
}

static void skip_rows(host_span *span, size_t rows, size_t size) {
    span->src = (const char *)span->src + rows * span->width * size;
    if (span->dst) span->dst = (char *)span->dst + rows * span->width * size;
    if (span->heads) span->heads += rows * span->width;
    span->rows -= rows;
}

/* Kernels need values to continue from. Where there are none yet, the identity stands in, and
 * failing that the first row is its own result. */
static void run_kernel(const host_job *job, host_span *span, host_running *running) {
    const host_plan *plan = job->plan;
    const host_vector_kernels *vector = plan->vector;
    if (!running->present && vector && !job->sweeps) {
        block_fill(job, 1, running, vector->identity);
    } else if (!running->present) {
        memcpy(running->values, span->src, span->width * plan->size);
        if (span->dst) memcpy(span->dst, running->values, span->width * plan->size);
        running->present = true;
        skip_rows(span, 1, plan->size);
        if (!span->rows) return;
    }
    span->carry = running->values;
    span->callback = &plan->callback;

    if (!vector || (job->sweeps && span->heads))
        plan->serial(span, 0);
    else if (job->sweeps)
        vector->sweep(span);
    else
        (span->heads ? vector->segmented : span->dst ? vector->scan : vector->fold)(span);
}

static host_span load_span(const host_job *job, const host_block *block, uintptr_t ahead,
                           host_buffer *elements, host_buffer *heads) {
    const host_plan *plan = job->plan;
    host_span span = {.rows = (size_t)block->rows, .width = (size_t)block->width};
    span.src = stage_load(job, ROLE_SRC, block, elements->bytes);
    if (plan->formats[ROLE_SCALE].given) {
        plan->scale(elements->bytes, span.src, span.rows * span.width, job->factor);
        span.src = elements->bytes;
    }
    if (plan->segmented) span.heads = segments_heads(job, block, (uint8_t *)heads->bytes);
    span.ahead = ahead ? ahead : (uintptr_t)span.src;
    return span;
}

void block_fold(const host_job *job, const host_block *block, host_running *running,
                uintptr_t ahead) {
    host_buffer elements, heads;
    host_span span = load_span(job, block, ahead, &elements, &heads);
    if (span.heads) { /* Only single slices are folded in segments. */
        const uint8_t *last = memrchr(span.heads, 1, span.rows);
        skip_rows(&span, (size_t)(last - span.heads), job->plan->size);
        span.heads = NULL;
        running->present = false;
        running->restarts = true;
        if (job->init) block_fill(job, 1, running, job->init);
    }
    run_kernel(job, &span, running);
}

static bool kernel_can_stream(const host_job *job, const host_span *span) {
    size_t row_bytes = span->width * job->plan->size;
    if (!job->plan->vector || span->heads || (uintptr_t)span->dst % HOST_STREAM_ALIGNMENT)
        return false;
    return !job->sweeps || (row_bytes >= HOST_WIDE_ROW_BYTES && row_bytes % HOST_LINE_BYTES == 0);
}

void block_scan(const host_job *job, const host_block *block, host_running *running,
                uintptr_t ahead) {
    host_buffer elements, heads;
    host_span span = load_span(job, block, ahead, &elements, &heads);
    span.init = job->init;
    span.exclusive = job->plan->exclusive;
    span.dst = stage_direct(job, ROLE_DST, block);
    span.streaming = job->streaming && span.dst && kernel_can_stream(job, &span);

    bool staged = !span.dst || span.streaming != job->streaming;
    if (staged) span.dst = elements.bytes;
    run_kernel(job, &span, running);
    if (staged) stage_store(job, ROLE_DST, block, elements.bytes);
}

void block_join(const host_job *job, int64_t width, host_running *running,
                const host_running *total) {
    const host_plan *plan = job->plan;
    if (total->restarts || !running->present) {
        memcpy(running->values, total->values, (size_t)width * plan->size);
        running->present = true;
    } else if (plan->operation == HOST_FINDALL) {
        *(int64_t *)running->values += *(const int64_t *)total->values;
    } else {
        host_span span = {.src = total->values,
                          .rows = 1,
                          .width = (size_t)width,
                          .carry = running->values,
                          .callback = &plan->callback};
        plan->serial(&span, 0);
    }
}
