/* ak_recurrence: h = a * h + b at each element. */
#include "error.h"
#include "plan/perform.h"

static ak_status settle_types(call *self) {
    if (self->problem.op != AK_NONE || self->options->extra_count != 1)
        return error_set(AK_ERR_ARGUMENT,
                         "AK_RECURRENCE takes AK_NONE for op, and a as its one extra");
    return running_type_settle_as_float(self, ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_EXTRA) |
                                                  ROLE_BIT(ROLE_INIT));
}

const operation operation_recurrence = {
    .id = AK_RECURRENCE,
    .name = "recurrence",
    .results = OPERAND_PER_ELEMENT,
    .roles = ROLES_SEGMENTS | ROLES_CARRIES | ROLE_BIT(ROLE_INIT) | ROLES_EXTRA,
    .required = ROLE_BIT(ROLE_DST),
    .role_names = {[ROLE_SRC] = "b", [ROLE_EXTRA] = "a"},
    .flags = AK_REVERSE | AK_MAY_VARY,
    .options = TAKES_AXES | TAKES_ACCTYPE,
    .settle_types = settle_types,
    .host = &host_recurrence,
};

ak_status ak_recurrence(const ak_array *dst, const ak_array *a, const ak_array *b,
                        const ak_options *options) {
    ak_options with_factors;
    ak_status status = options_widen(options, &with_factors);
    if (status) return status;
    if (!a) return error_set(AK_ERR_ARGUMENT, "a is NULL; give an array or a scalar");
    if (with_factors.extra_count)
        return error_set(AK_ERR_ARGUMENT, "ak_recurrence has no use for extra; leave it out");
    with_factors.extra = a;
    with_factors.extra_count = 1;
    return perform(&operation_recurrence, dst, b, AK_NONE, &with_factors);
}
