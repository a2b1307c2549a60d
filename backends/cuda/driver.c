/* Loads and starts the CUDA driver, and puts its failures into words. */
#include "driver.h"

#include "failure.h"
#include "symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

cuda_functions cuda;

static pthread_once_t load_once = PTHREAD_ONCE_INIT, start_once = PTHREAD_ONCE_INIT;
static int version, device_count;
static char absence[512]; /* Why there is no device. */

#define SYMBOL(name, parameters) {#name, (void *)&cuda.name},

static void load(void) {
    static const cuda_symbol symbols[] = {CUDA_DRIVER_FUNCTIONS(SYMBOL){0}};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(absence, sizeof absence,
                 "no CUDA driver (%s); an NVIDIA GPU needs NVIDIA's driver installed", dlerror());
        return;
    }
    const char *missing = cuda_symbols_resolve(library, symbols);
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
        snprintf(absence, sizeof absence, "%.400s; check that nvidia-smi works", backend_error());
    }
}

int cuda_driver_devices(void) {
    pthread_once(&start_once, start);
    if (device_count == 0) backend_fail(BACKEND_UNSUPPORTED, "%s", absence);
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
    return backend_fail(status, "%s failed: %s (%s, %d)", call, text ? text : "no reason given",
                        name ? name : "unknown error", result);
}
