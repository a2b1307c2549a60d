/* The driver API for device memory. */
#include "objects.h"

#include <string.h>

typedef struct {
    object base;
    bool from_pool;
    int graphs; /* That hold it. */
} memory_object;

static CUresult allocate(CUdeviceptr *address, size_t bytes, bool from_pool) {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    memory_object *owner = object_create(OBJECT_MEMORY, sizeof *owner);
    const allocation *memory = owner ? heap_allocate(bytes, owner) : NULL;
    if (!memory) {
        if (owner) object_destroy(owner);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    owner->from_pool = from_pool;
    *address = memory->address;
    return CUDA_SUCCESS;
}

/* Memory of a graph stays until the graph goes. */
static CUresult release(CUdeviceptr address) {
    allocation *memory = heap_find(address);
    if (!memory || memory->address != address || !memory->owner) return CUDA_ERROR_INVALID_VALUE;
    if (((memory_object *)memory->owner)->graphs) return CUDA_SUCCESS;
    object_destroy(memory->owner);
    heap_free(memory);
    return CUDA_SUCCESS;
}

void memory_hold(CUdeviceptr address, int more_holders) {
    ((memory_object *)heap_find(address)->owner)->graphs += more_holders;
    release(address);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    CUresult result = driver_enter(NEEDS_NO_CAPTURE);
    return driver_leave(result ? result : allocate(address, bytes, false));
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
    CUresult result = driver_enter(NEEDS_HEALTH);
    if (!result) result = allocate(address, bytes, true);
    if (!result && stream_give_to_graph(stream, *address)) memory_hold(*address, 1);
    return driver_leave(result);
}

CUresult cuMemFree(CUdeviceptr address) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    if (!result && stream_spoil_unless_relaxed()) result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return driver_leave(result ? result : release(address));
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    (void)stream;
    CUresult result = driver_enter(NEEDS_CONTEXT);
    return driver_leave(result ? result : release(address));
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    CUresult result = driver_enter(NEEDS_CONTEXT);
    const object *owner = heap_bytes(address, 1) ? heap_find(address)->owner : NULL;
    if (!result && attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        result = CUDA_ERROR_NOT_SUPPORTED;
    if (!result && !(owner && context_reaches(owner->device))) result = CUDA_ERROR_INVALID_VALUE;
    if (!result) *(CUdeviceptr *)value = address;
    return driver_leave(result);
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
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)values[i] = 0; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
            *(int *)values[i] = owner ? owner->base.device : -2;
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
