/* Moves spans between the caller's views and dense memory. */
#include "job.h"

#include <string.h>

static char *pointer(int64_t address) {
    return (char *)(intptr_t)address;
}

/* The offset of the `index`th element, row-major, of the axes [first, end). */
static int64_t offset_of(const grid *call, const sort_view *view, int first, int end,
                         int64_t index) {
    int64_t offset = 0;
    for (int axis = end - 1; axis > first && index; axis--) {
        offset += index % call->extents[axis] * view->strides[axis];
        index /= call->extents[axis];
    }
    return offset + index * view->strides[first];
}

/* Elements that follow each other along the last axis. */
typedef struct {
    int64_t address, stride, count;
} line;

static line first_line(const grid *call, const sort_view *view, sort_span span) {
    int outer = call->outer_rank, last = outer + call->inner_rank - 1;
    int64_t left =
        last > outer ? call->extents[last] - span.first % call->extents[last] : INT64_MAX;
    return (line){view->origin + offset_of(call, view, 0, outer, span.slice) +
                      offset_of(call, view, outer, last + 1, span.first),
                  view->strides[last], host_min(span.count, left)};
}

INLINE void copy_each(size_t size, char *to, int64_t to_stride, const char *from,
                      int64_t from_stride, int64_t count) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        memcpy(to + index * to_stride, from + index * from_stride, size);
}

static void copy_line(size_t size, char *to, int64_t to_stride, const char *from,
                      int64_t from_stride, int64_t count) {
    if (to_stride == (int64_t)size && from_stride == (int64_t)size)
        memcpy(to, from, (size_t)count * size);
    else
        SORT_FOR_SIZE(copy_each, size, to, to_stride, from, from_stride, count);
}

static void count_along(size_t size, void *to, line along) {
    for (int64_t index = 0, value = along.address; index < along.count; index++) {
        switch (size) {
        case 1: ((uint8_t *)to)[index] = (uint8_t)value; break;
        case 2: ((uint16_t *)to)[index] = (uint16_t)value; break;
        case 4: ((uint32_t *)to)[index] = (uint32_t)value; break;
        default: ((int64_t *)to)[index] = value;
        }
        value = (int64_t)((uint64_t)value + (uint64_t)along.stride);
    }
}

void *sort_dense(const grid *call, const sort_view *view, size_t size, sort_span span) {
    line along = first_line(call, view, span);
    bool is_dense = !view->is_index && along.count == span.count && along.stride == (int64_t)size;
    return is_dense ? pointer(along.address) : NULL;
}

void sort_load(const grid *call, const sort_view *view, size_t size, sort_span span, void *to) {
    for (line along; span.count; span.first += along.count, span.count -= along.count) {
        along = first_line(call, view, span);
        if (view->is_index)
            count_along(size, to, along);
        else
            copy_line(size, to, (int64_t)size, pointer(along.address), along.stride, along.count);
        to = (char *)to + (size_t)along.count * size;
    }
}

const void *sort_read(const grid *call, const sort_view *view, size_t size, sort_span span,
                      void *buffer) {
    const void *dense = sort_dense(call, view, size, span);
    if (!dense) sort_load(call, view, size, span, buffer);
    return dense ? dense : buffer;
}

void sort_store(const grid *call, const sort_view *view, size_t size, sort_span span,
                const void *from) {
    for (line along; span.count; span.first += along.count, span.count -= along.count) {
        along = first_line(call, view, span);
        copy_line(size, pointer(along.address), along.stride, from, (int64_t)size, along.count);
        from = (const char *)from + (size_t)along.count * size;
    }
}

INLINE void gather_each(size_t size, char *to, const char *from, const uint32_t *words,
                        uint32_t mask, size_t count) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        memcpy(to + index * size, from + (words[index] & mask) * size, size);
}

void sort_gather(void *to, const void *from, size_t size, const uint32_t *words, uint32_t mask,
                 size_t count) {
    SORT_FOR_SIZE(gather_each, size, to, from, words, mask, count);
}
