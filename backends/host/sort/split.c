/* Sorts a slice that is longer than a bucket, with all threads: count each bucket's elements, move
 * them into scratch, and sort each bucket from there into the outputs.
 *
 * A bucket that comes out too long is copied to the outputs as it is. Unless its keys are all
 * equal, it is split again from there. */
#include "host/pool.h"
#include "job.h"

#include <string.h>

enum { STEP = SORT_BUFFER_BYTES / sizeof(int64_t) };

typedef struct {
    const sort_job *job;
    sort_span span;
    bool reads_outputs;
    sort_ruler ruler;
    int bucket_count;
    /* Parts are cut in advance, so that whichever thread takes one, its elements keep their order.
     */
    int64_t part_length;
    atomic_int ticket;
    atomic_bool is_out_of_order;
    atomic_bool is_mixed[2 * SORT_MAX_AIM]; /* For each bucket that is too long. */
} split;

static const sort_view *source(const split *self, const sort_column *column) {
    return self->reads_outputs ? &column->output : &column->input;
}

static sort_span part_of(const split *self, int64_t first, int64_t end) {
    return (sort_span){self->span.slice, self->span.first + first, end - first};
}

/* For each bucket: the part's elements in it, and then where the next of them goes. */
static int64_t *counts_of(const split *self, int64_t part) {
    return (int64_t *)self->job->benches + (size_t)part * (size_t)self->bucket_count;
}

/* Gives the keys too. */
static const void *find_buckets(const split *self, sort_span step, uint32_t *buckets,
                                void *buffer) {
    const sort_job *job = self->job;
    const void *keys =
        sort_read(job->call, source(self, job->columns), job->key.size, step, buffer);
    job->kernels->project(buckets, &job->key, keys, (size_t)step.count, &self->ruler);
    job->kernels->classify(buckets, (size_t)step.count, job->cells);
    return keys;
}

static void count_part(void *context, int64_t first, int64_t end) {
    split *self = context;
    _Alignas(HOST_LINE_BYTES) char buffer[SORT_BUFFER_BYTES];
    _Alignas(HOST_LINE_BYTES) uint32_t buckets[STEP];
    int64_t *counts = counts_of(self, first / self->part_length);
    memset(counts, 0, (size_t)self->bucket_count * sizeof *counts);
    for (sort_span left = part_of(self, first, end); left.count;) {
        sort_span step = sort_take_front(&left, STEP);
        find_buckets(self, step, buckets, buffer);
#pragma GCC unroll 4
        for (int64_t index = 0; index < step.count; index++) counts[buckets[index]]++;
    }
}

static void place_buckets(const split *self) {
    int64_t start = 0;
    for (int bucket = 0; bucket < self->bucket_count; bucket++) {
        self->job->starts[bucket] = start;
        for (int64_t part = 0; part * self->part_length < self->span.count; part++) {
            int64_t count = counts_of(self, part)[bucket];
            counts_of(self, part)[bucket] = start;
            start += count;
        }
    }
    self->job->starts[self->bucket_count] = start;
}

/* The processor cannot foresee so many streams of stores, so each fetches its own next line. */
INLINE void put(size_t size, char *to, const char *from) {
    memcpy(to, from, size);
    __builtin_prefetch(to + size + HOST_LINE_BYTES, 1);
}

INLINE void deal_keys(size_t size, char *to, const char *from, const uint32_t *buckets,
                      int64_t *next, int64_t *places, size_t count) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) {
        int64_t place = next[buckets[index]]++;
        if (places) places[index] = place;
        put(size, to + (size_t)place * size, from + index * size);
    }
}

INLINE void follow_keys(size_t size, char *to, const char *from, const int64_t *places,
                        size_t count) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        put(size, to + (size_t)places[index] * size, from + index * size);
}

static void move_step(const split *self, sort_span step, int64_t *next) {
    const sort_job *job = self->job;
    _Alignas(HOST_LINE_BYTES) char buffer[SORT_BUFFER_BYTES];
    _Alignas(HOST_LINE_BYTES) uint32_t buckets[STEP];
    int64_t places[STEP];
    const void *keys = find_buckets(self, step, buckets, buffer);
    char *copy = job->columns[0].copy;
    if (job->column_count == 1)
        FOR_SIZE(deal_keys, job->key.size, copy, keys, buckets, next, NULL, (size_t)step.count);
    else
        FOR_SIZE(deal_keys, job->key.size, copy, keys, buckets, next, places, (size_t)step.count);

    for (int at = 1; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        for (sort_span left = step; left.count;) {
            sort_span some = sort_take_front(&left, (int64_t)(SORT_BUFFER_BYTES / column->size));
            const void *from =
                sort_read(job->call, source(self, column), column->size, some, buffer);
            FOR_SIZE(follow_keys, column->size, column->copy, from,
                     places + (some.first - step.first), (size_t)some.count);
        }
    }
}

static void move_part(void *context, int64_t first, int64_t end) {
    split *self = context;
    for (sort_span left = part_of(self, first, end); left.count;)
        move_step(self, sort_take_front(&left, STEP), counts_of(self, first / self->part_length));
}

static sort_span bucket_span(const split *self, int bucket) {
    const int64_t *starts = self->job->starts;
    return (sort_span){self->span.slice, self->span.first + starts[bucket],
                       starts[bucket + 1] - starts[bucket]};
}

static const void *copy_of(const split *self, int column, int64_t position) {
    const sort_column *moved = &self->job->columns[column];
    return moved->copy + (size_t)(position - self->span.first) * moved->size;
}

/* A piece of a bucket that is too long. It looks one key back, so that no change goes unseen. */
static void copy_piece(split *self, int bucket, sort_span piece) {
    const sort_job *job = self->job;
    bool follows = piece.first > bucket_span(self, bucket).first;
    sort_range range = job->kernels->measure(&job->key, copy_of(self, 0, piece.first - follows),
                                             (size_t)(piece.count + follows));
    if (range.low < range.high) atomic_store(&self->is_mixed[bucket], true);
    for (int at = 0; at < job->column_count; at++)
        sort_store(job->call, &job->columns[at], piece, copy_of(self, at, piece.first));
}

/* A ticket stands for a bucket's length of each bucket in turn. */
static void finish_buckets(void *context, int seat) {
    split *self = context;
    const sort_job *job = self->job;
    sort_bench bench = sort_bench_at(job, seat);
    int ticket = atomic_fetch_add(&self->ticket, 1);
    for (int bucket = 0, passed = 0; bucket < self->bucket_count; bucket++) {
        sort_span whole = bucket_span(self, bucket);
        for (sort_span left = whole; left.count;) {
            sort_span piece = sort_take_front(&left, job->bucket_length);
            if (passed++ != ticket) continue;
            const void *columns[SORT_MAX_COLUMNS];
            for (int at = 0; at < job->column_count; at++)
                columns[at] = copy_of(self, at, piece.first);
            if (piece.count == whole.count)
                sort_bucket(job, &bench, columns, piece);
            else
                copy_piece(self, bucket, piece);
            ticket = atomic_fetch_add(&self->ticket, 1);
        }
    }
}

/* ---- Slices that need no split ------------------------------------------ */

/* Steps share a key, so that no fall goes unseen. */
static void look_for_fall(void *context, int64_t first, int64_t end) {
    split *self = context;
    const sort_job *job = self->job;
    _Alignas(HOST_LINE_BYTES) char buffer[SORT_BUFFER_BYTES];
    for (sort_span left = part_of(self, first, end); left.count && !self->is_out_of_order;) {
        sort_span step = sort_take_front(&left, STEP - 1);
        if (step.first) step.first--, step.count++;
        const void *keys = sort_read(job->call, &job->columns->input, job->key.size, step, buffer);
        if (!job->kernels->are_in_order(&job->key, keys, (size_t)step.count))
            self->is_out_of_order = true;
    }
}

static void copy_part(void *context, int64_t first, int64_t end) {
    split *self = context;
    const sort_job *job = self->job;
    for (int at = !job->stores_keys; at < job->column_count; at++)
        sort_copy(job->call, &job->columns[at], part_of(self, first, end));
}

static bool copy_if_in_order(const sort_job *job, sort_span span) {
    split self = {.job = job, .span = span};
    int64_t length = host_divide_up(span.count, SORT_PARTS_A_THREAD * (int64_t)job->threads);
    look_for_fall(&self, 0, host_min(span.count, 64));
    if (!self.is_out_of_order) pool_share(job->threads, span.count, length, look_for_fall, &self);
    if (!self.is_out_of_order) pool_share(job->threads, span.count, length, copy_part, &self);
    return !self.is_out_of_order;
}

/* One thread tallies about as fast as four split. With more, each bucket is tallied instead. */
static bool tally_whole(const sort_job *job, sort_span span) {
    if (job->threads > 4) return false;
    const void *columns[SORT_MAX_COLUMNS];
    for (int at = 0; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        const void *dense = sort_dense(job->call, &column->input, column->size, span);
        bool is_ready = dense ? !at || !sort_is_in_place(column) : column->input.is_position;
        /* Only bytes are sure to be few, and so worth a copy. */
        if (!is_ready && job->key.size > 1) return false;
        columns[at] = is_ready ? dense : sort_take_input(job->call, column, span, column->copy);
    }
    sort_bench bench = sort_bench_at(job, 0);
    return sort_by_tally(job, &bench, columns, span, (uint8_t *)job->columns[0].copy);
}

void sort_long_slice(const sort_job *job, int64_t slice) {
    job->pending[0] = (sort_span){slice, 0, job->call->length};
    if (copy_if_in_order(job, job->pending[0]) || tally_whole(job, job->pending[0])) return;
    for (int64_t pending = 1, round = 0; pending; round++) {
        split self = {.job = job, .span = job->pending[--pending], .reads_outputs = round > 0};
        self.bucket_count =
            sort_choose_buckets(job, source(&self, job->columns), self.span, &self.ruler);
        int threads = (int)host_min(job->threads, self.bucket_count);
        self.part_length =
            host_divide_up(self.span.count, threads > 1 ? SORT_PARTS_A_THREAD * threads : 1);
        pool_share(threads, self.span.count, self.part_length, count_part, &self);
        place_buckets(&self);
        pool_share(threads, self.span.count, self.part_length, move_part, &self);
        pool_run(threads, finish_buckets, &self);
        for (int bucket = 0; bucket < self.bucket_count; bucket++)
            if (self.is_mixed[bucket]) job->pending[pending++] = bucket_span(&self, bucket);
    }
}
