/* One run of bucket_sort, and the parts that share it.
 *
 * A bucket is as many elements as a thread sorts in its own cache. A slice that is longer is split
 * into buckets, in scratch, and they are sorted from there into the outputs. Splits keep the order
 * of the elements, so a position in a bucket can break a tie. */
#ifndef AKSCAN_HOST_SORT_JOB_H
#define AKSCAN_HOST_SORT_JOB_H

#include "host/strides.h"
#include "kernels.h"

#include <stdatomic.h>

enum {
    SORT_MAX_COLUMNS = 2 + GRID_MAX_LISTED,
    SORT_BUFFER_BYTES = 8192,
    SORT_MAX_AIM = 2048 /* The most buckets that a split aims for. It may make twice as many. */
};

typedef struct {
    int64_t origin;
    const int64_t *strides;
    grid_role role;
    bool is_index, is_position; /* A position is an index that counts from 0 in each slice. */
} sort_view;

/* An array that moves. The keys are the first; positions are one whose input is an index. */
typedef struct {
    size_t size;
    sort_view input, output;
    char *copy; /* Dense scratch. */
} sort_column;

/* Consecutive positions of a slice. */
typedef struct {
    int64_t slice, first, count;
} sort_span;

static inline sort_span sort_take_front(sort_span *span, int64_t most) {
    sort_span front = {span->slice, span->first, host_min(span->count, most)};
    span->first += front.count;
    span->count -= front.count;
    return front;
}

/* A thread's own memory. Each array has room for a bucket and SORT_PADDING more. */
typedef struct {
    uint32_t *words, *tied;
    void *spare; /* For words or keys, and of at least SORT_BUFFER_BYTES. */
} sort_bench;

/* A plan is a job that has no call yet. */
typedef struct {
    const sort_kernels *kernels, *word_kernels; /* For its keys, and for 32-bit words. */
    sort_key key;
    int column_count, threads;
    size_t row_bytes; /* One element of each column. */
    bool stores_keys; /* Otherwise their output is scratch, for a span that is split again. */
    int64_t bucket_length, thread_bytes;
    size_t network_length;

    const grid *call;
    char *benches; /* While elements are counted and moved, it holds the counts instead. */
    size_t bench_bytes, words_bytes;
    uint32_t *cells;
    int64_t *starts;    /* Of each bucket, and the end of the last. */
    sort_span *pending; /* Spans that are too long for a bucket and not yet sorted. */
    sort_column columns[SORT_MAX_COLUMNS]; /* Last, so that those not in use need no copying. */
} sort_job;

static inline bool sort_is_in_place(const sort_column *column) {
    return !column->input.is_index && column->input.origin == column->output.origin;
}

static inline sort_bench sort_bench_at(const sort_job *job, int seat) {
    char *memory = job->benches + (size_t)seat * job->bench_bytes;
    return (sort_bench){(uint32_t *)memory, (uint32_t *)(memory + job->words_bytes),
                        memory + 2 * job->words_bytes};
}

/* ---- views.c: elements of `size` bytes, between views and dense memory ---- */

INLINE void sort_put_number(size_t size, void *to, size_t index, uint64_t value) {
    switch (size) {
    case 1: ((uint8_t *)to)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)to)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)to)[index] = (uint32_t)value; break;
    default: ((uint64_t *)to)[index] = value;
    }
}

/* Elements that follow each other along the last axis. */
typedef struct {
    int64_t address, stride, count;
} sort_line;

static inline char *sort_on_line(sort_line line, int64_t index) {
    return (char *)(intptr_t)(line.address + index * line.stride);
}

sort_line sort_first_line(const grid *call, const sort_view *view, sort_span span);
/* Where the span lies, if it has no gaps; else NULL. */
void *sort_dense(const grid *call, const sort_view *view, size_t size, sort_span span);
/* Gives the span where it lies, or else in `buffer`. */
const void *sort_read(const grid *call, const sort_view *view, size_t size, sort_span span,
                      void *buffer);
void sort_load(const grid *call, const sort_view *view, size_t size, sort_span span, void *to);
void sort_store(const grid *call, const sort_column *column, sort_span span, const void *from);
/* A column's input, apart from its output: where it lies, else in `copy`. NULL for positions. */
const void *sort_take_input(const grid *call, const sort_column *column, sort_span span,
                            void *copy);
/* From a column's input to its output. */
void sort_copy(const grid *call, const sort_column *column, sort_span span);
/* Takes from the positions that `mask` leaves of each word; from NULL, those positions. */
void sort_gather(void *to, const void *from, size_t size, const uint32_t *words, uint32_t mask,
                 size_t count);

/* ---- bucket.c ---- */

/* Leaves the positions of the keys, in their order, in the bits of the bench's words that it gives.
 */
uint32_t sort_order(const sort_job *job, const sort_bench *bench, const void *keys, size_t count,
                    sort_range range);
/* Sorts dense columns into a span of the outputs, which they must not overlap. A column that is
 * NULL has the positions from 0. */
void sort_bucket(const sort_job *job, const sort_bench *bench, const void *const *columns,
                 sort_span span);

/* ---- tally.c ---- */

/* As sort_bucket, for any length, if there are few distinct keys; else it writes no output and
 * says false. The keys may be their own output. `notes` has room for a byte for each, and may
 * be where they are. */
bool sort_by_tally(const sort_job *job, const sort_bench *bench, const void *const *columns,
                   sort_span span, uint8_t *notes);

/* ---- sample.c ---- */

static inline int sort_bit_length(uint64_t number) {
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* How many buckets a split of so many elements aims for. */
int sort_aim(int64_t count, int64_t bucket_length);
/* Fills in job->cells and `ruler` so that buckets come out about even, and gives their number. */
int sort_choose_buckets(const sort_job *job, const sort_view *keys, sort_span span,
                        sort_ruler *ruler);

/* ---- split.c ---- */

enum { SORT_PARTS_A_THREAD = 4 };

void sort_long_slice(const sort_job *job, int64_t slice);

#endif
