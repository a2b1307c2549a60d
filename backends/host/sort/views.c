/* Moves spans between the caller's views and dense memory. */
#include "job.h"

#include <string.h>

sort_line sort_first_line(const grid *call, const sort_view *view, sort_span span) {
    int outer = call->outer_rank, last = outer + call->inner_rank - 1;
    int64_t left = strides_are_flat(call, view->strides)
                       ? INT64_MAX
                       : call->extents[last] - span.first % call->extents[last];
    return (sort_line){view->origin + strides_offset(call, view->strides, 0, outer, span.slice) +
                           strides_offset(call, view->strides, outer, last + 1, span.first),
                       view->strides[last], host_min(span.count, left)};
}

INLINE void count_along(size_t size, void *to, sort_line along) {
    uint64_t value = (uint64_t)along.address;
    for (size_t index = 0; index < (size_t)along.count; index++, value += (uint64_t)along.stride)
        sort_put_number(size, to, index, value);
}

void *sort_dense(const grid *call, const sort_view *view, size_t size, sort_span span) {
    sort_line along = sort_first_line(call, view, span);
    bool is_dense = !view->is_index && along.count == span.count && along.stride == (int64_t)size;
    return is_dense ? sort_on_line(along, 0) : NULL;
}

void sort_load(const grid *call, const sort_view *view, size_t size, sort_span span, void *to) {
    for (sort_line along; span.count; span.first += along.count, span.count -= along.count) {
        along = sort_first_line(call, view, span);
        if (view->is_index)
            FOR_SIZE(count_along, size, to, along);
        else
            strides_copy(size, to, (int64_t)size, sort_on_line(along, 0), along.stride,
                         along.count);
        to = (char *)to + (size_t)along.count * size;
    }
}

const void *sort_read(const grid *call, const sort_view *view, size_t size, sort_span span,
                      void *buffer) {
    const void *dense = sort_dense(call, view, size, span);
    if (!dense) sort_load(call, view, size, span, buffer);
    return dense ? dense : buffer;
}

void sort_store(const grid *call, const sort_column *column, sort_span span, const void *from) {
    size_t size = column->size;
    for (sort_line along; span.count; span.first += along.count, span.count -= along.count) {
        along = sort_first_line(call, &column->output, span);
        strides_copy(size, sort_on_line(along, 0), along.stride, from, (int64_t)size, along.count);
        from = (const char *)from + (size_t)along.count * size;
    }
}

const void *sort_take_input(const grid *call, const sort_column *column, sort_span span,
                            void *copy) {
    if (column->input.is_position) return NULL;
    if (!sort_is_in_place(column)) return sort_read(call, &column->input, column->size, span, copy);
    sort_load(call, &column->input, column->size, span, copy);
    return copy;
}

void sort_copy(const grid *call, const sort_column *column, sort_span span) {
    if (sort_is_in_place(column)) return;
    void *dense = sort_dense(call, &column->output, column->size, span);
    if (dense) {
        sort_load(call, &column->input, column->size, span, dense);
        return;
    }
    _Alignas(HOST_LINE_BYTES) char buffer[SORT_BUFFER_BYTES];
    for (sort_span left = span; left.count;) {
        sort_span some = sort_take_front(&left, (int64_t)(sizeof buffer / column->size));
        sort_store(call, column, some, sort_read(call, &column->input, column->size, some, buffer));
    }
}

INLINE void gather_positions(size_t size, void *to, const uint32_t *words, uint32_t mask,
                             size_t count) {
    for (size_t index = 0; index < count; index++)
        sort_put_number(size, to, index, words[index] & mask);
}

INLINE void gather_each(size_t size, char *to, const char *from, const uint32_t *words,
                        uint32_t mask, size_t count) {
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        memcpy(to + index * size, from + (words[index] & mask) * size, size);
}

void sort_gather(void *to, const void *from, size_t size, const uint32_t *words, uint32_t mask,
                 size_t count) {
    if (from)
        FOR_SIZE(gather_each, size, to, from, words, mask, count);
    else
        FOR_SIZE(gather_positions, size, to, words, mask, count);
}
