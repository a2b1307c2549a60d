/* The calls of --workload, each with the device of this machine that it runs on. Functions return
 * an exit status, having printed the reason for a failure. */
#ifndef AKTUNE_RECORDED_H
#define AKTUNE_RECORDED_H

#include "problem.h"

/* Appends the notes that can be run. The "device" of each is a listed name; it has none if the file
 * names none, or --device overrules it. */
int recorded_list(const cli_arguments *arguments, json_t *notes);

/* Like problem_run, but with --workload it hands `action` each of those calls. */
int recorded_run(const cli_arguments *arguments, problem_action *action);

#endif
