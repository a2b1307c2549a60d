/* Looks for values on which an operator breaks the laws that a scan relies on. */
#ifndef AKTUNE_ALGEBRA_H
#define AKTUNE_ALGEBRA_H

#include "verify/element.h"

enum { ALGEBRA_TRIALS = 4096 };

typedef struct {
    bool is_associative, is_commutative, has_that_neutral;
    element_storage a, b, c, left, right; /* If not associative: (a b) c is left, a (b c) right. */
    element_storage changed;              /* If not its neutral: a value that it changes. */
} algebra_findings;

/* Evaluates the operator on the device itself. `neutral` may be NULL. Differences that rounding
 * can explain do not count. False after a failure, which `*failure` then describes. */
bool algebra_examine(ak_device *device, ak_type type, ak_op op, const void *neutral, uint64_t seed,
                     algebra_findings *findings, const char **failure);

#endif
