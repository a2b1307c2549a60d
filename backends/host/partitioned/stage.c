/* Moves blocks between the caller's views and dense buffers, so that kernels know nothing of
 * strides, direction or stored types. */
#include "job.h"

#include <stdlib.h>
#include <string.h>

/* A line of elements, in a view and in a buffer. Strides are in bytes. */
typedef struct {
    int64_t count, view_stride, buffer_stride;
} line;

typedef enum { LOAD, STORE } direction;

static void *pointer(int64_t address) {
    return (void *)(intptr_t)address;
}

static inline __attribute__((always_inline)) void copy_each(char *to, int64_t to_stride,
                                                            const char *from, int64_t from_stride,
                                                            int64_t count, size_t size) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        memcpy(to + index * to_stride, from + index * from_stride, size);
}

static void copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                         int64_t count, size_t size) {
    switch (size) {
    case 1: copy_each(to, to_stride, from, from_stride, count, 1); break;
    case 2: copy_each(to, to_stride, from, from_stride, count, 2); break;
    case 4: copy_each(to, to_stride, from, from_stride, count, 4); break;
    case 8: copy_each(to, to_stride, from, from_stride, count, 8); break;
    case 16: copy_each(to, to_stride, from, from_stride, count, 16); break;
    default: copy_each(to, to_stride, from, from_stride, count, size);
    }
}

static void move_line(const host_format *format, direction way, int64_t address, char *buffer,
                      line along) {
    int64_t size = (int64_t)format->size;
    bool packed = along.buffer_stride == size;
    if (format->is_index) {
        for (int64_t index = 0; index < along.count; index++)
            *(int64_t *)(buffer + index * along.buffer_stride) =
                address + index * along.view_stride;
    } else if (packed && along.view_stride == size) {
        memcpy(way == LOAD ? buffer : pointer(address), way == LOAD ? pointer(address) : buffer,
               (size_t)(along.count * size));
    } else if (packed && along.view_stride == -size && format->reverse) {
        char *lowest = pointer(address - (along.count - 1) * size);
        format->reverse(way == LOAD ? buffer : lowest, way == LOAD ? lowest : buffer,
                        (size_t)along.count);
    } else if (way == LOAD && packed && !along.view_stride && along.count >= 16) {
        memcpy(buffer, pointer(address), format->size);
        for (int64_t done = 1; done < along.count; done *= 2)
            memcpy(buffer + done * size, buffer,
                   (size_t)(host_min(done, along.count - done) * size));
    } else if (way == LOAD) {
        copy_strided(buffer, along.buffer_stride, pointer(address), along.view_stride, along.count,
                     format->size);
    } else {
        copy_strided(pointer(address), along.view_stride, buffer, along.buffer_stride, along.count,
                     format->size);
    }
}

/* The axis that is nearer in the view goes inside, unless it is so short that its lines would spend
 * their time on being set up. */
static void move_plane(const host_format *format, direction way, int64_t address, char *buffer,
                       line down, line across) {
    bool swap = across.count < 16 || down.count < 16
                    ? down.count > across.count
                    : llabs(down.view_stride) < llabs(across.view_stride);
    line outer = swap ? across : down, inner = swap ? down : across;
    for (int64_t index = 0; index < outer.count; index++)
        move_line(format, way, address + index * outer.view_stride,
                  buffer + index * outer.buffer_stride, inner);
}

/* The offset of the `index`th element, row-major, of the axes [first, end). */
static int64_t offset_of(const grid *call, const host_view *view, int first, int end,
                         int64_t index) {
    int64_t offset = 0;
    for (int axis = end - 1; axis > first && index; axis--) {
        offset += index % call->extents[axis] * view->strides[axis];
        index /= call->extents[axis];
    }
    return offset + index * view->strides[first];
}

static int64_t address_of(const grid *call, const host_view *view, int64_t slice,
                          int64_t position) {
    int outer = call->outer_rank;
    return view->origin + offset_of(call, view, 0, outer, slice) +
           offset_of(call, view, outer, outer + call->inner_rank, position);
}

/* Whether the block's elements follow each other at `step` bytes, in the order of a buffer's. */
static bool is_dense(const grid *call, const host_view *view, const host_block *block,
                     int64_t step) {
    int last = call->outer_rank + call->inner_rank - 1;
    if (view->format->is_index) return false;
    if (block->width > 1 && view->strides[call->outer_rank - 1] != step) return false;
    if (block->rows == 1) return true;
    return view->strides[last] == block->width * step &&
           (call->inner_rank == 1 ||
            block->position % call->extents[last] + block->rows <= call->extents[last]);
}

static void move_block(const grid *call, const host_view *view, direction way,
                       const host_block *block, char *buffer) {
    int last = call->outer_rank + call->inner_rank - 1;
    int64_t size = (int64_t)view->format->size;
    int64_t extent = call->inner_rank == 1 ? INT64_MAX : host_max(call->extents[last], 1);
    if (is_dense(call, view, block, -size)) {
        move_line(view->format, way, address_of(call, view, block->slice, block->position), buffer,
                  (line){block->rows * block->width, -size, size});
        return;
    }
    for (int64_t done = 0, rows; done < block->rows; done += rows) {
        int64_t position = block->position + done, left = block->rows - done;
        rows = host_min(left, extent - position % extent);
        line down = {rows, view->strides[last], block->width * size}, across = down;
        if (block->width > 1) {
            across = (line){block->width, view->strides[call->outer_rank - 1], size};
        } else if (rows == extent && left > extent) {
            int64_t above = call->extents[last - 1];
            down = (line){host_min(left / extent, above - position / extent % above),
                          view->strides[last - 1], extent * size};
            rows *= down.count;
        } else {
            down.count = 1;
        }
        move_plane(view->format, way, address_of(call, view, block->slice, position),
                   buffer + done * block->width * size, down, across);
    }
}

static void *dense_memory(const host_job *job, const host_view *view, const host_block *block) {
    if (!is_dense(job->call, view, block, (int64_t)view->format->size)) return NULL;
    return pointer(address_of(job->call, view, block->slice, block->position));
}

uintptr_t stage_extent(const host_job *job, grid_role role, const host_block *block) {
    const grid *call = job->call;
    const host_view *view = &job->views[role];
    int64_t size = (int64_t)view->format->size;
    if (is_dense(call, view, block, -size))
        return (uintptr_t)(address_of(call, view, block->slice, block->position) -
                           (block->rows * block->width - 1) * size);
    return (uintptr_t)dense_memory(job, view, block);
}

void *stage_direct(const host_job *job, grid_role role, const host_block *block) {
    const host_view *view = &job->views[role];
    return view->format->convert ? NULL : dense_memory(job, view, block);
}

const void *stage_load(const host_job *job, grid_role role, const host_block *block, void *buffer) {
    const host_view *view = &job->views[role];
    host_convert *convert = view->format->convert;
    host_buffer gathered;
    void *stored = dense_memory(job, view, block);
    if (!stored) {
        stored = convert ? gathered.bytes : buffer;
        move_block(job->call, view, LOAD, block, stored);
    }
    if (!convert) return stored;
    convert(buffer, stored, (size_t)(block->rows * block->width));
    return buffer;
}

void stage_store(const host_job *job, grid_role role, const host_block *block, const void *staged) {
    const host_view *view = &job->views[role];
    const host_format *format = view->format;
    size_t count = (size_t)(block->rows * block->width);
    void *dense = dense_memory(job, view, block);
    bool streams = job->streaming && role == ROLE_DST && count * format->size >= 1024;

    host_buffer converted, reversed;
    if (format->convert) {
        void *to = dense && !streams ? dense : converted.bytes;
        format->convert(to, staged, count);
        staged = to;
    }
    if (!dense && streams && (dense = (void *)stage_extent(job, role, block))) {
        format->reverse(reversed.bytes, staged, count);
        staged = reversed.bytes;
    }
    if (!dense)
        move_block(job->call, view, STORE, block, (char *)staged);
    else if (streams)
        job->plan->isa->stream(dense, staged, count * format->size);
    else if (dense != staged)
        memcpy(dense, staged, count * format->size);
}

void stage_load_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                        int64_t *buffer) {
    const host_view *view = &job->views[role];
    const host_format *format = view->format;
    host_buffer gathered;
    move_line(format, LOAD, view->origin + first * view->strides[0],
              format->convert ? gathered.bytes : (char *)buffer,
              (line){count, view->strides[0], (int64_t)format->size});
    if (format->convert) format->convert(buffer, gathered.bytes, (size_t)count);
}

void stage_store_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                         const void *entries) {
    const host_view *view = &job->views[role];
    const host_format *format = view->format;
    host_buffer converted;
    int64_t address = view->origin + first * view->strides[0], size = (int64_t)format->size;
    char *stored = (char *)entries;
    if (format->convert) {
        stored = view->strides[0] == size ? pointer(address) : converted.bytes;
        format->convert(stored, entries, (size_t)count);
    }
    if (stored != pointer(address))
        move_line(format, STORE, address, stored, (line){count, view->strides[0], size});
}

static inline __attribute__((always_inline)) void pick_each(char *to, int64_t to_stride,
                                                            int64_t from, int64_t from_stride,
                                                            const int64_t *positions, int64_t count,
                                                            size_t size) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        memcpy(to + index * to_stride, pointer(from + positions[index] * from_stride), size);
}

static void pick(char *to, int64_t to_stride, int64_t from, int64_t from_stride,
                 const int64_t *positions, int64_t count, size_t size) {
    switch (size) {
    case 1: pick_each(to, to_stride, from, from_stride, positions, count, 1); break;
    case 2: pick_each(to, to_stride, from, from_stride, positions, count, 2); break;
    case 4: pick_each(to, to_stride, from, from_stride, positions, count, 4); break;
    case 8: pick_each(to, to_stride, from, from_stride, positions, count, 8); break;
    default: pick_each(to, to_stride, from, from_stride, positions, count, size);
    }
}

void stage_gather(void *to, const void *from, size_t size, const int64_t *positions,
                  int64_t count) {
    pick(to, (int64_t)size, (intptr_t)from, (int64_t)size, positions, count, size);
}

void stage_pick(const host_job *job, grid_role to, int64_t first, grid_role from,
                const int64_t *positions, int64_t count) {
    const host_view *source = &job->views[from];
    int64_t stride = job->views[to].strides[0];
    char *entries = pointer(job->views[to].origin + first * stride);
    size_t size = source->format->size;
    if (job->call->inner_rank == 1 && !source->format->is_index) {
        pick(entries, stride, source->origin, source->strides[0], positions, count, size);
        return;
    }
    for (int64_t index = 0; index < count; index++) {
        int64_t address = address_of(job->call, source, 0, positions[index]);
        memcpy(entries + index * stride, source->format->is_index ? &address : pointer(address),
               size);
    }
}
