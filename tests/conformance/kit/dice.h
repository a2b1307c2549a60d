/* Seeded random numbers that are the same on every machine. */
#ifndef DICE_H
#define DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} dice;

/* SplitMix64. */
static inline uint64_t dice_bits(dice *d) {
    uint64_t z = d->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline int64_t dice_between(dice *d, int64_t least, int64_t most) {
    return least + (int64_t)(dice_bits(d) % (uint64_t)(most - least + 1));
}

static inline bool dice_one_in(dice *d, int64_t n) {
    return dice_between(d, 1, n) == 1;
}

#define DICE_PICK(d, array) (array)[dice_bits(d) % (sizeof(array) / sizeof *(array))]

#endif
