// NumPy's C API, as far as NumPy 1.26 has it. module.cpp loads its table.
#pragma once

#include "binding.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL akscan_numpy
#ifndef LOADS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

inline PyArrayObject *as_numpy(nb::handle array) {
    return reinterpret_cast<PyArrayObject *>(array.ptr());
}
