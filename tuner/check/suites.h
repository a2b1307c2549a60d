/* The suites of aktune check. */
#ifndef AKTUNE_SUITES_H
#define AKTUNE_SUITES_H

#include "check.h"

void check_against_oracle(check_run *run);
void check_rounding(check_run *run);
void check_cuda_streams(check_run *run);
void check_past_32_bits(check_run *run);

#endif
