/* From the note of a call, as a workload file holds it, back to a call. The tuner knows every
 * problem by such a note, which can be handed to a worker and stored. Failures are described by
 * failure_text(). */
#ifndef AKTUNE_WORKLOAD_H
#define AKTUNE_WORKLOAD_H

#include "verify/owned_call.h"

/* The notes of a workload file, as an array. All but those with a callback are checked. */
json_t *workload_read(const char *path);

/* Also checks the call, and finds its key. The result has no data, and points into the note. */
bool workload_parse(json_t *note, ak_device *device, owned_call *parsed);

/* A draft is a "note" with what no file holds, and is not checked. It may have the "values" of
 * scalars as text, and the flags "workspace", "strided", "unaligned", and "affine" for the oracle's
 * operator or step, perhaps "as_callback". A wrong number ends aktune. Takes a note too. */
bool workload_parse_draft(json_t *draft, ak_device *device, owned_call *parsed);

bool workload_parse_array(json_t *note, ak_device *device, ak_array *array);

/* Makes the vectors of a one-dimensional call shorter, and of a length that no tile divides; its
 * plans can run the result. False for any other call. */
bool workload_shorten(owned_call *parsed);

#endif
