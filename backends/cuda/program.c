/* CUDA modules and their kernels: loading compiled code and launching it. */
#include "device.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_WITHOUT_ASKING = 48 << 10 };

struct cuda_program {
    cuda_device *device;
    CUmodule module;
    bool was_launched, was_captured;
    cuda_program *next_kept;
};

typedef struct {
    cuda_program *program;
    CUfunction function;
    unsigned shared_bytes;
    atomic_bool has_run;
} cuda_function;

/* `result` gets the driver's own verdict, if it gives one. */
static backend_status load_image(cuda_device *device, backend_binary image, CUresult *result,
                                 backend_program **loaded) {
    cuda_program *program = malloc(sizeof *program);
    if (!program) return failure_set(BACKEND_MEMORY, "out of memory for a CUDA program");
    *program = (cuda_program){.device = device};
    cuda_scope scope = cuda_enter(device);
    if (!scope.status) {
        *result = cuda.cuModuleLoadData(&program->module, image.bytes);
        scope.status = cuda_check(*result, "cuModuleLoadData");
    }
    if (scope.status)
        free(program);
    else
        *loaded = (backend_program *)program;
    return cuda_leave(scope);
}

/* Machine code comes first, because a driver refuses PTX from any NVRTC newer than itself. */
backend_status cuda_compile(backend_device *base, const char *source, bool is_wanted,
                            backend_binary *image, backend_program **program) {
    cuda_device *device = cuda_device_of(base);
    cuda_product product = device->refuses_cubin ? CUDA_PTX : CUDA_CUBIN;
    CUresult result = CUDA_SUCCESS;
    backend_status status = cuda_run_compiler(device->architecture, source, product, image);
    if (!status) status = load_image(device, *image, &result, program);
    if (product == CUDA_CUBIN &&
        (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE)) {
        device->refuses_cubin = true;
        free(image->bytes);
        return cuda_compile(base, source, is_wanted, image, program);
    }
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return failure_set(BACKEND_UNSUPPORTED,
                           "%s is too new for the driver (%s); update the driver, or install the "
                           "NVRTC of that CUDA release",
                           cuda_compiler(), base->driver);
    return status;
}

/* Another NVRTC's work will do only where there is none to make it anew. */
backend_status cuda_load(backend_device *base, backend_binary image, backend_program **program) {
    cuda_device *device = cuda_device_of(base);
    int made_by = 0, version = cuda_compiler_version(device->architecture);
    if (image.size > sizeof made_by)
        memcpy(&made_by, (char *)image.bytes + image.size - sizeof made_by, sizeof made_by);
    if (!made_by || (version && made_by != version))
        return failure_set(BACKEND_UNSUPPORTED, "the cached program is from another NVRTC");
    return load_image(device, image, &(CUresult){0}, program);
}

/* A graph may run its kernels at any later time. */
void cuda_program_free(backend_program *handle) {
    cuda_program *program = (cuda_program *)handle;
    cuda_device *device = program->device;
    cuda_scope scope = cuda_enter(device);
    if (scope.status || program->was_captured ||
        (program->was_launched && !cuda_await_launches(device))) {
        program->next_kept = device->kept;
        while (!atomic_compare_exchange_weak(&device->kept, &program->next_kept, program)) continue;
    } else {
        cuda.cuModuleUnload(program->module);
        free(program);
    }
    cuda_leave(scope);
}

void cuda_unload_kept(cuda_device *device) {
    for (cuda_program *program = device->kept, *next; program; program = next) {
        next = program->next_kept;
        cuda.cuModuleUnload(program->module);
        free(program);
    }
}

static backend_status fit_function(const cuda_device *device, CUmodule module, const char *name,
                                   int threads, size_t shared_bytes, CUfunction *function) {
    int max_threads = 0, static_bytes = 0;
    cuda_scope scope = cuda_enter(device);
    CUDA_CALL(scope, cuModuleGetFunction, function, module, name);
    CUDA_CALL(scope, cuFuncGetAttribute, &max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
              *function);
    CUDA_CALL(scope, cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
              *function);
    int max_bytes = device->shared_bytes - static_bytes;

    if (!scope.status && threads > max_threads)
        scope.status = failure_set(
            BACKEND_UNSUPPORTED, "block_size=%d is more than the compiled kernel can have; try %d",
            threads, max_threads);
    if (!scope.status && shared_bytes > (size_t)max_bytes)
        scope.status = failure_set(BACKEND_UNSUPPORTED,
                                   "the kernel needs %zu bytes of shared memory and can have %d; "
                                   "try a smaller block_size",
                                   shared_bytes, max_bytes);
    /* The limit belongs to the function, which other kernels share, so it is raised to the top. */
    if (shared_bytes + (size_t)static_bytes > SHARED_WITHOUT_ASKING)
        CUDA_CALL(scope, cuFuncSetAttribute, *function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, max_bytes);
    return cuda_leave(scope);
}

backend_status cuda_kernel(backend_device *device, backend_program *handle, const char *name,
                           int threads, size_t shared_bytes, backend_kernel **created) {
    cuda_program *program = (cuda_program *)handle;
    CUfunction function = NULL;
    backend_status status = fit_function(cuda_device_of(device), program->module, name, threads,
                                         shared_bytes, &function);
    if (status) return status;
    cuda_function *kernel = malloc(sizeof *kernel);
    if (!kernel) return failure_set(BACKEND_MEMORY, "out of memory for a CUDA kernel");
    *kernel = (cuda_function){program, function, (unsigned)shared_bytes, false};
    *created = (backend_kernel *)kernel;
    return BACKEND_OK;
}

void cuda_kernel_free(backend_kernel *kernel) {
    free(kernel);
}

backend_status cuda_launch(backend_device *device, backend_kernel *handle, void *queue,
                           const backend_launch *launch) {
    cuda_function *kernel = (cuda_function *)handle;
    if (launch->groups > INT32_MAX)
        return failure_set(
            BACKEND_UNSUPPORTED,
            "a CUDA launch takes at most 2^31 - 1 blocks, not %lld; use larger tiles",
            (long long)launch->groups);
    void *arguments[launch->argument_count + 1];
    for (size_t i = 0; i < launch->argument_count; i++)
        arguments[i] = (void *)launch->arguments[i].value;

    cuda_program *program = kernel->program;
    program->was_launched = true;
    program->was_captured |= launch->is_captured;
    cuda_scope scope = cuda_enter_to_enqueue(cuda_device_of(device));
    /* The driver may load the function, or allocate its stack, only now. */
    if (!atomic_exchange(&kernel->has_run, true)) cuda_relax(&scope);
    CUDA_CALL(scope, cuLaunchKernel, kernel->function, (unsigned)launch->groups, 1, 1,
              (unsigned)launch->threads, 1, 1, kernel->shared_bytes, queue, arguments, NULL);
    if (!launch->is_captured) cuda_mark_launch(program->device, &scope, queue);
    return cuda_leave(scope);
}
