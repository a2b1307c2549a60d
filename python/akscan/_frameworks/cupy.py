"""CuPy's arrays, on its current stream and with its memory pool."""

from __future__ import annotations

import cupy

from .. import _types
from .._types import Array, Type
from .._view import Shape, View, dense_view
from .base import LEGACY_STREAM, Framework, cuda_device, require_layout


class CuPy(Framework):
    def __init__(self, array: Array) -> None:
        self.place = array.device
        self.device = cuda_device(self.place.id)
        with self.place:
            self.queue = cupy.cuda.get_current_stream().ptr or LEGACY_STREAM

    def view(self, array: Array, name: str) -> View:
        type = _types.of(array.dtype)
        require_layout(array.dtype, type, name)
        return View(array, self.device, array.data.ptr, type, array.shape, array.strides)

    def writable_view(self, out: Array) -> View:
        return self.view(out, "out")

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        with self.place:
            return self.view(cupy.empty(shape, type.layout), "the result")

    def upload(self, view: View) -> View:
        with self.place:
            raw = cupy.asarray(view.owner.flatten().view("uint8"))
        return dense_view(raw, self.device, raw.data.ptr, view.type, view.shape)

    def shortened(self, vector: View, length: int) -> View:
        start = vector.owner[:length]
        with self.place:
            return self.view(start if 2 * length >= vector.shape[0] else start.copy(), "the result")
