/* The worker's side of aktune check, where a kernel that crashes or hangs costs only its case.
 *
 *   {"do": "check", "device", "algorithm" if only one, "large", "seed"}
 *       Before each case the worker sends {"begin": name, "algorithm"}, and is answered {"run"}.
 *       After it comes {"name", "algorithm", "status", "detail"}, which is answered {}.
 *   {"do": "examine", "device", "type", "body", "neutral" if there is one, "seed"}
 *       The reply has "findings": the truths and values of algebra_findings. */
#ifndef AKTUNE_CHECK_SERVE_H
#define AKTUNE_CHECK_SERVE_H

#include <jansson.h>

/* These return the last reply, whose "status" is "ok", or "error" with a "reason". */
json_t *check_serve_cases(json_t *request);
json_t *check_serve_algebra(json_t *request);

#endif
