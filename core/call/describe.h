/* From the arguments of a call to its checked, canonical form. */
#ifndef AKSCAN_DESCRIBE_H
#define AKSCAN_DESCRIBE_H

#include "call.h"

/* Checks everything but the arrays' data, and fills in the problem and the frame's grid. */
ak_status call_describe(call *self, const operation *kind, const call_arguments *arguments);

/* Checks the arrays' data: alignment, bounds and overlaps. */
ak_status call_check_memory(call *self);

#endif
