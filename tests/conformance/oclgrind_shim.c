/* Preloaded in front of Oclgrind by under_oclgrind. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

/* Oclgrind gives a new buffer the address of a released one, but keeps its record of which bytes of
 * the old one were initialised, and then reports nonsense. So no buffer is released. */
cl_int clReleaseMemObject(cl_mem buffer) {
    return buffer ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

/* After a fill, Oclgrind takes only the last copy of the pattern for initialised. */
cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event) {
    char *filled = malloc(size);
    if (!filled) return CL_OUT_OF_HOST_MEMORY;
    for (size_t at = 0; at < size; at += pattern_size) memcpy(filled + at, pattern, pattern_size);
    cl_int status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, filled, wait_count,
                                         wait_list, event);
    free(filled);
    return status;
}
