/* What the files of the CUDA backend share. */
#ifndef AKSCAN_CUDA_DEVICE_H
#define AKSCAN_CUDA_DEVICE_H

#include "backend.h"
#include "declarations.h"

#include <stdatomic.h>

/* ---- driver.c ---- */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator, not an expression */
#define CUDA_DRIVER_POINTER(name, parameters) CUresult(*name) parameters;
typedef struct {
    CUDA_DRIVER_FUNCTIONS(CUDA_DRIVER_POINTER)
} cuda_functions;

/* Usable once cuda_driver_devices has returned more than zero. */
extern cuda_functions cuda;

/* Starts the driver and counts its devices. With none, failure_text() says why. */
int cuda_driver_devices(void);

/* The newest CUDA that the driver runs, such as 13000, without starting it; 0 if there is none. */
int cuda_driver_version(void);

/* BACKEND_OK, or a failure that names `call` and the driver's reason. */
backend_status cuda_check(CUresult result, const char *call);

/* ---- compiler.c ---- */

/* Of the NVRTC that serves an architecture: 1300 for 13.0, or 0 if there is none. */
int cuda_compiler_version(int architecture);

/* A report is the assembler's. */
typedef enum { CUDA_CUBIN, CUDA_PTX, CUDA_REPORT } cuda_product;

/* Compiles for an architecture such as 90; an older NVRTC gives PTX in place of a CUBIN. Code is
 * followed by that NVRTC's version, as an int. The image needs freeing after a failure too. */
backend_status cuda_run_compiler(int architecture, const char *source, cuda_product product,
                                 backend_binary *image);

/* ---- An open device ---- */

typedef struct cuda_mark cuda_mark;
typedef struct cuda_program cuda_program;

typedef struct {
    backend_device base;
    CUdevice handle;
    int ordinal;
    CUcontext context;
    bool adopted; /* The context and the stream are the caller's. */
    bool reaches_pageable_memory;
    atomic_bool refuses_cubin;
    int architecture;                /* 90 for sm_90. */
    int shared_bytes;                /* The most for one block. */
    CUevent timer_start, timer_stop; /* Made at the first timing. */
    cuda_mark *_Atomic marks;
    cuda_program *_Atomic kept; /* Freed, but not to be unloaded before the device closes. */
} cuda_device;

static inline cuda_device *cuda_device_of(backend_device *device) {
    return (cuda_device *)device;
}

/* A stretch of driver calls in a device's context. It restores the thread's own when it ends. */
typedef struct {
    backend_status status; /* Of entering; a scope that failed is left like any other. */
    bool pushed, relaxed;
    CUstreamCaptureMode callers_mode;
} cuda_scope;

/* Enough for what any capture allows, such as a launch. */
cuda_scope cuda_enter_to_enqueue(const cuda_device *device);
/* From here on, allocating, loading and waiting do not spoil a capture of some other stream. */
void cuda_relax(cuda_scope *scope);
/* Does both. */
cuda_scope cuda_enter(const cuda_device *device);
backend_status cuda_leave(cuda_scope scope); /* Returns scope.status. */

/* Runs a driver function unless the scope has failed already. */
#define CUDA_CALL(scope, function, ...)                                                            \
    ((scope).status =                                                                              \
         (scope).status ? (scope).status : cuda_check(cuda.function(__VA_ARGS__), #function))

/* Fills in all that the driver says of `device->handle`. */
backend_status cuda_describe(cuda_device *device);

/* These run within a scope. Waiting fails if the device's own stream is being captured. */
void cuda_mark_launch(cuda_device *device, cuda_scope *scope, CUstream stream);
bool cuda_await_launches(cuda_device *device);
void cuda_free_marks(cuda_device *device);
void cuda_unload_kept(cuda_device *device);

/* ---- Entries of the vtable that other files than device.c define: cuda_alloc and so on ---- */

// clang-format off
#define CUDA_ENTRIES(X) \
    X(alloc) X(free) X(queue_alloc) X(queue_free) X(locate) X(copy) X(zero) /* memory.c */ \
    X(compile) X(load) X(program_free) X(kernel) X(kernel_free) X(launch)   /* program.c */ \
    X(is_capturing)                                                         /* streams.c */
// clang-format on
#define CUDA_DECLARE_ENTRY(entry) __typeof__(*backend_cuda.entry) cuda_##entry;
CUDA_ENTRIES(CUDA_DECLARE_ENTRY)

#endif
