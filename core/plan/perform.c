/* Checks a call, finds its plan and runs it. */
#include "error.h"
#include "plan.h"

/* The plan is filed under `key`, or if that is NULL under its own. */
static ak_status check_and_run(const operation *kind, const call_arguments *arguments,
                               const XXH128_hash_t *key) {
    call subject;
    plan *found;
    ak_status status = call_describe(&subject, kind, arguments);
    if (!status) status = call_check_memory(&subject);
    if (status) return status;
    XXH128_hash_t filed = key ? *key : plan_key(&subject);
    if ((status = plan_obtain(&subject, filed, arguments, &found))) return status;
    recent_note(&subject, arguments, found, filed);
    status = run_plan(found, &subject);
    cache_release(&found->item);
    return status;
}

ak_status perform(const operation *kind, const ak_array *dst, const ak_array *src, ak_op op,
                  const ak_options *options) {
    ak_options wide;
    bool is_wide = !options || options->size == sizeof wide;
    ak_status status = is_wide ? AK_OK : options_widen(options, &wide);
    const call_arguments arguments = {kind->id, dst, src, op, is_wide ? options : &wide};
    if (status || recent_try(&arguments, &status)) return status;
    return check_and_run(kind, &arguments, NULL);
}

ak_status perform_counting(const operation *kind, const ak_array *dst, const ak_array *count,
                           const ak_array *src, ak_op op, const ak_options *options) {
    ak_options wide;
    ak_status status = options_widen(options, &wide);
    if (status) return status;
    if (!count) return error_set(AK_ERR_ARGUMENT, "count is NULL; give one AK_I64");
    if (wide.carry_out.type != AK_NONE)
        return error_set(AK_ERR_ARGUMENT, "ak_%s has no use for carry_out; leave it out",
                         kind->name);
    wide.carry_out = *count;
    return perform(kind, dst, src, op, &wide);
}

static bool is_plain_vector(const ak_array *view, const ak_array *model, int64_t size) {
    return !view->device && view->data && !view->offset && view->type == model->type &&
           view->rank == 1 && view->shape[0] == model->shape[0] && view->strides[0] == size &&
           !view->reserved && !((uintptr_t)view->data & (uintptr_t)(size - 1));
}

/* Whatever this lets through must pass every check, given that a call of its key once did. */
static bool is_plain(const ak_array *dst, const ak_array *src) {
    if (!dst || !src || src->type < AK_BOOL || src->type > AK_C128) return false;
    int64_t size = (int64_t)definition_of_type(src->type)->size;
    if (!is_plain_vector(src, src, size) || !is_plain_vector(dst, src, size)) return false;
    int64_t length = src->shape[0];
    uintptr_t to = (uintptr_t)dst->data, from = (uintptr_t)src->data;
    return length >= 2 && length <= 1 << 24 &&
           (to == from || (to < from ? from - to : to - from) >= (uintptr_t)(length * size));
}

/* Plain host vectors need no describing once a call like theirs has passed its checks. Their plans
 * are filed in the host's cache under a key that needs no hashing. */
ak_status perform_on_fast_path(const operation *kind, const ak_array *dst, const ak_array *src,
                               ak_op op) {
    const call_arguments arguments = {kind->id, dst, src, op, NULL};
    ak_device *host;
    if (!is_plain(dst, src) || device_resolve(NULL, &host))
        return perform(kind, dst, src, op, NULL);
    uint64_t length_class = array_size_class(src->shape[0]);
    uint64_t op_id = (uint32_t)op, type = (uint64_t)src->type,
             generation = host->settings.generation;
    XXH128_hash_t key = {.low64 = generation << 32 | (uint32_t)(op_id + 7 * type + length_class),
                         .high64 =
                             (uint64_t)kind->id << 48 | op_id << 16 | type << 8 | length_class};
    plan *found = (plan *)cache_find(&host->plans, key);
    if (!found) return check_and_run(kind, &arguments, &key);

    grid shape;
    shape.slices = shape.inner_rank = 1;
    shape.outer_rank = 0;
    shape.length = shape.extents[0] = src->shape[0];
    shape.views[ROLE_DST] = (grid_view){dst->data, 0, {dst->strides[0]}};
    shape.views[ROLE_SRC] = (grid_view){src->data, 0, {src->strides[0]}};
    bool done = found->host &&
                !found->host->run(found->host_plan, &shape, host->settings.threads, NULL, NULL);
    if (done && found->recorded) record_count(found->recorded);
    cache_release(&found->item);
    return done ? AK_OK : check_and_run(kind, &arguments, &key);
}
