/* A stable sort of the arrays' mirrors, which shares no code with the library. */
#ifndef SORT_ORACLE_H
#define SORT_ORACLE_H

#include "oracle.h"

/* The value by which the element at a row-major position is to rise. NaN goes last. */
typedef long double sort_value(const call *c, int64_t position);

/* That of a built-in order without a map. */
long double sort_value_of_src(const call *c, int64_t position);

/* Writes what a legal ak_sort should write. */
void sort_oracle_run(const call *c, sort_value *value);

#endif
