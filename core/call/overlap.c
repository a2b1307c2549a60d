/* Whether strided views share bytes. */
#include "array.h"

/* Lists the axes that move, from the largest step to the smallest, and counts them. */
static int sort_axes(const ak_array *view, int axes[AK_MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->shape[axis] > 1) array_insert_axis(axes, count++, axis, view->strides);
    return count;
}

/* How far these axes lead from the first element to the last. */
static int64_t reach(const ak_array *view, const int *axes, int count) {
    int64_t bytes = 0;
    for (int at = 0; at < count; at++)
        bytes += llabs(view->strides[axes[at]]) * (view->shape[axes[at]] - 1);
    return bytes;
}

bool array_overlaps_itself(const checked_array *array) {
    const ak_array *view = array->view;
    int axes[AK_MAX_RANK], count = array->count ? sort_axes(view, axes) : 0;
    for (int at = 0; at < count; at++)
        if (llabs(view->strides[axes[at]]) <
            (int64_t)array->type->size + reach(view, axes + at + 1, count - at - 1))
            return true;
    return false;
}

static bool layouts_match(const ak_array *a, const ak_array *b) {
    if (!array_shapes_match(a, b)) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
    return true;
}

/* Whether steps either way along these axes can add up to `least` to `most`. Each step is longer
 * than all that lies below it, so only a few multiples of it come into question. */
static bool can_move(const ak_array *view, const int *axes, int count, int64_t least,
                     int64_t most) {
    if (count == 0) return least <= 0 && most >= 0;
    int64_t step = llabs(view->strides[*axes]), last = view->shape[*axes] - 1;
    int64_t below = reach(view, axes + 1, count - 1), steps = (least - below) / step;
    for (steps = steps < -last ? -last : steps; steps <= last && steps * step <= most + below;
         steps++)
        if (can_move(view, axes + 1, count - 1, least - steps * step, most - steps * step))
            return true;
    return false;
}

/* From the start of a's data to the start of b's. */
static int64_t distance(const checked_array *a, const checked_array *b) {
    return (int64_t)(b->place.address - a->place.address);
}

bool arrays_overlap(const checked_array *output, const checked_array *other) {
    int64_t apart = distance(output, other);
    if (output->place.space != other->place.space || output->high <= apart + other->low ||
        apart + other->high <= output->low)
        return false;
    if (!layouts_match(output->view, other->view)) return true;
    int axes[AK_MAX_RANK], count = sort_axes(output->view, axes);
    apart += other->view->offset - output->view->offset;
    return can_move(output->view, axes, count, apart - (int64_t)output->type->size + 1,
                    apart + (int64_t)other->type->size - 1);
}

bool arrays_are_same_view(const checked_array *a, const checked_array *b) {
    return a->place.space == b->place.space && a->type == b->type &&
           distance(a, b) == a->view->offset - b->view->offset && layouts_match(a->view, b->view);
}
