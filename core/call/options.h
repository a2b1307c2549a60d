/* Reads ak_options: which arrays a call has, and whether its operation has a use for each option.
 */
#ifndef AKSCAN_OPTIONS_H
#define AKSCAN_OPTIONS_H

#include "call.h"

/* Copies a caller's options, which may be NULL or of any release's size, into this release's
 * struct. Every public entry does so first; nothing else may read the caller's. */
ak_status options_widen(const ak_options *given, ak_options *wide);

/* Begins a call: finds its arrays, and checks each by itself. */
ak_status options_gather(call *self, const operation *kind, const call_arguments *arguments);

/* Widens the options of a function that has a `count`, which from then on is their carry_out. */
ak_status options_with_count(const ak_options *given, const char *function, const ak_array *count,
                             ak_options *wide);

#endif
