// What the parts of the extension module share.
#pragma once

#include <akscan.h>
#include <nanobind/nanobind.h>

// NumPy's C API, as far as NumPy 1.26 has it. module.cpp loads its table.
#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL akscan_numpy
#ifndef LOADS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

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

inline nb::object call_python(nb::handle function, std::initializer_list<PyObject *> given) {
    return owned(may_ask_for_gil(
        [&] { return PyObject_Vectorcall(function.ptr(), given.begin(), given.size(), nullptr); }));
}

// Calls the library, and lets other threads run meanwhile.
template <class Function, class... Arguments>
ak_status without_gil(Function function, Arguments... arguments) {
    PyThreadState *state = PyEval_SaveThread();
    ak_status status = function(arguments...);
    may_ask_for_gil([state] { PyEval_RestoreThread(state); });
    return status;
}

inline PyArrayObject *as_numpy(nb::handle array) {
    return reinterpret_cast<PyArrayObject *>(array.ptr());
}

// Owns one of the library's objects.
template <class Object, void (*release)(Object *)> struct Owner {
    Object *handle = nullptr;

    Owner() = default;
    Owner(const Owner &) = delete;
    ~Owner() {
        release(handle);
    }
};

using Device = Owner<ak_device, ak_device_close>; // The host's handle is null.
using Plan = Owner<ak_plan, ak_plan_destroy>;

// Throws Python's exception for that status, with the library's message. It needs the GIL.
void check(ak_status status);

void bind_devices(nb::module_ &module);
void bind_recipes(nb::module_ &module);
void bind_signatures(nb::module_ &module);
