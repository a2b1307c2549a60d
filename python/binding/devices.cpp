// Devices, and memory on them.
#include "binding.hpp"

#include <nanobind/stl/unique_ptr.h>

#include <sys/mman.h>

#include <memory>

namespace {

struct Memory {
    ak_device *device;
    void *data = nullptr;

    Memory(const Device &owner, size_t bytes) : device(owner.handle) {
        check(ak_alloc(device, bytes, &data));
    }
    Memory(const Memory &) = delete;
    ~Memory() {
        ak_free(device, data);
    }
};

std::unique_ptr<Device> open_device(const char *name) {
    auto device = std::make_unique<Device>();
    check(without_gil(ak_device_open, name, &device->handle));
    return device;
}

std::unique_ptr<Device> adopt_queue(const char *backend, uintptr_t queue) {
    auto device = std::make_unique<Device>();
    check(without_gil(ak_device_adopt, backend, reinterpret_cast<void *>(queue), &device->handle));
    return device;
}

void copy_bytes(const Device &to_device, uintptr_t to, const Device &from_device, uintptr_t from,
                int64_t count) {
    ak_array dst = ak_vector(to_device.handle, AK_U8, reinterpret_cast<void *>(to), count);
    ak_array src = ak_vector(from_device.handle, AK_U8, reinterpret_cast<void *>(from), count);
    check(without_gil(ak_copy, &dst, &src));
}

// Writing to new memory in small pages takes longer than the scan. NumPy asks for the same.
void prefer_huge_pages(uintptr_t address, size_t bytes) {
    constexpr uintptr_t page = 2 << 20;
    uintptr_t first = (address + page - 1) / page * page, end = (address + bytes) / page * page;
    if (first < end) madvise(reinterpret_cast<void *>(first), end - first, MADV_HUGEPAGE);
}

} // namespace

void bind_devices(nb::module_ &module) {
    nb::class_<Device>(module, "Device", nb::is_weak_referenceable())
        .def_static("open", open_device)
        .def_static("adopt", adopt_queue)
        .def_prop_ro("queue", [](Device &self) { return uintptr_t(ak_device_queue(self.handle)); })
        .def("get", [](Device &self, const char *key) { return ak_device_get(self.handle, key); })
        .def("sync", [](Device &self) { check(without_gil(ak_sync, self.handle)); })
        .def("set", [](Device &self, const char *key, const char *value) {
            check(without_gil(ak_device_set, self.handle, key, value));
        });

    nb::class_<Memory>(module, "Memory")
        .def(nb::init<const Device &, size_t>(), nb::keep_alive<1, 2>())
        .def_prop_ro("address", [](Memory &self) { return uintptr_t(self.data); });
    module.def("copy_bytes", copy_bytes);
    module.def("prefer_huge_pages", prefer_huge_pages);
}
