/* Finds an operation by its public number. */
#ifndef AKTUNE_TABLE_H
#define AKTUNE_TABLE_H

#include "operation.h"

/* What a command line or a label means when it names none. */
enum { DEFAULT_OPERATION = AK_SCAN };

/* They are numbered from 1. NULL past the last. */
const tuner_operation *tuner_operation_find(int32_t id);

/* Gives a call that has its src and axes the heads, keys or offsets that `features` name. */
void tuner_operation_add_segments(owned_call *call, uint32_t features, int64_t typical_length);

#endif
