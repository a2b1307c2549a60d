/* Whether strided views share bytes. */
#include "array.h"

/* The axes that move, from the smallest step to the largest. */
typedef struct {
    int count;
    struct nest_axis {
        int64_t step, last; /* `last` is the highest index. */
    } axes[AK_MAX_RANK];
} nest;

static void sort_axes(const ak_array *view, nest *sorted) {
    sorted->count = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] <= 1) continue;
        struct nest_axis next = {llabs(view->strides[axis]), view->shape[axis] - 1};
        int at = sorted->count++;
        for (; at > 0 && sorted->axes[at - 1].step > next.step; at--)
            sorted->axes[at] = sorted->axes[at - 1];
        sorted->axes[at] = next;
    }
}

bool array_overlaps_itself(const checked_array *array) {
    if (array->count <= 1) return false;
    nest sorted;
    sort_axes(array->view, &sorted);
    int64_t span = (int64_t)array->type->size;
    for (int at = 0; at < sorted.count; at++) {
        if (sorted.axes[at].step < span) return true;
        span += sorted.axes[at].step * sorted.axes[at].last;
    }
    return false;
}

static bool layouts_match(const ak_array *a, const ak_array *b) {
    if (!array_shapes_match(a, b)) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]) return false;
    return true;
}

/* Whether steps either way along the first `count` axes can add up to `least` to `most`. Each step
 * is longer than all that lies below it, so only a few multiples of it come into question. */
static bool can_move(const nest *sorted, int count, int64_t least, int64_t most) {
    if (count == 0) return least <= 0 && most >= 0;
    int64_t below = 0;
    for (int at = 0; at < count - 1; at++) below += sorted->axes[at].step * sorted->axes[at].last;
    struct nest_axis axis = sorted->axes[count - 1];
    int64_t steps = (least - below) / axis.step;
    for (steps = steps < -axis.last ? -axis.last : steps;
         steps <= axis.last && steps * axis.step <= most + below; steps++)
        if (can_move(sorted, count - 1, least - steps * axis.step, most - steps * axis.step))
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
    nest sorted;
    sort_axes(output->view, &sorted);
    apart += other->view->offset - output->view->offset;
    return can_move(&sorted, sorted.count, apart - (int64_t)output->type->size + 1,
                    apart + (int64_t)other->type->size - 1);
}

bool arrays_are_same_view(const checked_array *a, const checked_array *b) {
    return a->place.space == b->place.space && a->type == b->type &&
           distance(a, b) == a->view->offset - b->view->offset && layouts_match(a->view, b->view);
}
