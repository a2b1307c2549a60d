/* A scan whose source runs along another axis than its destination would use a few bytes of each
 * cache line at a time. Instead it copies the source there, square by square, and scans in place.
 */
#include "../strategy.h"
#include "host/pool.h"

#include <string.h>

enum {
    LEAST_EXTENT = 64,
    PIECE_BYTES = 512, /* Of a square's rows, which are read and written whole. */
    MOST_SIDE = 128,
    LEAD_ROWS = 16,
    PITCH = PIECE_BYTES + HOST_LINE_BYTES, /* A power of two would crowd a few sets of the cache. */
    BAND_BYTES = 16                        /* What the kernel takes from each row at a time. */
};

typedef struct {
    const host_plan *plan;
    const grid *call;
    int src_axis, dst_axis; /* Those along which each is dense. */
    int64_t side, counts[GRID_MAX_RANK];
    bool streaming;
} transposition;

static int dense_axis(const grid *call, grid_role role, size_t size) {
    for (int axis = 0; axis < call->outer_rank + call->inner_rank; axis++)
        if (call->views[role].strides[axis] == (int64_t)size && call->extents[axis] >= LEAST_EXTENT)
            return axis;
    return -1;
}

static void copy_square(const transposition *shared, int64_t number) {
    const grid *call = shared->call;
    const grid_view *src = &call->views[ROLE_SRC], *dst = &call->views[ROLE_DST];
    const host_format *format = &shared->plan->formats[ROLE_SRC];
    const char *from = (const char *)src->data + src->offset;
    char *to = (char *)dst->data + dst->offset;
    int64_t rows = 0, columns = 0, size = (int64_t)format->size;
    for (int axis = call->outer_rank + call->inner_rank - 1; axis >= 0; axis--) {
        int64_t index = number % shared->counts[axis];
        number /= shared->counts[axis];
        if (axis == shared->src_axis || axis == shared->dst_axis) {
            index *= shared->side;
            *(axis == shared->src_axis ? &columns : &rows) =
                host_min(shared->side, call->extents[axis] - index);
        }
        from += index * src->strides[axis];
        to += index * dst->strides[axis];
    }

    _Alignas(HOST_LINE_BYTES) char square[MOST_SIDE][PITCH];
    int64_t pitch = src->strides[shared->dst_axis], band = BAND_BYTES / size;
    for (int64_t row = 0, fetched = 0; row < rows; row += band) {
        for (; fetched < host_min(row + band + LEAD_ROWS, rows); fetched++)
            for (int64_t at = 0; at < columns * size; at += HOST_LINE_BYTES)
                __builtin_prefetch(from + fetched * pitch + at);
        format->type->transpose(square[0] + row * size, PITCH, from + row * pitch, pitch,
                                host_min(band, rows - row), columns);
    }
    for (int64_t column = 0; column < columns; column++, to += dst->strides[shared->src_axis])
        if (shared->streaming)
            shared->plan->isa->moves->stream(to, square[column], (size_t)(rows * size));
        else
            memcpy(to, square[column], (size_t)(rows * size));
}

static void copy_squares(void *context, int64_t first, int64_t end) {
    for (int64_t number = first; number < end; number++) copy_square(context, number);
}

static bool applies(const host_job *job) {
    size_t size = job->plan->formats[ROLE_SRC].size;
    int src_axis = dense_axis(job->call, ROLE_SRC, size);
    int dst_axis = dense_axis(job->call, ROLE_DST, size);
    return src_axis >= 0 && dst_axis >= 0 && src_axis != dst_axis;
}

static void run(const host_job *job, void *workspace) {
    const host_plan *plan = job->plan;
    const grid *call = job->call;
    size_t size = plan->formats[ROLE_SRC].size;
    transposition shared = {
        .plan = plan,
        .call = call,
        .src_axis = dense_axis(call, ROLE_SRC, size),
        .dst_axis = dense_axis(call, ROLE_DST, size),
        .side = host_min(PIECE_BYTES / (int64_t)size, MOST_SIDE),
        .streaming = call->slices * call->length >= plan->stream_length,
    };
    int64_t squares = 1;
    for (int axis = 0; axis < call->outer_rank + call->inner_rank; axis++) {
        bool is_cut = axis == shared.src_axis || axis == shared.dst_axis;
        shared.counts[axis] = host_divide_up(call->extents[axis], is_cut ? shared.side : 1);
        squares *= shared.counts[axis];
    }
    pool_share(job->threads, squares, 1, copy_squares, &shared);

    grid in_place = *call;
    in_place.views[ROLE_SRC] = call->views[ROLE_DST];
    job_run(NULL, plan, &in_place, job->threads, workspace, job->callback.context);
}

const host_strategy strategy_transposed = {"transposed", applies, NULL, run};
