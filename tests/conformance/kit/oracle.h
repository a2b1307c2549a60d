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

/* Whether it takes the algorithms of a scan. */
static inline bool call_scans(const call *c) {
    return c->operation == AK_SCAN || c->operation == AK_RECURRENCE ||
           c->operation == AK_REDUCE_BY_KEY ||
           (c->operation == AK_REDUCE && c->options.offsets.type);
}

/* The running type of a scan or reduction; AK_NONE if min or max has no type that holds all. */
ak_type oracle_running_type(const call *c);

/* Writes what a legal call should write. */
void oracle_run(const call *c);

#endif
