/* Judges float sums, products and recurrences by the contract's rules. Their rounding depends on
 * the grouping, so there is no one right result to compare with. */
#ifndef FLOAT_RULES_H
#define FLOAT_RULES_H

#include "arrangements.h"
#include "oracle.h"

/* Describes the first result that breaks a rule, if one does. The call's outputs must have been
 * accepted, and its only map may be "-x".
 *
 * An error may reach a small multiple of a loop's worst, but never `within` times the result of the
 * same call on magnitudes. */
const char *float_rules_breach(const call *c, const arrangement *a, long double within);

#endif
