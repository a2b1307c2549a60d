// What a call knows of each of its arrays, and of each value that a step has given.
#pragma once

#include "binding.hpp"

#include <memory_resource>
#include <vector>

struct Slot {
    nb::object given; // The argument as the caller gave it.
    nb::object value; // Of an array, what keeps its memory alive.
    nb::object kind;  // NumPy's dtype, the kind in a record, or None for a number.
    size_t parameter; // Of an operand: which of the function's it was given as.

    void *data = nullptr;
    int64_t offset = 0, itemsize = 0;
    int rank = 0;
    bool is_handle = false; // Whether `data` only names a buffer, as OpenCL's does.
    bool is_writable = true;
    // Its measures; strides count bytes. A value that is a whole number is the first extent.
    int64_t shape[AK_MAX_RANK], strides[AK_MAX_RANK];

    explicit Slot(nb::handle argument = {}, size_t place = 0)
        : given(nb::borrow(argument)), parameter(place) {}

    // Takes a NumPy array, or a record as _recipe.py describes it.
    void hold_array(nb::object array);

    // Whether its elements are aligned for any type of their size.
    bool is_aligned() const;

    enum Meeting : char { APART, SAME_VIEW, MAY_OVERLAP };
    Meeting meets(const Slot &other) const;
};

using Slots = std::pmr::vector<Slot>;

// Takes the steps of a recipe, each of which adds a slot, and gives its result.
nb::object follow(nb::handle recipe, Slots &slots);

// Borrowed from a tuple.
inline PyObject *item(nb::handle tuple, size_t index) {
    PyObject *found = PyTuple_GetItem(tuple.ptr(), Py_ssize_t(index));
    if (!found) throw nb::python_error();
    return found;
}
