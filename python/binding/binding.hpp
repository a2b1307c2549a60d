// What the parts of the extension module share.
#pragma once

#include <akscan.h>
#include <nanobind/nanobind.h>

#include <unistd.h>

namespace nb = nanobind;

// Before 3.14, a Python that is ending unwinds any daemon thread that asks for the GIL, and C++
// aborts when that reaches a destructor. So the thread waits for the end, as it does since.
template <class Function> auto may_ask_for_gil(Function function) noexcept {
    try {
        return function();
    } catch (...) {
        for (;;) pause();
    }
}

// Takes over what a function of Python's C API gave, or throws its error.
inline nb::object owned(PyObject *result) {
    if (!result) throw nb::python_error();
    return nb::steal(result);
}

inline nb::object call_python(nb::handle function, PyObject *const *arguments, size_t count) {
    return owned(may_ask_for_gil(
        [&] { return PyObject_Vectorcall(function.ptr(), arguments, count, nullptr); }));
}

inline nb::object call_python(nb::handle function, std::initializer_list<PyObject *> arguments) {
    return call_python(function, arguments.begin(), arguments.size());
}

// Lets other threads run for as long as it lives.
class ReleasedGil {
    PyThreadState *state = PyEval_SaveThread();

  public:
    ReleasedGil() = default;
    ReleasedGil(const ReleasedGil &) = delete;
    ~ReleasedGil() {
        may_ask_for_gil([this] { PyEval_RestoreThread(state); });
    }
};

using without_gil = nb::call_guard<ReleasedGil>;

// Owns an ak_device. The host's handle is null.
struct Device {
    ak_device *handle = nullptr;

    Device() = default;
    Device(const Device &) = delete;
    ~Device() {
        ak_device_close(handle);
    }
};

// Throws what Python will see as the exception for that status, with the library's message.
void check(ak_status status);

void bind_devices(nb::module_ &module);
void bind_dlpack(nb::module_ &module);
void bind_recipes(nb::module_ &module);
void bind_signatures(nb::module_ &module);
