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
 *   {"do": "load", "device", "call", "seed"}    makes the arrays for the next four
 *   {"do": "solve"}                             works out their right results
 *   {"do": "verify", "algorithm"}               compiles, runs and compares
 *   {"do": "time", "algorithm" or else a copy}  takes one sample
 *   {"do": "read"}                              takes one of a read of as many bytes
 *   {"do": "compile", "device", "call", "seed", "algorithm"}  only fills the kernel caches
 *
 * A reply is {"status": "ok"}, with "seconds" for a sample, or another status and a "reason". */

/* Answers until the tuner goes away. Returns an exit status. */
int serve_tuner(void);

/* The worker's side of aktune check, where a kernel that crashes or hangs costs only its case.
 *
 *   {"do": "check", "device", "algorithm" if only one, "large", "seed"}
 *       Before each case the worker sends {"begin": name, "algorithm"}, and is answered {"run"}.
 *       After it comes {"name", "algorithm", "status", "detail"}, which is answered {}.
 *   {"do": "examine", "device", "type", "body", "neutral" if there is one, "seed"}
 *       The reply has "findings": which laws held, and counterexamples to the others. */

/* Returns the last reply, whose "status" is "ok", or "error" with a "reason". */
json_t *check_serve_cases(json_t *request);

#endif
