/* ak_loop: a step that need not be associative, run over each slice in sequence. */
#include "error.h"
#include "plan/plan.h"

static ak_status decide_types(call *self) {
    if (!self->op || self->op->form != OP_STEP)
        return error_set(AK_ERR_ARGUMENT, "step=%d is not from ak_step_define", self->problem.op);
    if (call_has(self, ROLE_INIT) == call_has(self, ROLE_CARRY_IN))
        return error_set(AK_ERR_ARGUMENT, "ak_loop takes its carry from carry_in or from init; "
                                          "give exactly one");
    if (!(self->outputs & ~ROLE_BIT(ROLE_WORKSPACE)))
        return error_set(AK_ERR_ARGUMENT,
                         "ak_loop has no result; give dst, extra_out or carry_out");
    ak_type start = call_type(self, call_has(self, ROLE_INIT) ? ROLE_INIT : ROLE_CARRY_IN);
    self->problem.acc = running_type_form(start);
    self->problem.exact = true;
    return running_type_check_same(self, ROLE_BIT(ROLE_CARRY_OUT),
                                   start == AK_INDEX ? AK_I64 : start);
}

/* One thread takes all the slices along the last outer dimension. */
static ak_status check_sharing(const call *self) {
    const grid *shape = &self->frame.grid;
    FOR_EACH_ROLE(role, self->problem.shared) {
        for (int at = 0; at < shape->outer_rank; at++)
            if (!shape->views[role].strides[at] != (at == shape->outer_rank - 1))
                return error_set(AK_ERR_UNSUPPORTED,
                                 "%s must share the same axes as the other shared outputs, and "
                                 "those must merge into one axis in every array",
                                 self->arrays[role].name);
    }
    return AK_OK;
}

const operation operation_loop = {
    .id = AK_LOOP,
    .name = "loop",
    .results = OPERAND_PER_ELEMENT,
    .roles = ROLES_CARRIES | ROLE_BIT(ROLE_INIT) | ROLES_EXTRA | ROLES_EXTRA_OUT,
    .flags = AK_REVERSE,
    .options = TAKES_AXES,
    .decide_types = decide_types,
    .check = check_sharing,
};

ak_status ak_loop(const ak_array *dst, const ak_array *src, ak_op step, const ak_options *options) {
    return perform(&operation_loop, dst, src, step, options);
}
