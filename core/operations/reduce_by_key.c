/* ak_reduce_by_key: the running value after the last element of each run. */
#include "error.h"
#include "plan/plan.h"

static ak_status decide_types(call *self) {
    int32_t rank = self->arrays[ROLE_SRC].view->rank;
    if (rank != 1) return error_set(AK_ERR_ARGUMENT, "src.rank=%d; it must be a vector", rank);
    if (!(self->given & ROLES_SEGMENTS))
        return error_set(AK_ERR_ARGUMENT, "ak_reduce_by_key needs keys or heads");
    ak_status status = running_type_decide(self);
    return status ? status : running_type_check_same(self, ROLE_BIT(ROLE_CARRY_OUT), AK_I64);
}

const operation operation_reduce_by_key = {
    .id = AK_REDUCE_BY_KEY,
    .name = "reduce_by_key",
    .results = OPERAND_VECTOR,
    .roles = ROLE_BIT(ROLE_HEADS) | ROLE_BIT(ROLE_KEYS) | ROLE_BIT(ROLE_CARRY_OUT) |
             ROLE_BIT(ROLE_INIT) | ROLE_BIT(ROLE_SCALE) | ROLE_BIT(ROLE_INDICES) |
             ROLE_BIT(ROLE_KEYS_OUT) | ROLES_EXTRA,
    .required = ROLE_BIT(ROLE_CARRY_OUT),
    .role_names = {[ROLE_CARRY_OUT] = "count"},
    .flags = AK_MAY_VARY | AK_SKIP_NAN,
    .options = TAKES_ACCTYPE | TAKES_MAP | TAKES_STORE,
    .decide_types = decide_types,
    .check = running_type_check_start,
    .host = &host_reduce_by_key,
};

ak_status ak_reduce_by_key(const ak_array *dst, const ak_array *count, const ak_array *src,
                           ak_op op, const ak_options *options) {
    return perform_counting(&operation_reduce_by_key, dst, count, src, op, options);
}
