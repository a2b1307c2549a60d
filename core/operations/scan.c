/* ak_scan and ak_scan_new: the running value at each element. */
#include "error.h"
#include "plan/plan.h"

const operation operation_scan = {
    .id = AK_SCAN,
    .name = "scan",
    .results = OPERAND_PER_ELEMENT,
    .roles = ROLES_SEGMENTS | ROLES_CARRIES | ROLE_BIT(ROLE_INIT) | ROLE_BIT(ROLE_NEUTRAL) |
             ROLE_BIT(ROLE_SCALE) | ROLE_BIT(ROLE_INDICES) | ROLE_BIT(ROLE_GROUPS) | ROLES_EXTRA,
    .flags = AK_EXCLUSIVE | AK_REVERSE | AK_MAY_VARY | AK_SKIP_NAN,
    .options = TAKES_AXES | TAKES_ACCTYPE | TAKES_MAP | TAKES_STORE,
    .decide_types = running_type_decide,
    .check = running_type_check_start,
    .host = &host_scan,
};

ak_status ak_scan(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    return options ? perform(&operation_scan, dst, src, op, options)
                   : perform_on_fast_path(&operation_scan, dst, src, op);
}

static ak_status type_of_new_array(const call *self, ak_type *type) {
    const ak_options *options = self->options;
    ak_op op = self->problem.op;
    if (!options->acctype && (options->map || options->store))
        return error_set(AK_ERR_ARGUMENT, "ak_scan_new with a map or a store needs acctype");
    ak_status status = running_type_choose(self, type);
    if (status || options->acctype || (op != AK_ADD && op != AK_MUL)) return status;
    const type_definition *joined = definition_of_type(*type);
    if (joined->kind <= KIND_INTEGER)
        *type = joined->kind == KIND_INTEGER && joined->is_unsigned ? AK_U64 : AK_I64;
    return AK_OK;
}

ak_status ak_scan_new(ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    if (!dst) return error_set(AK_ERR_ARGUMENT, "dst is NULL; give an ak_array to fill in");
    call subject;
    ak_type type;
    ak_options wide;
    ak_status status = options_widen(options, &wide);
    if (!status)
        status = options_gather(&subject, &operation_scan,
                                &(call_arguments){AK_SCAN, NULL, src, op, &wide});
    if (!status) status = type_of_new_array(&subject, &type);
    if (status) return status;

    ak_array made = ak_dense(src->device, type, NULL, src->rank, src->shape);
    if (made.type != type) return error_set(AK_ERR_ARGUMENT, "the size of dst overflows 64 bits");
    /* A lazy or scalar src has no device of its own, so the other arrays decide. */
    FOR_EACH_ROLE(role, subject.given) {
        if (!made.device) made.device = subject.arrays[role].view->device;
    }
    size_t bytes = (size_t)subject.arrays[ROLE_SRC].count * ak_type_size(type);
    status =
        call_describe(&subject, &operation_scan, &(call_arguments){AK_SCAN, &made, src, op, &wide});
    if (!status) status = ak_alloc(made.device, bytes, &made.data);
    if (!status) status = ak_scan(&made, src, op, &wide);
    if (status)
        ak_free(made.device, made.data);
    else
        *dst = made;
    return status;
}
