/* The rules for T, the one type that running values have, and for what may become a T or be made
 * of one. docs/contract.md states them. */
#ifndef AKSCAN_RUNNING_TYPE_H
#define AKSCAN_RUNNING_TYPE_H

#include "call.h"

/* For operations that combine elements with an operator. The first settles T, and checks the
 * operator and every conversion against it. The second takes bool, and tests elements for zero. */
ak_status running_type_settle(call *self);
ak_status running_type_settle_as_test(call *self);

/* For one that has an arithmetic of its own over `inputs`. */
ak_status running_type_settle_as_float(call *self, role_set inputs);

/* Wherever nothing has been combined yet, a result needs a value from elsewhere, and an index of
 * -1. */
ak_status running_type_check_start(const call *self);

/* What the inputs alone settle on, for a call that is gathered but has no dst yet. */
ak_status running_type_of_inputs(const call *self, ak_type *type);

ak_status running_type_check_acctype(ak_type type);

/* What values of a stored type run as: f32 for f16. */
ak_type running_type_form(ak_type type);

/* That the inputs can be tested for zero, and that those of `roles` which are given are of `type`.
 */
ak_status running_type_check_testable(const call *self);
ak_status running_type_check_same(const call *self, role_set roles, ak_type type);

/* Sets T, given its type by the usual rules. Unless the caller named it, it must not cut short what
 * a map gives: it may grow to 64 bits, and floats for an integer are left for the compiler to find.
 */
void running_type_set(call *self, ak_type type);

/* After source text did not compile: tells the remedy, if a type may be the cause. */
ak_status running_type_explain_compile_error(const call *self);

#endif
