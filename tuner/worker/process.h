/* A worker process, as the tuner sees it: requests and replies are JSON objects on a socket. It
 * is spawned and not forked, since drivers do not survive a fork, and it dies with the tuner. */
#ifndef AKTUNE_PROCESS_H
#define AKTUNE_PROCESS_H

#include "verify/test_case.h"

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
 *   {"do": "take_up", "device", "call", "seed"}   sets the note or draft that the next are about
 *   {"do": "load", the same}                      also makes its arrays
 *   {"do": "solve"}                               works out their right results
 *   {"do": "plan", "algorithm" unless Auto}       compiles; the next four do so if need be
 *   {"do": "verify", "algorithm", "is_built_in"}  tests all that a choice must do
 *   {"do": "try", "algorithm", "rules" if any}    compares with the oracle, or tests those rules;
 *                                                 on a draft of its own if it has a "case" and
 * "seed"
 *   {"do": "time", "algorithm", "resets"}         takes one sample
 *   {"do": "past_32_bits", "stream" or "graph", "algorithm"}  runs that case of the folder check
 *   {"do": "copy" or "read"}                      takes one sample of that, on as many bytes
 *   {"do": "unload"}                              frees everything
 *   {"do": "compile", "device", "call", "seed", "algorithm"}  only fills the kernel caches
 *   {"do": "examine", "device", "type", "body", "neutral" if any, "seed"}  for check/algebra.lua
 *
 * A call that is taken up "as_given" gets no shorter twin to be verified on.
 * A reply is {"status": "ok"}, with "seconds" for a sample, or another status and a "reason".
 * That to a copy has the fastest "way", which "load" may name so that it is not sought again. */
json_t *serve_request(json_t *request);

/* Answers until the tuner goes away. Returns an exit status. */
int serve_tuner(void);

/* The reply to a failure of the library. It tells whether the call `is_unsupported`. */
json_t *serve_refusal(ak_status status);

/* The reply to a verdict, with the whole "algorithm" and the "origin" of the plan, if any. */
json_t *serve_verdict(const ak_plan *plan, test_case_verdict verdict);

json_t *check_cuda_stream(ak_device *device, const char *algorithm, bool captures);
json_t *check_past_32_bits(ak_device *device, const ak_plan *plan);

#endif
