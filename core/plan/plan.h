/* A plan is a problem that is chosen and compiled. This is how one is made and run. */
#ifndef AKSCAN_PLAN_H
#define AKSCAN_PLAN_H

#include "call/call.h"
#include "codegen.h"
#include "workload/record.h"

/* ---- perform.c: what an operation's entry point does ---- */

/* `options` are the caller's, of any release. */
ak_status perform(const operation *kind, const ak_array *dst, const ak_array *src, ak_op op,
                  const ak_options *options);

/* The same with no options, where dst has src's shape and may be src. Plain host vectors skip the
 * general checks, which would take as long as a thousand elements. */
ak_status perform_on_fast_path(const operation *kind, const ak_array *dst, const ak_array *src,
                               ak_op op);

/* For a function that has a `count`, which from then on is the options' carry_out. */
ak_status perform_counting(const operation *kind, const ak_array *dst, const ak_array *count,
                           const ak_array *src, ak_op op, const ak_options *options);

/* ---- disk_cache.c: a bounded folder of binaries that any number of processes may share ---- */

enum { DISK_CACHE_MAX_BYTES = 256 << 20 };

/* Whether a user other than this one and root can write in the folder. */
bool disk_cache_is_shared(const char *folder);

/* From malloc; NULL if there is no such entry, or it is damaged, or it `must_be_ours` and another
 * user could have written it. */
void *disk_cache_read(const char *folder, XXH128_hash_t key, bool must_be_ours, size_t *size);

/* Makes the folder if need be, and drops the entries used longest ago. May do nothing. */
void disk_cache_write(const char *folder, XXH128_hash_t key, const void *bytes, size_t size);

/* ---- program.c ---- */

/* Shared by every plan that has the same source text. */
typedef struct {
    cache_item item;
    const backend *backend;
    backend_program *compiled;
} program;

/* From memory, else from the disk cache in `folder` (if not empty), else from the compiler.
 * The caller holds the result. */
ak_status program_obtain(ak_device *device, const char *folder, const char *source,
                         program **result);

/* ---- plan.c ---- */

typedef struct {
    cache_item item;
    json_t *choice;         /* An answer from `generate` in templates/main.lua. */
    ak_device *runner;      /* The call's device, or the host's stand-in; NULL for a target. */
    record_entry *recorded; /* NULL unless calls are being recorded. */

    const host_algorithm *host; /* Either these two, or the rest. */
    void *host_plan;

    recipe recipe;
    program *program;
    backend_kernel **kernels; /* One for each launch. */
} plan;

/* Calls with equal keys can share a plan. */
XXH128_hash_t plan_key(const call *subject);

/* Finds the call's plan in its device's cache, or makes it. The caller holds the result. */
ak_status plan_obtain(const call *subject, XXH128_hash_t key, const call_arguments *arguments,
                      plan **result);

/* ---- choose.c ---- */

/* Builds on the plan's `choice` and `runner`. If it fails it drops them, and the next choice is
 * tried. It sets `block_is_too_large` if a compiled kernel cannot have the threads or the shared
 * memory. */
typedef ak_status plan_builder(plan *self, const call *subject, bool *block_is_too_large);

/* Finds the runner for an empty plan, and takes as its choice the templates' answer to `question`:
 * "generate" for the named algorithm or Auto's, or "variants" for a list of all. `target` is NULL,
 * or names a device that is not there; nothing is tuned for that. `build` may be NULL. */
ak_status choose(const call *subject, const char *question, const char *target, plan_builder *build,
                 plan *result);

/* ---- request.c ---- */

/* Text goes to the templates as the bytes that it is, UTF-8 or not. NULL becomes null. */
json_t *request_text(const char *text);

/* The problem as templates/problem.lua reads it; NULL if memory runs out. */
json_t *request_problem(const call *self);

void request_tuning_key(const call *self, tunedb_problem *key);

/* ---- run.c ---- */

/* The bytes that a caller's workspace must have. They also do for shorter vectors. */
size_t run_workspace_bytes(const plan *self, const call *subject);

typedef struct {
    host_reservation *host; /* At most one of these. */
    workspace_area *device;
} run_reservation;

/* Has the runner keep enough scratch that the call will not allocate, until the release. */
ak_status run_reserve(const plan *self, const call *subject, run_reservation *result);
void run_release(const plan *self, run_reservation reserved);

/* The call's memory has been checked. */
ak_status run_plan(const plan *self, call *subject);

/* Enqueues the recipe. `given` is the caller's workspace, or NULL, as memory of the runner. */
ak_status launch_recipe(const plan *self, call *subject, const grid_view *given);

/* ---- wrap_host_arrays.c ---- */

/* Runs a recipe over host arrays, which an OpenCL CPU device uses without a copy, and waits. */
ak_status wrap_host_arrays_and_launch(const plan *self, call *subject);

/* ---- recent.c ---- */

/* Runs a host call without describing it, if its thread has just made one that was laid out alike.
 * False, with nothing done, if the call must go the general way. */
bool recent_try(const call_arguments *arguments, ak_status *status);

/* Takes note of a call that has passed its checks, if it is of a kind that can be repeated. */
void recent_note(const call *subject, const call_arguments *arguments, const plan *found,
                 XXH128_hash_t key);

#endif
