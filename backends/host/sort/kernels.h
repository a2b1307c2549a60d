/* The sort's vector kernels, of which each instruction set has its own.
 *
 * A key's rank is an unsigned number that rises in the order asked for, and is the same for keys
 * that tie. Ranks are never stored: kernels make 32-bit words of them, and only words are sorted.
 */
#ifndef AKSCAN_HOST_SORT_KERNELS_H
#define AKSCAN_HOST_SORT_KERNELS_H

#include "host/kernels.h"

enum {
    SORT_PADDING = 256, /* The words that a network may read or write beyond its count. */
    SORT_MOST_INSERTED = 12,
    SORT_MOST_PLACED = 24,
    SORT_CELL_BITS = 12,
    SORT_SHARES = 16 /* Samples for each bucket. */
};

typedef struct {
    size_t size;
    bool is_float;
    uint64_t flip;    /* The bits of a rank to invert, for the sign and the direction. */
    uint64_t ceiling; /* Greater magnitudes tie: a float's infinity, a bool's 1. */
} sort_key;

typedef struct {
    uint64_t low, high; /* Ranks, both included. */
    bool is_lossy;      /* Some key cannot be told from its rank: -0, a NaN, a bool above 1. */
} sort_range;

/* Turns ranks into words in the same order. A linear ruler holds them to [low, high], subtracts
 * `low` and shifts. One with a gap is for floats within [low, high], and counts the ranks in the
 * gap as one. A logarithmic one measures their distance from `low`. */
typedef struct {
    uint64_t low, high;
    int right, left;
    bool is_logarithmic;
    uint64_t gap_low, gap_high;
} sort_ruler;

/* A host_isa lists these for integers of 1, 2, 4 and 8 bytes, then for floats of 2, 4 and 8. */
typedef struct sort_kernels {
    size_t block_length; /* The words that a network holds in registers. */
    sort_range (*measure)(const sort_key *key, const void *keys, size_t count);
    /* Whether no key ranks below the one before it. */
    bool (*are_in_order)(const sort_key *key, const void *keys, size_t count);
    /* Sorts a few words stably, by the keys at the positions that `mask` leaves of them. */
    void (*insert)(uint32_t *words, const sort_key *key, const void *keys, size_t count,
                   uint32_t mask);
    /* Gives each of a few keys, `stride` bytes apart, its place in their stable order. It may
     * write a vector's lanes past them. */
    void (*place)(uint8_t *places, const sort_key *key, const char *keys, int64_t stride,
                  size_t count);
    void (*project)(uint32_t *words, const sort_key *key, const void *keys, size_t count,
                    const sort_ruler *ruler);
    /* Gives the keys whose ranks are `low` plus each word. */
    void (*restore)(void *keys, const sort_key *key, const uint32_t *words, size_t count,
                    uint64_t low);
    /* Replaces each word by its bucket. Its top bits choose a cell, whose low half says where it
     * begins and whose high half how wide it is, in shares of a bucket. */
    void (*classify)(uint32_t *words, size_t count, const uint32_t *cells);
    /* `to` may be `from`. */
    void (*network)(uint32_t *to, const uint32_t *from, size_t count);
    /* The first word from `first` that differs from the next only within `mask`; else `end`. */
    size_t (*find_tie)(const uint32_t *words, size_t first, size_t end, uint32_t mask);
} sort_kernels;

#endif
