"""CuPy's arrays, on its current stream and with its memory pool."""

from __future__ import annotations

from typing import Any

import cupy

from .._recipe import Extent, Slot, Steps
from .._types import Array, DType, Type
from .._view import Shape, View, dense_view
from .base import LEGACY_STREAM, PLAIN, Framework, Operand, cuda_device, is_worth_copying, readers


def read(array: Array, name: str, is_first: bool = True) -> tuple[Any, ...]:
    kind = CuPy, array.device.id, array.dtype, PLAIN
    return array, array.data.ptr, kind, array.shape, array.strides, 1, array.dtype.itemsize


readers[cupy.ndarray] = read


class CuPy(Framework):
    def __init__(self, steps: Steps, model: Slot, place: int) -> None:
        super().__init__(steps, model, place)
        self.device = cuda_device(place)

    def queue(self) -> Extent:
        return self.steps.apply(_current_stream, self.model).whole

    def view(self, array: Operand) -> View:
        return array.view_as_it_lies()

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        slot = self.steps.array(_empty, self.model, shape, type.layout)
        return dense_view(slot, self.device, type, shape)

    def upload(self, view: View) -> View:
        slot = self.steps.array(_upload, self.model, view.slot)
        return dense_view(slot, self.device, view.type, view.shape)

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        return self.steps.apply(_first, vector.slot, length)


def _current_stream(model: Array) -> int:
    with model.device:
        return cupy.cuda.get_current_stream().ptr or LEGACY_STREAM


def _empty(model: Array, shape: tuple[int, ...], dtype: DType) -> tuple[Array, int]:
    with model.device:
        array = cupy.empty(shape, dtype)
    return array, array.data.ptr


def _upload(model: Array, values: Array) -> tuple[Array, int]:
    with model.device:
        raw = cupy.asarray(values.flatten().view("uint8"))
    return raw, raw.data.ptr


def _first(vector: Array, length: int) -> Array:
    with vector.device:
        return (
            vector[:length].copy() if is_worth_copying(length, vector.shape[0]) else vector[:length]
        )
