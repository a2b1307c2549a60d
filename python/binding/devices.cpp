// Devices, memory on them, and its exchange with other frameworks.
#include "binding.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <sys/mman.h>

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

// Keeps a DLPack producer's memory for as long as it lives. Strides count elements here.
struct Borrowed {
    nb::ndarray<nb::ro> array;
    bool is_writable;
    std::vector<int64_t> shape, strides;
    std::pair<uint8_t, uint8_t> code_and_bits;

    explicit Borrowed(nb::handle capsule) {
        nb::ndarray<> writable;
        is_writable = nb::try_cast(capsule, writable, false);
        if (is_writable)
            array = nb::ndarray<nb::ro>(writable);
        else if (!nb::try_cast(capsule, array, false))
            throw nb::type_error("__dlpack__ gave something other than a DLPack capsule");
        if (array.dtype().lanes != 1)
            throw nb::type_error("DLPack's vector types are not supported");
        shape.assign(array.shape_ptr(), array.shape_ptr() + array.ndim());
        strides.assign(array.stride_ptr(), array.stride_ptr() + array.ndim());
        code_and_bits = {array.dtype().code, array.dtype().bits};
    }
};

// A dense array with __dlpack__, which keeps `owner` alive.
nb::ndarray<nb::array_api> lend(nb::handle owner, uintptr_t address,
                                const std::vector<size_t> &shape,
                                std::pair<uint8_t, uint8_t> code_and_bits,
                                std::pair<int, int> device) {
    nb::dlpack::dtype type{code_and_bits.first, code_and_bits.second, 1};
    void *data = reinterpret_cast<void *>(address);
    return {data, shape.size(), shape.data(), owner, nullptr, type, device.first, device.second};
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

    nb::class_<Borrowed>(module, "Borrowed")
        .def(nb::init<nb::handle>())
        .def_ro("is_writable", &Borrowed::is_writable)
        .def_prop_ro("address", [](Borrowed &self) { return uintptr_t(self.array.data()); })
        .def_ro("code_and_bits", &Borrowed::code_and_bits)
        .def_ro("shape", &Borrowed::shape)
        .def_ro("strides", &Borrowed::strides);
    module.def("lend", lend);
}
