/* Finds and copies elements that lie at any strides, which are in bytes. */
#ifndef AKSCAN_HOST_STRIDES_H
#define AKSCAN_HOST_STRIDES_H

#include "kernels.h"

#include <string.h>

/* Calls an inline loop with the usual sizes as constants. */
#define FOR_SIZE(loop, size, ...)                                                                  \
    ((size) == 4    ? loop(4, __VA_ARGS__)                                                         \
     : (size) == 8  ? loop(8, __VA_ARGS__)                                                         \
     : (size) == 1  ? loop(1, __VA_ARGS__)                                                         \
     : (size) == 2  ? loop(2, __VA_ARGS__)                                                         \
     : (size) == 16 ? loop(16, __VA_ARGS__)                                                        \
                    : loop(size, __VA_ARGS__))

/* Whether the axes of a slice merge into one. Another array may still keep them apart. */
static inline bool strides_are_flat(const grid *call, const int64_t *strides) {
    for (int axis = call->outer_rank + 1; axis < call->outer_rank + call->inner_rank; axis++)
        if ((uint64_t)strides[axis - 1] != (uint64_t)strides[axis] * (uint64_t)call->extents[axis])
            return false;
    return true;
}

/* The offset of the `index`th element, row-major, of the axes [first, end). */
static inline int64_t strides_offset(const grid *call, const int64_t *strides, int first, int end,
                                     int64_t index) {
    int64_t offset = 0;
    for (int axis = end - 1; axis > first && index; axis--) {
        offset += index % call->extents[axis] * strides[axis];
        index /= call->extents[axis];
    }
    return offset + index * strides[first];
}

INLINE void strides_copy_each(size_t size, char *to, int64_t to_stride, const char *from,
                              int64_t from_stride, int64_t count) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        memcpy(to + index * to_stride, from + index * from_stride, size);
}

static inline void strides_copy(size_t size, char *to, int64_t to_stride, const char *from,
                                int64_t from_stride, int64_t count) {
    if (to_stride == (int64_t)size && from_stride == (int64_t)size)
        memcpy(to, from, (size_t)count * size);
    else
        FOR_SIZE(strides_copy_each, size, to, to_stride, from, from_stride, count);
}

/* Fills a dense row, of at least one element, with a value. */
static inline void strides_repeat(void *row, const void *value, size_t size, int64_t count) {
    size_t bytes = (size_t)count * size;
    char *values = memcpy(row, value, size);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(values + done, values, done < bytes - done ? done : bytes - done);
}

#endif
