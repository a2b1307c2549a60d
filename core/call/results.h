/* Checks of outputs that several operations share. */
#ifndef AKSCAN_RESULTS_H
#define AKSCAN_RESULTS_H

#include "call.h"

/* dst may be left out only if another output takes its place. */
ak_status results_check_dst(const call *self);

/* That an output can hold every position in a slice, and perhaps -1. */
ak_status results_check_positions(const call *self, int role, bool is_signed);

#endif
