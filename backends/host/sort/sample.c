/* Chooses a split's buckets from a sample of the keys.
 *
 * A ruler puts each key in a cell, and each cell gets buckets in proportion to its samples: sparse
 * cells share one, and a dense cell is cut evenly into several. The sample differs from run to run,
 * so no input is slow every time. It never affects the result. */
#include "host/pool.h"
#include "job.h"

#include <string.h>

enum { CELLS = 1 << SORT_CELL_BITS, FEWEST_BUCKETS = 32, STEP = 1024, MEDIAN_OF = 31 };

typedef struct {
    const sort_job *job;
    const char *keys;
    size_t count;
} sample;

/* A third full, so that chance seldom overfills one. With only a few, each count would wait for the
 * last. */
int sort_aim(int64_t count, int64_t bucket_length) {
    int64_t fewest = host_min(FEWEST_BUCKETS, count / SORT_SHARES);
    return (int)host_min(SORT_MAX_AIM, host_max(fewest, count / (bucket_length / 3)));
}

/* One key from each of `count` equal stretches, into the scratch that the split will fill. */
static sample draw(const sort_job *job, const sort_view *keys, sort_span span, size_t count) {
    size_t size = job->key.size;
    char *drawn = job->columns[0].copy;
    uint64_t random = (uint64_t)(pool_seconds() * 1e9), stretch = (uint64_t)span.count / count;
    for (size_t index = 0; index < count; index++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t position = span.first + (int64_t)(index * stretch + (random >> 24) % stretch);
        sort_load(job->call, keys, size, (sort_span){span.slice, position, 1},
                  drawn + index * size);
    }
    return (sample){job, drawn, count};
}

static uint64_t median_rank(const sample *self) {
    const sort_job *job = self->job;
    uint64_t ranks[MEDIAN_OF];
    for (size_t index = 0, at; index < MEDIAN_OF; index++) {
        const char *key = self->keys + index * (self->count / MEDIAN_OF) * job->key.size;
        uint64_t rank = job->kernels->measure(&job->key, key, 1).low;
        for (at = index; at && ranks[at - 1] > rank; at--) ranks[at] = ranks[at - 1];
        ranks[at] = rank;
    }
    return ranks[MEDIAN_OF / 2];
}

/* One rank wider than the sample, which keeps keys beyond it apart from those at its ends. */
static sort_ruler linear_ruler(const sort_key *key, sort_range range) {
    uint64_t greatest = UINT64_MAX >> (64 - 8 * key->size);
    sort_ruler ruler = {.low = range.low - (range.low > 0),
                        .high = range.high + (range.high < greatest)};
    int bits = sort_bit_length(ruler.high - ruler.low);
    *(bits > 32 ? &ruler.right : &ruler.left) = bits > 32 ? bits - 32 : 32 - bits;
    return ruler;
}

/* Counts the samples in each bucket, or in each cell. */
static void tally(const sample *self, const sort_ruler *ruler, bool by_bucket, uint16_t *counts) {
    const sort_job *job = self->job;
    uint32_t words[STEP];
    for (size_t done = 0; done < self->count; done += STEP) {
        size_t some = self->count - done < STEP ? self->count - done : STEP;
        job->kernels->project(words, &job->key, self->keys + done * job->key.size, some, ruler);
        if (by_bucket) job->kernels->classify(words, some, job->cells);
        for (size_t index = 0; index < some; index++)
            counts[by_bucket ? words[index] : words[index] >> (32 - SORT_CELL_BITS)]++;
    }
}

/* A dense cell gets whole buckets, so that a frequent key tends to have one to itself. */
static int fill_cells(const sample *self, const sort_ruler *ruler) {
    uint16_t counts[CELLS] = {0};
    tally(self, ruler, false, counts);
    uint32_t start = 1;
    for (int cell = 0; cell < CELLS; cell++) {
        uint32_t width = counts[cell];
        if (width >= 2 * SORT_SHARES) {
            start = (start + SORT_SHARES - 1) / SORT_SHARES * SORT_SHARES;
            width = (width + SORT_SHARES / 2) / SORT_SHARES * SORT_SHARES;
        }
        self->job->cells[cell] = width << 16 | start;
        start += width;
    }
    return (int)(start / SORT_SHARES + 1);
}

/* The sum of the squares of the samples in each bucket: least when they are even. */
static uint64_t crowding(const sample *self, const sort_ruler *ruler, int bucket_count) {
    uint16_t counts[2 * SORT_MAX_AIM];
    memset(counts, 0, (size_t)bucket_count * sizeof *counts);
    tally(self, ruler, true, counts);
    uint64_t sum = 0;
    for (int bucket = 0; bucket < bucket_count; bucket++)
        sum += (uint64_t)counts[bucket] * counts[bucket];
    return sum;
}

int sort_choose_buckets(const sort_job *job, const sort_view *keys, sort_span span,
                        sort_ruler *ruler) {
    size_t count = (size_t)sort_aim(span.count, job->bucket_length) * SORT_SHARES;
    sample drawn = draw(job, keys, span, count);
    sort_range range = job->kernels->measure(&job->key, drawn.keys, count);
    const sort_ruler rulers[] = {linear_ruler(&job->key, range),
                                 {.is_logarithmic = true, .low = median_rank(&drawn)},
                                 {.is_logarithmic = true, .low = range.low},
                                 {.is_logarithmic = true, .low = range.high}};
    uint64_t least = UINT64_MAX;
    for (size_t at = 0; at < sizeof rulers / sizeof *rulers; at++) {
        int bucket_count = fill_cells(&drawn, &rulers[at]);
        uint64_t crowded = crowding(&drawn, &rulers[at], bucket_count);
        if (crowded < least) least = crowded, *ruler = rulers[at];
        if (crowded < 2 * SORT_SHARES * count) return bucket_count;
    }
    return fill_cells(&drawn, ruler);
}
