/* What aktune needs beyond the public API. It is linked statically and promises nothing to other
 * programs. Failures are described by ak_error(); a json_t result belongs to the caller. */
#ifndef AKSCAN_WORKBENCH_H
#define AKSCAN_WORKBENCH_H

#include "operands.h"
#include "tunedb.h"

#include <jansson.h>
#include <stdbool.h>

/* ---- Devices ------------------------------------------------------------ */

/* The device as the database knows it; the text lasts until it closes. */
tunedb_device workbench_identity(ak_device *device);

/* The facts that the templates see; templates/facts.lua lists the keys. */
ak_status workbench_facts(ak_device *device, json_t **facts);
bool workbench_is_gpu(ak_device *device);

/* Looks for "cc", "opencl", "cuda" or "nvrtc". `finding` says what is there, or why it is not and
 * the remedy; it lasts until this thread's next call. */
bool workbench_probe(const char *part, const char **finding);

/* Whether another user could write in the folder, so that CPU devices keep no kernels there. */
bool workbench_cache_is_shared(const char *folder);

/* Times the work between the two, with the device's own clock where that is better. */
ak_status workbench_timer_start(ak_device *device);
ak_status workbench_timer_stop(ak_device *device, double *seconds);

/* Queues a copy between two buffers from ak_alloc. The fastest way is the yardstick for a scan. */
enum { WORKBENCH_COPY_WAYS = 3 };
ak_status workbench_copy(ak_device *device, int way, void *to, void *from, size_t bytes);

/* Reads host memory, which must hold no zero byte, on one thread or on all. */
void workbench_read(bool on_all_threads, const void *from, size_t bytes);

/* The backend that runs a plan: for host arrays it may be "cc" or "opencl". */
const char *workbench_runner(const ak_plan *plan);

/* ---- Problems and variants ---------------------------------------------- */

/* Operations are numbered from 1. NULL past the last. */
const char *workbench_operation_name(int32_t operation);

/* How a call, whose operation must be known, uses an operand. */
operand_shape workbench_shape(const call_arguments *call, int role);

/* A call that has passed its checks, as a workload file holds it. NULL if memory runs out, or its
 * text is not UTF-8. */
json_t *workbench_to_json(const call_arguments *call);

/* Checks the call and gives the key that Auto looks up for it. */
ak_status workbench_problem(const call_arguments *call, tunedb_problem *problem);

/* Every variant that the device knows, outside ones included, as an array of
 *   {"name", "summary", "operations": [...], "backends": [...], "reproducible",
 *    "hash": of an outside variant's file, else "",
 *    "params": [{"name", "summary", "try": [integers or words, in order], "default",
 *                "recompiles": false if it changes only a run-time argument}],
 *    "default": its whole untuned algorithm string,  "refusal": why, if it cannot run this,
 *    "fallback": true for the one that an untuned Auto takes}
 * `try` and the defaults suit the call and its device; some combinations may still be illegal. */
ak_status workbench_variants(const call_arguments *call, json_t **variants);

/* A hash of a stored choice together with this version's templates. */
json_t *workbench_seal(const json_t *choice);

/* Chooses and generates as ak_plan_create would, without compiling. `target` is NULL for the
 * arrays' device, or "opencl" or "cuda:sm_90" for a typical such device. The result is
 *   {"algorithm", "origin", "why", "source", "source_hash", "recipe_hash", "reproducible",
 *    "shared_bytes": the most of any kernel, "runner": the backend that would run it, or null}.
 * Choices with one recipe_hash are the very same run, whatever their settings say. */
ak_status workbench_generate(const call_arguments *call, const char *target, json_t **result);

/* Compiles any call that has options with this algorithm; NULL is Auto. */
ak_status workbench_plan(const call_arguments *call, const char *algorithm, ak_plan **result);

/* Registers, spills and shared memory of `source` under a "cuda:sm_90" target; from malloc. */
ak_status workbench_resources(const char *target, const char *source, char **report);

#endif
