"""PyOpenCL's arrays, on their own queue and in order with their events."""

import functools
from collections.abc import Sequence
from typing import Any

import pyopencl
import pyopencl.array

from .. import _core
from .._types import Array, DType, Type
from .._view import Shape, View
from .base import Framework, Operand, Traits, open_devices, recipes

_PARENT = pyopencl.mem_info.ASSOCIATED_MEMOBJECT


# A device retains its queue, so no other queue can get that address meanwhile.
@functools.lru_cache(maxsize=16)
def _device_for(queue: int) -> _core.Device:
    if _device_for.cache_info().currsize == 16:
        recipes.clear()  # They would keep the device that this one puts out.
    device = _core.Device.adopt("opencl", queue)
    open_devices.add(device)
    return device


def read(array: Array, name: str) -> tuple[Any, ...]:
    buffer = array.base_data
    if array.queue is None:
        raise ValueError("a PyOpenCL array has no queue; give it one by with_queue")
    if buffer is not None and not isinstance(buffer, pyopencl.MemoryObjectHolder):
        raise TypeError(f"{name} is in shared virtual memory; give an array in a buffer")
    is_part = buffer is not None and buffer.get_info(_PARENT) is not None
    kind = PyOpenCL, array.queue.int_ptr, array.dtype, Traits(may_alias=is_part)
    layout = array.shape, array.strides, 1, array.dtype.itemsize, array.offset
    return array, _handle(array), kind, *layout


class PyOpenCL(Framework):
    device_at = staticmethod(_device_for)

    def view(self, array: Operand) -> View:
        self.steps.apply(_wait_for, self.model, array.slot, array.name)
        return super().view(array)._replace(device=self.device)

    def admit(self, array: Operand) -> View:
        return self.view(array) if isinstance(array.framework, PyOpenCL) else super().admit(array)

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        return self.made(shape, type, _empty, self.model, shape, type.layout)

    def upload(self, view: View) -> View:
        copy = self.empty(view.shape, view.type)
        self.steps.apply(_fill, copy.slot, view.slot)
        return copy

    def finish(self, outputs: Sequence[View]) -> None:
        self.steps.apply(_mark, self.model, tuple(output.slot for output in outputs))


def _handle(array: Array) -> int:
    return 0 if array.base_data is None else int(array.base_data.int_ptr)


def _wait_for(model: Array, array: Array, name: str) -> None:
    if array.context != model.queue.context:
        raise ValueError(f"{name} is in another OpenCL context than the call")
    if array.events:
        pyopencl.enqueue_barrier(model.queue, wait_for=array.events)


def _empty(model: Array, shape: tuple[int, ...], dtype: DType) -> tuple[Array, int]:
    array = pyopencl.array.empty(model.queue, shape, dtype, allocator=model.allocator)
    return array, _handle(array)


def _fill(array: Array, values: Array) -> None:
    array.set(values.copy().view(array.dtype))


def _mark(model: Array, outputs: Sequence[Array]) -> None:
    done = pyopencl.enqueue_marker(model.queue)
    model.queue.flush()
    for output in outputs:
        output.add_event(done)
