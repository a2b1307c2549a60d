/* Copies the elements of a sparse view together, and back. */
#include "gather.h"

#include "error.h"

#include <stdlib.h>
#include <string.h>

/* The axis with the shortest stride, of those that are `left`. */
static int nearest_axis(const gathered *self, unsigned left) {
    int nearest = __builtin_ctz(left);
    for (int axis = nearest; axis < self->rank; axis++)
        if (left >> axis & 1 &&
            llabs(self->original_strides[axis]) < llabs(self->original_strides[nearest]))
            nearest = axis;
    return nearest;
}

bool gather_is_worthwhile(gathered *self, const call *subject, int role) {
    const checked_array *array = &subject->arrays[role];
    const grid *shape = &subject->frame.grid;
    *self = (gathered){.original = (char *)array->view->data + array->view->offset,
                       .element_bytes = array->type->size,
                       .rank = 1,
                       .extents = {array->count}};
    memcpy(self->original_strides, shape->views[role].strides, sizeof self->original_strides);
    if (!(subject->vectors & ROLE_BIT(role))) {
        self->rank =
            shape->outer_rank + (subject->per_slice & ROLE_BIT(role) ? 0 : shape->inner_rank);
        memcpy(self->extents, shape->extents, sizeof self->extents);
        if (subject->per_segment & ROLE_BIT(role))
            self->extents[self->rank - 1] = shape->offset_count - 1;
    }
    /* Up to the first gap strides stay; from there on each is the size of all within it. */
    int64_t bytes = (int64_t)self->element_bytes;
    bool is_closing = false;
    for (unsigned left = (1U << self->rank) - 1; left;) {
        int axis = nearest_axis(self, left);
        int64_t stride = self->original_strides[axis];
        is_closing |= llabs(stride) > bytes;
        self->strides[axis] = is_closing ? bytes : stride;
        int64_t reach = (self->extents[axis] - 1) * self->strides[axis];
        if (reach < 0) self->offset -= reach;
        if (__builtin_add_overflow(bytes, llabs(reach), &bytes) || bytes > array->high - array->low)
            return false;
        left &= ~(1U << axis);
    }
    self->bytes = (size_t)bytes;
    return bytes <= (array->high - array->low) / 2;
}

static void move(const gathered *self, int axis, char *original, char *copy, bool back) {
    if (axis == self->rank) {
        memcpy(back ? original : copy, back ? copy : original, self->element_bytes);
        return;
    }
    for (int64_t at = 0; at < self->extents[axis]; at++)
        move(self, axis + 1, original + at * self->original_strides[axis],
             copy + at * self->strides[axis], back);
}

ak_status gather_begin(gathered *self, grid_view *view) {
    ak_status status = ak_alloc(NULL, self->bytes, (void **)&self->memory);
    if (status) return status;
    move(self, 0, self->original, self->memory + self->offset, false);
    view->offset = self->offset;
    memcpy(view->strides, self->strides, (size_t)self->rank * sizeof *view->strides);
    return AK_OK;
}

void gather_end(gathered *self, bool write_back) {
    if (write_back) move(self, 0, self->original, self->memory + self->offset, true);
    ak_free(NULL, self->memory);
}
