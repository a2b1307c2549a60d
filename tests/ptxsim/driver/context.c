/* The driver API for contexts: the primary one, others, and each thread's stack of them. */
#include "objects.h"

enum { MAX_DEPTH = 16 };

struct CUctx_st {
    object base;
    unsigned peers; /* A bit for each other device whose memory it may use. */
};

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;
static CUcontext primary;
static int primary_users;

CUcontext context_current(void) {
    return depth ? stack[depth - 1] : NULL;
}

CUdevice context_device(void) {
    return object_is(context_current(), OBJECT_CONTEXT) ? context_current()->base.device : -1;
}

bool context_reaches(CUdevice owner) {
    return owner == context_device() || context_current()->peers >> owner & 1;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    if (!result && (flags || !object_is(peer, OBJECT_CONTEXT))) result = CUDA_ERROR_INVALID_VALUE;
    if (!result) context_current()->peers |= 1U << peer->base.device;
    return driver_leave(result);
}

static CUcontext create_context(CUdevice device) {
    CUcontext context = object_create(OBJECT_CONTEXT, sizeof *context);
    if (context) context->base.device = device;
    return context;
}

/* Only the first device has a primary context. */
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    if (result || device != 0) return driver_leave(result ? result : CUDA_ERROR_INVALID_DEVICE);
    if (!primary) primary = create_context(device);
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
    if (!result && (parameters || flags || device >= settings_read().devices))
        result = CUDA_ERROR_NOT_SUPPORTED;
    if (result) return driver_leave(result);
    *context = create_context(device);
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
    return driver_leave(driver_enter(NEEDS_DRIVER));
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = context_current();
    return driver_leave(driver_enter(NEEDS_DRIVER));
}

CUresult cuCtxGetDevice(CUdevice *device) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    *device = context_device();
    return driver_leave(result);
}

/* This spoils a capture in any mode. */
CUresult cuCtxSynchronize(void) {
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (!result && stream_spoil_captures()) result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!result) pending_finish_all();
    return driver_leave(result);
}
