/* Stands between the library and the OpenCL functions that it looks up, to count their objects. */
#include "spy.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#define CREATOR(name, result, parameters, arguments)                                               \
    static __typeof__(name) *real_##name;                                                          \
    static result spy_##name parameters {                                                          \
        if (spy_denies()) {                                                                        \
            if (code) *code = CL_OUT_OF_HOST_MEMORY;                                               \
            return NULL;                                                                           \
        }                                                                                          \
        result object = real_##name arguments;                                                     \
        spy.live_opencl_objects += object != NULL;                                                 \
        return object;                                                                             \
    }

#define COUNTER(name, type, change)                                                                \
    static __typeof__(name) *real_##name;                                                          \
    static cl_int spy_##name(type object) {                                                        \
        spy.live_opencl_objects += (change);                                                       \
        return real_##name(object);                                                                \
    }

typedef void(CL_CALLBACK *notifier)(const char *, const void *, size_t, void *);

// clang-format off
CREATOR(clCreateContext, cl_context,
        (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
         notifier notify, void *data, cl_int *code),
        (properties, count, devices, notify, data, code))
CREATOR(clCreateCommandQueue, cl_command_queue,
        (cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *code),
        (context, device, flags, code))
CREATOR(clCreateBuffer, cl_mem,
        (cl_context context, cl_mem_flags flags, size_t size, void *memory, cl_int *code),
        (context, flags, size, memory, code))
CREATOR(clCreateProgramWithSource, cl_program,
        (cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *code),
        (context, count, texts, sizes, code))
CREATOR(clCreateProgramWithBinary, cl_program,
        (cl_context context, cl_uint count, const cl_device_id *devices, const size_t *sizes,
         const unsigned char **binaries, cl_int *codes, cl_int *code),
        (context, count, devices, sizes, binaries, codes, code))
CREATOR(clCreateKernel, cl_kernel,
        (cl_program program, const char *name, cl_int *code),
        (program, name, code))
// clang-format on

COUNTER(clRetainContext, cl_context, 1)
COUNTER(clRetainCommandQueue, cl_command_queue, 1)
COUNTER(clReleaseContext, cl_context, -1)
COUNTER(clReleaseCommandQueue, cl_command_queue, -1)
COUNTER(clReleaseMemObject, cl_mem, -1)
COUNTER(clReleaseProgram, cl_program, -1)
COUNTER(clReleaseKernel, cl_kernel, -1)

#define ENTRY(name)                                                                                \
    { #name, &real_##name, (void *)spy_##name }

void *__real_dlsym(void *library, const char *name);

void *__wrap_dlsym(void *library, const char *name) {
    static const struct {
        const char *name;
        void *real, *stand_in;
    } entries[] = {
        ENTRY(clCreateContext),           ENTRY(clCreateCommandQueue),      ENTRY(clCreateBuffer),
        ENTRY(clCreateProgramWithSource), ENTRY(clCreateProgramWithBinary), ENTRY(clCreateKernel),
        ENTRY(clRetainContext),           ENTRY(clRetainCommandQueue),      ENTRY(clReleaseContext),
        ENTRY(clReleaseCommandQueue),     ENTRY(clReleaseMemObject),        ENTRY(clReleaseProgram),
        ENTRY(clReleaseKernel),
    };
    void *found = __real_dlsym(library, name);
    for (size_t k = 0; found && k < sizeof entries / sizeof *entries; k++) {
        if (strcmp(name, entries[k].name) != 0) continue;
        memcpy(entries[k].real, &found, sizeof found);
        return entries[k].stand_in;
    }
    return found;
}
