/* ak_findall: the positions, or the values, of the elements that pass a test. */
#include "error.h"
#include "plan/plan.h"

static ak_status decide_types(call *self) {
    if (self->problem.op != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "op=%d has no use in AK_FINDALL; give AK_NONE",
                         self->problem.op);
    self->problem.acc = AK_I64;
    self->problem.exact = true;
    ak_status status = call_check_dst(self);
    if (!status) status = running_type_check_testable(self);
    return status ? status : running_type_check_same(self, ROLE_BIT(ROLE_CARRY_OUT), AK_I64);
}

static ak_status check_positions_fit(const call *self) {
    return self->options->store ? AK_OK : call_check_positions(self, ROLE_DST, false);
}

const operation operation_findall = {
    .id = AK_FINDALL,
    .name = "findall",
    .results = OPERAND_VECTOR,
    .roles = ROLE_BIT(ROLE_CARRY_OUT) | ROLES_EXTRA | ROLES_COLUMNS,
    .required = ROLE_BIT(ROLE_CARRY_OUT),
    .role_names = {[ROLE_CARRY_OUT] = "count"},
    .options = TAKES_MAP | TAKES_STORE,
    .decide_types = decide_types,
    .check = check_positions_fit,
    .host = &host_findall,
};

ak_status ak_findall(const ak_array *dst, const ak_array *count, const ak_array *src,
                     const ak_options *options) {
    return perform_counting(&operation_findall, dst, count, src, AK_NONE, options);
}
