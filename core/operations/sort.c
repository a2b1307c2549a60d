/* ak_sort: each slice in order, with whatever travels with its elements. */
#include "error.h"
#include "plan/plan.h"

/* The running type is that of the keys. */
static ak_status decide_types(call *self) {
    const ak_options *options = self->options;
    if (!self->op || self->op->form < OP_DIRECTION)
        return error_set(AK_ERR_ARGUMENT,
                         "order=%d is not an order; give AK_ASCENDING, AK_DESCENDING, or one from "
                         "ak_order_define",
                         self->problem.op);
    if (options->acctype && !options->map)
        return error_set(AK_ERR_ARGUMENT, "acctype has no use in ak_sort without a map");
    ak_type src = call_type(self, ROLE_SRC);
    ak_status status = call_check_dst(self);
    if (!status)
        status = running_type_check_same(self, ROLE_BIT(ROLE_DST), src == AK_INDEX ? AK_I64 : src);
    if (!status && options->acctype) status = running_type_check_acctype(options->acctype);
    if (status) return status;

    running_type_set(self, options->acctype ? options->acctype : src);
    self->problem.exact = true;
    const type_definition *key = definition_of_type(self->problem.acc);
    if (self->op->form == OP_ORDER || key->kind <= KIND_FLOAT) return AK_OK;
    return error_set(
        AK_ERR_ARGUMENT,
        "%s has no order of its own; give one from ak_order_define, or a map and acctype",
        key->name);
}

static ak_status check_indices(const call *self) {
    return call_check_positions(self, ROLE_INDICES, false);
}

const operation operation_sort = {
    .id = AK_SORT,
    .name = "sort",
    .results = OPERAND_PER_ELEMENT,
    .roles = ROLE_BIT(ROLE_INDICES) | ROLES_EXTRA | ROLES_COLUMNS,
    .flags = AK_UNSTABLE,
    .options = TAKES_AXES | TAKES_ACCTYPE | TAKES_MAP,
    .decide_types = decide_types,
    .check = check_indices,
    .host = &host_sort,
    .is_tuned_by_length = true,
};

ak_status ak_sort(const ak_array *dst, const ak_array *src, ak_op order,
                  const ak_options *options) {
    return perform(&operation_sort, dst, src, order, options);
}
