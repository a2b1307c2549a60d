/* ak_recurrence: h = a * h + b at each element. */
#include "error.h"
#include "plan/plan.h"

static ak_status decide_types(call *self) {
    const ak_options *options = self->options;
    if (self->problem.op != AK_NONE || !options->extra_count)
        return error_set(AK_ERR_ARGUMENT,
                         "AK_RECURRENCE takes AK_NONE for op, and a as its first extra");
    if (options->extra_out_count && !options->store)
        return error_set(AK_ERR_ARGUMENT, "extra_out has no use without a store");
    if (options->flags & AK_EXCLUSIVE && !options->map && !options->store)
        return error_set(AK_ERR_ARGUMENT,
                         "a recurrence takes AK_EXCLUSIVE only with a map or store");
    return running_type_decide_as_float(self, ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_EXTRA) |
                                                  ROLE_BIT(ROLE_INIT));
}

const operation operation_recurrence = {
    .id = AK_RECURRENCE,
    .name = "recurrence",
    .results = OPERAND_PER_ELEMENT,
    .roles = ROLES_SEGMENTS | ROLE_BIT(ROLE_GROUPS) | ROLES_CARRIES | ROLE_BIT(ROLE_INIT) |
             ROLES_EXTRA | ROLES_EXTRA_OUT,
    .required = ROLE_BIT(ROLE_DST),
    .role_names = {[ROLE_SRC] = "b", [ROLE_EXTRA] = "a"},
    .flags = AK_EXCLUSIVE | AK_REVERSE | AK_MAY_VARY,
    .options = TAKES_AXES | TAKES_ACCTYPE | TAKES_MAP | TAKES_STORE,
    .decide_types = decide_types,
    .host = &host_recurrence,
};

ak_status ak_recurrence(const ak_array *dst, const ak_array *a, const ak_array *b,
                        const ak_options *options) {
    ak_options with_factors;
    ak_status status = options_widen(options, &with_factors);
    if (status) return status;
    if (!a) return error_set(AK_ERR_ARGUMENT, "a is NULL; give an array or a scalar");
    size_t more = with_factors.extra_count;
    ak_array extra[ROLE_EXTRA_OUT - ROLE_EXTRA] = {*a};
    if (more >= (with_factors.extra ? sizeof extra / sizeof *extra : 1))
        return error_set(AK_ERR_ARGUMENT,
                         "extra_count=%zu needs as many arrays in extra, at most 15", more);
    for (size_t k = 0; k < more; k++) extra[k + 1] = with_factors.extra[k];
    with_factors.extra = extra;
    with_factors.extra_count++;
    return perform(&operation_recurrence, dst, b, AK_NONE, &with_factors);
}
