/* Making array views, and checking one on its own. */
#include "array.h"

#include "device/device.h"
#include "error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Far beyond any memory, and low enough that sums and size classes of it cannot overflow. */
#define MAX_MAGNITUDE (INT64_C(1) << 58)

ak_array ak_dense(ak_device *device, ak_type type, const void *data, int32_t rank,
                  const int64_t *shape) {
    const ak_array bad = {.type = -1};
    int64_t stride = type == AK_INDEX ? 1 : (int64_t)ak_type_size(type);
    if (!stride || rank < 0 || rank > AK_MAX_RANK || (rank && !shape)) return bad;
    ak_array view = {.device = device, .data = (void *)data, .type = type, .rank = rank};
    for (int axis = rank - 1; axis >= 0; axis--) {
        view.shape[axis] = shape[axis];
        view.strides[axis] = stride;
        if (shape[axis] < 0 ||
            (shape[axis] && __builtin_mul_overflow(stride, shape[axis], &stride)))
            return bad;
    }
    return view;
}

ak_array ak_vector(ak_device *device, ak_type type, const void *data, int64_t length) {
    return ak_dense(device, type, data, 1, &length);
}

ak_array ak_scalar(ak_type type, const void *value) {
    return ak_dense(NULL, type, value, 0, NULL);
}

static bool is_in_range(int64_t value) {
    return value >= -MAX_MAGNITUDE && value <= MAX_MAGNITUDE;
}

static ak_status refuse_size(const char *name) {
    return error_set(AK_ERR_ARGUMENT,
                     "the size of %s overflows 64-bit arithmetic; check its shape, strides and "
                     "offset",
                     name);
}

static ak_status measure(checked_array *array) {
    const ak_array *view = array->view;
    const char *name = array->name;
    int64_t count = 1, low = view->offset, high = view->offset;
    bool empty = false, lazy = view->type == AK_INDEX;
    if (!lazy && !is_in_range(low)) return refuse_size(name);
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t extent = view->shape[axis], stride = view->strides[axis], reach;
        if (extent < 0)
            return error_set(AK_ERR_ARGUMENT, "%s.shape[%d]=%" PRId64 " is negative", name, axis,
                             extent);
        empty |= extent == 0;
        if (extent <= 1) continue;
        if (__builtin_mul_overflow(count, extent, &count) || !is_in_range(count) ||
            __builtin_mul_overflow(stride, extent - 1, &reach) ||
            __builtin_add_overflow(reach < 0 ? low : high, reach, reach < 0 ? &low : &high) ||
            (!lazy && !is_in_range(reach)))
            return refuse_size(name);
        if (stride & (int64_t)(array->type->alignment - 1))
            return error_set(AK_ERR_ARGUMENT,
                             "%s.strides[%d]=%" PRId64 " is not aligned for %s; strides count "
                             "bytes, in multiples of %zu",
                             name, axis, stride, array->type->name, array->type->alignment);
    }
    array->count = empty ? 0 : count;
    array->low = low;
    array->high = lazy ? high : high + (int64_t)array->type->size;
    return AK_OK;
}

ak_status array_check(const ak_array *view, const char *name, checked_array *result) {
    result->view = view;
    result->name = name;
    if (!view) return error_set(AK_ERR_ARGUMENT, "%s is NULL; give an array", name);
    if (!(result->type = definition_of_type(view->type)))
        return error_set(AK_ERR_ARGUMENT, "%s.type=%d is not a type; %s", name, view->type,
                         view->type == -1 ? "ak_dense or ak_vector was given bad arguments"
                                          : "give one such as AK_I32, or from ak_type_define");
    if (view->rank < 0 || view->rank > AK_MAX_RANK)
        return error_set(AK_ERR_ARGUMENT, "%s.rank=%d is outside the limits of 0 to %d", name,
                         view->rank, AK_MAX_RANK);
    if (view->reserved) return error_set(AK_ERR_ARGUMENT, "%s.reserved must be zero", name);
    return measure(result);
}

ak_status array_check_memory(checked_array *array) {
    const ak_array *view = array->view;
    backend_place *place = &array->place;
    if (!view->data)
        return error_set(AK_ERR_ARGUMENT, "%s.data is NULL, but it has %" PRId64 " elements",
                         array->name, array->count);
    *place = (backend_place){.address = (uintptr_t)view->data, .end = UINT64_MAX};
    if (view->device) {
        if (fork_has_lost(device_backend(view->device)))
            return fork_check(device_backend(view->device));
        backend_status status =
            device_backend(view->device)->locate(view->device->driver, view->data, place);
        if (status) return error_set(status, "%s: %s", array->name, failure_text());
    }
    if ((place->address + (uint64_t)view->offset) & (array->type->alignment - 1))
        return error_set(AK_ERR_ARGUMENT,
                         "%s with offset=%" PRId64 " is misaligned; %s needs an address that is a "
                         "multiple of %zu",
                         array->name, view->offset, array->type->name, array->type->alignment);
    uint64_t room_below = place->address - place->begin, room_above = place->end - place->address;
    if ((array->low < 0 && (uint64_t)-array->low > room_below) ||
        (array->high > 0 && (uint64_t)array->high > room_above))
        return error_set(AK_ERR_ARGUMENT,
                         "%s reaches bytes %" PRId64 " to %" PRId64 " of a buffer that ends at "
                         "%" PRIu64 "; check its shape, strides and offset",
                         array->name, array->low, array->high, room_above);
    return AK_OK;
}

bool array_shapes_match(const ak_array *a, const ak_array *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != b->shape[axis]) return false;
    return true;
}

enum { SHAPE_TEXT = AK_MAX_RANK * 24 };

static const char *spell_shape(const ak_array *view, char text[SHAPE_TEXT]) {
    *text = '\0';
    for (int axis = 0; axis < view->rank; axis++)
        snprintf(text + strlen(text), SHAPE_TEXT - strlen(text), "%s%" PRId64, axis ? ", " : "",
                 view->shape[axis]);
    return text;
}

ak_status array_refuse_shape(const checked_array *array, const ak_array *model,
                             const char *wanted) {
    char given[SHAPE_TEXT], right[SHAPE_TEXT];
    return error_set(AK_ERR_ARGUMENT, "%s has shape (%s); it needs %s, (%s)", array->name,
                     spell_shape(array->view, given), wanted, spell_shape(model, right));
}
