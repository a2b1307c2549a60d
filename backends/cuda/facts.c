/* Asks the driver what a device is and can do. */
#include "device.h"
#include "facts_text.h"

#include <stdio.h>

static int ask(const cuda_device *device, cuda_scope *scope, CUdevice_attribute attribute) {
    int value = 0;
    CUDA_CALL(*scope, cuDeviceGetAttribute, &value, attribute, device->handle);
    return value;
}

#define ATTRIBUTE(name) ask(device, &scope, CU_DEVICE_ATTRIBUTE_##name)

backend_status cuda_describe(cuda_device *device) {
    backend_device *base = &device->base;
    size_t memory_bytes = 0;
    cuda_scope scope = cuda_enter(device);
    CUDA_CALL(scope, cuDeviceTotalMem_v2, &memory_bytes, device->handle);
    CUDA_CALL(scope, cuDeviceGetName, base->name, sizeof base->name, device->handle);
    for (int ordinal = 0, count = cuda_driver_devices(); ordinal < count; ordinal++) {
        CUdevice handle = 0;
        if (!CUDA_CALL(scope, cuDeviceGet, &handle, ordinal) && handle == device->handle)
            device->ordinal = ordinal;
    }
    device->architecture =
        10 * ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) + ATTRIBUTE(COMPUTE_CAPABILITY_MINOR);
    device->shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    device->reaches_pageable_memory = ATTRIBUTE(PAGEABLE_MEMORY_ACCESS);
    base->compute_units = ATTRIBUTE(MULTIPROCESSOR_COUNT);
    // clang-format off
    base->facts = backend_facts_text(json_pack("{ss ss si si si si sI si si sb sb sb sb sb si si}",
        "backend", "cuda", "kind", "gpu",
        "compute_units", base->compute_units,
        "max_threads", ATTRIBUTE(MAX_THREADS_PER_BLOCK),
        "shared_bytes", device->shared_bytes,
        "cache_bytes", ATTRIBUTE(L2_CACHE_SIZE),
        "memory_bytes", (json_int_t)memory_bytes,
        "warp_size", 32, "vector_bytes", 16,
        "fp64", true, "forward_progress", true, "acquire_release", true,
        "async_copy", device->architecture >= 80,
        "bulk_copy", device->architecture >= 90,
        "threads_per_unit", ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        "shared_per_unit", ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)));
    // clang-format on
    if (cuda_leave(scope)) return scope.status;
    if (!base->facts)
        return failure_set(BACKEND_MEMORY, "out of memory for the facts of a CUDA device");
    /* The kernels rely on the memory model and the independent threads that came with Volta. */
    if (device->architecture < 70)
        return failure_set(BACKEND_UNSUPPORTED,
                           "%s is sm_%d, and the CUDA kernels need sm_70 or later; try OpenCL",
                           base->name, device->architecture);
    int version = cuda_driver_version();
    base->backend = &backend_cuda;
    base->is_gpu = true;
    snprintf(base->vendor, sizeof base->vendor, "NVIDIA");
    snprintf(base->architecture, sizeof base->architecture, "sm_%d", device->architecture);
    snprintf(base->driver, sizeof base->driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    return BACKEND_OK;
}
