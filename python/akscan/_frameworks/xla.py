"""XLA's buffers, inside a program that JAX has compiled: on its stream, and with its memory.

XLA must know every allocation when it compiles. So a call is first rehearsed, with no memory and
no launch. All that it allocates, scratch too, becomes an output of the handler.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._recipe import Extent, Slot, Steps
from .._types import Array, Type
from .._view import HOST, Shape, View, dense_strides
from .base import LEGACY_STREAM, PLAIN, Framework, readers
from .dlpack import CPU, DLPack, Place

_on_stream = functools.lru_cache(16)(functools.partial(_core.Device.adopt, "cuda"))


@dataclass
class Run:
    """A rehearsal, if it has no outputs."""

    place: Place
    stream: int = 0
    outputs: Sequence[Array] | None = None
    made: list[Buffer] = field(default_factory=list)


class Buffer:
    """One of XLA's buffers, or in a rehearsal its shape and dtype."""

    def __init__(self, run: Run, array: Array) -> None:
        self.run, self.shape, self.dtype = run, tuple(array.shape), np.dtype(array.dtype)
        self.ndim, self.is_cpu = len(self.shape), run.place[0] == CPU
        self.strides = dense_strides(self.shape, self.dtype.itemsize)
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        has_memory = run.outputs is not None and self.nbytes
        self.address = _core.Borrowed(array.__dlpack__()).address if has_memory else 0

    def copy(self, values: Array, is_upload: bool = False) -> Array:
        """To or from a dense NumPy array, in the stream's order."""
        if self.address:
            device = HOST if self.is_cpu else _on_stream(_stream(self))
            ends = [(HOST, values.ctypes.data), (device, self.address)][:: -1 if is_upload else 1]
            _core.copy_bytes(*ends[0], *ends[1], self.nbytes)
        return values

    def item(self) -> Any:
        return self.copy(np.zeros((), self.dtype)).item()

    def __dlpack__(self, **options: Any) -> Any:
        return self.copy(np.zeros(self.shape, self.dtype)).__dlpack__(**options)


def _read(buffer: Buffer, name: str, is_first: bool) -> tuple[Any, ...]:
    run = buffer.run
    kind = Xla, (*run.place, run.outputs is None), buffer.dtype, PLAIN
    return buffer, buffer.address, kind, buffer.shape, buffer.strides, 1, buffer.dtype.itemsize


readers[Buffer] = _read


class Xla(Framework):
    device_at = staticmethod(DLPack.device_at)

    def __init__(self, steps: Steps, model: Slot, place: Any) -> None:
        super().__init__(steps, model, place)
        if place[2]:
            steps.launches, steps.watchers = False, ()

    def queue(self) -> Extent:
        return 0 if self.device is HOST else self.steps.apply(_stream, self.model).whole

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        return self.made(shape, type, _take, self.model, shape, np.dtype(type.name))

    def upload(self, view: View) -> View:
        copy = self.empty(view.shape, view.type)
        self.steps.apply(lambda to, x: to.copy(x.copy(), is_upload=True), copy.slot, view.slot)
        return copy


def _stream(model: Buffer) -> int:
    return model.run.stream or LEGACY_STREAM


def _take(model: Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Buffer, int]:
    run, outline = model.run, SimpleNamespace(shape=shape, dtype=dtype)
    buffer = Buffer(run, outline if run.outputs is None else run.outputs[len(run.made)])
    if buffer.nbytes < math.prod(shape) * dtype.itemsize:
        raise RuntimeError("a new tuning needs more scratch; call jax.clear_caches()")
    if buffer.address and buffer.is_cpu:
        _core.prefer_huge_pages(buffer.address, buffer.nbytes)
    run.made.append(buffer)
    return buffer, buffer.address
