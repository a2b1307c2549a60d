/* Runs a plan. For a recipe: finds it a workspace, evaluates its sizes and enqueues its launches.
 *
 * A workspace that is not the device's own holds the signals, then the scratch, then the results
 * that go to host scalars. */
#include "error.h"
#include "plan.h"

#include <inttypes.h>

enum { ALIGNMENT = 256 };

/* Fewer elements than this are not worth waking a thread of the host for. */
enum { FEW_ELEMENTS = 1 << 13 };

typedef struct {
    const plan *plan;
    call *call;
    backend_device *driver;
    void *queue;
    bool is_captured; /* The work goes into a graph, to be run later and any number of times. */
} launching;

static size_t align(size_t bytes) {
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static role_set scalar_results(const call *subject) {
    return subject->problem.scalars & subject->outputs;
}

static size_t scratch_bytes(const plan *self, const call *subject) {
    return align(recipe_scratch_bytes(&self->recipe, &subject->frame));
}

size_t run_workspace_bytes(const plan *self, const call *subject) {
    if (self->host) return self->host->workspace(self->host_plan, &subject->frame.grid);
    size_t bytes = align(self->recipe.signal_bytes) + scratch_bytes(self, subject);
    FOR_EACH_ROLE(role, scalar_results(subject)) bytes += align(subject->arrays[role].type->size);
    return bytes ? bytes + ALIGNMENT - 1 : 0;
}

static ak_status ask_if_captured(backend_device *driver, void *queue, bool *is_captured) {
    *is_captured = false;
    if (!driver->backend->is_capturing) return AK_OK;
    return error_from(driver->backend->is_capturing(driver, queue, is_captured));
}

static ak_status reserve(const plan *self, const call *subject, bool is_for_plan,
                         workspace_area **scratch) {
    workspace *own = &self->runner->own;
    ak_status status =
        workspace_reserve(own, align(self->recipe.signal_bytes), scalar_results(subject));
    return status ? status
                  : workspace_hold(own, scratch_bytes(self, subject), is_for_plan, scratch);
}

/* Growing waits for the queue, which a capture forbids. Captured runs do without it anyway. */
ak_status run_reserve(const plan *self, const call *subject, run_reservation *result) {
    backend_device *driver = self->runner->driver;
    if (driver->backend->is_in_process)
        return error_from(host_reserve(run_workspace_bytes(self, subject), &result->host));
    bool is_captured;
    ak_status status = fork_check(driver->backend);
    if (!status) status = ask_if_captured(driver, driver->queue, &is_captured);
    return status || is_captured ? status : reserve(self, subject, true, &result->device);
}

void run_release(const plan *self, run_reservation reserved) {
    host_release(reserved.host);
    if (reserved.device && !fork_has_lost(device_backend(self->runner)))
        workspace_let_go(&self->runner->own, reserved.device);
}

static ak_status enqueue(const launching *self) {
    const recipe *steps = &self->plan->recipe;
    const call_frame *frame = &self->call->frame;
    int64_t sizes[RECIPE_MAX_SIZES];
    if (!recipe_evaluate(steps, frame, sizes))
        return error_set(AK_ERR_UNSUPPORTED,
                         "a size of the algorithm overflows or divides by zero");

    bool is_small = frame->grid.slices * frame->grid.length < FEW_ELEMENTS;
    int host_threads = is_small ? 1 : self->call->device->settings.threads;
    ak_status status = AK_OK;
    for (size_t at = 0; !status && at < steps->launch_count; at++) {
        const recipe_launch *launch = &steps->launches[at];
        if (sizes[launch->groups] <= 0) continue;
        backend_argument arguments[RECIPE_MAX_ARGUMENTS];
        for (size_t i = 0; i < launch->argument_count; i++) {
            const recipe_argument *argument = &launch->arguments[i];
            char *const *pointer = (char *const *)((const char *)frame + argument->index);
            if (argument->kind == RECIPE_SIZE)
                arguments[i] = (backend_argument){&sizes[argument->index], sizeof *sizes};
            else if (argument->kind == RECIPE_BUFFER)
                arguments[i] = (backend_argument){pointer, sizeof *pointer};
            else
                arguments[i] =
                    (backend_argument){*pointer + argument->offset, (size_t)argument->size};
        }
        backend_launch ready = {sizes[launch->groups],  launch->threads,   arguments,
                                launch->argument_count, self->is_captured, host_threads};
        status = error_from(self->driver->backend->launch(self->driver, self->plan->kernels[at],
                                                          self->queue, &ready));
    }
    return status;
}

static void place_results(call *subject, void *data, int64_t offset) {
    FOR_EACH_ROLE(role, scalar_results(subject)) {
        subject->frame.grid.views[role].data = data;
        subject->frame.grid.views[role].offset = offset;
        offset += (int64_t)align(subject->arrays[role].type->size);
    }
}

static ak_status fetch_results(const launching *self) {
    backend_status status = BACKEND_OK;
    FOR_EACH_ROLE(role, scalar_results(self->call)) {
        const checked_array *result = &self->call->arrays[role];
        const grid_view *placed = &self->call->frame.grid.views[role];
        backend_memory to = {result->view->data, result->view->offset, true};
        backend_memory from = {placed->data, placed->offset, false};
        if (!status)
            status = self->driver->backend->copy(self->driver, self->queue, to, from,
                                                 result->type->size);
    }
    return error_from(status);
}

static ak_status run_in_own_workspace(const launching *self) {
    workspace *own = &self->plan->runner->own;
    call_frame *frame = &self->call->frame;
    workspace_area *scratch;
    ak_status status = reserve(self->plan, self->call, false, &scratch);
    if (status) return status;
    int slot = scalar_results(self->call) ? workspace_take_slot(own) : -1;
    place_results(self->call, own->results.data, slot * WORKSPACE_SLOT_BYTES);

    pthread_mutex_lock(&own->lock);
    frame->scratch = (grid_view){.data = scratch->data};
    frame->signals = (grid_view){.data = own->signals.data};
    if (self->plan->recipe.signal_bytes)
        status = workspace_ready_signals(own, self->plan->recipe.stamps_signals);
    if (!status) status = enqueue(self);
    if (status) workspace_distrust_signals(own);
    pthread_mutex_unlock(&own->lock);
    workspace_let_go(own, scratch);

    if (!status) status = fetch_results(self);
    if (slot >= 0) workspace_return_slot(own, slot);
    return status;
}

/* `memory` may hold anything. Its `address` tells how it is aligned. */
static ak_status run_in(const launching *self, grid_view memory, uint64_t address) {
    call_frame *frame = &self->call->frame;
    size_t signal_bytes = align(self->plan->recipe.signal_bytes);
    memory.offset += (int64_t)(-address % ALIGNMENT);
    frame->signals = frame->scratch = memory;
    frame->scratch.offset += (int64_t)signal_bytes;
    place_results(self->call, memory.data,
                  frame->scratch.offset + (int64_t)scratch_bytes(self->plan, self->call));

    backend_memory signals = {memory.data, memory.offset, false};
    ak_status status = AK_OK;
    if (signal_bytes)
        status = error_from(
            self->driver->backend->zero(self->driver, self->queue, signals, signal_bytes));
    if (status) return status;
    bool may_overlap = self->driver->backend->is_in_process;
    if (!may_overlap) pthread_mutex_lock(&self->plan->runner->own.lock);
    status = enqueue(self);
    if (!may_overlap) pthread_mutex_unlock(&self->plan->runner->own.lock);
    return status ? status : fetch_results(self);
}

static ak_status run_in_borrowed(const launching *self) {
    grid_view memory = {.data = host_borrow(run_workspace_bytes(self->plan, self->call))};
    if (!memory.data) return error_out_of_memory();
    ak_status status = run_in(self, memory, (uintptr_t)memory.data);
    host_return(memory.data);
    return status;
}

/* By the time a graph runs, other calls may have used or replaced the device's own workspace. */
static ak_status run_in_graph(const launching *self) {
    const backend *driver = self->driver->backend;
    size_t bytes = run_workspace_bytes(self->plan, self->call);
    grid_view memory = {0};
    backend_status refusal =
        bytes ? driver->queue_alloc(self->driver, self->queue, bytes, &memory.data) : BACKEND_OK;
    if (refusal)
        return error_set(refusal,
                         "a captured call got no scratch from its graph, so give it a workspace "
                         "of ak_plan_workspace bytes: %s",
                         failure_text());
    ak_status status = run_in(self, memory, (uintptr_t)memory.data);
    if (bytes) driver->queue_free(self->driver, self->queue, memory.data);
    return status;
}

ak_status launch_recipe(const plan *self, call *subject, const grid_view *given) {
    backend_device *driver = self->runner->driver;
    void *queue = subject->options->queue ? subject->options->queue : driver->queue;
    launching run = {self, subject, driver, queue, false};
    ak_status status = ask_if_captured(driver, queue, &run.is_captured);
    if (status) return status;
    role_set waited_for = scalar_results(subject);
    if (run.is_captured && waited_for)
        return error_set(AK_ERR_UNSUPPORTED,
                         "%s is a scalar on the host, which a graph cannot wait for; in a captured "
                         "stream give it on the device",
                         subject->arrays[first_role(waited_for)].name);
    if (!given && driver->backend->is_in_process) return run_in_borrowed(&run);
    if (!given) return run.is_captured ? run_in_graph(&run) : run_in_own_workspace(&run);
    const checked_array *array = &subject->arrays[ROLE_WORKSPACE];
    return run_in(&run, *given, array->place.address + (uint64_t)array->view->offset);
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
        return error_from(self->host->run(
            self->host_plan, &subject->frame.grid, subject->device->settings.threads,
            needed ? (char *)given->data + given->offset : NULL, subject->options->context));
    if (self->runner != subject->device && !device_backend(self->runner)->is_in_process)
        return wrap_host_arrays_and_launch(self, subject);
    return launch_recipe(self, subject,
                         needed ? &(grid_view){given->data, given->offset, {0}} : NULL);
}
