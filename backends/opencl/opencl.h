/* What the files of the OpenCL backend share. */
#ifndef AKSCAN_BACKENDS_OPENCL_H
#define AKSCAN_BACKENDS_OPENCL_H

#include "backend.h"

/* Only OpenCL 1.2 functions are called; the 3.0 header supplies the names of newer queries. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <sys/queue.h>

/* ---- loader.c ---- */

// clang-format off
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo)                                             \
    X(CreateContext) X(RetainContext) X(ReleaseContext)                                            \
    X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo)      \
    X(Flush) X(Finish)                                                                             \
    X(CreateBuffer) X(ReleaseMemObject) X(GetMemObjectInfo)                                        \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) X(EnqueueFillBuffer)           \
    X(EnqueueMapBuffer) X(EnqueueUnmapMemObject)                                                   \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram)        \
    X(GetProgramInfo) X(GetProgramBuildInfo)                                                       \
    X(CreateKernel) X(ReleaseKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg)                     \
    X(EnqueueNDRangeKernel) X(GetEventProfilingInfo) X(ReleaseEvent)
// clang-format on

/* Filled in once opencl_start has succeeded. */
extern struct opencl_functions {
#define OPENCL_DECLARE(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(OPENCL_DECLARE)
    OPENCL_DECLARE(GetKernelSubGroupInfo) /* Or NULL: it is from OpenCL 2.1. */
} opencl;

backend_status opencl_start(void);
extern cl_device_id opencl_devices[]; /* Those that opencl_count counts. */

/* BACKEND_OK for CL_SUCCESS; otherwise reports that `call` failed. */
backend_status opencl_check(cl_int code, const char *call);

#define OPENCL_CALL(function, ...) opencl_check(opencl.function(__VA_ARGS__), "cl" #function)

/* ---- device.c ---- */

typedef struct {
    bool has_events; /* The device's queue records the times of its commands. */
    bool is_running;
    double start;
    cl_event first, last;
} opencl_timer;

typedef struct opencl_device {
    backend_device base;
    cl_device_id id;
    cl_context context;
    cl_ulong shared_bytes, memory_bytes;
    char build_options[32]; /* Warnings are off because PoCL would print their count. */
    int warp_size;
    bool owns_queue;
    bool starts_linker; /* For each program, as PoCL does for a CPU. */
    opencl_timer timer;
    LIST_ENTRY(opencl_device) in_open_devices;
} opencl_device;

/* Refuses a queue that is out of order, or of another context or device. */
backend_status opencl_check_queue(opencl_device *device, cl_command_queue queue);

/* Makes sure that queued work is finished before the process tears the driver down. */
void opencl_finish_at_exit(void);

/* ---- timer.c ---- */

/* Where a command that is about to be queued should leave its event. NULL unless it is being timed.
 */
cl_event *opencl_timer_event(opencl_device *device);

/* ---- facts.c ---- */

/* Fills in all that the driver says of `device->id`. */
backend_status opencl_describe(opencl_device *device);

/* ---- Entries of the vtable that other files than device.c define: opencl_alloc and so on ---- */

// clang-format off
#define OPENCL_ENTRIES(X) \
    X(count)                                                              /* loader.c */ \
    X(alloc) X(free) X(wrap) X(locate) X(copy) X(zero)                    /* memory.c */ \
    X(compile) X(load) X(program_free) X(kernel) X(kernel_free) X(launch) /* program.c */ \
    X(timer_start) X(timer_stop)                                          /* timer.c */
// clang-format on
#define OPENCL_DECLARE_ENTRY(entry) __typeof__(*backend_opencl.entry) opencl_##entry;
OPENCL_ENTRIES(OPENCL_DECLARE_ENTRY)

#endif
