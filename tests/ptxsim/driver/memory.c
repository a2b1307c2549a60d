/* The driver API for device memory. */
#include "objects.h"

#include <string.h>

typedef struct {
    object base;
    bool from_pool;
} memory_object;

static CUresult allocate(CUdeviceptr *address, size_t bytes, bool from_pool) {
    CUresult result = driver_enter(NEEDS_NO_CAPTURE);
    if (result || bytes == 0) return driver_leave(result ? result : CUDA_ERROR_INVALID_VALUE);
    memory_object *owner = object_create(OBJECT_MEMORY, sizeof *owner);
    const allocation *memory = owner ? heap_allocate(bytes, owner) : NULL;
    if (!memory) {
        if (owner) object_destroy(owner);
        return driver_leave(CUDA_ERROR_OUT_OF_MEMORY);
    }
    owner->from_pool = from_pool;
    *address = memory->address;
    return driver_leave(CUDA_SUCCESS);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    return allocate(address, bytes, false);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
    (void)stream;
    return allocate(address, bytes, true);
}

CUresult cuMemFree(CUdeviceptr address) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    allocation *memory = heap_find(address);
    if (!result && stream_spoil_captures()) result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!result && (!memory || memory->address != address || !memory->owner))
        result = CUDA_ERROR_INVALID_VALUE;
    if (result) return driver_leave(result);
    object_destroy(memory->owner);
    heap_free(memory);
    return driver_leave(CUDA_SUCCESS);
}

/* As on hardware, an unknown address is no error, and memory from a pool has no context. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address) {
    CUresult result = driver_enter(NEEDS_DRIVER);
    const allocation *memory = heap_bytes(address, 1) ? heap_find(address) : NULL;
    const memory_object *owner = memory ? memory->owner : NULL;
    for (unsigned i = 0; i < count && !result; i++) {
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_CONTEXT:
            *(CUcontext *)values[i] = owner && !owner->from_pool ? owner->base.context : NULL;
            break;
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)values[i] = memory ? CU_MEMORYTYPE_DEVICE : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            if (memory) *(CUdeviceptr *)values[i] = memory->address;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            if (memory) *(size_t *)values[i] = memory->size;
            break;
        default: result = CUDA_ERROR_NOT_SUPPORTED;
        }
    }
    return driver_leave(result);
}

static CUresult copy_with_host(CUdeviceptr address, const void *from, void *to, size_t bytes,
                               CUstream stream) {
    CUresult result = driver_enter(NEEDS_HEALTH);
    uint8_t *device = heap_bytes(address, bytes);
    if (!result) result = device ? stream_require_idle(stream) : CUDA_ERROR_INVALID_VALUE;
    if (!result) memcpy(to ? to : device, from ? from : device, bytes);
    return driver_leave(result);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return copy_with_host(to, from, NULL, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy_with_host(from, NULL, to, bytes, stream);
}

static CUresult submit(CUstream stream, work item) {
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (!result && (!heap_bytes(item.to, item.bytes) || !heap_bytes(item.from, item.bytes)))
        result = CUDA_ERROR_INVALID_VALUE;
    return driver_leave(result ? result : stream_submit(stream, item));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return submit(stream, (work){WORK_COPY, .to = to, .from = from, .bytes = bytes});
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    return submit(stream, (work){WORK_FILL, .to = to, .from = to, .bytes = bytes, .value = value});
}
