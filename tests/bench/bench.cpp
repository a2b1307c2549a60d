// The device and its buffers.
#include "bench.hpp"

#include <CL/cl.h>
#include <stdexcept>

void check(ak_status status) {
    if (status) throw std::runtime_error(ak_error());
}

void require(bool condition, const std::string &failure) {
    if (!condition) throw std::runtime_error(failure);
}

static bool is_opencl_cpu(ak_device *device) {
    if (std::string(ak_device_get(device, "backend")) != "opencl") return false;
    cl_device_id id = nullptr;
    cl_device_type type = 0;
    clGetCommandQueueInfo(static_cast<cl_command_queue>(ak_device_queue(device)), CL_QUEUE_DEVICE,
                          sizeof id, &id, nullptr);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    return type & CL_DEVICE_TYPE_CPU;
}

Bench::Bench(const std::string &device_name, const char *named_algorithm, int round_count)
    : algorithm(named_algorithm), rounds(round_count) {
    check(ak_device_open(device_name.c_str(), &device));
    if (on_host() || is_opencl_cpu(device)) return;
    ak_device_close(device);
    throw std::runtime_error(device_name + " is not a CPU device; try aktune bench");
}

Bench::~Bench() {
    for (void *data : buffers)
        if (data) ak_free(device, data);
    ak_device_close(device);
}

void *Bench::buffer(Slot slot, size_t bytes) {
    if (bytes > sizes[slot]) {
        if (buffers[slot]) ak_free(device, buffers[slot]);
        buffers[slot] = nullptr;
        sizes[slot] = 0;
        check(ak_alloc(device, bytes, &buffers[slot]));
        sizes[slot] = bytes;
    }
    return buffers[slot];
}

ak_array Bench::view(Slot slot, ak_type type, const std::vector<int64_t> &shape, int64_t offset) {
    size_t bytes = ak_type_size(type);
    for (int64_t extent : shape) bytes *= static_cast<size_t>(extent);
    void *data = buffer(slot, bytes + static_cast<size_t>(offset));
    ak_array array = ak_dense(device, type, data, static_cast<int32_t>(shape.size()), shape.data());
    array.offset = offset;
    return array;
}

ak_array Bench::upload(Slot slot, ak_type type, const std::vector<int64_t> &shape,
                       const void *values, int64_t offset) {
    ak_array to = view(slot, type, shape, offset);
    ak_array from = ak_dense(nullptr, type, values, to.rank, to.shape);
    check(ak_copy(&to, &from));
    return to;
}

void Bench::with_memory(size_t bytes, const std::function<void(char *, const char *)> &use) {
    require(bytes <= sizes[SRC] && bytes <= sizes[DST], "the yardstick outgrows its buffers");
    if (on_host()) return use(static_cast<char *>(buffers[DST]), static_cast<char *>(buffers[SRC]));

    auto *queue = static_cast<cl_command_queue>(ak_device_queue(device));
    void *mapped[SLOT_COUNT] = {};
    for (Slot slot : {SRC, DST}) {
        mapped[slot] = clEnqueueMapBuffer(queue, static_cast<cl_mem>(buffers[slot]), CL_TRUE,
                                          slot == SRC ? CL_MAP_READ : CL_MAP_WRITE, 0, bytes, 0,
                                          nullptr, nullptr, nullptr);
        require(mapped[slot], "a buffer cannot be mapped");
    }
    use(static_cast<char *>(mapped[DST]), static_cast<char *>(mapped[SRC]));
    for (Slot slot : {SRC, DST})
        clEnqueueUnmapMemObject(queue, static_cast<cl_mem>(buffers[slot]), mapped[slot], 0, nullptr,
                                nullptr);
    clFinish(queue);
}

ak_options Bench::options() const {
    ak_options chosen = ak_defaults();
    chosen.algorithm = algorithm;
    return chosen;
}
