/* Compiles kernels ahead of their measurement, on every core. The compilers are workers of their
 * own, since PoCL compiles one kernel at a time in a process, and they hand their results over
 * through the kernel caches. Their failures are ignored: the measuring worker meets them again. */
#ifndef AKTUNE_PRECOMPILE_H
#define AKTUNE_PRECOMPILE_H

#include "session.h"

/* Hands `request` to an idle compiler, unless some process has had this kernel. Takes `request`. */
void precompile_offer(tuning_session *session, const char *kernel, json_t *request);

/* Returns when no compiler is working on the kernel, which is then the caller's to compile. */
void precompile_claim(tuning_session *session, const char *kernel);

/* Freezes the compilers, for a timing on the same cores, until the next offer or claim. */
void precompile_pause(tuning_session *session);

#endif
