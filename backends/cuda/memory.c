/* CUDA device memory: allocating, locating, copying and clearing it. */
#include "device.h"

#include <sys/uio.h>
#include <unistd.h>

static CUdeviceptr device_address(backend_memory memory) {
    return (uintptr_t)memory.data + (uint64_t)memory.offset;
}

static void *host_address(backend_memory memory) {
    return (char *)memory.data + memory.offset;
}

backend_status cuda_alloc(backend_device *device, size_t bytes, void **data) {
    CUdeviceptr address = 0;
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    if (CUDA_CALL(scope, cuMemAlloc_v2, &address, bytes) == BACKEND_MEMORY)
        failure_set(BACKEND_MEMORY, "%s is out of memory for %zu bytes", device->name, bytes);
    *data = (void *)(uintptr_t)address;
    return cuda_leave(scope);
}

void cuda_free(backend_device *device, void *data) {
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    if (!scope.status) {
        cuda.cuStreamSynchronize(device->queue); /* cuMemFree does not promise to wait. */
        cuda.cuMemFree_v2((uintptr_t)data);
    }
    cuda_leave(scope);
}

backend_status cuda_queue_alloc(backend_device *device, void *queue, size_t bytes, void **data) {
    CUdeviceptr address = 0;
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    CUDA_CALL(scope, cuMemAllocAsync, &address, bytes, queue);
    *data = (void *)(uintptr_t)address;
    return cuda_leave(scope);
}

backend_status cuda_queue_free(backend_device *device, void *queue, void *data) {
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    CUDA_CALL(scope, cuMemFreeAsync, (uintptr_t)data, queue);
    return cuda_leave(scope);
}

/* Another GPU's memory is open to kernels only where peer access is possible and enabled. */
static backend_status check_reach(const cuda_device *device, void *data, int ordinal) {
    CUdevice owner;
    if (cuda.cuDeviceGet(&owner, ordinal)) return BACKEND_OK;
    int can_access = 0;
    CUdeviceptr seen;
    cuda.cuDeviceCanAccessPeer(&can_access, device->handle, owner);
    if (can_access &&
        !cuda.cuPointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (uintptr_t)data))
        return BACKEND_OK;
    return failure_set(BACKEND_ARGUMENT,
                       "%p is memory of another GPU, cuda:%d; use that device, %scopy it over",
                       data, ordinal, can_access ? "enable peer access, or " : "or ");
}

/* The driver knows neither plain host memory nor, until its graph runs, what a captured
 * cudaMallocAsync returned. Only the first can be read here; the kernel tries, so nothing faults.
 */
static bool host_can_read(void *address) {
    char byte;
    struct iovec to = {&byte, 1}, from = {address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

backend_status cuda_locate(backend_device *base, void *data, backend_place *place) {
    cuda_device *device = cuda_device_of(base);
    CUcontext owner = NULL;
    unsigned type = 0, is_managed = 0;
    int ordinal = 0;
    CUdeviceptr begin = 0;
    size_t size = 0;
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&owner, &type, &begin, &size, &is_managed, &ordinal};
    uint64_t address = (uintptr_t)data;

    /* Addressing is unified: every device pointer lies in one space, and asking about one
     * needs no context. */
    *place = (backend_place){.space = &backend_cuda, .address = address, .end = UINT64_MAX};
    if (cuda.cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values, address))
        return BACKEND_OK;
    if (type == CU_MEMORYTYPE_DEVICE && !is_managed && ordinal != device->ordinal) {
        cuda_scope scope = cuda_enter(device);
        if (!scope.status) scope.status = check_reach(device, data, ordinal);
        if (cuda_leave(scope)) return scope.status;
    }

    if (type == 0 && !device->reaches_pageable_memory && host_can_read(data))
        return failure_set(BACKEND_ARGUMENT,
                           "%p is host memory, which %s cannot reach; copy it to memory from "
                           "ak_alloc or cudaMalloc",
                           data, base->name);
    /* Only a context's own allocation ends where its range does. Memory from a pool or a mapping
     * has no owner, and like registered host memory it may go on in the next range. */
    if (type == CU_MEMORYTYPE_DEVICE && owner && address - begin < size) {
        place->begin = begin;
        place->end = begin + size;
    }
    return BACKEND_OK;
}

backend_status cuda_copy(backend_device *device, void *queue, backend_memory to,
                         backend_memory from, size_t bytes) {
    cuda_scope scope = cuda_enter(cuda_device_of(device));
    if (to.on_host)
        CUDA_CALL(scope, cuMemcpyDtoHAsync_v2, host_address(to), device_address(from), bytes,
                  queue);
    else if (from.on_host)
        CUDA_CALL(scope, cuMemcpyHtoDAsync_v2, device_address(to), host_address(from), bytes,
                  queue);
    else
        CUDA_CALL(scope, cuMemcpyDtoDAsync_v2, device_address(to), device_address(from), bytes,
                  queue);
    if (to.on_host || from.on_host) CUDA_CALL(scope, cuStreamSynchronize, queue);
    return cuda_leave(scope);
}

backend_status cuda_zero(backend_device *device, void *queue, backend_memory to, size_t bytes) {
    cuda_scope scope = cuda_enter_to_enqueue(cuda_device_of(device));
    CUDA_CALL(scope, cuMemsetD8Async, device_address(to), 0, bytes, queue);
    return cuda_leave(scope);
}
