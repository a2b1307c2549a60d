/* The operations: check the call, find its plan, run it. */
#include "error.h"
#include "shortcut.h"

static ak_status perform(const workbench_call *arguments) {
    shortcut way;
    if (shortcut_take(&way, arguments)) return AK_OK;

    call subject;
    plan *found;
    ak_status status = call_describe(&subject, arguments);
    if (!status) status = call_check_memory(&subject);
    if (!status)
        status =
            plan_obtain(&subject, way.applies ? way.key : plan_key(&subject), arguments, &found);
    if (status) return status;
    status = plan_run(found, &subject);
    cache_release(&found->item);
    return status;
}

static ak_status widen_and_perform(workbench_call arguments) {
    if (!arguments.options) return perform(&arguments);
    ak_options wide;
    ak_status status = options_widen(arguments.options, &wide);
    arguments.options = &wide;
    return status ? status : perform(&arguments);
}

ak_status ak_scan(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    return widen_and_perform((workbench_call){AK_SCAN, dst, src, op, options});
}

ak_status ak_reduce(const ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    return widen_and_perform((workbench_call){AK_REDUCE, dst, src, op, options});
}

ak_status ak_loop(const ak_array *dst, const ak_array *src, ak_op step, const ak_options *options) {
    return widen_and_perform((workbench_call){AK_LOOP, dst, src, step, options});
}

/* Everywhere past here the count is the call's carry_out, as it is for plans. */
ak_status ak_findall(const ak_array *dst, const ak_array *count, const ak_array *src,
                     const ak_options *options) {
    ak_options counting;
    ak_status status = options_widen(options, &counting);
    if (status) return status;
    if (!count) return error_set(AK_ERR_ARGUMENT, "count is NULL; give one AK_I64");
    if (counting.carry_out.type != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "ak_findall has no use for carry_out; leave it out");
    counting.carry_out = *count;
    return perform(&(workbench_call){AK_FINDALL, dst, src, AK_NONE, &counting});
}

ak_status ak_scan_new(ak_array *dst, const ak_array *src, ak_op op, const ak_options *options) {
    if (!dst) return error_set(AK_ERR_ARGUMENT, "dst is NULL; give an ak_array to fill in");
    call subject;
    ak_type type;
    ak_options wide;
    ak_status status = options_widen(options, &wide);
    if (!status) status = options_gather(&subject, &(workbench_call){AK_SCAN, src, src, op, &wide});
    if (!status) status = running_type_of_new_array(&subject, &type);
    if (status) return status;

    ak_array made = ak_dense(src->device, type, NULL, src->rank, src->shape);
    if (made.type != type) return error_set(AK_ERR_ARGUMENT, "the size of dst overflows 64 bits");
    /* A lazy or scalar src has no device of its own, so the other arrays decide. */
    FOR_EACH_ROLE(role, subject.given) {
        if (!made.device) made.device = subject.arrays[role].view->device;
    }
    size_t bytes = (size_t)subject.arrays[ROLE_SRC].count * ak_type_size(type);
    status = call_describe(&subject, &(workbench_call){AK_SCAN, &made, src, op, &wide});
    if (!status) status = ak_alloc(made.device, bytes, &made.data);
    if (!status) status = perform(&(workbench_call){AK_SCAN, &made, src, op, &wide});
    if (status)
        ak_free(made.device, made.data);
    else
        *dst = made;
    return status;
}
