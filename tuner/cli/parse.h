/* The words of the command line as values. Each function is false after a message that says what
 * was given and what would do; `option` is the name to blame, without dashes. A type or
 * a duration whose text is NULL keeps its value. */
#ifndef AKTUNE_PARSE_H
#define AKTUNE_PARSE_H

#include "akscan.h"

#include <stdbool.h>

typedef struct {
    int32_t rank;
    int64_t extents[AK_MAX_RANK];
} array_shape;

/* One of `count` names, in any letter case; *index says which. */
bool parse_choice(const char *option, const char *text, const char *const *names, int count,
                  int *index);

bool parse_type(const char *option, const char *text, ak_type *type);
bool parse_op(const char *option, const char *text, ak_op *op);

/* Whether the bytes of such an array fit in 63 bits for any built-in type. It prints nothing. */
bool parse_shape_fits(const array_shape *shape);

/* Extents such as "1000", "1.5M", "64Ki", "1e6" or "2^26", joined by "x", if they fit. */
bool parse_shape(const char *option, const char *text, array_shape *shape);

/* "90s", "1.5m", "2h", "500ms", or a bare number of seconds. It is positive and finite. */
bool parse_duration(const char *option, const char *text, double *seconds);

/* --seed, which may be NULL. */
bool parse_seed(const char *text, uint64_t *seed);

/* The axis_mask for --axis, which may be NULL, on an array of this rank. */
bool parse_axis(const char *text, int32_t rank, uint32_t *mask);

/* ---- Numbers, as elements of a built-in type ---------------------------- */

/* Floats round; bool and integers refuse a fraction or an overflow; complex numbers are written
 * as 1+2j. False after a message that blames `option`. */
bool number_read(const char *option, const char *text, ak_type type, void *to);

/* The type that the text suggests: AK_I64, AK_F64 or AK_C128. */
ak_type number_natural_type(const char *text);

#endif
