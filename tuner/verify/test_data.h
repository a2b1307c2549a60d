/* Inputs on which a wrong result shows. */
#ifndef AKTUNE_TEST_DATA_H
#define AKTUNE_TEST_DATA_H

#include "operands.h"

/* Fills every input of any call, its scalars too but for `neutral`, with random values that
 * neither overflow nor collapse to a constant. Floats are chosen so that every grouping of a sum
 * or product is exact: rounding then needs no allowance that could hide a lost element. */
void test_data_fill(const call_arguments *call, uint64_t seed);

/* The next of a sequence of well-mixed numbers; any state will do to begin with. */
static inline uint64_t test_data_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

#endif
