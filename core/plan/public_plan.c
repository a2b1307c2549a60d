/* ak_plan: a plan that the caller holds, with the arguments that it was made for. */
#include "error.h"
#include "plan.h"
#include "workbench.h"

#include <stdlib.h>
#include <string.h>

struct ak_plan {
    plan *shared;
    const ak_device *device;
    const operation *operation;
    size_t workspace_bytes;
    run_reservation scratch;
    ak_op op;
    ak_type running_type;
    ak_options options; /* It owns the texts. Its arrays and queue are not to be used. */
    role_set given;
    ak_array arrays[OPERAND_COUNT];
};

static bool own_text(const char **text) {
    return !*text || (*text = strdup(*text));
}

static ak_status remember(ak_plan *self, const call *subject) {
    self->device = subject->device;
    self->operation = subject->operation;
    self->op = subject->problem.op;
    self->running_type = subject->problem.acc;
    self->options = *subject->options;
    self->given = subject->given;
    FOR_EACH_ROLE(role, subject->given) self->arrays[role] = *subject->arrays[role].view;
    bool copied = own_text(&self->options.algorithm);
    copied &= own_text(&self->options.map);
    copied &= own_text(&self->options.label);
    copied &= own_text(&self->options.store);
    return copied ? AK_OK : error_out_of_memory();
}

ak_status ak_plan_create(int32_t id, const ak_array *dst, const ak_array *src, ak_op op,
                         const ak_options *options, ak_plan **result) {
    if (!result) return error_set(AK_ERR_ARGUMENT, "the pointer for the plan is NULL");
    *result = NULL;
    ak_options wide;
    const call_arguments arguments = {id, dst, src, op, &wide};
    call subject;
    ak_status status = options_widen(options, &wide);
    if (!status) status = operation_describe(&subject, &arguments);
    if (status) return status;

    ak_plan *self = calloc(1, sizeof *self);
    if (!self) return error_out_of_memory();
    status = remember(self, &subject);
    if (!status) status = plan_obtain(&subject, plan_key(&subject), &arguments, &self->shared);
    if (!status) self->workspace_bytes = run_workspace_bytes(self->shared, &subject);
    if (!status && !call_has(&subject, ROLE_WORKSPACE))
        status = run_reserve(self->shared, &subject, &self->scratch);
    if (status)
        ak_plan_destroy(self);
    else
        *result = self;
    return status;
}

static bool text_differs(const char *given, const char *planned) {
    return given && (!planned || strcmp(given, planned) != 0);
}

static const char *differing_option(const ak_options *given, const ak_options *planned) {
    if (given->flags && given->flags != planned->flags) return "flags";
    if (given->axis_mask && given->axis_mask != planned->axis_mask) return "axis_mask";
    if (given->acctype && given->acctype != planned->acctype) return "acctype";
    if (given->group_count && given->group_count != planned->group_count) return "group_count";
    if (text_differs(given->algorithm, planned->algorithm)) return "algorithm";
    if (text_differs(given->map, planned->map)) return "map";
    if (text_differs(given->label, planned->label)) return "label";
    return text_differs(given->store, planned->store) ? "store" : NULL;
}

static const char *difference(const ak_array *given, const ak_array *planned) {
    if (given->device != planned->device) return "device";
    if (given->type != planned->type) return "type";
    if (given->rank != planned->rank) return "rank";
    if (given->rank == 1 ? given->shape[0] > planned->shape[0]
                         : !array_shapes_match(given, planned))
        return "shape";
    for (int axis = 0; axis < given->rank; axis++)
        if (given->strides[axis] != planned->strides[axis]) return "strides";
    return NULL;
}

/* A workspace may be of any length, and may be given to a plan that was made without one. */
static ak_status check_as_planned(const ak_plan *self, const call *subject) {
    role_set optional = ROLE_BIT(ROLE_WORKSPACE);
    role_set missing = self->given & ~subject->given;
    role_set added = subject->given & ~self->given & ~optional;
    if (missing | added)
        return error_set(AK_ERR_ARGUMENT, "the plan was made %s %s; give exactly its arrays",
                         missing ? "with" : "without",
                         operands[first_role(missing ? missing : added)].name);
    FOR_EACH_ROLE(role, subject->given & ~optional) {
        const char *what = difference(subject->arrays[role].view, &self->arrays[role]);
        if (what)
            return error_set(AK_ERR_ARGUMENT,
                             "%s differs from the plan in its %s; only data and offset may, and "
                             "vectors may be shorter",
                             subject->arrays[role].name, what);
    }
    if (subject->device == self->device) return AK_OK;
    return error_set(AK_ERR_ARGUMENT, "workspace is on another device than the plan");
}

ak_status ak_plan_run(const ak_plan *self, const ak_array *dst, const ak_array *src,
                      const ak_options *options) {
    if (!self) return error_set(AK_ERR_ARGUMENT, "the plan is NULL");
    ak_options whole;
    ak_status status = options_widen(options, &whole);
    if (status) return status;
    const char *differing = differing_option(&whole, &self->options);
    if (differing)
        return error_set(AK_ERR_ARGUMENT, "%s differs from the plan; leave it zero", differing);

    if (!whole.context) whole.context = self->options.context;
    whole.flags = self->options.flags;
    whole.axis_mask = self->options.axis_mask;
    whole.acctype = self->options.acctype;
    whole.group_count = self->options.group_count;
    whole.map = self->options.map;
    whole.store = self->options.store;
    call subject;
    status = call_describe(&subject, self->operation,
                           &(call_arguments){self->operation->id, dst, src, self->op, &whole});
    if (!status) status = check_as_planned(self, &subject);
    if (!status) status = call_check_memory(&subject);
    return status ? status : run_plan(self->shared, &subject);
}

size_t ak_plan_workspace(const ak_plan *self) {
    return self ? self->workspace_bytes : 0;
}

ak_type ak_plan_acctype(const ak_plan *self) {
    return self ? self->running_type : AK_NONE;
}

const char *ak_plan_get(const ak_plan *self, const char *key) {
    if (!self || !key) return NULL;
    const json_t *choice = self->shared->choice;
    if (strcmp(key, "source") == 0) return member_text(json_object_get(choice, "recipe"), "source");
    return json_string_value(json_object_get(choice, key));
}

const char *workbench_runner(const ak_plan *self) {
    return device_backend(self->shared->runner)->name;
}

void ak_plan_destroy(ak_plan *self) {
    if (!self) return;
    if (self->shared) {
        run_release(self->shared, self->scratch);
        cache_release(&self->shared->item);
    }
    free((char *)self->options.algorithm);
    free((char *)self->options.map);
    free((char *)self->options.label);
    free((char *)self->options.store);
    free(self);
}
