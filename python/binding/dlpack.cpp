// Reads and makes DLPack tensors. Strides count elements here.
#include "binding.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace {

// Keeps the producer's memory for as long as it lives.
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

void bind_dlpack(nb::module_ &module) {
    nb::class_<Borrowed>(module, "Borrowed")
        .def(nb::init<nb::handle>())
        .def_ro("is_writable", &Borrowed::is_writable)
        .def_prop_ro("address", [](Borrowed &self) { return uintptr_t(self.array.data()); })
        .def_ro("code_and_bits", &Borrowed::code_and_bits)
        .def_ro("shape", &Borrowed::shape)
        .def_ro("strides", &Borrowed::strides);
    module.def("lend", lend);
}
