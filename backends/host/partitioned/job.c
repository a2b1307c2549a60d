/* What every strategy needs of a call: views in scan order, scalars in the running type, and tiles.
 */
#include "host/pool.h"
#include "strategy.h"

#include <stdlib.h>
#include <string.h>

void job_flip(host_job *job, grid_role role, int axis) {
    host_view *view = &job->views[role];
    view->origin += (job->call->extents[axis] - 1) * view->strides[axis];
    view->strides[axis] = -view->strides[axis];
}

void job_view(host_job *job, const grid *call) {
    job->call = call;
    int rank = call->outer_rank + call->inner_rank;
    job->views[ROLE_DST].origin = job->views[ROLE_SRC].origin = 0;
    FOR_EACH_ROLE(role, job->plan->given) {
        host_view *view = &job->views[role];
        view->format = &job->plan->formats[role];
        const grid_view *given = &call->views[role];
        view->origin = given->offset + (view->format->is_index ? 0 : (intptr_t)given->data);
        memcpy(view->strides, given->strides, sizeof view->strides);

        bool follows_slices = view->format->per_element || view->format->per_slice;
        for (int axis = call->outer_rank; follows_slices && axis < rank; axis++) {
            if (view->format->per_slice) view->strides[axis] = 0;
            if (job->plan->reverse && call->length) job_flip(job, role, axis);
        }
        bool is_vector = role == ROLE_OFFSETS || (job->plan->sink->counts && !follows_slices);
        if (is_vector) view->strides[rank - 1] = view->strides[0];
        view->is_flat = is_vector || strides_are_flat(call, view->strides);
    }
}

static const void *read_scalar(const host_job *job, grid_role role, void *value) {
    const host_format *format = &job->plan->formats[role];
    if (!format->given) return NULL;
    const void *loaded = stage_load(job, role, &(host_block){.width = 1, .rows = 1}, value);
    return memmove(value, loaded, format->staged_size);
}

int job_count_column_major(const host_job *job) {
    int outer = job->call->outer_rank - 1, inner = outer + job->call->inner_rank;
    const int64_t *src = job->views[ROLE_SRC].strides;
    const int64_t *dst =
        job->plan->formats[ROLE_DST].per_element ? job->views[ROLE_DST].strides : src;
    return (llabs(src[outer]) < llabs(src[inner])) + (llabs(dst[outer]) < llabs(dst[inner]));
}

const void *job_only_factor(const host_job *job) {
    if (job->plan->pairing != PAIRED_FACTOR) return NULL;
    const host_view *factors = &job->views[ROLE_EXTRA];
    bool varies = factors->format->per_element && factors->strides[job->call->outer_rank];
    return varies ? NULL : (const void *)(intptr_t)factors->origin;
}

void job_cut_tiles(host_job *job, int64_t strip_width, int64_t tile_rows) {
    const host_plan *plan = job->plan;
    int64_t whole = host_max(job->call->length, 1);
    /* Tiles would double the calls of an inexact callback, on one thread too. */
    bool is_whole = plan->sink->scan && plan->callback.combine && !plan->exact;
    job->tile_rows = is_whole ? whole : host_min(tile_rows, whole);
    job->tiles = host_divide_up(whole, job->tile_rows);
    job->nests = job->tiles > 1 && (plan->rebase || plan->is_product);
    job->rebases = false;
    job->span.may_regroup =
        job->tiles > 1; /* Only tiles are cut alike for any number of threads. */
    job->strip_width = strip_width;
    job->strips_per_run = host_divide_up(job->run, strip_width);
    job->strips = job->call->slices / job->run * job->strips_per_run;
}

/* A callback may cost any time, so each thread needs only its own half of the least work. */
static int threads_that_pay(const host_plan *plan, const grid *call, int threads) {
    double work = (double)(call->slices * call->length) / (double)plan->thread_length;
    return pool_threads_that_pay(threads, plan->callback.combine ? work * work : work);
}

static void open_job(host_job *job, const host_plan *plan, const grid *call, int threads,
                     void *context) {
    job->plan = plan;
    job->sink = *plan->sink;
    job->vector = plan->vector;
    job->identity = host_identity(plan);
    job->callback = plan->callback;
    if (context) job->callback.context = context;
    job_view(job, call);
    read_scalar(job, ROLE_SCALE, job->factor);
    job->neutral = read_scalar(job, ROLE_NEUTRAL, job->neutral_value);
    if (!job->neutral) job->neutral = plan->neutral;
    job->init = read_scalar(job, ROLE_INIT, job->init_value);
    job->span = plan->span;
    job->span.init_position = job->init ? -1 : HOST_NOWHERE;
    if (!job->init && plan->exclusive) job->init = job->neutral;

    job->run = call->outer_rank ? call->extents[call->outer_rank - 1] : 1;
    job->threads = threads_that_pay(plan, call, threads);
    /* In place, the lines to be written are in the cache already. */
    job->streaming = plan->sink->stores_each && !plan->callback.combine &&
                     call->slices * call->length >= plan->stream_length &&
                     job->views[ROLE_DST].origin != job->views[ROLE_SRC].origin;
    job->span.identity = job->identity;
    job->span.init = job->init;
    job->span.callback = &job->callback;
    job->span.factor = job->factor;
}

void job_run(const host_strategy *strategy, const host_plan *plan, const grid *call, int threads,
             void *workspace, void *context) {
    host_job job;
    open_job(&job, plan, call, threads, context);
    if (!strategy || (strategy->applies && !strategy->applies(&job)))
        strategy = job.run > 1 && job_count_column_major(&job) ? &strategy_across : &strategy_along;
    if (strategy->cut) strategy->cut(&job);
    strategy->run(&job, workspace);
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
