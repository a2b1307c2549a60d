/* Lends host arrays to an OpenCL CPU device for the length of one call. */
#include "wrap_host_arrays.h"

#include "device/fork.h"
#include "error.h"
#include "gather.h"
#include "launch.h"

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
    gathered copies[OPERAND_COUNT]; /* Those of `gathered_roles`. */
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
    return error_from_backend(status);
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
    ak_status status = gather_begin(copy, view);
    if (status) return status;
    self->gathered_roles |= ROLE_BIT(role);
    return wrap(self, copy->memory, copy->bytes, &view->data);
}

ak_status wrap_host_arrays_and_launch(const plan *self, call *subject) {
    ak_status status = fork_check(device_backend(self->runner));
    if (status) return status;
    loan lent; /* Too large to zero on every call. */
    lent.driver = self->runner->driver;
    lent.subject = subject;
    lent.workspace = (grid_view){0};
    lent.buffer_count = 0;
    lent.gathered_roles = 0;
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
        gather_end(&lent.copies[role], !status && operands[role].is_output);
    }
    return status;
}
