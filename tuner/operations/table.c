/* The build lists the files of this folder, so that none has to be named here. */
#include "operation.h"
#include "operation_list.h"
#include "verify/grid.h"

#define DECLARE(name) extern const tuner_operation tuner_##name;
FOR_EACH_OPERATION(DECLARE)

const tuner_operation *tuner_operation_find(int32_t id) {
#define ADDRESS(name) &tuner_##name,
    static const tuner_operation *const table[] = {FOR_EACH_OPERATION(ADDRESS) NULL};
    const tuner_operation *const *row = table;
    while (*row && (*row)->id != id) row++;
    return *row;
}

void tuner_operation_add_segments(owned_call *call, uint32_t features, int64_t typical_length) {
    ak_options *options = &call->options;
    int64_t length = grid_of(&call->src, options->axis_mask).positions.count;
    if (features & WITH_HEADS) options->heads = owned_call_array(call, OPERAND_PER_ELEMENT, AK_U8);
    if (features & (WITH_KEYS | WITH_FLOAT_KEYS))
        options->keys =
            owned_call_array(call, OPERAND_PER_ELEMENT, features & WITH_KEYS ? AK_I32 : AK_F32);
    if (features & WITH_OFFSETS)
        options->offsets = ak_vector(call->src.device, AK_I64, NULL, length / typical_length + 1);
}
