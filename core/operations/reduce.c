/* ak_reduce: the running value after the last element of each slice, or of each segment. */
#include "error.h"
#include "plan/plan.h"

/* To tell whether any or all elements are nonzero, they are tested, whatever their kind. */
static ak_status decide_types(call *self) {
    if (call_has(self, ROLE_OFFSETS) && call_has(self, ROLE_CARRY_OUT))
        return error_set(AK_ERR_ARGUMENT, "carry_out does not go with offsets in ak_reduce");
    ak_op op = self->problem.op;
    ak_type acctype = self->options->acctype;
    bool tests = call_type(self, ROLE_DST) == AK_BOOL && (op == AK_OR || op == AK_AND) &&
                 (!acctype || acctype == AK_BOOL);
    return tests ? running_type_decide_as_test(self) : running_type_decide(self);
}

const operation operation_reduce = {
    .id = AK_REDUCE,
    .name = "reduce",
    .results = OPERAND_PER_SEGMENT,
    .roles = ROLES_PARTS | ROLES_CARRIES | ROLE_BIT(ROLE_INIT) | ROLE_BIT(ROLE_NEUTRAL) |
             ROLE_BIT(ROLE_SCALE) | ROLE_BIT(ROLE_INDICES) | ROLES_EXTRA,
    .flags = AK_REVERSE | AK_MAY_VARY | AK_SKIP_NAN,
    .options = TAKES_AXES | TAKES_ACCTYPE | TAKES_MAP | TAKES_STORE,
    .decide_types = decide_types,
    .check = running_type_check_start,
    .host = &host_reduce,
};

ak_status ak_reduce(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    return perform(&operation_reduce, dst, src, op, options);
}
