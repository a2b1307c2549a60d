/* Hands a call to whatever runs its plan. */
#include "run.h"

#include "device/fork.h"
#include "error.h"
#include "launch.h"
#include "wrap_host_arrays.h"

#include <inttypes.h>

size_t run_workspace_bytes(const plan *self, const call *subject) {
    return self->host ? self->host->workspace(self->host_plan, &subject->frame.grid)
                      : launch_workspace_bytes(self, subject);
}

ak_status run_reserve(const plan *self, const call *subject, run_reservation *result) {
    if (device_backend(self->runner)->is_in_process)
        return error_from_backend(host_reserve(run_workspace_bytes(self, subject), &result->host));
    return launch_reserve(self, subject, &result->device);
}

void run_release(const plan *self, run_reservation reserved) {
    host_release(reserved.host);
    if (reserved.device && !fork_has_lost(device_backend(self->runner)))
        workspace_let_go(&self->runner->own, reserved.device);
}

ak_status run_plan(const plan *self, call *subject) {
    const ak_array *given = &subject->options->workspace;
    size_t needed = call_has(subject, ROLE_WORKSPACE) ? run_workspace_bytes(self, subject) : 0;
    if (needed && (uint64_t)given->shape[0] < needed)
        return error_set(AK_ERR_ARGUMENT,
                         "workspace has %" PRId64 " bytes and this call needs %zu, as "
                         "ak_plan_workspace tells",
                         given->shape[0], needed);
    if (self->recorded) record_count(self->recorded);
    if (self->host)
        return error_from_backend(self->host->run(
            self->host_plan, &subject->frame.grid, subject->device->settings.threads,
            needed ? (char *)given->data + given->offset : NULL, subject->options->context));
    if (self->runner != subject->device && !device_backend(self->runner)->is_in_process)
        return wrap_host_arrays_and_launch(self, subject);
    return launch_recipe(self, subject,
                         needed ? &(grid_view){given->data, given->offset, {0}} : NULL);
}
