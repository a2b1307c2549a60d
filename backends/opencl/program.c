/* Building OpenCL programs and launching their kernels. */
#include "opencl.h"

#include "search_path.h"

#include <signal.h>
#include <stdlib.h>

static backend_status report_build_log(opencl_device *device, cl_program program) {
    size_t size = 0;
    opencl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return failure_set(BACKEND_MEMORY, "out of memory");
    opencl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    failure_set(BACKEND_COMPILE, "the OpenCL compiler says:\n%s", log);
    free(log);
    return BACKEND_COMPILE;
}

/* Takes over `program`. */
static backend_status build(opencl_device *device, cl_program program, backend_program **result) {
    cl_int code = opencl.BuildProgram(program, 1, &device->id, device->build_options, NULL, NULL);
    backend_status status = code == CL_BUILD_PROGRAM_FAILURE ? report_build_log(device, program)
                                                             : opencl_check(code, "clBuildProgram");
    if (status)
        opencl.ReleaseProgram(program);
    else
        *result = (backend_program *)program;
    opencl_finish_at_exit();
    return status;
}

/* PoCL 3.1 aborts the process if it cannot start the linker, or wait for it. Where the system has
 * none, PoCL has brought its own. */
static backend_status check_linker(void) {
    struct sigaction children;
    char file[PATH_MAX];
    sigaction(SIGCHLD, NULL, &children);
    if (children.sa_handler == SIG_IGN || children.sa_flags & SA_NOCLDWAIT)
        return failure_set(BACKEND_UNSUPPORTED,
                           "PoCL cannot wait for its linker while this process ignores SIGCHLD");
    if (!search_path(getenv("PATH"), "ld", file) && search_path(SYSTEM_SEARCH_PATH, "ld", file))
        return failure_set(BACKEND_UNSUPPORTED,
                           "PoCL cannot find its linker, %s; add that folder to PATH", file);
    return BACKEND_OK;
}

backend_status opencl_load(backend_device *base, backend_binary binary, backend_program **result) {
    opencl_device *device = (opencl_device *)base;
    const unsigned char *bytes = binary.bytes;
    cl_int code;
    cl_program program = opencl.CreateProgramWithBinary(device->context, 1, &device->id,
                                                        &binary.size, &bytes, NULL, &code);
    return code ? opencl_check(code, "clCreateProgramWithBinary") : build(device, program, result);
}

/* A program has a binary for each device of its context; only ours is not empty. */
static bool fetch_binary(cl_program program, backend_binary *binary) {
    enum { MAX_DEVICES = 64 };
    size_t sizes[MAX_DEVICES] = {0}, filled = 0, ours = 0;
    void *binaries[MAX_DEVICES] = {0};
    opencl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &filled);
    while (ours < MAX_DEVICES && !sizes[ours]) ours++;
    if (ours == MAX_DEVICES || !(binary->bytes = binaries[ours] = malloc(sizes[ours])) ||
        opencl.GetProgramInfo(program, CL_PROGRAM_BINARIES, filled, binaries, NULL))
        return false;
    binary->size = sizes[ours];
    return true;
}

backend_status opencl_compile(backend_device *base, const char *source, bool is_wanted,
                              backend_binary *binary, backend_program **result) {
    opencl_device *device = (opencl_device *)base;
    backend_status status = device->starts_linker ? check_linker() : BACKEND_OK;
    if (status) return status;
    cl_int code;
    cl_program program = opencl.CreateProgramWithSource(device->context, 1, &source, NULL, &code);
    status =
        code ? opencl_check(code, "clCreateProgramWithSource") : build(device, program, result);
    /* PoCL would compile the kernels once more at their first launch, but not those of a binary. */
    if (!status && is_wanted && fetch_binary(program, binary) &&
        !opencl_load(base, *binary, result))
        opencl.ReleaseProgram(program);
    return status;
}

void opencl_program_free(backend_program *program) {
    opencl.ReleaseProgram((cl_program)program);
}

/* Where the width cannot be asked for, the compiler may have chosen another than the usual one. */
static backend_status check_sub_groups(opencl_device *device, cl_kernel kernel, size_t threads) {
    size_t expected = (size_t)device->warp_size, width = expected;
    if (expected > 1 && threads % expected == 0 && opencl.GetKernelSubGroupInfo)
        opencl.GetKernelSubGroupInfo(kernel, device->id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                     sizeof threads, &threads, sizeof width, &width, NULL);
    if (width == expected) return BACKEND_OK;
    return failure_set(BACKEND_UNSUPPORTED,
                       "the compiled kernel has sub-groups of %zu and is written for %zu; try a "
                       "block_size below that",
                       width, expected);
}

static backend_status check_limits(opencl_device *device, cl_kernel kernel, int threads) {
    size_t max_threads = 0;
    cl_ulong shared_bytes = 0;
    cl_int code = opencl.GetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                                sizeof max_threads, &max_threads, NULL);
    if (!code)
        code = opencl.GetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                             sizeof shared_bytes, &shared_bytes, NULL);
    if (code) return opencl_check(code, "clGetKernelWorkGroupInfo");
    if ((size_t)threads > max_threads)
        return failure_set(BACKEND_UNSUPPORTED,
                           "block_size=%d is more than the compiled kernel can have; try %zu",
                           threads, max_threads);
    if (shared_bytes > device->shared_bytes)
        return failure_set(BACKEND_UNSUPPORTED,
                           "the kernel needs %llu bytes of local memory and the device has %llu; "
                           "try a smaller block_size",
                           (unsigned long long)shared_bytes,
                           (unsigned long long)device->shared_bytes);
    return check_sub_groups(device, kernel, (size_t)threads);
}

backend_status opencl_kernel(backend_device *base, backend_program *program, const char *name,
                             int threads, size_t shared_bytes, backend_kernel **result) {
    (void)shared_bytes; /* OpenCL kernels declare their own. */
    cl_int code;
    cl_kernel kernel = opencl.CreateKernel((cl_program)program, name, &code);
    if (code) return opencl_check(code, "clCreateKernel");
    backend_status status = check_limits((opencl_device *)base, kernel, threads);
    if (status)
        opencl.ReleaseKernel(kernel);
    else
        *result = (backend_kernel *)kernel;
    return status;
}

void opencl_kernel_free(backend_kernel *kernel) {
    opencl.ReleaseKernel((cl_kernel)kernel);
}

backend_status opencl_launch(backend_device *base, backend_kernel *kernel, void *queue,
                             const backend_launch *launch) {
    opencl_device *device = (opencl_device *)base;
    backend_status status = opencl_check_queue(device, queue);
    for (cl_uint i = 0; !status && i < launch->argument_count; i++) {
        const backend_argument *argument = &launch->arguments[i];
        status = OPENCL_CALL(SetKernelArg, (cl_kernel)kernel, i, argument->size, argument->value);
    }
    if (status) return status;
    size_t threads = (size_t)launch->threads, all_threads = (size_t)launch->groups * threads;
    cl_event *timed = opencl_timer_event(device);
    status = OPENCL_CALL(EnqueueNDRangeKernel, queue, (cl_kernel)kernel, 1, NULL, &all_threads,
                         &threads, 0, NULL, timed);
    return status || timed ? status : OPENCL_CALL(Flush, queue);
}
