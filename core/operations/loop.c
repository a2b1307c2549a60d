/* ak_loop: a step that need not be associative, run over each slice in sequence. */
#include "error.h"
#include "plan/perform.h"

static ak_status settle_types(call *self) {
    if (!self->op || self->op->form != OP_STEP)
        return error_set(AK_ERR_ARGUMENT, "step=%d is not from ak_step_define", self->problem.op);
    if (call_has(self, ROLE_INIT) == call_has(self, ROLE_CARRY_IN))
        return error_set(AK_ERR_ARGUMENT, "ak_loop takes its carry from carry_in or from init; "
                                          "give exactly one");
    if (!call_has(self, ROLE_DST) && !call_has(self, ROLE_CARRY_OUT))
        return error_set(AK_ERR_ARGUMENT, "ak_loop has no result; give dst or carry_out");
    ak_type start = self->problem.types[call_has(self, ROLE_INIT) ? ROLE_INIT : ROLE_CARRY_IN];
    self->problem.acc = running_type_form(start);
    self->problem.exact = true;
    return running_type_check_same(self, ROLE_BIT(ROLE_CARRY_OUT),
                                   start == AK_INDEX ? AK_I64 : start);
}

const operation operation_loop = {
    .id = AK_LOOP,
    .name = "loop",
    .operands =
        {
            [ROLE_DST] = {.shape = OPERAND_PER_ELEMENT, .may_be = ROLE_BIT(ROLE_SRC)},
            [ROLE_SRC] = {.shape = OPERAND_PER_ELEMENT, .is_required = true},
            [ROLE_CARRY_IN] = {.shape = OPERAND_PER_SLICE},
            [ROLE_CARRY_OUT] = {.shape = OPERAND_PER_SLICE, .may_be = ROLE_BIT(ROLE_CARRY_IN)},
            [ROLE_INIT] = {.shape = OPERAND_SCALAR},
            [ROLE_EXTRA] = {.shape = OPERAND_PER_ELEMENT_OR_SCALAR},
        },
    .flags = AK_REVERSE,
    .options = TAKES_AXES,
    .settle_types = settle_types,
};

ak_status ak_loop(const ak_array *dst, const ak_array *src, ak_op step, const ak_options *options) {
    return perform(&operation_loop, dst, src, step, options);
}
