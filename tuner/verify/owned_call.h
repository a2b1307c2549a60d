/* A call together with the arrays and options that it points to. */
#ifndef AKTUNE_OWNED_CALL_H
#define AKTUNE_OWNED_CALL_H

#include "element.h"

/* `call` points into the rest, so this is never copied by assignment. In place, call.dst is
 * call.src. */
typedef struct owned_call {
    call_arguments call;
    ak_array dst, src, listed[OPERAND_COUNT];
    ak_options options;
    element_storage values[OPERAND_EXTRA]; /* By role, for the scalars that have data. */
    tunedb_problem key;                    /* For whoever checks the call. */
} owned_call;

/* A call with no arrays yet. */
void owned_call_begin(owned_call *self, int32_t operation);

void owned_call_copy(owned_call *self, const call_arguments *from);

/* Where an operand goes. From then on the call has it, and all before it in its list. */
ak_array *owned_call_add(owned_call *self, int role);

/* NULL if the call does not have it. */
static inline ak_array *owned_call_find(owned_call *self, int role) {
    return (ak_array *)operand_find(&self->call, role);
}

/* What a call must at least move, if outputs whose length the data decides get so many results. */
int64_t owned_call_bytes(const owned_call *self, int64_t results);

#endif
