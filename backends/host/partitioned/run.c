/* Runs a call: picks the schedule, all of which give the same bits. */
#include "host/pool.h"
#include "tile_totals.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const host_job *job;
    int64_t batch;
    atomic_int_fast64_t next;
} strip_queue;

static void walk_strips(void *context, bool is_caller) {
    (void)is_caller;
    strip_queue *queue = context;
    const host_job *job = queue->job;
    for (int64_t first; (first = atomic_fetch_add(&queue->next, queue->batch)) < job->strips;)
        for (int64_t strip = first; strip < host_min(first + queue->batch, job->strips); strip++)
            tile_walk_strip(job, strip);
    host_stream_fence();
}

static void share_strips(const host_job *job) {
    int64_t elements = job->call->slices * job->call->length / job->strips + 1;
    int64_t batch = host_min(4 * job->plan->tile_length / elements, job->strips / job->threads / 4);
    strip_queue queue = {.job = job, .batch = host_max(batch, 1)};
    pool_run((int)host_min(job->threads, job->strips), walk_strips, &queue);
}

/* Whole strips need no folding and no totals, but too few of them would leave threads idle. */
static bool should_share_tiles(const host_job *job) {
    if (job->threads == 1 || job->tiles == 1 || job->strips > HOST_MAX_SHARED_STRIPS) return false;
    if (job->plan->callback.combine && job->plan->operation != HOST_REDUCE)
        return 2 * job->strips <= job->threads;
    return job->strips < 8 * job->threads;
}

__attribute__((noinline)) static void run_job(const host_plan *plan, const grid *call, int threads,
                                              void *workspace, void *context) {
    host_job job;
    job_prepare(&job, plan, call, threads, context);
    bool shares_tiles = should_share_tiles(&job);
    void *borrowed = shares_tiles && !workspace ? host_borrow(totals_size(&job)) : NULL;
    if (borrowed) workspace = borrowed;

    if (!shares_tiles || !workspace)
        share_strips(&job);
    else if (plan->operation == HOST_REDUCE)
        single_pass_reduce(&job, workspace);
    else if (plan->callback.combine)
        callback_scan(&job, workspace);
    else
        single_pass_scan(&job, workspace);
    host_return(borrowed);
}

static void *memory_of(const grid *call, grid_role role) {
    return (char *)call->views[role].data + call->views[role].offset;
}

/* A dense vector of at most one tile goes straight to its kernel. */
static bool run_plain(const host_plan *plan, const grid *call) {
    int64_t size = (int64_t)plan->size, length = call->length;
    if (!plan->plain || call->outer_rank || call->inner_rank > 1 || !length ||
        length > plan->tile_length || length >= plan->stream_length ||
        call->views[ROLE_SRC].strides[0] != size || call->views[ROLE_DST].strides[0] != size)
        return false;

    _Alignas(16) char carry[16];
    const void *identity = host_identity(plan), *start = plan->exclusive ? plan->neutral : identity;
    memcpy(carry, plan->formats[ROLE_INIT].given ? memory_of(call, ROLE_INIT) : start, plan->size);
    host_span span = plan->span;
    span.dst = memory_of(call, ROLE_DST);
    span.src.data = memory_of(call, ROLE_SRC);
    span.rows = (size_t)length;
    span.carry = carry;
    span.identity = identity;
    span.prefetch.dense =
        (host_reach){.at = (uintptr_t)span.src.data + HOST_PREFETCH_BYTES, .bytes = length * size};
    size_t done = length >= plan->group_length ? plan->vector->pass(&span, NULL) : 0;
    span.src.data = (const char *)span.src.data + done * plan->size;
    span.dst = (char *)span.dst + done * plan->size;
    span.rows -= done;
    if (span.rows) plan->serial(&span);
    return true;
}

static backend_status run(const void *plan, const grid *call, int threads, void *workspace,
                          void *context) {
    if (!call->slices || run_plain(plan, call)) return BACKEND_OK;
    grid in_place;
    if (transpose_source(plan, call, threads)) {
        in_place = *call;
        in_place.views[ROLE_SRC] = call->views[ROLE_DST];
        call = &in_place;
    }
    run_job(plan, call, threads, workspace, context);
    return BACKEND_OK;
}

/* Whether results below the least normal number become zero. Workers do as their caller does. */
static bool flush_subnormals(bool flushes) {
#if defined(__x86_64__)
    const unsigned bit = 1 << 15, before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(flushes ? before | bit : before & ~bit);
#elif defined(__aarch64__)
    uint64_t bit = 1 << 24, before;
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    __asm__ volatile("msr fpcr, %0" : : "r"(flushes ? before | bit : before & ~bit) : "memory");
#else
    const bool bit = flushes, before = false;
#endif
    return before & bit;
}

/* Decaying states and products would pass through the subnormals, at a hundred cycles a step. */
static backend_status run_flushing(const void *plan, const grid *call, int threads, void *workspace,
                                   void *context) {
    bool flushed = flush_subnormals(true);
    backend_status status = run(plan, call, threads, workspace, context);
    flush_subnormals(flushed);
    return status;
}

/* Rounded up, so that a call which grows a little finds its scratch large enough. */
static int64_t size_class(int64_t count) {
    return count <= 1 ? 1 : INT64_C(1) << (64 - __builtin_clzll((uint64_t)count - 1));
}

static size_t workspace_bytes(const void *plan, const grid *call) {
    return totals_most_size(plan, size_class(call->slices), size_class(call->length));
}

static backend_status plan_scan(const host_problem *problem, void **plan) {
    return host_plan_create(HOST_SCAN, problem, plan);
}

static backend_status plan_reduce(const host_problem *problem, void **plan) {
    return host_plan_create(HOST_REDUCE, problem, plan);
}

static backend_status plan_findall(const host_problem *problem, void **plan) {
    return host_plan_create(HOST_FINDALL, problem, plan);
}

static backend_status plan_runs(const host_problem *problem, void **plan) {
    return host_plan_create(HOST_RUNS, problem, plan);
}

const host_algorithm host_recurrence = {plan_scan, free, workspace_bytes, run_flushing};
const host_algorithm host_reduce_by_key = {plan_runs, free, workspace_bytes, run};
const host_algorithm host_scan = {plan_scan, free, workspace_bytes, run};
const host_algorithm host_reduce = {plan_reduce, free, workspace_bytes, run};
const host_algorithm host_findall = {plan_findall, free, workspace_bytes, run};
