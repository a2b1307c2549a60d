/* Makes a device's context current for a few calls of the driver, and then restores the caller's.
 */
#include "device.h"

cuda_scope cuda_enter(const cuda_device *device) {
    cuda_scope scope = {.callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    cuda.cuThreadExchangeStreamCaptureMode(&scope.callers_mode);
    CUcontext current = NULL;
    if (CUDA_CALL(scope, cuCtxGetCurrent, &current) || current == device->context) return scope;
    scope.pushed = CUDA_CALL(scope, cuCtxPushCurrent_v2, device->context) == BACKEND_OK;
    return scope;
}

backend_status cuda_leave(cuda_scope scope) {
    CUcontext ours;
    if (scope.pushed) cuda.cuCtxPopCurrent_v2(&ours);
    cuda.cuThreadExchangeStreamCaptureMode(&scope.callers_mode);
    return scope.status;
}
