/* Lends host arrays to an OpenCL CPU device for the length of one call. */
#include "error.h"
#include "plan.h"

/* OpenCL forbids buffers over overlapping memory, so arrays that interleave share one region. */
typedef struct {
    uint64_t begin, end;
    role_set roles;
    void *buffer;
} region;

static int find_regions(const call *subject, region regions[CALL_ROLES]) {
    int count = 0;
    FOR_EACH_ROLE(role, subject->given & ~subject->problem.scalars) {
        const checked_array *array = &subject->arrays[role];
        if (!array_has_memory(array)) continue;
        uint64_t address = array->place.address;
        region next = {address + (uint64_t)array->low, address + (uint64_t)array->high,
                       ROLE_BIT(role), NULL};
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

ak_status borrow_and_launch(const plan *self, call *subject) {
    backend_device *driver = self->runner->driver;
    grid_view *views = subject->frame.grid.views, workspace = {0};
    FOR_EACH_ROLE(role, subject->given & ~subject->problem.scalars & ~ROLE_BIT(ROLE_WORKSPACE)) {
        views[role].data = NULL; /* Empty arrays get no buffer. */
    }
    region regions[CALL_ROLES];
    int count = find_regions(subject, regions);
    ak_status status = AK_OK;
    for (region *lent = regions; !status && lent < regions + count; lent++) {
        status = error_from_backend(driver->backend->wrap(driver, (void *)(uintptr_t)lent->begin,
                                                          lent->end - lent->begin, &lent->buffer));
        FOR_EACH_ROLE(role, lent->roles) {
            const checked_array *array = &subject->arrays[role];
            grid_view *view = role == ROLE_WORKSPACE ? &workspace : &views[role];
            view->data = lent->buffer;
            view->offset = (int64_t)(array->place.address - lent->begin) + array->view->offset;
        }
    }
    if (!status) status = launch_recipe(self, subject, workspace.data ? &workspace : NULL);
    if (!status) status = ak_sync(self->runner);
    for (int i = 0; i < count; i++)
        if (regions[i].buffer) driver->backend->free(driver, regions[i].buffer);
    return status;
}
