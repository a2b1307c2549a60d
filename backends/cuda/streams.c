/* What is known of the streams that kernels go to: whether one is being captured in a graph, and
 * how to wait for our own launches, without stalling the context's other work. */
#include "device.h"

#include <stdlib.h>

/* A caller's stream may be gone by the time we wait, so an event stands for our last launch in it.
 * Marks are only added while the device is open, so the list can be walked without a lock. */
struct cuda_mark {
    struct cuda_mark *next;
    unsigned long long stream;
    CUevent event;
};

backend_status cuda_is_capturing(backend_device *device, void *queue, bool *is_capturing) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    cuda_scope scope = cuda_enter_to_enqueue(cuda_device_of(device));
    CUDA_CALL(scope, cuStreamIsCapturing, queue, &capture);
    *is_capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return cuda_leave(scope);
}

/* The stream's own, or else one whose work is done. */
static cuda_mark *find_mark(const cuda_device *device, cuda_scope *scope,
                            unsigned long long stream) {
    cuda_mark *mark = device->marks;
    while (mark && mark->stream != stream) mark = mark->next;
    if (mark) return mark;
    cuda_relax(scope);
    for (mark = device->marks; mark && cuda.cuEventQuery(mark->event) != CUDA_SUCCESS;)
        mark = mark->next;
    return mark;
}

void cuda_mark_launch(cuda_device *device, cuda_scope *scope, CUstream stream) {
    unsigned long long id = 0;
    if (stream == device->base.queue || CUDA_CALL(*scope, cuStreamGetId, stream, &id)) return;
    cuda_mark *mark = find_mark(device, scope, id);
    if (!mark) {
        if (!(mark = malloc(sizeof *mark))) {
            scope->status = failure_set(BACKEND_MEMORY, "out of memory for a CUDA event");
            return;
        }
        if (CUDA_CALL(*scope, cuEventCreate, &mark->event, CU_EVENT_DISABLE_TIMING)) {
            free(mark);
            return;
        }
        mark->next = device->marks;
        device->marks = mark;
    }
    mark->stream = id;
    CUDA_CALL(*scope, cuEventRecord, mark->event, stream);
}

bool cuda_await_launches(cuda_device *device) {
    bool is_capturing;
    if (!cuda_is_capturing(&device->base, device->base.queue, &is_capturing) && is_capturing)
        return false;
    cuda.cuStreamSynchronize(device->base.queue);
    for (const cuda_mark *mark = device->marks; mark; mark = mark->next)
        cuda.cuEventSynchronize(mark->event);
    return true;
}

void cuda_free_marks(cuda_device *device) {
    for (cuda_mark *mark = device->marks, *next; mark; mark = next) {
        next = mark->next;
        cuda.cuEventDestroy_v2(mark->event);
        free(mark);
    }
}
