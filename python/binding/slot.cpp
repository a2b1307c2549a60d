// Reads where an array lies.
#include "slot.hpp"

#include <algorithm>
#include <string>

namespace {

enum Field { OWNER, ADDRESS, KIND, SHAPE, STRIDES, STRIDE_UNIT, ITEMSIZE, OFFSET, FIELD_COUNT };

int checked_rank(Py_ssize_t rank) {
    if (rank <= AK_MAX_RANK) return int(rank);
    throw nb::value_error(("an array has " + std::to_string(rank) + " axes; at most " +
                           std::to_string(AK_MAX_RANK) + " will do")
                              .c_str());
}

int64_t whole(nb::handle tuple, size_t index) {
    return nb::cast<int64_t>(nb::handle(item(tuple, index)));
}

// The addresses from the lowest byte to past the highest; none if there is no element.
std::pair<intptr_t, intptr_t> span_of(const Slot &slot) {
    intptr_t low = intptr_t(slot.data) + slot.offset, high = low + slot.itemsize;
    for (int axis = 0; axis < slot.rank; axis++) {
        if (!slot.shape[axis]) return {0, 0};
        int64_t reach = (slot.shape[axis] - 1) * slot.strides[axis];
        (reach < 0 ? low : high) += reach;
    }
    return {low, high};
}

} // namespace

void Slot::hold_array(nb::object array) {
    if (PyArray_Check(array.ptr())) {
        PyArrayObject *own = as_numpy(value = std::move(array));
        data = PyArray_DATA(own), itemsize = PyArray_ITEMSIZE(own);
        is_writable = PyArray_ISWRITEABLE(own);
        rank = checked_rank(PyArray_NDIM(own));
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = PyArray_DIM(own, axis);
            strides[axis] = PyArray_STRIDE(own, axis);
        }
        kind = nb::borrow(reinterpret_cast<PyObject *>(PyArray_DESCR(own)));
        return;
    }

    Py_ssize_t field_count = PyTuple_Size(array.ptr());
    value = nb::borrow(item(array, OWNER));
    data = reinterpret_cast<void *>(nb::cast<uintptr_t>(nb::handle(item(array, ADDRESS))));
    if (field_count <= KIND) return;

    nb::handle extents = item(array, SHAPE), steps = item(array, STRIDES);
    int64_t unit = whole(array, STRIDE_UNIT);
    rank = checked_rank(PyTuple_Size(extents.ptr()));
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = whole(extents, axis);
        strides[axis] = unit * whole(steps, axis);
    }
    itemsize = whole(array, ITEMSIZE);
    is_handle = field_count == FIELD_COUNT;
    if (is_handle) offset = whole(array, OFFSET);
    kind = nb::borrow(item(array, KIND));
}

bool Slot::is_aligned() const {
    uint64_t bits = (is_handle ? 0 : uintptr_t(data)) | offset;
    for (int axis = 0; axis < rank; axis++)
        if (shape[axis] > 1) bits |= strides[axis];
    return !(bits & (std::min<int64_t>(itemsize & -itemsize, 8) - 1));
}

Slot::Meeting Slot::meets(const Slot &other) const {
    if (!data || !other.data || is_handle != other.is_handle) return APART;
    if (is_handle && data != other.data) return APART;
    auto [low, high] = span_of(*this);
    auto [other_low, other_high] = span_of(other);
    if (high <= other_low || other_high <= low) return APART;
    bool is_same = low == other_low && high == other_high && rank == other.rank &&
                   std::equal(shape, shape + rank, other.shape) &&
                   std::equal(strides, strides + rank, other.strides);
    return is_same ? SAME_VIEW : MAY_OVERLAP;
}
