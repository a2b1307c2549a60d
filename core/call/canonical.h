/* Merges the axes of a checked call into slices x length. */
#ifndef AKSCAN_CANONICAL_H
#define AKSCAN_CANONICAL_H

#include "call.h"

void canonical_form(call *self);

#endif
