/* ak_reduce: the running value after the last element of each slice, or of each segment. */
#include "error.h"
#include "plan/perform.h"

/* To tell whether any or all elements are nonzero, they are tested, whatever their kind. */
static ak_status settle_types(call *self) {
    if (call_has(self, ROLE_OFFSETS) && call_has(self, ROLE_CARRY_OUT))
        return error_set(AK_ERR_ARGUMENT, "carry_out does not go with offsets in ak_reduce");
    ak_op op = self->problem.op;
    ak_type acctype = self->options->acctype;
    bool tests = self->problem.types[ROLE_DST] == AK_BOOL && (op == AK_OR || op == AK_AND) &&
                 (!acctype || acctype == AK_BOOL);
    return tests ? running_type_settle_as_test(self) : running_type_settle(self);
}

const operation operation_reduce = {
    .id = AK_REDUCE,
    .name = "reduce",
    .operands =
        {
            [ROLE_DST] = {.shape = OPERAND_PER_SEGMENT},
            [ROLE_SRC] = {.shape = OPERAND_PER_ELEMENT, .is_required = true},
            [ROLE_OFFSETS] = {.shape = OPERAND_VECTOR},
            [ROLE_CARRY_IN] = {.shape = OPERAND_PER_SLICE},
            [ROLE_CARRY_OUT] = {.shape = OPERAND_PER_SLICE, .may_be = ROLE_BIT(ROLE_CARRY_IN)},
            [ROLE_INIT] = {.shape = OPERAND_SCALAR},
            [ROLE_NEUTRAL] = {.shape = OPERAND_SCALAR},
            [ROLE_SCALE] = {.shape = OPERAND_SCALAR},
            [ROLE_INDICES] = {.shape = OPERAND_PER_SEGMENT},
            [ROLE_EXTRA] = {.shape = OPERAND_PER_ELEMENT_OR_SCALAR},
        },
    .flags = AK_REVERSE | AK_MAY_VARY | AK_SKIP_NAN,
    .options = TAKES_AXES | TAKES_ACCTYPE | TAKES_MAP | TAKES_STORE,
    .settle_types = settle_types,
    .check = running_type_check_start,
    .host = &host_reduce,
};

ak_status ak_reduce(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    return perform(&operation_reduce, dst, src, op, options);
}
