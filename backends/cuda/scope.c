/* Makes a device's context current for a few calls of the driver, and then restores the caller's.
 */
#include "device.h"

cuda_scope cuda_enter_to_enqueue(const cuda_device *device) {
    cuda_scope scope = {0};
    CUcontext current = NULL;
    if (CUDA_CALL(scope, cuCtxGetCurrent, &current) || current == device->context) return scope;
    scope.pushed = CUDA_CALL(scope, cuCtxPushCurrent_v2, device->context) == BACKEND_OK;
    return scope;
}

void cuda_relax(cuda_scope *scope) {
    if (scope->relaxed) return;
    scope->relaxed = true;
    scope->callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&scope->callers_mode);
}

cuda_scope cuda_enter(const cuda_device *device) {
    cuda_scope scope = cuda_enter_to_enqueue(device);
    cuda_relax(&scope);
    return scope;
}

backend_status cuda_leave(cuda_scope scope) {
    CUcontext ours;
    if (scope.pushed) cuda.cuCtxPopCurrent_v2(&ours);
    if (scope.relaxed) cuda.cuThreadExchangeStreamCaptureMode(&scope.callers_mode);
    return scope.status;
}
