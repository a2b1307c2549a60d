/* Opens the ICD loader and lists its devices, once: PoCL finds none if two threads race to. */
#include "opencl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

struct opencl_functions opencl;
cl_device_id opencl_devices[MAX_DEVICES];

static char load_failure[512];
static cl_uint platform_count, device_count;

static bool open_loader(void) {
    /* A program that has OpenCL already, perhaps through a preloaded tool such as Oclgrind, must
     * meet the same one here. */
    bool is_present = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    void *library = is_present ? RTLD_DEFAULT : dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!is_present && !library) return false;
    opencl.GetKernelSubGroupInfo = dlsym(library, "clGetKernelSubGroupInfo");
    bool is_whole = true;
#define RESOLVE(name) is_whole = is_whole && (opencl.name = dlsym(library, "cl" #name));
    OPENCL_FUNCTIONS(RESOLVE)
    return is_whole;
}

static void list_devices(void) {
    if (!open_loader()) {
        snprintf(load_failure, sizeof load_failure, "%s", dlerror());
        return;
    }
    cl_platform_id platforms[MAX_PLATFORMS];
    if (opencl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count)) platform_count = 0;
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        cl_uint room = MAX_DEVICES - device_count, found = 0;
        if (opencl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room,
                                opencl_devices + device_count, &found) == CL_SUCCESS)
            device_count += found < room ? found : room;
    }
}

backend_status opencl_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_devices);
    if (!*load_failure) return BACKEND_OK;
    return failure_set(BACKEND_UNSUPPORTED,
                       "no OpenCL ICD loader (%s); install ocl-icd-libopencl1 and a driver such "
                       "as pocl-opencl-icd",
                       load_failure);
}

int opencl_count(void) {
    if (opencl_start()) return 0;
    if (!platform_count)
        failure_set(BACKEND_UNSUPPORTED, "no OpenCL platform is installed; install your GPU's "
                                         "OpenCL driver, or pocl-opencl-icd for the CPU");
    else if (!device_count)
        failure_set(BACKEND_UNSUPPORTED,
                    "no OpenCL platform has a device; PoCL has none while it cannot write its "
                    "cache, so check HOME or set POCL_CACHE_DIR");
    return (int)device_count;
}

backend_status opencl_check(cl_int code, const char *call) {
    switch (code) {
    case CL_SUCCESS: return BACKEND_OK;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: return failure_set(BACKEND_MEMORY, "%s ran out of memory", call);
    case CL_INVALID_MEM_OBJECT:
        return failure_set(BACKEND_ARGUMENT, "%s was given data that is not a cl_mem", call);
    case CL_INVALID_COMMAND_QUEUE:
        return failure_set(BACKEND_ARGUMENT, "%s was given no valid cl_command_queue", call);
    default: return failure_set(BACKEND_DEVICE, "%s failed with OpenCL error %d", call, code);
    }
}
