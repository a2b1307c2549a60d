"""PyOpenCL's arrays, on their own queue and in order with their events."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import pyopencl
import pyopencl.array

from .. import _core, _types
from .._types import Array, Type
from .._view import Shape, View
from .base import Framework, open_devices, require_layout


# A device retains its queue, so no other queue can get that address meanwhile.
@functools.lru_cache(maxsize=16)
def _device_for(queue: int) -> _core.Device:
    device = _core.Device.adopt("opencl", queue)
    open_devices.add(device)
    return device


class PyOpenCL(Framework):
    def __init__(self, array: Array) -> None:
        if array.queue is None:
            raise ValueError("a PyOpenCL array has no queue; give it one by with_queue")
        self.place, self.allocator = array.queue, array.allocator
        self.device = _device_for(self.place.int_ptr)

    def view(self, array: Array, name: str) -> View:
        buffer, type = array.base_data, _types.of(array.dtype)
        require_layout(array.dtype, type, name)
        if array.context != self.place.context:
            raise ValueError(f"{name} is in another OpenCL context than the call")
        if buffer is not None and not isinstance(buffer, pyopencl.MemoryObjectHolder):
            raise TypeError(f"{name} is in shared virtual memory; give an array in a buffer")
        if array.events:
            pyopencl.enqueue_barrier(self.place, wait_for=array.events)
        address = 0 if buffer is None else buffer.int_ptr
        return View(array, self.device, address, type, array.shape, array.strides, array.offset)

    def admit(self, theirs: Framework, name: str) -> Framework:
        return self if isinstance(theirs, PyOpenCL) else super().admit(theirs, name)

    def writable_view(self, out: Array) -> View:
        return self.view(out, "out")

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        array = pyopencl.array.empty(self.place, shape, type.layout, allocator=self.allocator)
        return self.view(array, "the result")._replace(type=type)

    def upload(self, view: View) -> View:
        copy = self.empty(view.shape, view.type)
        copy.owner.set(view.owner.copy())
        return copy

    def shortened(self, vector: View, length: int) -> View:
        start = vector.owner[:length]
        return self.view(start if 2 * length >= vector.shape[0] else start.copy(), "the result")

    def finish(self, outputs: Sequence[View]) -> None:
        done = pyopencl.enqueue_marker(self.place)
        self.place.flush()
        for output in outputs:
            if isinstance(output.owner, pyopencl.array.Array):
                output.owner.add_event(done)
