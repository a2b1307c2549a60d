/* Turns heads, keys or offsets into one form: a byte that is 1 where a segment begins. */
#include "job.h"

#include <string.h>

static void mark_keys(const host_job *job, const host_block *block, uint8_t *heads) {
    host_buffer buffer, row_buffer;
    const char *keys = stage_load(job, ROLE_KEYS, block, buffer.bytes), *before = keys;
    if (block->position) {
        host_block above = {block->slice, block->width, block->position - 1, 1};
        before = stage_load(job, ROLE_KEYS, &above, row_buffer.bytes);
    }
    size_t width = (size_t)block->width,
           row_bytes = width * job->plan->formats[ROLE_KEYS].staged_size;
    job->plan->mark(heads, keys, before, width);
    job->plan->mark(heads + width, keys + row_bytes, keys, (size_t)(block->rows - 1) * width);
}

const int64_t *segments_offsets(const host_job *job, int64_t first, int64_t count,
                                int64_t *buffer) {
    return stage_load(job, ROLE_OFFSETS, &(host_block){0, 1, first, count}, buffer);
}

static int64_t offset_at(const host_job *job, int64_t index) {
    return *segments_offsets(job, index, 1, &(int64_t){0});
}

/* Every block asks, and a binary search would miss the cache at most of its steps. So it guesses
 * from the mean length of a segment, and looks around the guess in steps that double. */
int64_t segments_first_offset(const host_job *job, int64_t least) {
    int64_t count = job->call->offset_count;
    if (!count) return 0;
    double density = (double)count / (double)(job->call->length + 1), guess = 0;
    for (int round = 0; round < 3; round++) {
        guess += ((double)least - (double)offset_at(job, (int64_t)guess)) * density;
        guess = guess < 0 ? 0 : guess > (double)(count - 1) ? (double)(count - 1) : guess;
    }
    int64_t low = (int64_t)guess, high = low;
    for (int64_t step = 1; low > 0 && offset_at(job, low - 1) >= least; step *= 2) {
        high = low - 1;
        low = host_max(low - step, 0);
    }
    for (int64_t step = 1; high < count && offset_at(job, high) < least; step *= 2) {
        low = high + 1;
        high = host_min(high + step, count);
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (offset_at(job, middle) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

host_reach segments_reach(const host_job *job, const host_block *tile) {
    const grid *call = job->call;
    if (!job->plan->formats[ROLE_OFFSETS].given) return (host_reach){0};
    int64_t least =
        job->plan->reverse ? call->length - tile->position - tile->rows : tile->position;
    int64_t count = tile->rows / (call->length / (call->offset_count + 1) + 1);
    host_block offsets = {0, 1, segments_first_offset(job, least), count + count / 8 + 1};
    return stage_reach(job, ROLE_OFFSETS, &offsets);
}

/* Marks those from `least` on that fall in so many rows; says whether all did. */
static inline bool mark_batch(uint8_t *first, int64_t step, const int64_t *offsets, int64_t count,
                              int64_t least, int64_t rows) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++) {
        uint64_t row = (uint64_t)offsets[index] - (uint64_t)least;
        if (row >= (uint64_t)rows) return false;
        first[(int64_t)row * step] = 1;
    }
    return true;
}

/* An offset cuts before its position, so in reverse the head is the element before that one. */
static void mark_offsets(const host_job *job, const host_block *block, uint8_t *heads) {
    enum { BATCH = 64 };
    const grid *call = job->call;
    bool reverse = job->plan->reverse, goes_on = true;
    int64_t rows = block->rows, width = block->width;
    int64_t least = reverse ? call->length - block->position - rows + 1 : block->position;

    memset(heads, 0, (size_t)(rows * width));
    for (int64_t next = segments_first_offset(job, least); goes_on && next < call->offset_count;
         next += BATCH) {
        int64_t buffer[BATCH], count = host_min(BATCH, call->offset_count - next);
        goes_on = mark_batch(reverse ? heads + (rows - 1) * width : heads, reverse ? -width : width,
                             segments_offsets(job, next, count, buffer), count, least, rows);
    }
    for (int64_t row = 0; width > 1 && row < rows; row++)
        if (heads[row * width]) memset(heads + row * width, 1, (size_t)width);
}

static const uint8_t *mark(const host_job *job, const host_block *block, uint8_t *buffer) {
    if (job->plan->formats[ROLE_HEADS].given)
        stage_load(job, ROLE_HEADS, block, buffer); /* They are always converted. */
    else if (job->plan->formats[ROLE_KEYS].given)
        mark_keys(job, block, buffer);
    else
        mark_offsets(job, block, buffer);
    if (job->plan->sink->counts && !block->position) *buffer = 0; /* No run ends there. */
    return memchr(buffer, 1, (size_t)(block->rows * block->width)) ? buffer : NULL;
}

const uint8_t *segments_heads(const host_job *job, const host_block *block, uint8_t *buffer) {
    const uint8_t *heads = job->plan->segmented ? mark(job, block, buffer) : NULL;
    if (job->form != FORM_PACKED) return heads;
    if (!heads) return job->heads;
    const uint8_t *starts = job->heads;
    for (int64_t row = 0, rows = block->rows; row < rows; row++)
        buffer[row] = heads[row] | starts[row];
    return buffer;
}
