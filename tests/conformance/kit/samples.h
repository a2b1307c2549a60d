/* Random data on which every grouping of the operands gives the same bits, so that even float
 * results can be compared exactly. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "arrays.h"
#include "dice.h"

typedef enum {
    SAMPLES_BITS,    /* Any bits; for integers. */
    SAMPLES_ODD,     /* Integer products that never reach zero. */
    SAMPLES_SMALL,   /* Whole numbers from -3 to 3. */
    SAMPLES_UNITS,   /* 1, -1, i and -i, and a few times 2. */
    SAMPLES_EXTREME, /* Fractions and both zeros; seldom an infinity or a NaN. */
    SAMPLES_SPARSE,  /* Mostly zero, at a density that is itself random. */
    SAMPLES_DENSE,   /* Seldom zero. */
    SAMPLES_RUNS     /* Runs of equal values, which may differ only in their highest bit. */
} sample_style;

/* What suits an operator that runs in `running` over elements of `type`. */
sample_style samples_for(ak_op op, ak_type running, ak_type type);

/* These fill and upload the array, and return it. */
ak_array *samples_fill(ak_array *array, sample_style style, dice *d);
ak_array *samples_fill_for(ak_array *array, ak_op op, ak_type running, dice *d);

#endif
