/* Preloaded in front of Oclgrind by under_oclgrind. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

/* With $POSE_AS_GPU the device says that it is a GPU and nothing else, so that it gets the kernels
 * that only GPUs are given. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *answer,
                       size_t *used) {
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int code = real(device, name, size, answer, used);
    if (!code && answer && name == CL_DEVICE_TYPE && getenv("POSE_AS_GPU"))
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    return code;
}

/* Oclgrind gives a new buffer the address of a released one, but keeps its record of which bytes of
 * the old one were initialised, and then reports nonsense. So no buffer is released. */
cl_int clReleaseMemObject(cl_mem buffer) {
    return buffer ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}
