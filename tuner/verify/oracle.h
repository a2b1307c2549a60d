/* What a call must give, worked out serially by code that the library does not share. The arrays
 * of every call here are host memory, whatever their `device` says. */
#ifndef AKTUNE_ORACLE_H
#define AKTUNE_ORACLE_H

#include "workbench.h"

/* True of calls with built-in types, operators and orders, or the affine operator, that have no
 * `map`, `store` or lazy input. */
bool oracle_knows(const call_arguments *call);

/* For logaddexp, all but ORACLE_LOUD_TERMS elements of a slice are too far below ORACLE_QUIET to
 * change a sum that holds one of those. That bounds the error however long the slice. */
enum { ORACLE_LOUD_TERMS = 128, ORACLE_QUIET = -30 };

/* Writes the outputs of a call that it knows, and that is not in place, by one of the next three.
 */
void oracle_solve(const call_arguments *call);
void oracle_findall(const call_arguments *call);
void oracle_sort(const call_arguments *call);

/* Combines each slice in order. dst gets each running value, or the last of each segment or slice,
 * as its shape says. A recurrence is a sum whose running value is first multiplied by a factor. */
void oracle_combine(const call_arguments *call);

/* The factors of a recurrence are such that it is off by at most so many roundings. */
enum { ORACLE_MEMORY = 512 };

/* For outputs that are vectors of their own: how many results fit, and where their count goes. */
int64_t oracle_capacity(const call_arguments *call);
int64_t *oracle_count(const call_arguments *call);

/* How near an output's elements must be, for the inputs of test_data_fill. Only logaddexp and
 * recurrences have a tolerance; for a call that the oracle does not know, floats get a loose one.
 */
typedef struct {
    ak_type type, lane;
    double quiet, loud; /* Shares of 1 + |result|, for results up to ORACLE_QUIET and above it. */
    bool is_bitwise;    /* A sort only moves elements, so even the sign of a NaN must match. */
} oracle_tolerance;

oracle_tolerance oracle_tolerance_of(const call_arguments *call, ak_type type);
bool oracle_agrees(const oracle_tolerance *tolerance, const void *expected, const void *got);

/* A custom type is filled and compared as a row of these: AK_F64, AK_F32, or unsigned integers. */
ak_type oracle_lane_type(ak_type type);

/* ---- The affine operator ------------------------------------------------ */

/* An operator on u32 and u64 that the oracle knows and that is not commutative: the upper and the
 * lower half of a value are the m and c of a map x -> m * x + c. */

/* As a callback it needs no compiler, and serves host arrays of u64 alone. */
ak_status affine_op(bool as_callback, ak_op *op);

/* The step with which ak_loop gives what a scan with that operator does. */
ak_status affine_step(ak_op *step);

/* ---- Padding ------------------------------------------------------------ */

/* Finds the bytes of a custom type that belong to no field. Kernels may leave anything there, so
 * two right results can differ in them. */

/* Zeroes them in one element. It understands typedefs of scalars and of structs, whose fields are
 * scalars, earlier typedefs, and arrays of those with literal extents. For any other source, and
 * for a built-in type, it does nothing. */
void padding_clear(ak_type type, unsigned char *element);

/* ---- Inputs on which a wrong result shows ------------------------------- */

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
