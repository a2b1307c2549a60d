/* Runs a recipe on a device: finds it a workspace, evaluates its sizes and enqueues its launches.
 *
 * Scratch is followed by room for the results that go to host scalars. A caller's workspace holds
 * the signals first, then those two. */
#include "error.h"
#include "plan.h"

enum {
    ALIGNMENT = 256,
    /* Signals are stamped with a count of runs. This is long before it would come round again. */
    SIGNAL_LIFETIME = 1 << 24
};

static size_t align(size_t bytes) {
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static role_set scalar_results(const call_problem *problem) {
    return problem->scalars & ROLES_OUTPUT;
}

static size_t scratch_bytes(const recipe *steps, const call_problem *problem) {
    size_t bytes = align(steps->scratch_bytes);
    FOR_EACH_ROLE(role, scalar_results(problem)) bytes += align(ak_type_size(problem->types[role]));
    return bytes;
}

size_t launch_workspace_bytes(const recipe *steps, const call_problem *problem) {
    size_t bytes = align(steps->signal_bytes) + scratch_bytes(steps, problem);
    return bytes ? bytes + ALIGNMENT - 1 : 0;
}

static ak_status zero(ak_device *device, void *queue, const grid_view *area, size_t bytes) {
    backend_memory memory = {area->data, area->offset, false};
    return error_from_backend(device_backend(device)->zero(device->driver, queue, memory, bytes));
}

/* An area only grows, so it goes on serving every plan that it has served. */
static ak_status grow(ak_device *device, device_area *area, size_t bytes) {
    if (bytes <= area->bytes) return AK_OK;
    void *data;
    ak_status status =
        error_from_backend(device_backend(device)->alloc(device->driver, bytes, &data));
    if (status) return status;
    if (area->data) device_backend(device)->free(device->driver, area->data);
    *area = (device_area){data, bytes};
    if (area == &device->signals) device->signal_uses = SIGNAL_LIFETIME;
    return AK_OK;
}

static ak_status reserve(const plan *self, const call_problem *problem) {
    ak_device *device = self->runner;
    ak_status status = grow(device, &device->scratch, scratch_bytes(self->recipe, problem));
    return status ? status : grow(device, &device->signals, align(self->recipe->signal_bytes));
}

ak_status launch_reserve(const plan *self, const call_problem *problem) {
    pthread_mutex_lock(&self->runner->launching);
    ak_status status = reserve(self, problem);
    pthread_mutex_unlock(&self->runner->launching);
    return status;
}

static ak_status bind_own_workspace(const plan *self, call *subject) {
    ak_device *device = self->runner;
    ak_status status = reserve(self, &subject->problem);
    subject->frame.scratch = (grid_view){.data = device->scratch.data};
    subject->frame.signals = (grid_view){.data = device->signals.data};
    if (status || !self->recipe->signal_bytes) return status;
    if (device->signal_uses == SIGNAL_LIFETIME) {
        status =
            zero(device, device->driver->queue, &subject->frame.signals, device->signals.bytes);
        if (status) return status;
        device->signal_uses = 0;
    }
    device->signal_uses++;
    return AK_OK;
}

static ak_status bind_given_workspace(const plan *self, call *subject, const grid_view *workspace,
                                      void *queue) {
    const checked_array *array = &subject->arrays[ROLE_WORKSPACE];
    uint64_t address = array->place.address + (uint64_t)array->view->offset;
    size_t signal_bytes = align(self->recipe->signal_bytes);
    call_frame *frame = &subject->frame;
    frame->signals = *workspace;
    frame->signals.offset += (int64_t)(-address % ALIGNMENT);
    frame->scratch = frame->signals;
    frame->scratch.offset += (int64_t)signal_bytes;
    return signal_bytes ? zero(self->runner, queue, &frame->signals, signal_bytes) : AK_OK;
}

static ak_status enqueue(const plan *self, const call_frame *frame, void *queue) {
    const recipe *steps = self->recipe;
    int64_t sizes[RECIPE_MAX_SIZES];
    if (!recipe_evaluate(steps, frame, sizes))
        return error_set(AK_ERR_UNSUPPORTED,
                         "a size of the algorithm overflows or divides by zero");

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
        backend_launch ready = {sizes[launch->groups], launch->threads, arguments,
                                launch->argument_count};
        status = error_from_backend(
            device_backend(self->runner)->launch(self->kernels[at], queue, &ready));
    }
    return status;
}

static ak_status enqueue_and_fetch(const plan *self, call *subject, void *queue) {
    call_frame *frame = &subject->frame;
    grid_view *views = frame->grid.views;
    int64_t offset = frame->scratch.offset + (int64_t)align(self->recipe->scratch_bytes);
    FOR_EACH_ROLE(role, scalar_results(&subject->problem)) {
        views[role].data = frame->scratch.data;
        views[role].offset = offset;
        offset += (int64_t)align(subject->arrays[role].type->size);
    }
    ak_status status = enqueue(self, frame, queue);
    FOR_EACH_ROLE(role, scalar_results(&subject->problem)) {
        const checked_array *result = &subject->arrays[role];
        backend_memory to = {result->view->data, result->view->offset, true};
        backend_memory from = {views[role].data, views[role].offset, false};
        if (!status)
            status = error_from_backend(
                device_backend(self->runner)
                    ->copy(self->runner->driver, queue, to, from, result->type->size));
    }
    return status;
}

ak_status launch_recipe(const plan *self, call *subject, const grid_view *workspace) {
    ak_device *device = self->runner;
    void *queue = subject->options->queue ? subject->options->queue : device->driver->queue;
    pthread_mutex_lock(&device->launching);
    ak_status status = workspace ? bind_given_workspace(self, subject, workspace, queue)
                                 : bind_own_workspace(self, subject);
    if (!status) status = enqueue_and_fetch(self, subject, queue);
    /* A run that was cut short may have left the signals in any state. */
    if (status) device->signal_uses = SIGNAL_LIFETIME;
    pthread_mutex_unlock(&device->launching);
    return status;
}
