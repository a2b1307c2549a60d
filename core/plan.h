/* A problem that is chosen and compiled, and how calls run it. */
#ifndef AKSCAN_PLAN_H
#define AKSCAN_PLAN_H

#include "choose.h"
#include "program.h"

typedef struct {
    cache_item item;
    choice choice;
    ak_device *runner;
    size_t workspace_bytes; /* What a caller's workspace must have. */

    host_plan *on_host; /* Either this, or the rest. */

    recipe *recipe;
    program *program;
    backend_kernel **kernels; /* One for each launch. */
} plan;

/* ---- plan.c ---- */

/* Calls with equal keys can share a plan. */
XXH128_hash_t plan_key(const call *subject);

/* Finds the call's plan in its device's cache, or makes it. The caller holds the result. */
ak_status plan_obtain(const call *subject, XXH128_hash_t key, const workbench_call *arguments,
                      plan **result);

/* Runs a call whose memory has been checked. */
ak_status plan_run(const plan *self, call *subject);

/* ---- launch.c ---- */

size_t launch_workspace_bytes(const recipe *steps, const call_problem *problem);

/* Makes the runner's own workspace large enough. */
ak_status launch_reserve(const plan *self, const call_problem *problem);

/* Enqueues the recipe. `given` is the caller's workspace, or NULL, as memory of the runner. */
ak_status launch_recipe(const plan *self, call *subject, const grid_view *given);

/* ---- borrow.c ---- */

/* Runs the recipe over host arrays, which the runner borrows without a copy, and waits. */
ak_status borrow_and_launch(const plan *self, call *subject);

#endif
