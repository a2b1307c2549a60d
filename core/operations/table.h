/* Finds an operation by its public number. */
#ifndef AKSCAN_TABLE_H
#define AKSCAN_TABLE_H

#include "call/call.h"

/* NULL for an unknown one. */
const operation *operation_find(int32_t id);

/* call_describe, for arguments whose operation may be unknown. */
ak_status operation_describe(call *self, const call_arguments *arguments);

#endif
