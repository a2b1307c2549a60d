/* Times a GPU by its own clock, from the start of the first command to the end of the last. On a
 * CPU device handing work over is part of the cost, so the host's clock serves; on an adopted queue
 * it has to. */
#include "host/pool.h"
#include "opencl.h"

/* Profiling slows every launch, so only a device that is timed gets a queue with it. */
static backend_status start_profiling(opencl_device *device) {
    cl_int code;
    cl_command_queue queue =
        opencl.CreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code) return opencl_check(code, "clCreateCommandQueue");
    opencl.ReleaseCommandQueue(device->base.queue);
    device->base.queue = queue;
    device->timer.has_events = true;
    return BACKEND_OK;
}

backend_status opencl_timer_start(backend_device *base) {
    opencl_device *device = (opencl_device *)base;
    backend_status status = OPENCL_CALL(Finish, base->queue);
    if (!status && base->is_gpu && device->owns_queue && !device->timer.has_events)
        status = start_profiling(device);
    device->timer.is_running = !status && device->timer.has_events;
    device->timer.start = pool_seconds();
    return status;
}

cl_event *opencl_timer_event(opencl_device *device) {
    opencl_timer *timer = &device->timer;
    if (!timer->is_running) return NULL;
    if (timer->last) opencl.ReleaseEvent(timer->last);
    timer->last = NULL;
    return timer->first ? &timer->last : &timer->first;
}

static backend_status read_events(opencl_timer *timer, double *seconds) {
    cl_ulong start = 0, end = 0;
    cl_int code = opencl.GetEventProfilingInfo(timer->first, CL_PROFILING_COMMAND_START,
                                               sizeof start, &start, NULL);
    if (!code)
        code = opencl.GetEventProfilingInfo(timer->last ? timer->last : timer->first,
                                            CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *seconds = 1e-9 * (double)(cl_long)(end - start);
    return opencl_check(code, "clGetEventProfilingInfo");
}

backend_status opencl_timer_stop(backend_device *base, double *seconds) {
    opencl_timer *timer = &((opencl_device *)base)->timer;
    backend_status status = OPENCL_CALL(Finish, base->queue);
    *seconds = pool_seconds() - timer->start;
    if (!status && timer->first) status = read_events(timer, seconds);
    if (timer->first) opencl.ReleaseEvent(timer->first);
    if (timer->last) opencl.ReleaseEvent(timer->last);
    *timer = (opencl_timer){.has_events = timer->has_events};
    return status;
}
