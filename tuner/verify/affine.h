/* An operator on u32 and u64 that the oracle knows and that is not commutative: the upper and the
 * lower half of a value are the m and c of a map x -> m * x + c. */
#ifndef AKTUNE_AFFINE_H
#define AKTUNE_AFFINE_H

#include "akscan.h"

#include <stdbool.h>

static inline uint64_t affine_compose(uint64_t a, uint64_t b, int half) {
    uint64_t low = (UINT64_C(1) << half) - 1;
    return (a >> half) * (b >> half) << half | (((b >> half) * a + b) & low);
}

/* As a callback it needs no compiler, and serves host arrays of u64 alone. */
ak_status affine_op(bool as_callback, ak_op *op);

/* The step with which ak_loop gives what a scan with that operator does. */
ak_status affine_step(ak_op *step);

bool affine_is(ak_op op);

#endif
