/* Moves blocks between the caller's views and dense buffers, so that kernels know nothing of
 * strides, direction or stored types. */
#include "job.h"

#include <stdlib.h>
#include <string.h>

/* A line of elements, in a view and in a buffer. Strides are in bytes. */
typedef struct {
    int64_t count, view_stride, buffer_stride;
} line;

/* Which way the elements of a view go. */
typedef struct {
    const host_format *format;
    enum { LOAD, STORE, STREAM_LONG_LINES, STREAM } way;
    host_convert *stream;
    char *spare; /* A buffer in which to put results in the view's order. */
    int64_t
        ahead; /* Or 0: the bytes from a plane that is loaded to one that should be prefetched. */
} mover;

static void *pointer(int64_t address) {
    return (void *)(intptr_t)address;
}

/* Streaming a part of a cache line is slow, so that must be rare. */
static bool is_worth_streaming(int64_t address, int64_t bytes) {
    return bytes >= 8 * HOST_LINE_BYTES || (address | bytes) % HOST_LINE_BYTES == 0;
}

static void load_line(const host_format *format, int64_t address, char *buffer, line along) {
    int64_t size = (int64_t)format->size, step = along.view_stride;
    bool packed = along.buffer_stride == size;
    if (format->is_index) {
        for (int64_t index = 0; index < along.count; index++)
            *(int64_t *)(buffer + index * along.buffer_stride) = address + index * step;
    } else if (packed && step == size) {
        memcpy(buffer, pointer(address), (size_t)(along.count * size));
    } else if (packed && step == -size && format->type) {
        format->type->reverse(buffer, pointer(address - (along.count - 1) * size),
                              (size_t)along.count);
    } else if (packed && step == 2 * size && format->type) {
        format->type->alternate(buffer, pointer(address), (size_t)along.count);
    } else if (packed && !step && along.count >= 16) {
        strides_repeat(buffer, pointer(address), format->size, along.count);
    } else {
        strides_copy(format->size, buffer, along.buffer_stride, pointer(address), step,
                     along.count);
    }
}

static void store_line(const mover *how, int64_t address, const char *buffer, line along) {
    const host_format *format = how->format;
    int64_t size = (int64_t)format->size, bytes = along.count * size;
    bool reverses = along.view_stride == -size && format->type;
    if (along.buffer_stride != size || (along.view_stride != size && !reverses)) {
        strides_copy(format->size, pointer(address), along.view_stride, buffer, along.buffer_stride,
                     along.count);
        return;
    }
    if (reverses) address -= bytes - size;
    bool streams =
        how->way == STREAM || (how->way == STREAM_LONG_LINES && is_worth_streaming(address, bytes));
    if (reverses)
        format->type->reverse(streams ? how->spare : pointer(address), buffer, (size_t)along.count);
    if (streams)
        how->stream(pointer(address), reverses ? how->spare : buffer, (size_t)bytes);
    else if (!reverses)
        memcpy(pointer(address), buffer, (size_t)bytes);
}

static void move_line(const mover *how, int64_t address, char *buffer, line along) {
    if (how->way == LOAD)
        load_line(how->format, address, buffer, along);
    else
        store_line(how, address, buffer, along);
}

static void move_lines(const mover *how, int64_t address, char *buffer, line outer, line inner) {
    if (outer.view_stride == inner.count * inner.view_stride &&
        outer.buffer_stride == inner.count * inner.buffer_stride) {
        inner.count *= outer.count;
        outer.count = 1;
    }
    for (int64_t index = 0; index < outer.count; index++)
        move_line(how, address + index * outer.view_stride, buffer + index * outer.buffer_stride,
                  inner);
}

/* The view is dense down the plane, and the buffer across it. */
static void move_transposed(const mover *how, int64_t address, char *buffer, line down,
                            line across) {
    host_transpose *transpose = how->format->type->transpose;
    if (how->way == LOAD) {
        transpose(buffer, down.buffer_stride, pointer(address), across.view_stride, across.count,
                  down.count);
    } else { /* By way of a buffer, so that each line of the view is written at once. */
        int64_t size = down.view_stride, pitch = down.count * size;
        transpose(how->spare, pitch, buffer, down.buffer_stride, down.count, across.count);
        move_lines(how, address, how->spare, (line){across.count, across.view_stride, pitch},
                   (line){down.count, size, size});
    }
}

/* GCC would drop the calls of a function that only prefetches. */
INLINE void prefetch_plane(int64_t address, line down, line across) {
    bool swap = llabs(down.view_stride) < llabs(across.view_stride);
    line far = swap ? across : down, near = swap ? down : across;
    if (llabs(near.view_stride) >= HOST_LINE_BYTES) return;
    int64_t bytes = near.count * near.view_stride;
    if (far.view_stride == bytes) bytes *= far.count, far.count = 1;
    address += host_min(bytes, 0);
    for (int64_t index = 0; index < far.count; index++, address += far.view_stride)
        for (int64_t at = 0; at < llabs(bytes); at += HOST_LINE_BYTES)
            __builtin_prefetch(pointer(address + at));
}

/* The axis that is nearer in the view goes inside, unless it is so short that its lines would spend
 * their time on being set up. */
static void move_plane(const mover *how, int64_t address, char *buffer, line down, line across) {
    const host_format *format = how->format;
    int64_t size = (int64_t)format->size;
    if (how->ahead) prefetch_plane(address + how->ahead, down, across);
    if (down.view_stride == size && format->type && !format->is_index &&
        host_min(down.count, across.count) * size >= 16 && down.count > 1) {
        move_transposed(how, address, buffer, down, across);
        return;
    }
    bool joins = down.view_stride == across.count * across.view_stride;
    bool swap = !joins && (across.count < 16 || down.count < 16
                               ? down.count > across.count
                               : llabs(down.view_stride) < llabs(across.view_stride));
    move_lines(how, address, buffer, swap ? across : down, swap ? down : across);
}

static int64_t address_of(const grid *call, const host_view *view, int64_t slice,
                          int64_t position) {
    int outer = call->outer_rank, rank = outer + call->inner_rank;
    return view->origin + strides_offset(call, view->strides, 0, outer, slice) +
           strides_offset(call, view->strides, view->is_flat ? rank - 1 : outer, rank, position);
}

/* Whether the block's elements follow each other at `step` bytes, in the order of a buffer's. */
static bool is_dense(const grid *call, const host_view *view, const host_block *block,
                     int64_t step) {
    int last = call->outer_rank + call->inner_rank - 1;
    if (view->format->is_index) return false;
    if (block->width > 1 && view->strides[call->outer_rank - 1] != step) return false;
    if (block->rows == 1) return true;
    return view->strides[last] == block->width * step &&
           (view->is_flat ||
            block->position % call->extents[last] + block->rows <= call->extents[last]);
}

/* An element of a slice of several axes. */
typedef struct {
    int64_t address, index[GRID_MAX_RANK];
} place;

/* Goes on along an axis, at most to its end, and from there to the next of the axes before it. */
static void advance(const grid *call, const host_view *view, place *at, int axis, int64_t steps) {
    for (;; axis--, steps = 1) {
        at->address += steps * view->strides[axis];
        at->index[axis] += steps;
        if (at->index[axis] < call->extents[axis] || axis == call->outer_rank) return;
        at->address -= call->extents[axis] * view->strides[axis];
        at->index[axis] = 0;
    }
}

static void move_block(const grid *call, const host_view *view, const mover *how,
                       const host_block *block, char *buffer) {
    int last = call->outer_rank + call->inner_rank - 1;
    int64_t size = (int64_t)view->format->size, pitch = block->width * size;
    place at = {.address = address_of(call, view, block->slice, block->position)};
    line down = {block->rows, view->strides[last], pitch};
    line across = {block->width, block->width > 1 ? view->strides[call->outer_rank - 1] : 0, size};
    if (view->is_flat || block->rows == 1) {
        if (block->width > 1)
            move_plane(how, at.address, buffer, down, across);
        else
            move_line(how, at.address, buffer, down);
        return;
    }
    for (int64_t axis = last, position = block->position; position; axis--) {
        at.index[axis] = position % call->extents[axis];
        position /= call->extents[axis];
    }
    for (int64_t left = block->rows, extent = call->extents[last]; left;) {
        down.count = host_min(left, extent - at.index[last]);
        int64_t lines = 1;
        if (block->width > 1) {
            move_plane(how, at.address, buffer, down, across);
        } else if (down.count == extent) {
            lines = host_min(left / extent, call->extents[last - 1] - at.index[last - 1]);
            move_plane(how, at.address, buffer,
                       (line){lines, view->strides[last - 1], extent * size}, down);
        } else {
            move_line(how, at.address, buffer, down);
        }
        advance(call, view, &at, lines > 1 ? last - 1 : last, lines > 1 ? lines : down.count);
        left -= lines * down.count;
        buffer += lines * down.count * pitch;
    }
}

char *stage_address(const host_job *job, grid_role role, const host_block *block) {
    return pointer(address_of(job->call, &job->views[role], block->slice, block->position));
}

static void *dense_memory(const host_job *job, grid_role role, const host_block *block) {
    const host_view *view = &job->views[role];
    if (!is_dense(job->call, view, block, (int64_t)view->format->size)) return NULL;
    return stage_address(job, role, block);
}

host_reach stage_reach(const host_job *job, grid_role role, const host_block *block) {
    const host_view *view = &job->views[role];
    int64_t size = (int64_t)view->format->size;
    int64_t first = address_of(job->call, view, block->slice, block->position);
    int64_t last = address_of(job->call, view, block->slice + block->width - 1,
                              block->position + block->rows - 1);
    int64_t bytes = llabs(last - first) + size;
    if (view->format->is_index || bytes > 4 * block->rows * block->width * size)
        return (host_reach){0};
    return (host_reach){.at = (uintptr_t)host_min(first, last), .bytes = bytes};
}

void *stage_direct(const host_job *job, grid_role role, const host_block *block,
                   host_access *access) {
    const host_plan *plan = job->plan;
    const host_view *view = &job->views[role];
    int64_t size = (int64_t)view->format->size;
    bool sweeps = job->form == FORM_SWEEP;
    *access = view->format->access;
    if (*access == HOST_STAGED || (*access && job_goes_down_columns(job, block))) return NULL;
    if (!is_dense(job->call, view, block, size)) {
        bool reverses =
            !*access && !sweeps && plan->vector && plan->vector->accesses >> HOST_REVERSED & 1;
        if (!reverses || !is_dense(job->call, view, block, -size)) return NULL;
        *access = HOST_REVERSED;
    }
    return stage_address(job, role, block);
}

/* The kernels prefetch a block that lies together. A scattered one is prefetched while the one
 * before it is gathered. */
static int64_t distance_to_prefetch(const host_job *job, grid_role role, const host_block *block) {
    const host_view *view = &job->views[role];
    int64_t next = block->position + block->rows;
    if (next >= job->call->length || block->rows == 1 || view->format->is_index ||
        stage_reach(job, role, block).at)
        return 0;
    return address_of(job->call, view, block->slice, next) -
           address_of(job->call, view, block->slice, block->position);
}

const void *stage_load(const host_job *job, grid_role role, const host_block *block, void *buffer) {
    const host_view *view = &job->views[role];
    host_convert *convert = view->format->convert;
    host_buffer gathered;
    void *dense = dense_memory(job, role, block);
    if (dense && !convert) return dense;
    if (!dense) {
        mover how = {view->format, LOAD, .ahead = distance_to_prefetch(job, role, block)};
        move_block(job->call, view, &how, block, convert ? gathered.bytes : buffer);
    }
    if (convert)
        convert(buffer, dense ? dense : gathered.bytes, (size_t)(block->rows * block->width));
    return buffer;
}

static void store(const host_job *job, grid_role role, const host_block *block, const void *staged,
                  bool must_stream) {
    const host_view *view = &job->views[role];
    host_buffer converted, spare;
    bool may_stream = job->streaming && view->format->per_element;
    mover how = {view->format,
                 must_stream  ? STREAM
                 : may_stream ? STREAM_LONG_LINES
                              : STORE,
                 job->plan->isa->moves->stream, spare.bytes, 0};
    if (view->format->convert) {
        void *dense = how.way == STORE ? dense_memory(job, role, block) : NULL;
        view->format->convert(dense ? dense : converted.bytes, staged,
                              (size_t)(block->rows * block->width));
        if (dense) return;
        staged = converted.bytes;
    }
    move_block(job->call, view, &how, block, (char *)staged);
}

void stage_store(const host_job *job, grid_role role, const host_block *block, const void *staged) {
    if (job->plan->formats[role].given) store(job, role, block, staged, false);
}

void stage_stream(const host_job *job, const host_block *block, const void *staged) {
    store(job, ROLE_DST, block, staged, true);
}

bool stage_streams(const host_job *job, const void *to, int64_t bytes) {
    return job->streaming && is_worth_streaming((intptr_t)to, bytes);
}

void stage_store_entries(const host_job *job, grid_role role, int64_t first, int64_t count,
                         const void *entries) {
    host_block block = {0, 1, first, host_min(count, job->call->capacity - first)};
    if (block.rows > 0) stage_store(job, role, &block, entries);
}

INLINE void pick(size_t size, char *to, int64_t to_stride, int64_t from, int64_t from_stride,
                 const int64_t *positions, int64_t count) {
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        memcpy(to + index * to_stride, pointer(from + positions[index] * from_stride), size);
}

void stage_gather(void *to, const void *from, size_t size, const int64_t *positions,
                  int64_t count) {
    FOR_SIZE(pick, size, to, (int64_t)size, (intptr_t)from, (int64_t)size, positions, count);
}

void stage_pick(const host_job *job, grid_role to, int64_t first, grid_role from,
                const int64_t *positions, int64_t count) {
    count = host_min(count, job->call->capacity - first);
    if (count <= 0 || !job->plan->formats[to].given) return;
    const host_view *source = &job->views[from];
    int64_t stride = job->views[to].strides[0];
    char *entries = pointer(job->views[to].origin + first * stride);
    size_t size = source->format->size;
    if (job->call->inner_rank == 1 && !source->format->is_index) {
        FOR_SIZE(pick, size, entries, stride, source->origin, source->strides[0], positions, count);
        return;
    }
    for (int64_t index = 0; index < count; index++) {
        int64_t address = address_of(job->call, source, 0, positions[index]);
        memcpy(entries + index * stride, source->format->is_index ? &address : pointer(address),
               size);
    }
}
