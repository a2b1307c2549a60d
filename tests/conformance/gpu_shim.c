/* Preloaded in front of an OpenCL runtime, this makes its device say that it is a GPU and nothing
 * else, so that it gets the kernels that only GPUs are given. With $SUB_GROUP_WIDTH it offers only
 * that one. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *answer,
                       size_t *used) {
    enum { SUB_GROUP_SIZES_INTEL = 0x4108 };
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int code = real(device, name, size, answer, used);
    const char *width = getenv("SUB_GROUP_WIDTH");
    if (code || !answer) return code;
    if (name == CL_DEVICE_TYPE) *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    if (name == SUB_GROUP_SIZES_INTEL && width)
        *(size_t *)memset(answer, 0, size) = strtoul(width, NULL, 10);
    return code;
}
