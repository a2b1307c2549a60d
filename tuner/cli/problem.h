/* From options to a device, and to the calls on it. An int is an exit status. */
#ifndef AKTUNE_PROBLEM_H
#define AKTUNE_PROBLEM_H

#include "parse.h"
#include "verify/owned_call.h"

/* The command line, as usage.lua has read it. For one call of a workload, it may also have an
 * "answer", which gets that call's JSON as "result". */
typedef json_t cli_arguments;
enum { MOST_ALGORITHMS = 64 };

/* An option without its dashes, or "operand": NULL if absent, "" for a flag, else the last value.
 */
const char *given(const cli_arguments *arguments, const char *name);

/* Every --algorithm: a string, or false for "auto". */
#define given_algorithms(arguments) json_object_get(arguments, "algorithms")

/* A copy in which the option has this value, unless that is NULL. */
cli_arguments *given_with(const cli_arguments *arguments, const char *name, const char *value);

/* Opens --device, else $AK_DEVICE, else the first GPU, else the host. */
ak_device *problem_open_device(const cli_arguments *arguments);

/* The listed name of that device: "opencl:0" for "opencl". */
const char *problem_device_id(const cli_arguments *arguments, ak_device *device);

/* The call that the options of a problem and --algorithm describe, with this type and shape. Its
 * arrays have no data, but its scalars do; in place, call.dst is call.src. */
void problem_describe(const cli_arguments *arguments, ak_device *device, ak_type type,
                      const array_shape *shape, owned_call *problem);

/* Opens the device, describes the problem or each call of --workload, and hands both to `action`.
 */
typedef int problem_action(const cli_arguments *arguments, ak_device *device,
                           const owned_call *problem);
int problem_run(const cli_arguments *arguments, problem_action *action);

/* Takes a command's JSON. Prints it, has results.lua word it, or hands it to the workload's. */
void problem_answer(const cli_arguments *arguments, json_t *result);

/* --op, or --op-source as a defined operator or order. */
ak_op problem_read_op(const cli_arguments *arguments, bool is_order);

/* ---- The calls of --workload, each with its device on this machine ------ */

/* The notes that can be run. The "device" of each is a listed name; it has none if the file
 * names none, or --device overrules it. */
json_t *recorded_list(const cli_arguments *arguments);

#endif
