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
 * check/serve.h has those of aktune check.
 * A reply is {"status": "ok"}, with "seconds" for a sample, or another status and a "reason". */
#ifndef AKTUNE_SERVE_H
#define AKTUNE_SERVE_H

#include <stdbool.h>

/* Answers until the tuner goes away. False if no tuner started this process. */
bool serve_tuner(void);

#endif
