/* Groups in any order: one thread takes a whole slice, with a running value for each group. */
#include "../strategy.h"
#include "host/pool.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { MOST_TABLES = 16, INSPECTED_AT_ONCE = 1 << 16 };

/* ---- Group numbers ---- */

typedef struct {
    const grid *call;
    size_t size;
    uint64_t limit;
    atomic_bool has_stray;
} inspection;

INLINE bool reaches(size_t size, const char *from, int64_t stride, int64_t count, uint64_t limit) {
    for (; count--; from += stride, __builtin_prefetch(from + HOST_PREFETCH_BYTES))
        if ((size == 8   ? *(const uint64_t *)from
             : size == 4 ? *(const uint32_t *)from
             : size == 2 ? *(const uint16_t *)from
                         : *(const uint8_t *)from) >= limit)
            return true;
    return false;
}

static void inspect(void *context, int64_t first, int64_t end) {
    inspection *self = context;
    const grid *call = self->call;
    const grid_view *view = &call->views[ROLE_GROUPS];
    int last = call->outer_rank + call->inner_rank - 1;
    for (int64_t count; first < end; first += count) {
        int64_t at = view->offset + strides_offset(call, view->strides, 0, last + 1, first);
        count = host_min(end - first, call->extents[last] - first % call->extents[last]);
        if (FOR_SIZE(reaches, self->size, (char *)view->data + at, view->strides[last], count,
                     self->limit))
            self->has_stray = true;
    }
}

bool host_groups_reach(const grid *call, size_t size, uint64_t limit, int threads) {
    inspection self = {.call = call, .size = size, .limit = limit};
    int64_t count = call->slices * call->length;
    threads = pool_threads_that_pay(threads, (double)count / (2 * INSPECTED_AT_ONCE));
    pool_share(threads, count, INSPECTED_AT_ONCE, inspect, &self);
    return self.has_stray;
}

/* ---- Running values ---- */

typedef struct {
    const host_job *job;
    char *tables;
} walk;

static int64_t table_count(const grid *call) {
    return host_min(call->slices, MOST_TABLES);
}

/* In whole cache lines, which no two threads then share. */
static int64_t table_bytes(const host_plan *plan, const grid *call) {
    int64_t entry_bytes = (plan->rebase ? 3 : 2) * (int64_t)plan->size;
    return host_divide_up((call->offset_count - 1) * entry_bytes, HOST_LINE_BYTES) *
           HOST_LINE_BYTES;
}

static void walk_slice(const host_job *job, int64_t slice, void *table) {
    const host_plan *plan = job->plan;
    int64_t length = job->call->length, most = host_min(plan->block_length, HOST_MOST_PICKED);
    host_buffer elements, factors, results;
    int64_t groups[HOST_MOST_PICKED];
    host_span span = job->span;
    span.carry = memset(table, 0, (size_t)table_bytes(plan, job->call));
    host_block block = {.slice = slice, .width = 1};
    for (; (block.rows = host_min(most, length - block.position)); block.position += block.rows) {
        span.rows = (size_t)block.rows;
        span.src = block_stage(job, ROLE_SRC, &block, elements.bytes);
        if (plan->pairing) span.beside = block_stage(job, ROLE_EXTRA, &block, factors.bytes);
        host_access access = HOST_AS_IS;
        if (plan->sink->stores_each) span.dst = stage_direct(job, ROLE_DST, &block, &access);
        if (plan->sink->stores_each && (access || !span.dst)) span.dst = results.bytes;
        plan->grouped(&span, stage_load(job, ROLE_GROUPS, &block, groups), plan->rebase);
        if (span.dst == results.bytes) stage_store(job, ROLE_DST, &block, span.dst);
    }
    if (plan->sink->stores_each) return;

    /* A group's total is what an exclusive scan gives for one more element of it. */
    span.exclusive = true, span.dst = results.bytes, length = job->call->offset_count - 1;
    if (!span.init) span.init = job->neutral;
    for (block.position = 0; (block.rows = host_min(most, length - block.position));) {
        span.rows = (size_t)block.rows;
        span.src.data = memset(elements.bytes, 0, span.rows * plan->size);
        for (int64_t at = 0; at < block.rows; at++) groups[at] = block.position + at;
        plan->grouped(&span, groups, plan->rebase);
        stage_store(job, ROLE_DST, &block, span.dst);
        block.position += block.rows;
    }
}

static void walk_slices(void *context, int64_t first, int64_t end) {
    const walk *self = context;
    const grid *call = self->job->call;
    for (int64_t table = first; table < end; table++)
        for (int64_t slice = table; slice < call->slices; slice += table_count(call))
            walk_slice(self->job, slice, self->tables + table * table_bytes(self->job->plan, call));
}

static void share_out(const host_job *job, void *workspace) {
    walk self = {job, (char *)workspace + -(uintptr_t)workspace % HOST_LINE_BYTES};
    int64_t tables = table_count(job->call);
    pool_share((int)host_min(job->threads, tables), tables, 1, walk_slices, &self);
}

static void cut(host_job *job) {
    job->form = FORM_STAGED;
}

const host_strategy strategy_groups = {"groups", NULL, cut, share_out};

static backend_status create(const host_problem *problem, void **plan) {
    if (problem->combine)
        return failure_set(BACKEND_UNSUPPORTED,
                           "groups do not go with ak_op_define_host; use ak_op_define");
    bool stores_each = problem->per_element & ROLE_BIT(ROLE_DST);
    return host_plan_create(stores_each ? &sink_each_element : &sink_total, problem, plan);
}

static size_t workspace_bytes(const void *plan, const grid *call) {
    return (size_t)(table_count(call) * table_bytes(plan, call)) + HOST_LINE_BYTES;
}

static backend_status run(const void *plan, const grid *call, int threads, void *workspace,
                          void *context) {
    void *borrowed = workspace ? NULL : (workspace = host_borrow(workspace_bytes(plan, call)));
    if (!workspace)
        return failure_set(BACKEND_MEMORY, "the host has no memory for %" PRId64 " groups",
                           call->offset_count - 1);
    if (call->slices) job_run(&strategy_groups, plan, call, threads, workspace, context);
    host_return(borrowed);
    return BACKEND_OK;
}

const host_algorithm host_grouped = {create, free, workspace_bytes, run};
