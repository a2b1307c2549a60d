/* Lends host arrays to an OpenCL CPU device for the length of one call. */
#include "error.h"
#include "plan.h"

#include <stdlib.h>
#include <string.h>

/* A copy of a host view with its gaps closed. Elements that were adjacent stay so, and the axes
 * stay as they are, so the kernels that were planned for the view serve the copy too. */
typedef struct {
    char *memory, *original;
    size_t bytes, element_bytes;
    int rank;
    int64_t offset, extents[GRID_MAX_RANK], strides[GRID_MAX_RANK], original_strides[GRID_MAX_RANK];
} gathered;

/* Lays the copy out, and tells whether it would be much smaller than the view. */
static bool gather_is_worthwhile(gathered *self, const call *subject, int role) {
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
    int axes[GRID_MAX_RANK] = {0};
    for (int at = 0; at < self->rank; at++)
        array_insert_axis(axes, at, self->rank - 1 - at, self->original_strides);
    for (int at = self->rank - 1; at >= 0; at--) {
        int axis = axes[at];
        int64_t stride = self->original_strides[axis];
        is_closing |= llabs(stride) > bytes;
        self->strides[axis] = is_closing ? bytes : stride;
        int64_t reach = (self->extents[axis] - 1) * self->strides[axis];
        if (reach < 0) self->offset -= reach;
        if (__builtin_add_overflow(bytes, llabs(reach), &bytes) || bytes > array->high - array->low)
            return false;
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

/* OpenCL forbids buffers over overlapping memory, so arrays that interleave share one region. */
typedef struct {
    uint64_t begin, end;
    role_set roles;
} region;

typedef struct {
    backend_device *driver;
    call *subject;
    grid_view workspace;
    void *buffers[OPERAND_COUNT];
    int buffer_count;
    gathered *copies; /* By role; only those of `gathered_roles` are set. */
    role_set gathered_roles;
} loan;

static region region_of(const call *subject, int role) {
    const checked_array *array = &subject->arrays[role];
    uint64_t address = array->place.address;
    return (region){address + (uint64_t)array->low, address + (uint64_t)array->high,
                    ROLE_BIT(role)};
}

static int find_regions(const call *subject, region regions[OPERAND_COUNT]) {
    int count = 0;
    FOR_EACH_ROLE(role, subject->given & ~subject->problem.scalars) {
        if (!array_has_memory(&subject->arrays[role])) continue;
        region next = region_of(subject, role);
        for (int i = count - 1; i >= 0; i--) {
            if (regions[i].end <= next.begin || next.end <= regions[i].begin) continue;
            if (regions[i].begin < next.begin) next.begin = regions[i].begin;
            if (regions[i].end > next.end) next.end = regions[i].end;
            next.roles |= regions[i].roles;
            regions[i] = regions[--count];
        }
        regions[count++] = next;
    }
    return count;
}

static ak_status wrap(loan *self, void *memory, size_t bytes, void **buffer) {
    backend_status status = self->driver->backend->wrap(self->driver, memory, bytes, buffer);
    if (!status) self->buffers[self->buffer_count++] = *buffer;
    return error_from(status);
}

static ak_status lend(loan *self, region lent) {
    void *buffer;
    ak_status status = wrap(self, (void *)(uintptr_t)lent.begin, lent.end - lent.begin, &buffer);
    FOR_EACH_ROLE(role, status ? 0 : lent.roles) {
        const checked_array *array = &self->subject->arrays[role];
        grid_view *view =
            role == ROLE_WORKSPACE ? &self->workspace : &self->subject->frame.grid.views[role];
        view->data = buffer;
        view->offset = (int64_t)(array->place.address - lent.begin) + array->view->offset;
    }
    return status;
}

/* A few elements that lie far apart may span more than any buffer can. They go as copies. */
static ak_status lend_apart(loan *self, int role) {
    gathered *copy = &self->copies[role];
    if (role == ROLE_WORKSPACE || !gather_is_worthwhile(copy, self->subject, role))
        return lend(self, region_of(self->subject, role));
    grid_view *view = &self->subject->frame.grid.views[role];
    ak_status status = ak_alloc(NULL, copy->bytes, (void **)&copy->memory);
    if (status) return status;
    move(copy, 0, copy->original, copy->memory + copy->offset, false);
    view->offset = copy->offset;
    memcpy(view->strides, copy->strides, (size_t)copy->rank * sizeof *view->strides);
    self->gathered_roles |= ROLE_BIT(role);
    return wrap(self, copy->memory, copy->bytes, &view->data);
}

ak_status wrap_host_arrays_and_launch(const plan *self, call *subject) {
    ak_status status = fork_check(device_backend(self->runner));
    if (status) return status;
    gathered copies[OPERAND_COUNT]; /* Too large to zero on every call. */
    loan lent = {.driver = self->runner->driver, .subject = subject, .copies = copies};
    FOR_EACH_ROLE(role, subject->given & ~subject->problem.scalars & ~ROLE_BIT(ROLE_WORKSPACE)) {
        subject->frame.grid.views[role].data = NULL; /* Empty arrays get no buffer. */
    }
    region regions[OPERAND_COUNT];
    for (int i = 0, count = find_regions(subject, regions); !status && i < count; i++) {
        if ((status = lend(&lent, regions[i])) != AK_ERR_MEMORY) continue;
        status = AK_OK;
        FOR_EACH_ROLE(role, regions[i].roles) {
            if (!status) status = lend_apart(&lent, role);
        }
    }
    if (!status)
        status = launch_recipe(self, subject, lent.workspace.data ? &lent.workspace : NULL);
    if (!status) status = ak_sync(self->runner);
    for (int i = 0; i < lent.buffer_count; i++)
        lent.driver->backend->free(lent.driver, lent.buffers[i]);
    FOR_EACH_ROLE(role, lent.gathered_roles) {
        const gathered *copy = &lent.copies[role];
        if (!status && operands[role].is_output)
            move(copy, 0, copy->original, copy->memory + copy->offset, true);
        ak_free(NULL, copy->memory);
    }
    return status;
}
