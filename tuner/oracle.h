/* What a call must give, worked out serially by code that the library does not share. The arrays
 * of every call here are host memory, whatever their `device` says. */
#ifndef AKTUNE_ORACLE_H
#define AKTUNE_ORACLE_H

#include "workbench.h"

/* True of scans, reductions and findall with built-in types and operators, and of calls with the
 * two below, if they have no `map`, `store` or lazy input. */
bool oracle_knows(const workbench_call *call);

/* An operator on u32 and u64 that the oracle knows and that is not commutative: the upper and the
 * lower half of a value are the m and c of a map x -> m * x + c. As a callback it needs no
 * compiler, and serves host arrays of u64 alone. */
ak_status oracle_affine_op(bool as_callback, ak_op *op);

/* The step with which ak_loop gives what a scan with that operator does. */
ak_status oracle_affine_step(ak_op *step);

/* Fills every input of any call, its scalars too but for `neutral`, with random values that
 * neither overflow nor collapse to a constant. Floats are chosen so that every grouping of a sum
 * or product is exact: rounding then needs no allowance that could hide a lost element. */
void oracle_fill(const workbench_call *call, uint64_t seed);

/* The next of a sequence of well-mixed numbers; any state will do to begin with. */
static inline uint64_t oracle_random(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* For logaddexp, all but ORACLE_LOUD_TERMS elements of a slice are too far below ORACLE_QUIET to
 * change a sum that holds one of those. That bounds the error however long the slice. */
enum { ORACLE_LOUD_TERMS = 128, ORACLE_QUIET = -30 };

/* Writes dst and carry_out of a call that it knows. */
void oracle_solve(const workbench_call *call);

/* Whether two elements of an output agree, for the inputs of oracle_fill. Only logaddexp has a
 * tolerance; for a call that the oracle does not know, floats get a loose one. */
bool oracle_agrees(const workbench_call *call, ak_type type, const void *expected, const void *got);

/* A custom type is filled and compared as a row of these: AK_F64, AK_F32, or unsigned integers. */
ak_type oracle_lane_type(ak_type type);

#endif
