"""CuPy's arrays, on its current stream and with its memory pool."""

from typing import Any

import cupy

from .._recipe import Extent, Slot
from .._types import Array, Type
from .._view import Shape, View
from .base import LEGACY_STREAM, PLAIN, Framework, cuda_device, first_of, readers

#: A graph goes on writing to what was allocated in its capture, so that stays out of the pool.
_captured: list[Array] = []


def read(array: Array, name: str, is_first: bool = True) -> tuple[Any, ...]:
    kind = CuPy, array.device.id, array.dtype, PLAIN
    return array, array.data.ptr, kind, array.shape, array.strides, 1, array.dtype.itemsize


readers[cupy.ndarray] = read


class CuPy(Framework):
    device_at = staticmethod(cuda_device)

    def queue(self) -> Extent:
        return self.steps.apply(_current_stream, self.model).whole

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        return self.made_like(shape, type, like, _empty, self.model)

    def upload(self, view: View) -> View:
        return self.made(view.shape, view.type, _upload, self.model, view.slot)

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        return self.steps.apply(_first, vector.slot, length)


def _current_stream(model: Array) -> int:
    with model.device:
        return cupy.cuda.get_current_stream().ptr or LEGACY_STREAM


def _empty(model: Array, shape: Shape, order: list[int], type: Type) -> tuple[Any, ...]:
    with model.device:
        array = cupy.empty([shape[axis] for axis in order], type.layout)
        if cupy.cuda.get_current_stream().is_capturing():
            _captured.append(array)
    return read(array.transpose([*map(order.index, range(len(shape)))]) if shape else array, "")


def _upload(model: Array, values: Array) -> tuple[Array, int]:
    with model.device:
        raw = cupy.asarray(values.flatten().view("uint8"))
    return raw, raw.data.ptr


def _first(vector: Array, length: int) -> Array:
    with vector.device:
        return first_of(vector, length)
