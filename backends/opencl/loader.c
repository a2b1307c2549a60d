/* Opens the ICD loader and lists its devices, once: PoCL finds none if two threads race to. */
#include "opencl.h"
#include "symbols.h"

#include <pthread.h>
#include <stdio.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

struct opencl_functions opencl;

static char load_failure[512];
static cl_uint platform_count;
static cl_device_id devices[MAX_DEVICES];
static cl_uint device_count;

static void open_loader(void) {
#define OPENCL_ENTRY(name) {"cl" #name, (void *)&opencl.name},
    static const backend_symbol needed[] = {OPENCL_FUNCTIONS(OPENCL_ENTRY){0}};
    static const backend_symbol optional[] = {OPENCL_ENTRY(GetKernelSubGroupInfo){0}};

    /* A program that has OpenCL already, perhaps through a preloaded tool such as Oclgrind, must
     * meet the same one here. */
    bool is_present = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    void *library = is_present ? RTLD_DEFAULT : dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if ((!is_present && !library) || backend_symbols_resolve(library, needed))
        snprintf(load_failure, sizeof load_failure, "%s", dlerror());
    else
        backend_symbols_resolve(library, optional);
}

backend_status opencl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_loader);
    if (!*load_failure) return BACKEND_OK;
    return backend_fail(BACKEND_UNSUPPORTED,
                        "no OpenCL ICD loader (%s); install ocl-icd-libopencl1 and a driver such "
                        "as pocl-opencl-icd",
                        load_failure);
}

static void list_devices(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    if (opencl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count)) platform_count = 0;
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
        cl_uint room = MAX_DEVICES - device_count, found = 0;
        if (opencl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, devices + device_count,
                                &found) == CL_SUCCESS)
            device_count += found < room ? found : room;
    }
}

int opencl_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (opencl_load()) return 0;
    pthread_once(&once, list_devices);
    if (!platform_count)
        backend_fail(BACKEND_UNSUPPORTED, "no OpenCL platform is installed; install your GPU's "
                                          "OpenCL driver, or pocl-opencl-icd for the CPU");
    else if (!device_count)
        backend_fail(BACKEND_UNSUPPORTED,
                     "no OpenCL platform has a device; PoCL has none while it cannot write its "
                     "cache, so check HOME or set POCL_CACHE_DIR");
    return (int)device_count;
}

cl_device_id opencl_device_at(int index) {
    return devices[index];
}

backend_status opencl_check(cl_int code, const char *call) {
    switch (code) {
    case CL_SUCCESS: return BACKEND_OK;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: return backend_fail(BACKEND_MEMORY, "%s ran out of memory", call);
    case CL_INVALID_MEM_OBJECT:
        return backend_fail(BACKEND_ARGUMENT, "%s was given data that is not a cl_mem", call);
    case CL_INVALID_COMMAND_QUEUE:
        return backend_fail(BACKEND_ARGUMENT, "%s was given no valid cl_command_queue", call);
    default: return backend_fail(BACKEND_DEVICE, "%s failed with OpenCL error %d", call, code);
    }
}
