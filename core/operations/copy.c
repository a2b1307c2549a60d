/* Not public: the plain copy and the plain read that aktune compares all else with. */
#include "error.h"
#include "plan/plan.h"
#include "workbench.h"

const operation operation_copy = {
    .id = -1,
    .name = "copy",
    .results = OPERAND_PER_ELEMENT,
    .decide_types = running_type_decide,
};

static ak_status copy_by_kernel(ak_device *device, bool streaming, void *to, void *from,
                                size_t bytes) {
    ak_type type = bytes % 4 ? AK_U8 : AK_U32;
    int64_t count = (int64_t)(bytes / ak_type_size(type));
    ak_array dst = ak_vector(device, type, to, count), src = ak_vector(device, type, from, count);
    return perform(&operation_copy, &dst, &src, AK_ADD,
                   AK_WITH(.algorithm = streaming ? "copy streaming=1" : "copy streaming=0"));
}

/* Way 0 is the driver's own, or one thread of the host; way 2 has streaming stores. */
ak_status workbench_copy(ak_device *handle, int way, void *to, void *from, size_t bytes) {
    ak_device *device;
    ak_status status = device_resolve(handle, &device);
    if (status || !bytes) return status;
    if (device_is_host(device)) {
        host_copy(to, from, bytes, way == 0 ? 1 : device->settings.threads, way == 2);
        return AK_OK;
    }
    if (way) return copy_by_kernel(device, way == 2, to, from, bytes);
    return error_from(device_backend(device)->copy(device->driver, device->driver->queue,
                                                   (backend_memory){.data = to},
                                                   (backend_memory){.data = from}, bytes));
}

void workbench_read(bool on_all_threads, const void *from, size_t bytes) {
    ak_device *host;
    if (!device_resolve(NULL, &host))
        host_read(from, bytes, on_all_threads ? host->settings.threads : 1);
}
