/* The driver API for modules and launches. It takes PTX and refuses machine code, as a driver does
 * when that is for another architecture. */
#include "finding.h"
#include "objects.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_WITHOUT_ASKING = 48 << 10 };

struct CUfunc_st {
    CUmodule module;
    const ptx_function *code;
    int max_shared_bytes;
};

struct CUmod_st {
    object base;
    ptx_module *ptx;
    struct CUfunc_st *functions;
};

static void unload(CUmodule module) {
    if (module->ptx) ptx_free(module->ptx);
    free(module->functions);
    object_destroy(module);
}

static CUresult load(CUmodule module, const char *text) {
    ptx_module *ptx = module->ptx = ptx_parse(text);
    if (!ptx) return CUDA_ERROR_INVALID_PTX;
    if (ptx->architecture > settings_read().architecture) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    module->functions = zeroed(ptx->function_count, sizeof *module->functions);
    for (size_t i = 0; i < ptx->function_count; i++)
        module->functions[i] =
            (struct CUfunc_st){module, &ptx->functions[i], SHARED_WITHOUT_ASKING};
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *loaded, const void *image) {
    CUresult result = driver_enter(NEEDS_NO_CAPTURE);
    if (result) return driver_leave(result);
    if (strncmp(image, "\177ELF", 4) == 0) return driver_leave(CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (!strstr(image, ".target")) return driver_leave(CUDA_ERROR_INVALID_IMAGE);
    CUmodule module = object_create(OBJECT_MODULE, sizeof *module);
    if (!module) return driver_leave(CUDA_ERROR_OUT_OF_MEMORY);
    result = load(module, image);
    if (result)
        unload(module);
    else
        *loaded = module;
    return driver_leave(result);
}

static CUresult enter_with_module(needs level, CUmodule module) {
    CUresult result = driver_enter(level);
    if (!result && (!object_is(module, OBJECT_MODULE) || module->base.context != context_current()))
        result = CUDA_ERROR_INVALID_HANDLE;
    return result;
}

static void report_early_unload(void *unused) {
    (void)unused;
    finding_raise(CUDA_ERROR_ILLEGAL_ADDRESS,
                  "a module is unloaded while its kernel may be running");
}

CUresult cuModuleUnload(CUmodule module) {
    CUresult result = enter_with_module(NEEDS_CONTEXT, module);
    if (!result && pending_in_module(module)) finding_catch(report_early_unload, NULL);
    if (!result) unload(module);
    return driver_leave(result);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CUresult result = enter_with_module(NEEDS_HEALTH, module);
    if (result) return driver_leave(result);
    for (size_t i = 0; i < module->ptx->function_count; i++) {
        const ptx_function *code = module->functions[i].code;
        if (!code->is_kernel || strcmp(code->name, name) != 0) continue;
        *function = &module->functions[i];
        return driver_leave(CUDA_SUCCESS);
    }
    return driver_leave(CUDA_ERROR_NOT_FOUND);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    CUresult result = enter_with_module(NEEDS_HEALTH, function->module);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = function->code->max_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = 0; break;
    default: result = CUDA_ERROR_NOT_SUPPORTED;
    }
    return driver_leave(result);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    CUresult result = enter_with_module(NEEDS_HEALTH, function->module);
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        result = CUDA_ERROR_NOT_SUPPORTED;
    if (value > settings_read().shared_per_block) result = CUDA_ERROR_INVALID_VALUE;
    if (!result) function->max_shared_bytes = value;
    return driver_leave(result);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    CUresult result = enter_with_module(NEEDS_HEALTH, function->module);
    const ptx_function *code = function->code;
    if (result) return driver_leave(result);
    if (extra || grid_y * grid_z * block_y * block_z != 1 || grid_x >= 1 << (SERIAL_BITS - 1))
        return driver_leave(CUDA_ERROR_NOT_SUPPORTED);
    if (grid_x == 0 || block_x == 0 || block_x > (unsigned)code->max_threads ||
        shared_bytes > (unsigned)function->max_shared_bytes)
        return driver_leave(CUDA_ERROR_INVALID_VALUE);

    uint8_t *packed = zeroed(code->argument_bytes, 1);
    for (size_t i = 0; i < code->parameter_count; i++)
        memcpy(packed + code->parameters[i].offset, arguments[i], code->parameters[i].size);
    launch job = {function->module->ptx,       code, packed, grid_x, block_x,
                  .shared_bytes = shared_bytes};
    return driver_leave(
        stream_submit(stream, (work){WORK_LAUNCH, .module = function->module, .launch = job}));
}
