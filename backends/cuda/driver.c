/* Loads and starts the CUDA driver, puts its failures into words, and enters its contexts. */
#include "device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

cuda_functions cuda;

static pthread_once_t load_once = PTHREAD_ONCE_INIT, start_once = PTHREAD_ONCE_INIT;
static int version, device_count;
static char absence[512]; /* Why there is no device. */

#define RESOLVE(name, parameters)                                                                  \
    if (!missing && !(cuda.name = dlsym(library, #name))) missing = #name;

static void load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(absence, sizeof absence,
                 "no CUDA driver (%s); an NVIDIA GPU needs NVIDIA's driver installed", dlerror());
        return;
    }
    const char *missing = NULL;
    CUDA_DRIVER_FUNCTIONS(RESOLVE)
    if (missing) {
        snprintf(absence, sizeof absence, "the CUDA driver lacks %s; install a newer one", missing);
        dlclose(library);
    } else if (cuda.cuDriverGetVersion(&version) != CUDA_SUCCESS) {
        version = 0;
    }
}

static void start(void) {
    pthread_once(&load_once, load);
    if (absence[0]) return;
    CUresult result = cuda.cuInit(0);
    if (result == CUDA_SUCCESS) result = cuda.cuDeviceGetCount(&device_count);
    if (result == CUDA_SUCCESS && device_count > 0) return;

    device_count = 0;
    if (result == CUDA_ERROR_STUB_LIBRARY) {
        snprintf(absence, sizeof absence,
                 "libcuda.so.1 is the toolkit's stub, not a driver; take its folder off "
                 "LD_LIBRARY_PATH, or install NVIDIA's driver");
    } else if (result == CUDA_SUCCESS || result == CUDA_ERROR_NO_DEVICE) {
        snprintf(absence, sizeof absence,
                 "the CUDA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    } else {
        cuda_check(result, "cuInit");
        snprintf(absence, sizeof absence, "%.400s; check that nvidia-smi works", failure_text());
    }
}

int cuda_driver_devices(void) {
    pthread_once(&start_once, start);
    if (device_count == 0) failure_set(BACKEND_UNSUPPORTED, "%s", absence);
    return device_count;
}

int cuda_driver_version(void) {
    pthread_once(&load_once, load);
    return version;
}

backend_status cuda_check(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS) return BACKEND_OK;
    const char *name = NULL, *text = NULL;
    cuda.cuGetErrorName(result, &name);
    cuda.cuGetErrorString(result, &text);
    backend_status status = result == CUDA_ERROR_OUT_OF_MEMORY             ? BACKEND_MEMORY
                            : result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? BACKEND_UNSUPPORTED
                                                                           : BACKEND_DEVICE;
    return failure_set(status, "%s failed: %s (%s, %d)", call, text ? text : "no reason given",
                       name ? name : "unknown error", result);
}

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
