/* What a call must give, worked out serially by code that the library does not share. The arrays
 * of every call here are host memory, whatever their `device` says. */
#ifndef AKTUNE_ORACLE_H
#define AKTUNE_ORACLE_H

#include "workbench.h"

/* True of scans, reductions and findall with built-in types and operators and no `map`, `store`
 * or lazy input. */
bool oracle_knows(const workbench_call *call);

/* Fills every input of any call, its scalars too but for `neutral`, with random values that
 * neither overflow nor collapse to a constant. Floats are chosen so that every grouping of a sum
 * or product is exact: rounding then needs no allowance that could hide a lost element. */
void oracle_fill(const workbench_call *call, uint64_t seed);

/* Writes dst and carry_out of a call that it knows. */
void oracle_solve(const workbench_call *call);

/* Whether two results for the inputs of oracle_fill agree. Only logaddexp has a tolerance; for a
 * call that the oracle does not know, floats get a loose one. */
bool oracle_agrees(const workbench_call *call, ak_type type, const void *expected, const void *got);

#endif
