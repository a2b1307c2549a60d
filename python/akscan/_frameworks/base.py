"""What a call needs from the framework that its arrays belong to."""

from __future__ import annotations

import abc
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core, _types
from .._types import Array, DType, Type
from .._view import HOST, Shape, View

#: Every device that is open in this process.
open_devices = weakref.WeakSet([HOST])

_gpus: dict[int, _core.Device] = {}

#: The driver's name for CUDA's default stream, which frameworks give as 0.
LEGACY_STREAM = 1


def cuda_device(index: int) -> _core.Device:
    """That GPU, in the primary context that all frameworks share."""
    if index not in _gpus:
        open_devices.add(_gpus.setdefault(index, _core.Device.open(f"cuda:{index}")))
    return _gpus[index]


def require_layout(dtype: np.dtype[Any], type: Type, name: str) -> None:
    if dtype != type.layout:
        raise TypeError(
            f"{name} has the dtype {dtype}; on a device it needs native byte order and align=True"
        )


class Framework(abc.ABC):
    """One framework's arrays on one device, for the length of a call."""

    device: _core.Device = HOST
    #: The stream to run on, with scratch from `empty`. 0 is the device's own.
    queue: int = 0
    #: Whether a number that is scanned along an axis stays one. NumPy makes it a vector.
    keeps_rank_0 = False

    @property
    def sum_types(self) -> Mapping[int, Type]:
        """What sums and products give where that is not NumPy's type, by the elements' type id."""
        return {}

    @abc.abstractmethod
    def view(self, array: Array, name: str) -> View:
        """The values of one of its arrays: in place, if kernels can read them there."""

    @abc.abstractmethod
    def writable_view(self, out: Array) -> View:
        """As `view`. If its owner is a copy, `write_back` is called with that."""

    @abc.abstractmethod
    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        """A new array. Its axes may lie in memory in the order of `like`'s."""

    @abc.abstractmethod
    def upload(self, view: View) -> View:
        """The values of a NumPy array, on this device."""

    @abc.abstractmethod
    def shortened(self, vector: View, length: int) -> View:
        """The start of a vector from `empty`, without the weight of the rest."""

    def admit(self, theirs: Framework, name: str) -> Framework:
        """The one that reads an array of `theirs` for a call of this one."""
        if theirs.device is not self.device:
            here, there = self.device.get("backend"), theirs.device.get("backend")
            raise ValueError(f"{name} is on another device ({there}) than the call ({here})")
        if theirs.queue != self.queue:
            raise ValueError(f"{name} belongs to a framework that is on another stream")
        return theirs

    def refuse_derivative(self, array: Array, name: str) -> None:
        """Raises if the framework expects a derivative of what is computed from this array."""

    @staticmethod
    def type_of(dtype: DType) -> Type:
        return _types.of(np.dtype(dtype))

    def available(self, type: Type) -> Type:
        """The nearest type that results can have."""
        return type

    def finish(self, outputs: Sequence[View]) -> None:
        """Orders the framework's later work after the call that was just queued."""

    def write_back(self, out: Array, view: View) -> None:
        """Completes a write to `writable_view(out)`."""

    def deliver(self, view: View) -> Array:
        """The array that the caller gets for a view from `empty`."""
        return view.owner
