/* The driver API for events. They read the host's clock, which says nothing about any GPU. */
#include "objects.h"

#include <time.h>

struct CUevent_st {
    object base;
    double milliseconds; /* 0 until it is recorded. */
    moment recorded;
};

static CUresult enter_with_event(needs level, CUevent event) {
    CUresult result = driver_enter(level);
    return result || object_is(event, OBJECT_EVENT) ? result : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventCreate(CUevent *created, unsigned flags) {
    (void)flags;
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (result) return driver_leave(result);
    *created = object_create(OBJECT_EVENT, sizeof **created);
    return driver_leave(*created ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

CUresult cuEventDestroy(CUevent event) {
    CUresult result = enter_with_event(NEEDS_DRIVER, event);
    if (!result) object_destroy(event);
    return driver_leave(result);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    CUresult result = enter_with_event(NEEDS_HEALTH, event);
    if (!result) result = stream_require_idle(stream);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!result) event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
    if (!result) event->recorded = stream_now(stream);
    return driver_leave(result);
}

CUresult cuEventSynchronize(CUevent event) {
    CUresult result = enter_with_event(NEEDS_NO_CAPTURE, event);
    if (!result) pending_finish(event->recorded);
    return driver_leave(result);
}

CUresult cuEventQuery(CUevent event) {
    CUresult result = enter_with_event(NEEDS_NO_CAPTURE, event);
    return driver_leave(!result && pending_in_stream(event->recorded) ? CUDA_ERROR_NOT_READY
                                                                      : result);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop) {
    CUresult result = enter_with_event(NEEDS_HEALTH, start);
    if (!result &&
        (!object_is(stop, OBJECT_EVENT) || start->milliseconds == 0 || stop->milliseconds == 0))
        result = CUDA_ERROR_INVALID_HANDLE;
    if (!result) *milliseconds = (float)(stop->milliseconds - start->milliseconds);
    return driver_leave(result);
}

/* Drivers keep the older name, which is the only one before CUDA 12.8. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop) {
    return cuEventElapsedTime_v2(milliseconds, start, stop);
}
#endif
