/* Preloaded in front of Oclgrind by under_oclgrind. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#pragma GCC visibility push(default)

/* Oclgrind gives a new buffer the address of a released one, but keeps its record of which bytes of
 * the old one were initialised, and then reports nonsense. So no buffer is released. */
cl_int clReleaseMemObject(cl_mem buffer) {
    return buffer ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}
