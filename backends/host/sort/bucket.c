/* Sorts one bucket in a thread's cache, as 32-bit words: a radix pass deals them into bins, and a
 * network sorts each bin.
 *
 * Keys that travel alone, and that can be restored from a word, are the words. Otherwise a word has
 * the leading bits of a key above its position. Sorted words then tell where to take each element
 * from, once those with the same leading bits have been sorted again by the bits that follow. */
#include "job.h"

#include <string.h>

enum { FEWEST_BINS = 16, MOST_BINS = 2048 };

/* Floats that lie this many powers of two below the greatest are seldom many. */
enum { CROWDED_POWERS = 14 };

static const sort_key word_key = {.size = sizeof(uint32_t)};

/* A word less `low`, times `scale`, has its bin in the high half and its place there in the low. */
typedef struct {
    uint32_t count, low;
    uint64_t scale;
    uint32_t ends[MOST_BINS];
} bins;

/* The words that a network sorts at the least cost for each. */
static int64_t best_length(const sort_job *job) {
    return host_min((int64_t)job->network_length, (int64_t)job->kernels->block_length);
}

static void choose_bins(const sort_job *job, bins *self, size_t count, int64_t each, uint32_t low,
                        uint32_t high) {
    self->count = 1;
    if (count > job->network_length)
        self->count = (uint32_t)host_min(MOST_BINS,
                                         host_max(FEWEST_BINS, (int64_t)count / host_max(each, 1)));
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

/* Bins must be sorted in rising order, because a network writes past its end. */
static void sort_bin(const sort_job *job, uint32_t *to, uint32_t *from, size_t count) {
    if (count <= job->network_length) {
        job->kernels->network(to, from, count);
        return;
    }
    memcpy(to, from, count * sizeof *to);
    if (!job->word_kernels->are_in_order(&word_key, to, count))
        sort_words(job, to, from, count, job->word_kernels->measure(&word_key, to, count));
}

/* Bins are small, so that uneven keys seldom overfill one, and neighbours share a network. */
static void sort_words(const sort_job *job, uint32_t *restrict words, uint32_t *restrict spare,
                       size_t count, sort_range range) {
    if (count <= job->network_length) {
        job->kernels->network(words, words, count);
        return;
    }
    bins dealt;
    choose_bins(job, &dealt, count, best_length(job) / 16, (uint32_t)range.low,
                (uint32_t)range.high);
    count_bins(&dealt, words, count);
    const uint64_t scale = dealt.scale;
    const uint32_t low = dealt.low;
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        spare[dealt.ends[(words[index] - low) * scale >> 32]++] = words[index];
    const uint32_t room = (uint32_t)best_length(job);
    for (uint32_t bin = 0, start = 0; bin < dealt.count; start = dealt.ends[bin++]) {
        while (bin + 1 < dealt.count && dealt.ends[bin + 1] - start <= room) bin++;
        sort_bin(job, words + start, spare + start, dealt.ends[bin] - start);
    }
}

/* The search for a bucket's order. */
typedef struct {
    const sort_job *job;
    const sort_bench *bench;
    const void *keys;
    uint32_t mask; /* The bits of a word that hold a position. */
} ordering;

static void break_tie(const ordering *self, uint32_t *words, size_t count);

/* Half of all floats lie between -1 and 1, where few keys do. A ruler that spent its bits on them
 * would crowd the rest. */
static void leave_out_tiny_floats(const sort_key *key, sort_ruler *ruler) {
    uint64_t zero = (UINT64_C(1) << (8 * key->size - 1)) - (key->flip & 1);
    uint64_t crowded = CROWDED_POWERS * (key->ceiling & -key->ceiling);
    if (!key->is_float || key->size < 4 || ruler->low > zero || ruler->high < zero) return;
    uint64_t below = zero - ruler->low, above = ruler->high - zero;
    uint64_t greatest = below > above ? below : above;
    if (greatest <= crowded || greatest >= key->ceiling) return;
    uint64_t tiny = greatest - crowded;
    ruler->gap_low = zero - (below < tiny ? below : tiny);
    ruler->gap_high = zero + (above < tiny ? above : tiny);
}

/* Sorts `words` by `keys`, which are theirs; or, if `words` is NULL, makes the bench's words from
 * all the bucket's keys. */
static void order_by(const ordering *self, uint32_t *words, const void *keys, size_t count,
                     sort_range range) {
    const sort_job *job = self->job;
    const uint32_t mask = self->mask;
    const bool is_whole = !words; /* Otherwise it breaks a tie, and the bench's words are taken. */
    uint32_t *restrict leading = is_whole ? self->bench->words : self->bench->tied;
    uint32_t *restrict spare = self->bench->spare;
    sort_ruler ruler = {.low = range.low, .high = range.high};
    if (is_whole) leave_out_tiny_floats(&job->key, &ruler);
    uint64_t width = range.high - range.low - (ruler.gap_high - ruler.gap_low);
    ruler.right = sort_bit_length(width >> 32);
    job->kernels->project(leading, &job->key, keys, count, &ruler);

    /* Even bins nearly fill a network's registers, and seldom overflow them. Floats are uneven. */
    bins dealt;
    int64_t each = ruler.gap_high ? best_length(job) / 4 : best_length(job) * 4 / 5;
    choose_bins(job, &dealt, count, each, 0, (uint32_t)(width >> ruler.right));
    const uint64_t scale = dealt.scale;
    if (dealt.count == 1) {
        dealt.ends[0] = (uint32_t)count;
        for (uint32_t index = 0; index < count; index++)
            spare[index] = (leading[index] * (uint32_t)scale & ~mask) |
                           (is_whole ? index : words[index] & mask);
    } else {
        count_bins(&dealt, leading, count);
#pragma GCC unroll 4
        for (uint32_t index = 0; index < count; index++) {
            uint64_t place = leading[index] * scale;
            spare[dealt.ends[place >> 32]++] =
                ((uint32_t)place & ~mask) | (is_whole ? index : words[index] & mask);
        }
    }
    /* What is left of the keys in an overfull bin would decide little, so they count as a tie. */
    bool is_exact = !ruler.right && !ruler.gap_high && scale > mask;
    for (uint32_t bin = 0, start = 0; bin < dealt.count; start = dealt.ends[bin++]) {
        size_t some = dealt.ends[bin] - start;
        if (is_whole && !is_exact && dealt.count > 1 && some > 4 * (size_t)best_length(job))
            for (size_t index = start; index < start + some; index++)
                leading[index] = spare[index] & mask;
        else if (some)
            sort_bin(job, leading + start, spare + start, some);
    }
    words = is_whole ? self->bench->words : memcpy(words, leading, count * sizeof *words);
    if (is_exact) return;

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

static void break_tie(const ordering *self, uint32_t *words, size_t count) {
    const sort_job *job = self->job;
    if (count <= SORT_MOST_INSERTED) {
        job->kernels->insert(words, &job->key, self->keys, count, self->mask);
        return;
    }
    sort_gather(self->bench->spare, self->keys, job->key.size, words, self->mask, count);
    sort_range range = job->kernels->measure(&job->key, self->bench->spare, count);
    if (range.low < range.high) order_by(self, words, self->bench->spare, count, range);
}

uint32_t sort_order(const sort_job *job, const sort_bench *bench, const void *keys, size_t count,
                    sort_range range) {
    uint32_t mask = (1U << sort_bit_length(count - 1)) - 1;
    order_by(&(ordering){job, bench, keys, mask}, NULL, keys, count, range);
    return mask;
}

static void store_in_order(const sort_job *job, const void *const *columns, sort_span span) {
    for (int at = !job->stores_keys; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        if (columns[at])
            sort_store(job->call, column, span, columns[at]);
        else
            sort_copy(job->call, column, span);
    }
}

void sort_bucket(const sort_job *job, const sort_bench *bench, const void *const *columns,
                 sort_span span) {
    size_t count = (size_t)span.count;
    if (job->kernels->are_in_order(&job->key, columns[0], count)) {
        store_in_order(job, columns, span);
        return;
    }
    /* A tally sorts only its few keys on the bench, which leaves the rest of it free. */
    uint8_t *notes = (uint8_t *)(bench->tied + SORT_PADDING + count / 2);
    if (sort_by_tally(job, bench, columns, span, notes)) return;

    sort_range range = job->kernels->measure(&job->key, columns[0], count);
    bool keys_are_words =
        job->column_count == 1 && !range.is_lossy && range.high - range.low <= UINT32_MAX;
    uint32_t mask = 0;
    if (keys_are_words) {
        sort_ruler ruler = {.low = range.low, .high = range.high};
        job->kernels->project(bench->words, &job->key, columns[0], count, &ruler);
        sort_words(job, bench->words, bench->spare, count,
                   (sort_range){.high = range.high - range.low});
    } else {
        mask = sort_order(job, bench, columns[0], count, range);
    }

    for (int at = !job->stores_keys; at < job->column_count; at++) {
        const sort_column *column = &job->columns[at];
        void *dense = sort_dense(job->call, &column->output, column->size, span);
        int64_t step = dense ? span.count : (int64_t)(SORT_BUFFER_BYTES / column->size);
        void *to = dense ? dense : bench->spare;
        for (sort_span left = span; left.count;) {
            const uint32_t *words = bench->words + (left.first - span.first);
            sort_span some = sort_take_front(&left, step);
            if (keys_are_words)
                job->kernels->restore(to, &job->key, words, (size_t)some.count, range.low);
            else
                sort_gather(to, columns[at], column->size, words, mask, (size_t)some.count);
            if (!dense) sort_store(job->call, column, some, to);
        }
    }
}
