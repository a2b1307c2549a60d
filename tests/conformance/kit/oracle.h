/* The contract as serial loops over the arrays' mirrors. It shares no code with the library. */
#ifndef ORACLE_H
#define ORACLE_H

#include "arrays.h"

/* The arguments of any operation, as ak_plan_create takes them. */
typedef struct {
    int32_t operation;
    const ak_array *dst, *src;
    ak_op op;
    ak_options options;
} call;

/* The running type of a scan or reduction; AK_NONE if min or max has no type that holds all. */
ak_type oracle_running_type(const call *c);

/* Writes what a legal call should write. */
void oracle_run(const call *c);

#endif
