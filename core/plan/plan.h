/* A problem that is chosen and compiled. */
#ifndef AKSCAN_PLAN_H
#define AKSCAN_PLAN_H

#include "choose.h"
#include "program.h"
#include "workload/record.h"

typedef struct {
    cache_item item;
    choice choice;
    ak_device *runner;
    record_entry *recorded; /* NULL unless calls are being recorded. */

    const host_algorithm *host; /* Either these two, or the rest. */
    void *host_plan;

    recipe *recipe;
    program *program;
    backend_kernel **kernels; /* One for each launch. */
} plan;

/* Calls with equal keys can share a plan. */
XXH128_hash_t plan_key(const call *subject);

/* Finds the call's plan in its device's cache, or makes it. The caller holds the result. */
ak_status plan_obtain(const call *subject, XXH128_hash_t key, const call_arguments *arguments,
                      plan **result);

#endif
