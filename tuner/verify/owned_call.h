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
    element_storage init, neutral, scale; /* For the data of those scalars, if they have any. */
    tunedb_problem key;                   /* For whoever checks the call. */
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

/* A dense array of a shape that goes with src and the axes. A vector has room for every element. */
ak_array owned_call_array(const owned_call *self, operand_shape shape, ak_type type);

/* Adds a dst of the shape that the operation asks for; of src's type if `type` is AK_NONE. */
void owned_call_add_dst(owned_call *self, ak_type type);

/* The same for any operand, and for one more column with its output. */
void owned_call_add_shaped(owned_call *self, int role, ak_type type);
void owned_call_add_column(owned_call *self, ak_type type);

/* Compiles any call that has options with this algorithm; NULL is Auto. */
ak_status owned_call_plan(const call_arguments *call, const char *algorithm, ak_plan **plan);

/* What a call must at least move, if outputs whose length the data decides get so many results. */
int64_t owned_call_bytes(const owned_call *self, int64_t results);

#endif
