/* What an operation's entry point does: check the call, find its plan, run it. */
#ifndef AKSCAN_PERFORM_H
#define AKSCAN_PERFORM_H

#include "call/call.h"

/* `options` are the caller's, of any release. */
ak_status perform(const operation *kind, const ak_array *dst, const ak_array *src, ak_op op,
                  const ak_options *options);

/* The same with no options, where dst has src's shape and may be src. Plain host vectors skip the
 * general checks, which would take as long as a thousand elements. */
ak_status perform_on_fast_path(const operation *kind, const ak_array *dst, const ak_array *src,
                               ak_op op);

#endif
