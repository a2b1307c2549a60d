/* An array in host memory, seen as slices of positions, which segments may divide. */
#include "grid.h"

#include "element.h"

#include <math.h>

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

bool grid_is_broadcast(const ak_array *array) {
    bool repeats = !array->rank;
    for (int axis = 0; axis < array->rank; axis++)
        repeats |= !array->strides[axis] && array->shape[axis] > 1;
    return repeats;
}

/* ---- Segments ----------------------------------------------------------- */

segments segments_of(const ak_options *options) {
    return (segments){.heads = grid_of(&options->heads, options->axis_mask),
                      .keys = grid_of(&options->keys, options->axis_mask),
                      .offsets = grid_of(&options->offsets, 0),
                      .exist = options->heads.type || options->keys.type || options->offsets.type,
                      .reverse = options->flags & AK_REVERSE};
}

static element mark_at(const array_grid *marks, int64_t slice, int64_t position) {
    return element_load(marks->type, grid_at(marks, slice, position));
}

static int64_t offsets_up_to(const array_grid *offsets, int64_t position) {
    int64_t low = 0, high = offsets->positions.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if ((int64_t)mark_at(offsets, 0, middle).bits <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_offset(const array_grid *offsets, int64_t position) {
    int64_t count = offsets_up_to(offsets, position);
    return count && (int64_t)mark_at(offsets, 0, count - 1).bits == position;
}

bool segments_restart(const segments *cuts, int64_t slice, int64_t position) {
    if (cuts->heads.type) return mark_at(&cuts->heads, slice, position).bits != 0;
    if (cuts->offsets.type) return is_offset(&cuts->offsets, position + cuts->reverse);
    int64_t before = cuts->reverse ? position + 1 : position - 1;
    if (before < 0 || before == cuts->keys.positions.count) return false;
    element a = mark_at(&cuts->keys, slice, before), b = mark_at(&cuts->keys, slice, position);
    return a.bits != b.bits || (a.real != b.real && !(isnan(a.real) && isnan(b.real)));
}

int64_t segments_by_offsets(const segments *cuts, int64_t position) {
    int64_t count = offsets_up_to(&cuts->offsets, position);
    return count < cuts->offsets.positions.count ? count - 1 : -1;
}
