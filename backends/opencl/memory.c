/* OpenCL buffers. */
#include "opencl.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

#define QUERY(buffer, name, answer)                                                                \
    opencl.GetMemObjectInfo(buffer, name, sizeof(answer), &(answer), NULL)

static backend_status create_buffer(backend_device *base, cl_mem_flags flags, void *memory,
                                    size_t bytes, void **data) {
    opencl_device *device = (opencl_device *)base;
    if (bytes > device->memory_bytes)
        return failure_set(BACKEND_MEMORY, "%zu bytes are more than the %llu of a buffer on %s",
                           bytes, (unsigned long long)device->memory_bytes, base->name);
    cl_int code;
    cl_mem buffer =
        opencl.CreateBuffer(device->context, CL_MEM_READ_WRITE | flags, bytes, memory, &code);
    if (code == CL_OUT_OF_RESOURCES) code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (!code) *data = buffer;
    return opencl_check(code, "clCreateBuffer");
}

/* A CPU device's buffer is ordinary memory, and a scan of it gains a tenth from fewer TLB misses.
 * Its address is found on a queue of our own, so as not to wait for the caller's work. */
static void ask_for_huge_pages(opencl_device *device, cl_mem buffer, size_t bytes) {
    cl_command_queue queue = opencl.CreateCommandQueue(device->context, device->id, 0, NULL);
    if (!queue) return;
    char *memory = opencl.EnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                                           0, bytes, 0, NULL, NULL, NULL);
    if (memory) {
        size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
        opencl.EnqueueUnmapMemObject(queue, buffer, memory, 0, NULL, NULL);
        opencl.Finish(queue);
    }
    opencl.ReleaseCommandQueue(queue);
}

backend_status opencl_alloc(backend_device *device, size_t bytes, void **data) {
    backend_status status = create_buffer(device, 0, NULL, bytes, data);
    if (!status && !device->is_gpu && bytes >= 2 * HUGE_PAGE)
        ask_for_huge_pages((opencl_device *)device, *data, bytes);
    return status;
}

backend_status opencl_wrap(backend_device *device, void *memory, size_t bytes, void **data) {
    return create_buffer(device, CL_MEM_USE_HOST_PTR, memory, bytes, data);
}

void opencl_free(backend_device *device, void *data) {
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    QUERY(data, CL_MEM_FLAGS, flags);
    if (flags & CL_MEM_USE_HOST_PTR && !QUERY(data, CL_MEM_SIZE, bytes)) {
        /* Only a mapping obliges the driver to bring wrapped memory up to date. */
        void *mapping = opencl.EnqueueMapBuffer(device->queue, data, CL_FALSE, CL_MAP_READ, 0,
                                                bytes, 0, NULL, NULL, NULL);
        if (mapping) opencl.EnqueueUnmapMemObject(device->queue, data, mapping, 0, NULL, NULL);
        opencl.Finish(device->queue);
    }
    opencl.ReleaseMemObject(data);
}

backend_status opencl_locate(backend_device *device, void *data, backend_place *place) {
    size_t bytes = 0, origin = 0;
    cl_context context = NULL;
    cl_mem parent = NULL;
    cl_mem_flags flags = 0;
    cl_int code = QUERY(data, CL_MEM_SIZE, bytes);
    if (code) return opencl_check(code, "clGetMemObjectInfo");
    QUERY(data, CL_MEM_CONTEXT, context);
    if (context != ((opencl_device *)device)->context)
        return failure_set(BACKEND_ARGUMENT, "its cl_mem is of another context than its device");

    QUERY(data, CL_MEM_FLAGS, flags);
    place->bars_reading = flags & CL_MEM_WRITE_ONLY ? "CL_MEM_WRITE_ONLY" : NULL;
    place->bars_writing = flags & CL_MEM_READ_ONLY ? "CL_MEM_READ_ONLY" : NULL;

    QUERY(data, CL_MEM_ASSOCIATED_MEMOBJECT, parent);
    cl_mem whole = parent ? parent : data;
    if (parent) {
        QUERY(data, CL_MEM_OFFSET, origin);
        QUERY(parent, CL_MEM_FLAGS, flags);
    }
    void *host_memory = NULL;
    if (flags & CL_MEM_USE_HOST_PTR) QUERY(whole, CL_MEM_HOST_PTR, host_memory);

    place->space = host_memory ? NULL : whole;
    place->address = place->begin = (uintptr_t)host_memory + origin;
    place->end = place->begin + bytes;
    return BACKEND_OK;
}

backend_status opencl_copy(backend_device *device, void *queue, backend_memory to,
                           backend_memory from, size_t bytes) {
    if (to.on_host)
        return OPENCL_CALL(EnqueueReadBuffer, queue, from.data, CL_TRUE, (size_t)from.offset, bytes,
                           (char *)to.data + to.offset, 0, NULL, NULL);
    if (!from.on_host)
        return OPENCL_CALL(EnqueueCopyBuffer, queue, from.data, to.data, (size_t)from.offset,
                           (size_t)to.offset, bytes, 0, NULL,
                           opencl_timer_event((opencl_device *)device));
    return OPENCL_CALL(EnqueueWriteBuffer, queue, to.data, CL_TRUE, (size_t)to.offset, bytes,
                       (char *)from.data + from.offset, 0, NULL, NULL);
}

backend_status opencl_zero(backend_device *device, void *queue, backend_memory to, size_t bytes) {
    const cl_uchar zero = 0;
    backend_status status = opencl_check_queue((opencl_device *)device, queue);
    if (status) return status;
    return OPENCL_CALL(EnqueueFillBuffer, queue, to.data, &zero, sizeof zero, (size_t)to.offset,
                       bytes, 0, NULL, NULL);
}
