/* Sorts one bucket in a thread's cache, as 32-bit words: a radix pass deals them into bins, and a
 * network sorts each bin.
 *
 * Keys that travel alone, and that can be restored from a word, are the words. Otherwise a word has
 * the leading bits of a key above its position. Sorted words then tell where to take each element
 * from, once those with the same leading bits have been sorted again by the bits that follow. */
#include "job.h"

#include <string.h>

enum { FEWEST_BINS = 16, MOST_BINS = 1024 };

static const sort_key word_key = {.size = sizeof(uint32_t)};

/* A word less `low`, times `scale`, has its bin in the high half and its place there in the low. */
typedef struct {
    uint32_t count, low;
    uint64_t scale;
    uint32_t ends[MOST_BINS];
} bins;

/* Even bins nearly fill a network's registers, and seldom overflow them. */
static void choose_bins(const sort_job *job, bins *self, size_t count, uint32_t low,
                        uint32_t high) {
    int64_t room = host_min((int64_t)job->network_length, (int64_t)job->kernels->block_length);
    int64_t filled = host_max(room - room / 5, 1);
    self->count = 1;
    if (count > job->network_length)
        self->count = (uint32_t)host_min(MOST_BINS, host_max(FEWEST_BINS, (int64_t)count / filled));
    self->low = low;
    self->scale = ((uint64_t)self->count << 32) / ((uint64_t)high - low + 1);
}

/* Leaves each of `ends` at the start of its bin, for the dealing to advance. */
static void count_bins(bins *self, const uint32_t *restrict words, size_t count) {
    const uint64_t scale = self->scale;
    const uint32_t low = self->low;
    memset(self->ends, 0, self->count * sizeof *self->ends);
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) self->ends[(words[index] - low) * scale >> 32]++;
    for (uint32_t bin = 0, start = 0; bin < self->count; bin++) {
        uint32_t length = self->ends[bin];
        self->ends[bin] = start;
        start += length;
    }
}

static void sort_words(const sort_job *job, uint32_t *words, uint32_t *spare, size_t count,
                       sort_range range);

static bool is_sorted(const uint32_t *words, size_t count) {
    for (size_t index = 1; index < count; index++)
        if (words[index] < words[index - 1]) return false;
    return true;
}

/* In rising order, because a network writes past its end. */
static void sort_bins(const sort_job *job, const bins *self, uint32_t *to, uint32_t *from) {
    for (uint32_t bin = 0, start = 0; bin < self->count; start = self->ends[bin++]) {
        size_t count = self->ends[bin] - start;
        if (count <= job->network_length) {
            job->kernels->network(to + start, from + start, count);
            continue;
        }
        memcpy(to + start, from + start, count * sizeof *to);
        if (!is_sorted(to + start, count))
            sort_words(job, to + start, from + start, count,
                       job->kernels->measure(&word_key, to + start, count));
    }
}

static void sort_words(const sort_job *job, uint32_t *restrict words, uint32_t *restrict spare,
                       size_t count, sort_range range) {
    if (count <= job->network_length) {
        job->kernels->network(words, words, count);
        return;
    }
    bins dealt;
    choose_bins(job, &dealt, count, (uint32_t)range.low, (uint32_t)range.high);
    count_bins(&dealt, words, count);
    const uint64_t scale = dealt.scale;
    const uint32_t low = dealt.low;
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        spare[dealt.ends[(words[index] - low) * scale >> 32]++] = words[index];
    sort_bins(job, &dealt, words, spare);
}

/* The search for a bucket's order. */
typedef struct {
    const sort_job *job;
    const sort_bench *bench;
    const void *keys;
    uint32_t mask; /* The bits of a word that hold a position. */
} ordering;

static void break_tie(const ordering *self, uint32_t *words, size_t count);

/* Sorts `words` by `keys`, which are theirs; or, if `words` is NULL, makes the bench's words from
 * all the bucket's keys. */
static void order_by(const ordering *self, uint32_t *words, const void *keys, size_t count,
                     sort_range range) {
    const sort_job *job = self->job;
    const uint32_t mask = self->mask;
    uint32_t *restrict leading = words ? self->bench->tied : self->bench->words;
    uint32_t *restrict spare = self->bench->spare;
    int right = sort_bit_length((range.high - range.low) >> 32);
    sort_ruler ruler = {range.low, range.high, .right = right};
    job->kernels->project(leading, &job->key, keys, count, &ruler);

    bins dealt;
    choose_bins(job, &dealt, count, 0, (uint32_t)((range.high - range.low) >> right));
    const uint64_t scale = dealt.scale;
    if (dealt.count == 1) {
        dealt.ends[0] = (uint32_t)count;
        for (uint32_t index = 0; index < count; index++)
            spare[index] =
                (leading[index] * (uint32_t)scale & ~mask) | (words ? words[index] & mask : index);
    } else {
        count_bins(&dealt, leading, count);
#pragma GCC unroll 4
        for (uint32_t index = 0; index < count; index++) {
            uint64_t place = leading[index] * scale;
            spare[dealt.ends[place >> 32]++] =
                ((uint32_t)place & ~mask) | (words ? words[index] & mask : index);
        }
    }
    sort_bins(job, &dealt, leading, spare);
    words = words ? memcpy(words, leading, count * sizeof *words) : self->bench->words;
    if (!right && scale > mask) return; /* No bit of a key was dropped. */

    for (size_t bin = 0, first = 0; bin < dealt.count; bin++) {
        size_t end = dealt.ends[bin];
        while ((first = job->kernels->find_tie(words, first, end, mask)) < end) {
            size_t after = first + 2;
            while (after < end && (words[first] ^ words[after]) <= mask) after++;
            break_tie(self, words + first, after - first);
            first = after;
        }
    }
}

/* The commonest tie, and too short to pay for the kernels' calls. Narrower keys seldom lose bits.
 */
static bool is_repeated_key(const ordering *self, const uint32_t *words, size_t count) {
    enum { SIZE = sizeof(uint64_t) };
    if (self->job->key.size != SIZE) return false;
    const char(*keys)[SIZE] = self->keys;
    for (size_t index = 1; index < count; index++)
        if (memcmp(keys[words[0] & self->mask], keys[words[index] & self->mask], SIZE) != 0)
            return false;
    return true;
}

static void break_tie(const ordering *self, uint32_t *words, size_t count) {
    const sort_job *job = self->job;
    if (is_repeated_key(self, words, count)) return;
    sort_gather(self->bench->spare, self->keys, job->key.size, words, self->mask, count);
    sort_range range = job->kernels->measure(&job->key, self->bench->spare, count);
    if (range.low < range.high) order_by(self, words, self->bench->spare, count, range);
}

void sort_bucket(const sort_job *job, const sort_bench *bench, const void *const *columns,
                 sort_span span) {
    size_t count = (size_t)span.count;
    sort_range range = job->kernels->measure(&job->key, columns[0], count);
    bool keys_are_words =
        job->column_count == 1 && !range.is_lossy && range.high - range.low <= UINT32_MAX;
    uint32_t mask = (1U << sort_bit_length(count - 1)) - 1;
    if (keys_are_words) {
        sort_ruler ruler = {.low = range.low, .high = range.high};
        job->kernels->project(bench->words, &job->key, columns[0], count, &ruler);
        sort_words(job, bench->words, bench->spare, count,
                   (sort_range){.high = range.high - range.low});
    } else {
        order_by(&(ordering){job, bench, columns[0], mask}, NULL, columns[0], count, range);
    }

    for (int at = !job->stores_keys; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        void *dense = sort_dense(job->call, &column->output, column->size, span);
        size_t step = dense ? count : SORT_BUFFER_BYTES / column->size;
        for (size_t done = 0; done < count; done += step) {
            size_t some = count - done < step ? count - done : step;
            void *to = dense ? dense : bench->spare;
            if (keys_are_words)
                job->kernels->restore(to, &job->key, bench->words + done, some, range.low);
            else
                sort_gather(to, columns[at], column->size, bench->words + done, mask, some);
            sort_span piece = {span.slice, span.first + (int64_t)done, (int64_t)some};
            if (!dense) sort_store(job->call, &column->output, column->size, piece, to);
        }
    }
}
