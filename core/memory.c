/* Device memory for programs that have none of their own. */
#include "call/array.h"
#include "device/device.h"
#include "error.h"

#include <string.h>

ak_status ak_alloc(ak_device *handle, size_t bytes, void **data) {
    if (!data) return error_set(AK_ERR_ARGUMENT, "the pointer for the allocation is NULL");
    *data = NULL;
    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (status) return status;
    /* Drivers refuse empty buffers; an empty array is easier to handle if it has one. */
    return error_from(device_backend(device)->alloc(device->driver, bytes ? bytes : 1, data));
}

void ak_free(ak_device *handle, void *data) {
    ak_device *device;
    if (data && !device_resolve(handle, &device))
        device_backend(device)->free(device->driver, data);
}

static ak_status check_dense(const ak_array *view, const char *name, checked_array *array) {
    ak_status status = array_check(view, name, array);
    if (status) return status;
    if (view->type == AK_INDEX)
        return error_set(AK_ERR_ARGUMENT, "%s is an AK_INDEX array, which has no data", name);
    if (!array->count) return AK_OK;
    ak_array dense = ak_dense(NULL, view->type, NULL, view->rank, view->shape);
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1 && view->strides[axis] != dense.strides[axis])
            return error_set(AK_ERR_ARGUMENT,
                             "%s.strides[%d] is not that of a dense row-major array, which is all "
                             "that ak_copy takes",
                             name, axis);
    return array_check_memory(array);
}

static backend_memory memory_of(const ak_array *view) {
    return (backend_memory){view->data, view->offset, !view->device};
}

ak_status ak_copy(const ak_array *dst, const ak_array *src) {
    checked_array to, from;
    ak_status status = check_dense(dst, "dst", &to);
    if (!status) status = check_dense(src, "src", &from);
    if (status) return status;
    if (to.type != from.type)
        return error_set(AK_ERR_ARGUMENT, "dst is %s and src is %s; ak_copy does not convert",
                         to.type->name, from.type->name);
    if (!array_shapes_match(dst, src)) return array_refuse_shape(&to, src, "src's");
    if (dst->device && src->device && dst->device != src->device)
        return error_set(AK_ERR_ARGUMENT, "dst and src are on two devices; copy through the host");

    ak_device *device = dst->device ? dst->device : src->device;
    if (!to.count || arrays_are_same_view(&to, &from)) return ak_sync(device);
    if (arrays_overlap(&to, &from))
        return error_set(AK_ERR_ARGUMENT, "dst overlaps src; copy through another buffer");
    size_t bytes = (size_t)to.count * to.type->size;
    if (!device) {
        memcpy((char *)dst->data + dst->offset, (char *)src->data + src->offset, bytes);
        return AK_OK;
    }
    status = error_from(device_backend(device)->copy(device->driver, device->driver->queue,
                                                     memory_of(dst), memory_of(src), bytes));
    return status ? status : ak_sync(device);
}
