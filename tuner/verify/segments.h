/* Where a call's segments begin. Its arrays are host memory, whatever their `device` says. */
#ifndef AKTUNE_SEGMENTS_H
#define AKTUNE_SEGMENTS_H

#include "grid.h"

#include <stdbool.h>

typedef struct {
    array_grid heads, keys, offsets;
    bool exist, reverse;
} segments;

segments segments_of(const ak_options *options);

/* Whether the running value restarts on reaching this position. Segments must exist. */
bool segments_restart(const segments *cuts, int64_t slice, int64_t position);

/* Between which two offsets a position lies; -1 if it is outside them all. */
int64_t segments_by_offsets(const segments *cuts, int64_t position);

#endif
