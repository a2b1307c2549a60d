/* Reads a call's offsets, where the host can. */
#include "offsets.h"

#include "error.h"

#include <inttypes.h>
#include <stdio.h>

/* A u64 past INT64_MAX comes out negative, and is refused as that would be. */
static int64_t entry(const ak_array *offsets, int64_t index) {
    int64_t place = offsets->offset + index * offsets->strides[0];
    if (offsets->type == AK_INDEX) return place;
    const void *at = (const char *)offsets->data + place;
    switch (offsets->type) {
    case AK_BOOL: return *(const uint8_t *)at != 0;
    case AK_I8: return *(const int8_t *)at;
    case AK_U8: return *(const uint8_t *)at;
    case AK_I16: return *(const int16_t *)at;
    case AK_U16: return *(const uint16_t *)at;
    case AK_I32: return *(const int32_t *)at;
    case AK_U32: return *(const uint32_t *)at;
    default: return *(const int64_t *)at;
    }
}

static ak_status refuse(const ak_array *offsets, int64_t index, int64_t length) {
    int64_t value = entry(offsets, index);
    bool is_negative = value < 0 && offsets->type != AK_U64;
    char previous[32] = "";
    if (value >= 0 && value <= length)
        snprintf(previous, sizeof previous, " follows %" PRId64, entry(offsets, index - 1));
    return error_set(AK_ERR_ARGUMENT,
                     "offsets[%" PRId64 "]=%s%" PRIu64
                     "%s; offsets must never fall, and lie from 0 "
                     "to the length of a slice, %" PRId64,
                     index, is_negative ? "-" : "",
                     is_negative ? -(uint64_t)value : (uint64_t)value, previous, length);
}

ak_status offsets_check(const call *self) {
    if (!call_has(self, ROLE_OFFSETS) || !device_backend(self->device)->is_in_process) return AK_OK;
    const checked_array *array = &self->arrays[ROLE_OFFSETS];
    const ak_array *view = array->view;
    int64_t count = array->count, length = self->frame.grid.length;

    bool is_dense = array_has_memory(array) && view->strides[0] == (int64_t)array->type->size;
    if (is_dense && entry(view, count - 1) <= length &&
        host_surely_rises((const char *)view->data + view->offset, array->type->size, count,
                          self->device->settings.threads))
        return AK_OK;

    for (int64_t index = 0, previous = 0; index < count; index++) {
        int64_t value = entry(view, index);
        if (value < previous || value > length) return refuse(view, index, length);
        previous = value;
    }
    return AK_OK;
}
