/* A worker process, as the tuner sees it: requests and replies are JSON objects on a socket. It
 * is spawned and not forked, since drivers do not survive a fork, and it dies with the tuner. */
#ifndef AKTUNE_PROCESS_H
#define AKTUNE_PROCESS_H

#include <jansson.h>
#include <stdbool.h>

/* The worker's end of the socket. */
enum { PROCESS_SOCKET = 3 };

/* One message, on either side. Receiving blocks, and gives NULL at the end. */
bool process_send(int socket, const json_t *message);
json_t *process_receive(int socket);

/* {"status", "reason"}, from any text. */
json_t *process_reply(const char *status, const char *reason);

/* ---- The worker's side -------------------------------------------------- */

/* The process that runs kernels for the tuner, so that one which crashes or hangs costs only
 * itself.
 *
 *   {"do": "load", "device", "call", "seed"}      makes the arrays for the next four
 *   {"do": "solve"}                               works out their right results
 *   {"do": "verify", "algorithm", "is_built_in"}  compiles, runs and compares
 *   {"do": "time", "algorithm" or else a copy}    takes one sample
 *   {"do": "read"}                                takes one of a read of as many bytes
 *   {"do": "compile", "device", "call", "seed", "algorithm"}  only fills the kernel caches
 *   {"do": "examine", "device", "type", "body", "neutral" if any, "seed"}  for check/algebra.lua
 *   {"do": "check", ...}                          see check/check.h
 *
 * A reply is {"status": "ok"}, with "seconds" for a sample, or another status and a "reason".
 * That to a copy has the fastest "way", which "load" may name so that it is not sought again. */

/* Answers until the tuner goes away. Returns an exit status. */
int serve_tuner(void);

#endif
