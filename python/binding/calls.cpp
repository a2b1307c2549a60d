// Arrays, the arguments of an operation, and the plan that runs it.
#include "binding.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace {

using Extents = std::vector<int64_t>;
using Text = std::optional<std::string>;

void make_array(ak_array *self, const Device &device, uintptr_t address, int64_t offset,
                ak_type type, const Extents &shape, const Extents &strides) {
    if (shape.size() > AK_MAX_RANK || strides.size() != shape.size())
        throw nb::value_error(("an array has " + std::to_string(shape.size()) + " axes; at most " +
                               std::to_string(AK_MAX_RANK) + " will do")
                                  .c_str());
    *self = ak_dense(device.handle, type, reinterpret_cast<void *>(address), int32_t(shape.size()),
                     shape.data());
    self->offset = offset;
    std::copy(strides.begin(), strides.end(), self->strides);
}

// Owns what an ak_options only points to.
struct Arguments : ak_options {
    std::optional<ak_array> dst;
    ak_array src{};
    std::vector<ak_array> extra_list, column_list, column_out_list;
    Text algorithm_text, map_text, store_text;

    Arguments() : ak_options(ak_defaults()) {}

    const ak_array *dst_or_null() const {
        return dst ? &*dst : nullptr;
    }

    ak_options options() const {
        ak_options whole = static_cast<const ak_options &>(*this);
        whole.algorithm = algorithm_text ? algorithm_text->c_str() : nullptr;
        whole.map = map_text ? map_text->c_str() : nullptr;
        whole.store = store_text ? store_text->c_str() : nullptr;
        whole.extra = extra_list.data();
        whole.extra_count = extra_list.size();
        whole.columns = column_list.data();
        whole.columns_out = column_out_list.data();
        whole.column_count = std::min(column_list.size(), column_out_list.size());
        return whole;
    }
};

struct Plan {
    ak_plan *handle = nullptr;

    Plan(int32_t operation, ak_op op, const Arguments &arguments) {
        ReleasedGil released;
        ak_options options = arguments.options();
        check(ak_plan_create(operation, arguments.dst_or_null(), &arguments.src, op, &options,
                             &handle));
    }
    Plan(const Plan &) = delete;
    ~Plan() {
        ak_plan_destroy(handle);
    }

    void run(const Arguments &arguments, uintptr_t queue) const {
        ak_options options = arguments.options();
        options.queue = reinterpret_cast<void *>(queue);
        check(ak_plan_run(handle, arguments.dst_or_null(), &arguments.src, &options));
    }
};

// Host memory, through the buffer protocol.
struct Buffer : Py_buffer {
    explicit Buffer(nb::handle array) {
        if (PyObject_GetBuffer(array.ptr(), this, PyBUF_STRIDES)) throw nb::python_error();
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        PyBuffer_Release(this);
    }

    ak_array view(ak_type type) const {
        ak_array result{};
        result.data = buf;
        result.type = type;
        result.rank = ndim;
        std::copy_n(shape, std::min(ndim, AK_MAX_RANK), result.shape);
        std::copy_n(strides, std::min(ndim, AK_MAX_RANK), result.strides);
        return result;
    }
};

// The short way for a plain scan. False, with nothing written, if the arrays need more care.
bool scan_buffers(nb::handle out, ak_type out_type, nb::handle x, ak_type x_type, ak_op op,
                  int axis, uint32_t flags) {
    Buffer to(out), from(x);
    if (to.readonly) return false;
    ak_array dst = to.view(out_type), src = from.view(x_type);
    ReleasedGil released;
    ak_status status;
    if (src.rank == 1 && !flags) {
        status = ak_scan(&dst, &src, op, nullptr);
    } else {
        ak_options options = ak_defaults();
        options.axis_mask = AK_AXIS(axis);
        options.flags = flags;
        status = ak_scan(&dst, &src, op, &options);
    }
    if (status == AK_ERR_ARGUMENT) return false;
    check(status);
    return true;
}

} // namespace

void bind_calls(nb::module_ &module) {
    nb::class_<ak_array>(module, "Array").def("__init__", make_array);

    nb::class_<Arguments>(module, "Arguments")
        .def(nb::init<>())
        .def_rw("dst", &Arguments::dst)
        .def_rw("src", &Arguments::src)
        .def_rw("flags", &Arguments::flags)
        .def_rw("axis_mask", &Arguments::axis_mask)
        .def_rw("acctype", &Arguments::acctype)
        .def_rw("algorithm", &Arguments::algorithm_text, nb::for_setter(nb::arg("text").none()))
        .def_rw("map", &Arguments::map_text, nb::for_setter(nb::arg("text").none()))
        .def_rw("store", &Arguments::store_text, nb::for_setter(nb::arg("text").none()))
        .def_rw("extra", &Arguments::extra_list)
        .def_rw("init", &Arguments::init)
        .def_rw("neutral", &Arguments::neutral)
        .def_rw("heads", &Arguments::heads)
        .def_rw("keys", &Arguments::keys)
        .def_rw("offsets", &Arguments::offsets)
        .def_rw("carry_in", &Arguments::carry_in)
        .def_rw("carry_out", &Arguments::carry_out)
        .def_rw("workspace", &Arguments::workspace)
        .def_rw("indices", &Arguments::indices)
        .def_rw("keys_out", &Arguments::keys_out)
        .def_rw("columns", &Arguments::column_list)
        .def_rw("columns_out", &Arguments::column_out_list);

    nb::class_<Plan>(module, "Plan")
        .def(nb::init<int32_t, ak_op, const Arguments &>())
        .def_prop_ro("workspace_bytes", [](Plan &self) { return ak_plan_workspace(self.handle); })
        .def("get", [](Plan &self, const char *key) { return ak_plan_get(self.handle, key); })
        .def("run", &Plan::run, without_gil());

    module.def("scan_buffers", scan_buffers);
    module.def("address_of", [](nb::handle array) { return uintptr_t(Buffer(array).buf); });
    module.def(
        "copy", [](const ak_array &dst, const ak_array &src) { check(ak_copy(&dst, &src)); },
        without_gil());
}
