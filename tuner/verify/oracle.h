/* What a call must give, worked out serially by code that the library does not share. The arrays
 * of every call here are host memory, whatever their `device` says. */
#ifndef AKTUNE_ORACLE_H
#define AKTUNE_ORACLE_H

#include "akscan.h"
#include "workbench.h"

#include <stdbool.h>

/* True of calls with built-in types, operators and orders, or the affine operator, that have no
 * `map`, `store` or lazy input. */
bool oracle_knows(const call_arguments *call);

/* For logaddexp, all but ORACLE_LOUD_TERMS elements of a slice are too far below ORACLE_QUIET to
 * change a sum that holds one of those. That bounds the error however long the slice. */
enum { ORACLE_LOUD_TERMS = 128, ORACLE_QUIET = -30 };

/* Combines each slice in order. dst gets each running value, or the last of each segment or slice,
 * as its shape says. */
void oracle_combine(const call_arguments *call);

/* The factors of a recurrence are such that it is off by at most so many roundings. */
enum { ORACLE_MEMORY = 512 };
void oracle_recur(const call_arguments *call);

/* For outputs that are vectors of their own: how many results fit, and where their count goes. */
int64_t oracle_capacity(const call_arguments *call);
int64_t *oracle_count(const call_arguments *call);

/* Whether two elements of an output agree, for the inputs of test_data_fill. Only logaddexp and
 * recurrences have a tolerance; for a call that the oracle does not know, floats get a loose one.
 */
bool oracle_agrees(const call_arguments *call, ak_type type, const void *expected, const void *got);

/* A custom type is filled and compared as a row of these: AK_F64, AK_F32, or unsigned integers. */
ak_type oracle_lane_type(ak_type type);

/* ---- The affine operator ------------------------------------------------ */

/* An operator on u32 and u64 that the oracle knows and that is not commutative: the upper and the
 * lower half of a value are the m and c of a map x -> m * x + c. */

static inline uint64_t affine_compose(uint64_t a, uint64_t b, int half) {
    uint64_t low = (UINT64_C(1) << half) - 1;
    return (a >> half) * (b >> half) << half | (((b >> half) * a + b) & low);
}

/* As a callback it needs no compiler, and serves host arrays of u64 alone. */
ak_status affine_op(bool as_callback, ak_op *op);

/* The step with which ak_loop gives what a scan with that operator does. */
ak_status affine_step(ak_op *step);

bool affine_is(ak_op op);

/* ---- Padding ------------------------------------------------------------ */

/* Finds the bytes of a custom type that belong to no field. Kernels may leave anything there, so
 * two right results can differ in them. */

/* Zeroes them in one element. It understands typedefs of scalars and of structs, whose fields are
 * scalars, earlier typedefs, and arrays of those with literal extents. For any other source, and
 * for a built-in type, it does nothing. */
void padding_clear(ak_type type, unsigned char *element);

#endif
