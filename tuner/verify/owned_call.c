/* Finds room for each operand, by the library's table of them. */
#include "owned_call.h"

#include <math.h>

void owned_call_begin(owned_call *self, int32_t operation) {
    *self =
        (owned_call){.call = {.operation = operation, .src = &self->src, .options = &self->options},
                     .options = {.size = sizeof(ak_options)}};
}

void owned_call_copy(owned_call *self, const call_arguments *from) {
    owned_call_begin(self, from->operation);
    self->call.op = from->op;
    if (from->options) self->options = *from->options;
    for (int role = 0; role < OPERAND_COUNT; role++) {
        const ak_array *array = operand_find(from, role);
        if (array) *owned_call_add(self, role) = *array;
    }
    if (from->dst == from->src) self->call.dst = &self->src;
}

ak_array *owned_call_add(owned_call *self, int role) {
    const operand *which = &operands[role];
    char *options = (char *)&self->options;
    if (role == OPERAND_DST) self->call.dst = &self->dst;
    if (!which->field) return role == OPERAND_DST ? &self->dst : &self->src;
    if (!which->list) return (ak_array *)(options + which->field);
    *(const ak_array **)(options + which->field) = &self->listed[role] - which->index;
    *(size_t *)(options + which->count_field) = which->index + 1;
    return &self->listed[role];
}

int64_t owned_call_bytes(const owned_call *self, int64_t results) {
    double bytes = 0;
    for (int role = 0; role < OPERAND_WORKSPACE; role++) {
        const ak_array *array = operand_find(&self->call, role);
        operand_shape shape = workbench_shape(&self->call, role);
        bool is_slight =
            shape == OPERAND_SCALAR || (shape == OPERAND_PER_SLICE && role != OPERAND_DST);
        if (!array || array->type == AK_INDEX || is_slight) continue;
        double count = 1;
        for (int axis = 0; axis < array->rank; axis++)
            if (array->strides[axis] || !array->shape[axis]) count *= (double)array->shape[axis];
        if (shape == OPERAND_VECTOR && operands[role].is_output)
            count = fmin(count, (double)results);
        bytes += count * (double)ak_type_size(array->type);
    }
    return (int64_t)fmin(bytes, 0x1p62);
}
