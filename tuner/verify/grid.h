/* An array in host memory, seen as slices of positions, which segments may divide. */
#ifndef AKTUNE_GRID_H
#define AKTUNE_GRID_H

#include "akscan.h"

#include <stdbool.h>

typedef struct {
    int64_t count; /* The product of the extents. */
    int rank;
    int64_t extents[AK_MAX_RANK], strides[AK_MAX_RANK];
} grid_axes;

typedef struct {
    char *origin;
    ak_type type; /* AK_NONE if the array is absent; it then has no slices. */
    grid_axes slices, positions;
} array_grid;

/* Positions run over the axes of the mask, or with no mask over all. */
array_grid grid_of(const ak_array *array, uint32_t axis_mask);

bool grid_is_broadcast(const ak_array *array);

static inline int64_t grid_distance(const grid_axes *axes, int64_t index) {
    int64_t distance = 0;
    for (int axis = axes->rank - 1; axis > 0; axis--) {
        distance += index % axes->extents[axis] * axes->strides[axis];
        index /= axes->extents[axis];
    }
    return distance + index * axes->strides[0];
}

static inline void *grid_at(const array_grid *grid, int64_t slice, int64_t position) {
    return grid->origin + grid_distance(&grid->slices, slice) +
           grid_distance(&grid->positions, position);
}

/* ---- Where a call's segments begin -------------------------------------- */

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
