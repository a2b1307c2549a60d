/* Their plans are filed in the host's cache under a key that needs no hashing. */
#include "fast_path.h"

#include "plan.h"

static bool is_plain_vector(const ak_array *view, const ak_array *model, int64_t size) {
    return !view->device && view->data && !view->offset && view->type == model->type &&
           view->rank == 1 && view->shape[0] == model->shape[0] && view->strides[0] == size &&
           !view->reserved && !((uintptr_t)view->data & (uintptr_t)(size - 1));
}

/* Whatever this lets through must pass every check, given that a call of its key once did. */
static bool is_plain(const call_arguments *arguments) {
    const ak_array *dst = arguments->dst, *src = arguments->src;
    if (!dst || !src || src->type < AK_BOOL || src->type > AK_C128) return false;
    int64_t size = (int64_t)definition_of_type(src->type)->size;
    if (!is_plain_vector(src, src, size) || !is_plain_vector(dst, src, size)) return false;
    int64_t length = src->shape[0];
    uintptr_t to = (uintptr_t)dst->data, from = (uintptr_t)src->data;
    return length >= 2 && length <= 1 << 24 &&
           (to == from || (to < from ? from - to : to - from) >= (uintptr_t)(length * size));
}

fast_path_outcome fast_path_try(const call_arguments *arguments, XXH128_hash_t *key) {
    ak_device *host;
    if (!is_plain(arguments) || device_resolve(NULL, &host)) return FAST_PATH_UNFIT;
    const ak_array *dst = arguments->dst, *src = arguments->src;
    uint64_t length_class = array_size_class(src->shape[0]);
    uint64_t op = (uint32_t)arguments->op, type = (uint64_t)src->type;
    key->high64 = (uint64_t)arguments->operation << 48 | op << 16 | type << 8 | length_class;
    key->low64 =
        (uint64_t)host->settings.generation << 32 | (uint32_t)(op + 7 * type + length_class);
    plan *found = (plan *)cache_find(&host->plans, *key);
    if (!found) return FAST_PATH_COLD;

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
    return done ? FAST_PATH_DONE : FAST_PATH_COLD;
}
