/* What the core calls: an algorithm for each operation, which differ in their sinks. */
#include "tile_totals.h"

#include <stdlib.h>
#include <string.h>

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

static backend_status run(const void *given, const grid *call, int threads, void *workspace,
                          void *context) {
    const host_plan *plan = given;
    if (call->slices && !run_plain(plan, call))
        job_run(plan->strategy, plan, call, threads, workspace, context);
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

/* Rounded up, so that a vector which grows a little finds its scratch large enough. */
static int64_t size_class(int64_t count) {
    return count <= 1 ? 1 : INT64_C(1) << (64 - __builtin_clzll((uint64_t)count - 1));
}

static size_t workspace_bytes(const void *plan, const grid *call) {
    if (call->outer_rank) return totals_most_size(plan, call->slices, call->length);
    return totals_most_size(plan, 1, size_class(call->length));
}

static backend_status plan_scan(const host_problem *problem, void **plan) {
    return host_plan_create(&sink_each_element, problem, plan);
}

static backend_status plan_reduce(const host_problem *problem, void **plan) {
    return host_plan_create(problem->types[ROLE_OFFSETS] ? &sink_segments : &sink_total, problem,
                            plan);
}

static backend_status plan_findall(const host_problem *problem, void **plan) {
    return host_plan_create(&sink_matches, problem, plan);
}

static backend_status plan_runs(const host_problem *problem, void **plan) {
    return host_plan_create(&sink_runs, problem, plan);
}

const host_algorithm host_recurrence = {plan_scan, free, workspace_bytes, run_flushing};
const host_algorithm host_reduce_by_key = {plan_runs, free, workspace_bytes, run};
const host_algorithm host_scan = {plan_scan, free, workspace_bytes, run};
const host_algorithm host_reduce = {plan_reduce, free, workspace_bytes, run};
const host_algorithm host_findall = {plan_findall, free, workspace_bytes, run};
