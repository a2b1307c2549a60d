/* The kernels of kernels.h. They end the file that templates/host/sort_networks.lua makes for each
 * instruction set, which defines `vector`, LANES, BLOCK and the steps within one block. */

#define KEY uint8_t
#define RANK uint32_t
#define SIGNED_RANK int32_t
#define SIZED(name) name##_1
#include "key_loops.h"

#define KEY uint16_t
#define RANK uint32_t
#define SIGNED_RANK int32_t
#define SIZED(name) name##_2
#include "key_loops.h"

#define KEY uint32_t
#define RANK uint32_t
#define SIGNED_RANK int32_t
#define SIZED(name) name##_4
#include "key_loops.h"

#define KEY uint64_t
#define RANK uint64_t
#define SIGNED_RANK int64_t
#define SIZED(name) name##_8
#include "key_loops.h"

#define FOR_KIND(loop, key, ...)                                                                   \
    ((key)->is_float ? loop(*(key), true, __VA_ARGS__) : loop(*(key), false, __VA_ARGS__))

#define FOR_TYPE(loop, key, ...)                                                                   \
    ((key)->size == 4   ? FOR_KIND(loop##_4, key, __VA_ARGS__)                                     \
     : (key)->size == 8 ? FOR_KIND(loop##_8, key, __VA_ARGS__)                                     \
     : (key)->size == 2 ? FOR_KIND(loop##_2, key, __VA_ARGS__)                                     \
                        : loop##_1(*(key), false, __VA_ARGS__))

static sort_range measure(const sort_key *key, const void *keys, size_t count) {
    return FOR_TYPE(measure, key, keys, count);
}

static bool are_in_order(const sort_key *key, const void *keys, size_t count) {
    return FOR_TYPE(are_in_order, key, keys, count);
}

static void insert(uint32_t *words, const sort_key *key, const void *keys, size_t count,
                   uint32_t mask) {
    FOR_TYPE(insert, key, words, keys, count, mask);
}

static void place(uint8_t *places, const sort_key *key, const char *keys, int64_t stride,
                  size_t count) {
    FOR_TYPE(place, key, places, keys, stride, count);
}

static void project(uint32_t *words, const sort_key *key, const void *keys, size_t count,
                    const sort_ruler *ruler) {
    FOR_TYPE(project, key, words, keys, count, *ruler);
}

static void restore(void *keys, const sort_key *key, const uint32_t *words, size_t count,
                    uint64_t low) {
    FOR_TYPE(restore, key, keys, words, count, low);
}

static void classify(uint32_t *restrict words, size_t count, const uint32_t *restrict cells) {
    for (size_t index = 0; index < count; index++) {
        uint32_t cell = cells[words[index] >> (32 - SORT_CELL_BITS)];
        uint32_t fraction = words[index] << SORT_CELL_BITS >> 16;
        words[index] = ((cell & 0xffff) + (fraction * (cell >> 16) >> 16)) / SORT_SHARES;
    }
}

/* Merges two sorted runs of `run` words, except within blocks. Every comparison puts the lesser
 * word first, so those with words from `end` on, which count as the greatest, can be left out. */
static void merge_across_blocks(uint32_t *words, size_t run, size_t end) {
    for (size_t high = run; high < end; high += LANES) {
        size_t low = 2 * run - LANES - high;
        vector a = load(words + low), b = reversed(load(words + high));
        order(&a, &b);
        store(words + low, a);
        store(words + high, reversed(b));
    }
    for (size_t gap = run / 2; gap >= BLOCK; gap /= 2)
        for (size_t first = gap; first < end; first += 2 * gap)
            for (size_t high = first; high < first + gap && high < end; high += LANES) {
                vector a = load(words + high - gap), b = load(words + high);
                order(&a, &b);
                store(words + high - gap, a);
                store(words + high, b);
            }
}

/* Batcher's bitonic sort. */
static void network(uint32_t *to, const uint32_t *from, size_t count) {
    size_t end = 0;
    for (; end < count; end += BLOCK) {
        uint32_t left = (uint32_t)(count - end);
        if (count <= 2 * LANES)
            sort_2_vectors(to, from, left);
        else if (count <= 4 * LANES)
            sort_4_vectors(to, from, left);
        else if (count <= 8 * LANES)
            sort_8_vectors(to, from, left);
        else
            sort_16_vectors(to + end, from + end, left);
    }
    for (size_t run = BLOCK; run < end; run *= 2)
        for (size_t first = 0; first + run < end; first += 2 * run) {
            size_t length = end - first < 2 * run ? end - first : 2 * run;
            merge_across_blocks(to + first, run, length);
            for (size_t at = first; at < first + length; at += BLOCK) merge_within_block(to + at);
        }
}

static size_t find_tie(const uint32_t *words, size_t first, size_t end, uint32_t mask) {
    enum { STRIDE = 4 * LANES };
    for (; first + 1 < end; first += STRIDE) {
        uint32_t least = UINT32_MAX;
        for (size_t index = 0; index < STRIDE; index++) {
            uint32_t difference = words[first + index] ^ words[first + index + 1];
            least = difference < least ? difference : least;
        }
        if (least > mask) continue;
        for (size_t at = first; at < first + STRIDE && at + 1 < end; at++)
            if ((words[at] ^ words[at + 1]) <= mask) return at;
    }
    return end;
}

const sort_kernels KERNELS = {
    BLOCK, measure, are_in_order, insert, place, project, restore, classify, network, find_tie,
};
