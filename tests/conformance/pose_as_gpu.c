/* Preloaded, this makes an OpenCL device say that it is a GPU and nothing else, so that the kernels
 * which only GPUs are given can be run without one. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

__attribute__((visibility("default"))) cl_int
clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *answer, size_t *used) {
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int code = real(device, name, size, answer, used);
    if (!code && answer && name == CL_DEVICE_TYPE) *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    return code;
}
