/* The driver API for contexts: the primary one, others, and each thread's stack of them. */
#include "objects.h"

enum { MAX_DEPTH = 16 };

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;
static CUcontext primary;
static int primary_users;

CUcontext context_current(void) {
    return depth ? stack[depth - 1] : NULL;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (result || device != 0) return driver_leave(result ? result : CUDA_ERROR_INVALID_DEVICE);
    if (!primary) primary = object_create(OBJECT_CONTEXT, sizeof(object));
    if (!primary) return driver_leave(CUDA_ERROR_OUT_OF_MEMORY);
    primary_users++;
    *context = primary;
    return driver_leave(CUDA_SUCCESS);
}

/* Unlike a real driver it frees nothing that was left in the context, so that leaks show. */
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && (device != 0 || !primary)) result = CUDA_ERROR_INVALID_CONTEXT;
    if (!result && --primary_users == 0) {
        object_destroy(primary);
        primary = NULL;
    }
    return driver_leave(result);
}

CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                     CUdevice device) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && (parameters || flags || device)) result = CUDA_ERROR_NOT_SUPPORTED;
    if (result) return driver_leave(result);
    *context = object_create(OBJECT_CONTEXT, sizeof(object));
    driver_leave(CUDA_SUCCESS);
    return *context ? cuCtxPushCurrent(*context) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuCtxDestroy(CUcontext context) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && (context == primary || !object_is(context, OBJECT_CONTEXT)))
        result = CUDA_ERROR_INVALID_CONTEXT;
    if (result) return driver_leave(result);
    if (context == context_current()) depth--;
    object_destroy(context);
    return driver_leave(CUDA_SUCCESS);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (!result && (depth == MAX_DEPTH || !object_is(context, OBJECT_CONTEXT)))
        result = CUDA_ERROR_INVALID_CONTEXT;
    if (!result) stack[depth++] = context;
    return driver_leave(result);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    if (context) *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = context_current();
    return driver_leave(driver_enter(NEEDS_DRIVER));
}

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 0;
    return driver_leave(driver_enter(NEEDS_CONTEXT));
}

CUresult cuCtxSynchronize(void) {
    return driver_leave(driver_enter(NEEDS_NO_CAPTURE));
}
