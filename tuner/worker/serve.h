/* The process that runs kernels for the tuner, so that one which crashes or hangs costs only
 * itself.
 *
 *   {"do": "load", "device", "call", "seed"}    makes the arrays for the next four
 *   {"do": "solve"}                             works out their right results
 *   {"do": "verify", "algorithm"}               compiles, runs and compares
 *   {"do": "time", "algorithm" or else a copy}  takes one sample
 *   {"do": "read"}                              takes one of a read of as many bytes
 *   {"do": "compile", "device", "call", "seed", "algorithm"}  only fills the kernel caches
 *
 * A reply is {"status": "ok"}, with "seconds" for a sample, or another status and a "reason". */
#ifndef AKTUNE_SERVE_H
#define AKTUNE_SERVE_H

#include <jansson.h>
#include <stdbool.h>

/* Answers until the tuner goes away. False if no tuner started this process. */
bool serve_tuner(void);

/* The worker's side of aktune check, where a kernel that crashes or hangs costs only its case.
 *
 *   {"do": "check", "device", "algorithm" if only one, "large", "seed"}
 *       Before each case the worker sends {"begin": name, "algorithm"}, and is answered {"run"}.
 *       After it comes {"name", "algorithm", "status", "detail"}, which is answered {}.
 *   {"do": "examine", "device", "type", "body", "neutral" if there is one, "seed"}
 *       The reply has "findings": the truths and values of algebra_findings. */

/* These return the last reply, whose "status" is "ok", or "error" with a "reason". */
json_t *check_serve_cases(json_t *request);
json_t *check_serve_algebra(json_t *request);

#endif
