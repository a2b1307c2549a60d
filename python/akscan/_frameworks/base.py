"""What a call needs from the framework that its arrays belong to.

Each framework's module has a `read`, which runs in every call and gives a record. Its kind is
(a `Framework` class, the place that this is made with, the dtype, `Traits`).
"""

from __future__ import annotations

import abc
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core, _types
from .._recipe import Extent, Slot, Steps
from .._types import Array, DType, Kind, Type
from .._view import HOST, Meeting, Refusal, Shape, View, dense_strides

#: The recipe for each signature.
recipes: dict[Any, _core.Recipe] = {}

#: The `read` for arrays of exactly these types, which saves looking for it. It is also told
#: whether this is the first array of the call that it reads.
readers: dict[type, Callable[[Array, str, bool], Any]] = {}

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


class Traits(NamedTuple):
    """What else about an array a decision depends on."""

    refusal: Refusal | None = None
    #: Raised if its values would reach a float result.
    derivative: Refusal | None = None
    #: Whether PyTorch's dispatcher may have to see what is done to it.
    is_unusual: bool = False
    #: Whether it stands for values under one of `torch.func`'s or JAX's transforms.
    is_transformed: bool = False
    #: Whether its values lie in memory as they are. Those of a number or a lazy conjugate do not.
    has_memory: bool = True
    #: Whether it may share memory with an array at another address.
    may_alias: bool = False


PLAIN = Traits()


class Operand(NamedTuple):
    """An array or a number, less all that differs between calls of one signature."""

    name: str
    slot: Slot
    python_type: type
    framework: Framework
    dtype: DType
    traits: Traits
    shape: Shape
    is_aligned: bool
    is_writable: bool
    meets_out: Meeting

    @property
    def is_number(self) -> bool:
        """Whether it is one of Python's own, which have no width."""
        return self.python_type in _types.NUMBERS

    @property
    def type(self) -> Type:
        self.refuse(self.traits.refusal)
        return self.framework.type_of(self.dtype)

    def refuse(self, refusal: Refusal | None) -> None:
        if refusal:
            raise refusal[0](refusal[1].replace("{}", self.name))

    def view(self, type: Type, copy: Slot | None = None) -> View:
        """Of its own memory, or of what a step has made of that."""
        slot = copy or self.slot
        strides = slot.strides(len(self.shape))
        return View(slot, self.framework.device, type, self.shape, strides, 0, self.meets_out)


class Framework(abc.ABC):
    """Writes the steps for one framework's arrays on one device: that of the operand `model`."""

    #: Gives the device for a place.
    device_at: Callable[[Any], _core.Device] = staticmethod(lambda place: HOST)
    #: What sums and products give where that is not NumPy's type, by the elements' type id.
    sum_types: Mapping[int, Type] = {}
    #: Whether a number that is scanned along an axis stays one. NumPy makes it a vector.
    keeps_rank_0 = False

    def __init__(self, steps: Steps, model: Slot, place: Any) -> None:
        self.steps, self.model, self.place = steps, model.given, place
        self.device = self.device_at(place)

    def made(self, shape: Shape, type: Type, make: Callable[..., Any], *arguments: object) -> View:
        """Of a new array with no gaps, which a step gets from `make(*arguments)`."""
        slot = self.steps.array(make, *arguments)
        return View(slot, self.device, type, shape, dense_strides(shape, type.layout.itemsize))

    def made_like(self, shape: Shape, type: Type, like: View | None, *make: Any) -> View:
        """On a GPU, a result whose axes lie otherwise than its source's costs many times as much.

        `make` and its first arguments are also given the shape, the `order_of` its axes, and the type.
        """
        order: object = tuple(range(len(shape)))
        if like and like.shape == shape and len(shape) > 1:
            order = self.steps.apply(order_of, shape, like.strides)
        slot = self.steps.array(*make, shape, order, type)
        return View(slot, self.device, type, shape, slot.strides(len(shape)))

    def view(self, array: Operand) -> View:
        """The values of one of its arrays: in place, if kernels can read them there."""
        if array.dtype != array.type.layout:
            raise TypeError(
                f"{array.name} has the dtype {array.dtype}; on a device it needs native byte order "
                "and align=True"
            )
        return array.view(array.type)

    @abc.abstractmethod
    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        """A new array. Its axes may lie in memory in the order of `like`'s."""

    def upload(self, view: View) -> View:
        """The values of a NumPy array, on this device."""
        return view

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        """The start of a vector from `empty`, without the weight of the rest."""
        return self.steps.apply(first_of, vector.slot, length)

    def deliver(self, view: View) -> Slot:
        """The array that the caller gets for a view from `empty`."""
        return view.slot

    def queue(self) -> Extent:
        """The stream to run on, with scratch from `empty`. 0 is the device's own."""
        return 0

    def admit(self, array: Operand) -> View:
        """The `view` of any framework's array, for a call of this one."""
        theirs = array.framework
        if theirs.device is not self.device:
            array.refuse(array.traits.refusal)
            here, there = self.device.get("backend"), theirs.device.get("backend")
            raise ValueError(f"{array.name} is on another device ({there}) than the call ({here})")
        if self.device is not HOST and type(theirs) is not type(self):
            self.steps.apply(_refuse_other_stream, self.queue(), theirs.queue(), array.name)
        return theirs.view(array)

    @staticmethod
    def type_of(dtype: DType) -> Type:
        return dtype if isinstance(dtype, Type) else _types.of(np.dtype(dtype))

    @staticmethod
    def say(kind: Kind, rank: int, is_number: bool) -> int:
        """How much an operand counts in `_types.common_float`."""
        return 0 if is_number else 1

    def available(self, type: Type) -> Type:
        """The nearest type that results can have."""
        return type

    def finish(self, outputs: Sequence[View]) -> None:
        """Orders the framework's later work after the call that was just queued."""

    def write_back(self, out: Operand, view: View) -> None:
        """Completes a write to `view(out)`, which may be of a copy."""


def _refuse_other_stream(ours: int, theirs: int, name: str) -> None:
    if ours != theirs:
        raise ValueError(f"{name} belongs to a framework that is on another stream")


def order_of(shape: Sequence[int], strides: Sequence[int]) -> list[int]:
    """The axes, from the outermost in memory. Those that take up none keep their places."""
    moving = [axis for axis, stride in enumerate(strides) if stride and shape[axis] > 1]
    by_stride = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return [next(by_stride) if axis in moving else axis for axis in range(len(shape))]


def is_worth_copying(length: int, capacity: int) -> bool:
    """Whether the start of a vector should leave the rest behind."""
    return capacity - length > max(length, 256)


def first_of(vector: Array, length: int) -> Array:
    start = vector[:length]
    return start.copy() if is_worth_copying(length, vector.shape[0]) else start
