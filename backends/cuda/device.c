/* Opens a CUDA device in its primary context, or in the context of a caller's stream. */
#include "device.h"

#include <stdlib.h>

static void close_device(backend_device *base) {
    cuda_device *device = cuda_device_of(base);
    if (device->context) {
        cuda_scope scope = cuda_enter(device);
        if (!scope.status) {
            if (base->queue || device->adopted) cuda_await_launches(device);
            cuda_unload_kept(device);
            cuda_free_marks(device);
            if (device->timer_start) cuda.cuEventDestroy_v2(device->timer_start);
            if (device->timer_stop) cuda.cuEventDestroy_v2(device->timer_stop);
            if (base->queue && !device->adopted) cuda.cuStreamDestroy_v2(base->queue);
        }
        cuda_leave(scope);
        if (!device->adopted) cuda.cuDevicePrimaryCtxRelease_v2(device->handle);
    }
    free(base->facts);
    free(device);
}

static backend_status use_primary_context(cuda_device *device, int index) {
    cuda_scope scope = {0};
    CUcontext context = NULL;
    CUDA_CALL(scope, cuDeviceGet, &device->handle, index);
    if (CUDA_CALL(scope, cuDevicePrimaryCtxRetain, &context, device->handle)) return scope.status;
    device->context = context;

    /* A blocking stream is ordered after the caller's cudaMemcpy and other default-stream work. */
    CUstream stream = NULL;
    scope = cuda_enter(device);
    if (!CUDA_CALL(scope, cuStreamCreate, &stream, CU_STREAM_DEFAULT)) device->base.queue = stream;
    return cuda_leave(scope);
}

static backend_status use_stream(cuda_device *device, CUstream stream) {
    CUcontext context = NULL;
    CUresult result = cuda.cuStreamGetCtx(stream, &context);
    if (result == CUDA_ERROR_INVALID_CONTEXT)
        return failure_set(BACKEND_ARGUMENT,
                           "this thread has no current CUDA context, so there is no default "
                           "stream to adopt; call cudaSetDevice first, or pass a stream");
    if (result != CUDA_SUCCESS) return cuda_check(result, "cuStreamGetCtx");
    device->adopted = true;
    device->context = context;
    device->base.queue = stream;
    cuda_scope scope = cuda_enter(device);
    CUDA_CALL(scope, cuCtxGetDevice, &device->handle);
    return cuda_leave(scope);
}

/* Opens the device of that index, or with a negative one adopts the stream. */
static backend_status create(int index, CUstream stream, backend_device **result) {
    if (cuda_driver_devices() == 0) return BACKEND_UNSUPPORTED;
    cuda_device *device = calloc(1, sizeof *device);
    if (!device) return failure_set(BACKEND_MEMORY, "out of memory for a CUDA device");
    backend_status status =
        index < 0 ? use_stream(device, stream) : use_primary_context(device, index);
    if (!status) status = cuda_describe(device);
    if (status)
        close_device(&device->base);
    else
        *result = &device->base;
    return status;
}

static backend_status open_device(int index, backend_device **device) {
    return create(index, NULL, device);
}

static backend_status adopt_stream(void *queue, backend_device **device) {
    return create(-1, queue, device);
}

static backend_status synchronize(backend_device *device, void *queue) {
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    CUDA_CALL(scope, cuStreamSynchronize, queue);
    return cuda_leave(scope);
}

static backend_status timer_start(backend_device *base) {
    cuda_device *device = cuda_device_of(base);
    cuda_scope scope = cuda_enter(device);
    if (!device->timer_start)
        CUDA_CALL(scope, cuEventCreate, &device->timer_start, CU_EVENT_DEFAULT);
    if (!device->timer_stop) CUDA_CALL(scope, cuEventCreate, &device->timer_stop, CU_EVENT_DEFAULT);
    CUDA_CALL(scope, cuEventRecord, device->timer_start, base->queue);
    return cuda_leave(scope);
}

static backend_status timer_stop(backend_device *base, double *seconds) {
    cuda_device *device = cuda_device_of(base);
    float milliseconds = 0;
    cuda_scope scope = cuda_enter(device);
    CUDA_CALL(scope, cuEventRecord, device->timer_stop, base->queue);
    CUDA_CALL(scope, cuEventSynchronize, device->timer_stop);
    CUDA_CALL(scope, cuEventElapsedTime, &milliseconds, device->timer_start, device->timer_stop);
    *seconds = milliseconds * 1e-3;
    return cuda_leave(scope);
}

#define ENTRY(entry) .entry = cuda_##entry,
const backend backend_cuda = {.name = "cuda",
                              .count = cuda_driver_devices,
                              .open = open_device,
                              .adopt = adopt_stream,
                              .close = close_device,
                              .sync = synchronize,
                              .timer_start = timer_start,
                              .timer_stop = timer_stop,
                              CUDA_ENTRIES(ENTRY)};
