/* Finds an operation, and makes calls from the rows of its tables. The build lists the files of
 * this folder, so that none has to be named here. */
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
    if (!(features & WITH_GROUPS)) return;
    options->groups = owned_call_array(call, OPERAND_PER_ELEMENT, AK_I32);
    options->group_count = typical_length;
}

static void add_features(const check_case *c, owned_call *made) {
    ak_options *options = &made->options;
    ak_device *device = made->src.device;
    if (c->features & IN_PLACE) made->call.dst = &made->src;
    if (c->features & WITH_INIT) options->init = ak_scalar(c->type, NULL);
    if (c->features & WITH_SCALE) options->scale = ak_scalar(c->type, NULL);
    if (c->features & WITH_SCALAR_FACTOR)
        *owned_call_add(made, OPERAND_EXTRA) = ak_scalar(c->type, NULL);
    if (c->features & WITH_CARRIES)
        options->carry_in = options->carry_out =
            owned_call_array(made, OPERAND_PER_SLICE, made->dst.type);
    if (c->features & WITH_INDICES) owned_call_add_shaped(made, OPERAND_INDICES, AK_I32);
    if (c->features & WITH_COLUMNS) {
        owned_call_add_column(made, AK_F64);
        owned_call_add_column(made, AK_U8);
    }
    if (c->features & WITH_WORKSPACE) options->workspace = ak_vector(device, AK_U8, NULL, 1);
    if (c->features & STRIDED) {
        made->src.strides[0] *= -2;
        made->dst.strides[0] *= 3;
    }
    if (c->features & UNALIGNED) {
        made->src.offset = (int64_t)ak_type_size(c->type);
        made->dst.offset = 3 * (int64_t)ak_type_size(made->dst.type);
        if (options->workspace.type) options->workspace.offset = 4;
    }
}

void tuner_operation_describe(const tuner_operation *operation, const check_case *row,
                              ak_device *device, int64_t length, owned_call *made) {
    enum { USUAL_SEGMENT = 32, CHECKED_SEGMENT = 100 };
    int32_t rank = row->shape[2] ? 3 : row->shape[1] ? 2 : 1;
    int64_t shape[] = {row->shape[0], row->shape[1], row->shape[2]};
    if (!shape[0]) shape[0] = rank > 1 ? length / shape[1] : length;
    owned_call_begin(made, operation->id);
    made->call.op = row->op;
    made->src = ak_dense(device, row->type, NULL, rank, shape);
    made->options.flags = row->flags;
    made->options.axis_mask = rank > 1 ? AK_AXIS(row->axis) : 0;
    tuner_operation_add_segments(made, row->features, row->name ? CHECKED_SEGMENT : USUAL_SEGMENT);
    operation->add_outputs(made, row->dst_type);
    add_features(row, made);
}
