/* Lays a call out: views in scan order, scalars in the running type, strips, tiles and blocks. */
#include "job.h"

#include "host/pool.h"

#include <stdlib.h>
#include <string.h>

/* Along a slice of fewer elements, the cost of a kernel call outweighs that of transposing. */
enum { SHORT_SLICE = 48 };

/* And up to so many, it outweighs that of a segmented scan. */
enum { PACKED_SLICE = 512 };

enum { COSTLY_SWEPT_SLICE = 1 << 14 };

/* A sweep takes rows of so many bytes one at a time, sooner than gather several. */
enum { WIDE_ROW_BYTES = 256 };

static void flip(const grid *call, host_view *view, int axis) {
    view->origin += (call->extents[axis] - 1) * view->strides[axis];
    view->strides[axis] = -view->strides[axis];
}

static void prepare_views(host_job *job) {
    const grid *call = job->call;
    int rank = call->outer_rank + call->inner_rank;
    job->views[ROLE_DST].origin = 0;
    FOR_EACH_ROLE(role, job->plan->given) {
        host_view *view = &job->views[role];
        view->format = &job->plan->formats[role];
        const grid_view *given = &call->views[role];
        view->origin = given->offset + (view->format->is_index ? 0 : (intptr_t)given->data);
        memcpy(view->strides, given->strides, sizeof view->strides);

        bool follows_slices = view->format->per_element || view->format->per_slice;
        for (int axis = call->outer_rank; follows_slices && axis < rank; axis++) {
            if (view->format->per_slice) view->strides[axis] = 0;
            if (job->plan->reverse && call->length) flip(call, view, axis);
        }
        view->is_flat = true;
        for (int axis = call->outer_rank + 1; axis < rank; axis++)
            view->is_flat &= view->strides[axis - 1] == call->extents[axis] * view->strides[axis];
    }
}

static const void *read_scalar(const host_job *job, grid_role role, void *value) {
    const host_format *format = &job->plan->formats[role];
    if (!format->given) return NULL;
    const grid_view *view = &job->call->views[role];
    const void *stored =
        format->is_index ? (const void *)&view->offset : (const char *)view->data + view->offset;
    if (format->convert)
        format->convert(value, stored, 1);
    else
        memcpy(value, stored, format->size);
    return value;
}

/* Counts the arrays in which a slice's neighbour lies nearer than its own next element. */
static int count_column_major(const host_job *job) {
    int outer = job->call->outer_rank - 1, inner = outer + job->call->inner_rank;
    const int64_t *src = job->views[ROLE_SRC].strides;
    const int64_t *dst =
        job->plan->formats[ROLE_DST].per_element ? job->views[ROLE_DST].strides : src;
    return (llabs(src[outer]) < llabs(src[inner])) + (llabs(dst[outer]) < llabs(dst[inner]));
}

/* Whether a slice comes in pieces so short that their cache lines hold its neighbours too. */
static bool shares_lines(const host_job *job) {
    const grid *call = job->call;
    int outer = call->outer_rank - 1, inner = outer + call->inner_rank;
    return call->inner_rank > 1 && llabs(job->views[ROLE_SRC].strides[outer]) < HOST_LINE_BYTES &&
           call->extents[inner] < SHORT_SLICE;
}

/* Across slices an element takes one operation, and along one more than three. For a costly one
 * that pays for transposing, but the error of a long slice would grow as a loop's does. */
static bool sweeps_to_save_operations(const host_job *job) {
    const host_plan *plan = job->plan;
    return plan->costly && plan->vector && job->run >= 4 * plan->group_length &&
           job->call->length <= COSTLY_SWEPT_SLICE;
}

/* This decides how operands are grouped, so it looks at nothing but the plan and the layout. */
static bool should_sweep(const host_job *job) {
    int64_t length = job->call->length;
    if (job->run < 2) return false;
    if (length < SHORT_SLICE && job->run > length) return true;

    /* A segmented sweep has no tiles, so a narrow one would have no threads. */
    if (job->plan->segmented && job->run < 8) return false;
    return count_column_major(job) > 0 || shares_lines(job) || sweeps_to_save_operations(job);
}

/* Strips are whole groups and cache lines wide. Where staging transposes, blocks are deep, to use
 * all of each line that they touch. */
static int64_t width_of_strips(const host_job *job, bool transposes) {
    const grid *call = job->call;
    int64_t most = job->plan->block_length;
    if (transposes) most = host_max(most / host_min(host_max(call->length, 1), 64), 1);
    int64_t parts = host_max(host_divide_up(job->run, most),
                             host_divide_up(job->threads, call->slices / job->run));
    int64_t unit = host_max(host_divide_up(HOST_LINE_BYTES, (int64_t)job->plan->size),
                            job->plan->group_length);
    int64_t width = host_divide_up(host_divide_up(job->run, parts), unit) * unit;
    /* Strips of rows that are not whole cache lines share some, which must be few of theirs. */
    if (!transposes && job->run * (int64_t)job->plan->size % HOST_LINE_BYTES)
        width = host_max(width, 16 * HOST_LINE_BYTES / (int64_t)job->plan->size);
    return host_min(host_min(width, job->run), job->plan->block_length);
}

/* A float sum's chain of additions is limited. Down the columns, each link has four rows. */
static int64_t rows_in_tile(const host_job *job, int64_t width) {
    const host_plan *plan = job->plan;
    int64_t rows = host_max(host_divide_up(plan->tile_length / width, 16) * 16, HOST_MIN_TILE_ROWS);
    bool in_fours = plan->vector && job_goes_down_columns(job, &(host_block){.width = width});
    return plan->settle ? host_min(rows, (in_fours ? 4 : 1) * HOST_TILE_STEPS) : rows;
}

/* Threads share wide rows by columns, and narrow ones by tiles; but factors are multiplied with
 * each other only along a slice, where the kernels watch their range. */
static void cut_sweep(host_job *job) {
    const host_plan *plan = job->plan;
    int64_t size = (int64_t)plan->size, width = job->run;
    bool transposes = count_column_major(job) < 2;
    job->tile_rows = host_max(job->call->length, 1);
    /* The order of the slices is free. With both axes reversed, narrow rows join into one line. */
    bool flips = plan->reverse && width * size < WIDE_ROW_BYTES;
    FOR_EACH_ROLE(role, flips ? plan->given & ~ROLE_BIT(ROLE_OFFSETS) : 0) {
        flip(job->call, &job->views[role], job->call->outer_rank - 1);
    }
    if (width * (size + (int64_t)plan->beside_size) <= HOST_TILED_ROW_BYTES &&
        width <= plan->block_length && !plan->segmented && job->call->length > HOST_MIN_TILE_ROWS &&
        !plan->multiplies && !sweeps_to_save_operations(job))
        job->tile_rows = rows_in_tile(job, width);
    else
        width = width_of_strips(job, transposes);

    job->strip_width = width;
    job->block_rows = plan->block_length / width;
    /* Columns and transposes go four rows at a time, and sixteen are whole lines to stream. */
    if (job->block_rows > 4 &&
        (transposes || job_goes_down_columns(job, &(host_block){.width = width})))
        job->block_rows -= job->block_rows % (job->block_rows > 32 ? 16 : 4);
    /* One row of a strip is dense, and needs no staging. */
    if (!transposes && width < job->run && width * size >= WIDE_ROW_BYTES) job->block_rows = 1;
}

static bool is_direct(const host_job *job) {
    const host_plan *plan = job->plan;
    if (plan->segmented || job->call->inner_rank > 1 || plan->operation == HOST_FINDALL ||
        (plan->operation == HOST_SCAN && plan->pairing == PAIRED_POSITION))
        return false;
    role_set dst = plan->operation == HOST_SCAN ? ROLE_BIT(ROLE_DST) : 0;
    FOR_EACH_ROLE(role, plan->given & (dst | ROLE_BIT(ROLE_SRC) | ROLE_BIT(ROLE_EXTRA))) {
        host_access access;
        if (!stage_direct(job, role, &(host_block){.width = 1, .rows = job->call->length}, &access))
            return false;
    }
    return true;
}

/* With no tiles, the width of a strip and so the depth of a block follow the number of threads. The
 * rows at which sums are settled must not, so there a block divides the distance between them. */
static int64_t rows_between_settlings(const host_job *job) {
    int64_t rows = HOST_SETTLE_STEPS;
    while (rows > job->block_rows) rows /= 2;
    return rows;
}

static void cut(host_job *job) {
    const host_plan *plan = job->plan;
    const grid *call = job->call;
    int64_t whole = host_max(call->length, 1);
    job->run = call->outer_rank ? call->extents[call->outer_rank - 1] : 1;
    job->form = should_sweep(job) ? FORM_SWEEP : FORM_STAGED;
    if (job->form == FORM_STAGED && is_direct(job)) job->form = FORM_DIRECT;
    if (job->form == FORM_SWEEP) {
        cut_sweep(job);
    } else {
        job->strip_width = 1;
        job->tile_rows = plan->tile_length;
        job->block_rows = plan->block_length;
    }

    /* Tiles would double the calls of an inexact callback, on one thread too. */
    if (plan->operation != HOST_REDUCE && plan->callback.combine && !plan->exact)
        job->tile_rows = whole;
    if (job->form != FORM_SWEEP && !plan->has_identity) job->vector = NULL;
    if (plan->multiplies && !job->vector) job->tile_rows = whole;
    if (job->form == FORM_DIRECT) job->block_rows = job->tile_rows;
    job->tiles = host_divide_up(whole, job->tile_rows);
    job->nests = job->tiles > 1 && (plan->settle || plan->is_product);
    job->settles =
        plan->settle && job->form == FORM_SWEEP && job->tiles == 1 && whole > HOST_SETTLE_STEPS;
    if (job->settles) job->block_rows = rows_between_settlings(job);
    job->strips_per_run = host_divide_up(job->run, job->strip_width);
    job->strips = call->slices / job->run * job->strips_per_run;
}

static bool should_pack(const host_plan *plan, const grid *call) {
    if (plan->operation != HOST_SCAN || !plan->vector || !plan->has_identity ||
        (plan->costly && call->slices >= 4 * plan->group_length) ||
        plan->formats[ROLE_OFFSETS].given || plan->formats[ROLE_CARRY_IN].given ||
        plan->formats[ROLE_CARRY_OUT].given || call->outer_rank != 1 || call->inner_rank != 1 ||
        call->length < 1 || call->length > PACKED_SLICE)
        return false;
    FOR_EACH_ROLE(role, plan->given) {
        const int64_t *strides = call->views[role].strides;
        if (strides[0] != call->length * strides[1]) return false;
    }
    return true;
}

static void pack(host_job *job) {
    const grid *call = job->call;
    int64_t length = call->slices * call->length;
    job->packed_call = *call;
    job->packed_call.slices = 1;
    job->packed_call.length = job->packed_call.extents[1] = length;
    job->call = &job->packed_call;

    job->form = FORM_PACKED;
    job->settles = job->nests = false;
    job->run = job->strip_width = job->strips_per_run = job->tiles = 1;
    job->block_rows = host_min(job->plan->block_length / call->length * call->length, length);
    /* Whole groups leave nothing to the serial kernel. */
    int64_t unit = call->length;
    while (unit % job->plan->group_length) unit *= 2;
    if (job->block_rows < length && job->block_rows >= unit)
        job->block_rows -= job->block_rows % unit;
    job->tile_rows = job->block_rows;
    job->strips = host_divide_up(length, job->block_rows);
    memset(job->packed_heads, 0, (size_t)job->block_rows);
    for (int64_t head = 0; head < job->block_rows; head += call->length)
        job->packed_heads[head] = 1;
}

/* A callback may cost any time, so each thread needs only its own half of the least work. */
int job_threads(const host_plan *plan, const grid *call, int threads) {
    double work = (double)(call->slices * call->length) / (double)plan->thread_length;
    return pool_threads_that_pay(threads, plan->callback.combine ? work * work : work);
}

void job_prepare(host_job *job, const host_plan *plan, const grid *call, int threads,
                 void *context) {
    job->plan = plan;
    job->call = call;
    job->vector = plan->vector;
    job->identity = host_identity(plan);
    job->callback = plan->callback;
    if (context) job->callback.context = context;
    bool packs = should_pack(plan, call);
    if (packs) pack(job);
    prepare_views(job);
    read_scalar(job, ROLE_SCALE, job->factor);
    job->neutral = read_scalar(job, ROLE_NEUTRAL, job->neutral_value);
    if (!job->neutral) job->neutral = plan->neutral;
    job->init = read_scalar(job, ROLE_INIT, job->init_value);
    job->init_position = job->init ? -1 : HOST_NOWHERE;
    if (!job->init && plan->exclusive) job->init = job->neutral;

    int64_t elements = call->slices * call->length;
    job->threads = job_threads(plan, call, threads);
    /* In place, the lines to be written are in the cache already. */
    job->streaming = plan->operation == HOST_SCAN && !plan->callback.combine &&
                     elements >= plan->stream_length &&
                     job->views[ROLE_DST].origin != job->views[ROLE_SRC].origin;
    if (!packs) cut(job);
    job->span = plan->span;
    job->span.identity = job->identity;
    job->span.init = job->init;
    job->span.init_position = job->init_position;
    job->span.callback = &job->callback;
    job->span.factor = job->factor;
    job->span.may_regroup =
        job->tiles > 1; /* Only tiles are cut alike for any number of threads. */
}

host_block job_tile(const host_job *job, int64_t strip, int64_t tile) {
    host_block block = {.slice = strip, .width = 1, .position = tile * job->tile_rows};
    if (job->form == FORM_PACKED)
        block = (host_block){.width = 1, .position = strip * job->tile_rows};
    block.rows = host_min(job->tile_rows, job->call->length - block.position);
    if (job->form == FORM_SWEEP) {
        int64_t column = strip % job->strips_per_run * job->strip_width;
        block.slice = strip / job->strips_per_run * job->run + column;
        block.width = host_min(job->strip_width, job->run - column);
    }
    return block;
}
