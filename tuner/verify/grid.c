/* An array in host memory, seen as slices of positions. */
#include "grid.h"

/* An axis that continues the one before merges with it, which spares a division per element. */
static void append(grid_axes *axes, int64_t extent, int64_t stride) {
    axes->count *= extent;
    if (extent <= 1) return;
    if (axes->rank && axes->strides[axes->rank - 1] == extent * stride)
        extent *= axes->extents[--axes->rank];
    axes->extents[axes->rank] = extent;
    axes->strides[axes->rank++] = stride;
}

array_grid grid_of(const ak_array *array, uint32_t axis_mask) {
    if (!array || !array->type) return (array_grid){0};
    array_grid grid = {.origin = array->data ? (char *)array->data + array->offset : NULL,
                       .type = array->type,
                       .slices.count = 1,
                       .positions.count = 1};
    for (int axis = 0; axis < array->rank; axis++)
        append(!axis_mask || axis_mask & AK_AXIS(axis) ? &grid.positions : &grid.slices,
               array->shape[axis], array->strides[axis]);
    return grid;
}
