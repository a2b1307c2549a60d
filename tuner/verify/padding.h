/* Finds the bytes of a custom type that belong to no field. Kernels may leave anything there, so
 * two right results can differ in them. */
#ifndef AKTUNE_PADDING_H
#define AKTUNE_PADDING_H

#include "akscan.h"

/* Zeroes them in one element. It understands typedefs of scalars and of structs, whose fields are
 * scalars, earlier typedefs, and arrays of those with literal extents. For any other source, and
 * for a built-in type, it does nothing. */
void padding_clear(ak_type type, unsigned char *element);

#endif
