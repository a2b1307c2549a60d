"""Strided views of a slot's memory, which is all that the library sees of an array."""

from __future__ import annotations

import enum
import functools
import operator
from typing import NamedTuple, TypeAlias

from numpy.exceptions import AxisError

from . import _core
from ._recipe import Extent, Slot
from ._types import UINT8, Type

Shape: TypeAlias = tuple[Extent, ...]

#: A kind of exception, and its message. "{}" stands for the operand's name.
Refusal: TypeAlias = tuple[type[Exception], str]

HOST = _core.Device.open("host")


class Meeting(enum.IntEnum):
    """How an operand's memory lies to that of `out`."""

    APART = 0
    SAME_VIEW = 1
    MAY_OVERLAP = 2


class View(NamedTuple):
    slot: Slot
    device: _core.Device
    type: Type
    shape: Shape
    strides: Shape  # In bytes.
    offset: Extent = 0
    meets_out: Meeting = Meeting.APART
    #: Whether the slot's value is a NumPy array of this very shape.
    is_numpy: bool = False
    #: Why its values must not reach a float result: they would be expected to have a derivative.
    derivative: Refusal | None = None

    @property
    def is_host_scalar(self) -> bool:
        return self.device is HOST and not self.shape

    @property
    def size(self) -> Extent:
        return functools.reduce(operator.mul, self.shape, 1)

    def laid_out(self, shape: Shape, strides: Shape) -> View:
        meeting = self.meets_out and Meeting.MAY_OVERLAP
        return self._replace(shape=shape, strides=strides, meets_out=meeting, is_numpy=False)

    def broadcast_to(self, shape: Shape, name: str) -> View:
        if shape == self.shape:
            return self
        added = len(shape) - len(self.shape)
        if added < 0 or any(n not in (1, m) for n, m in zip(self.shape, shape[added:])):
            raise ValueError(f"{name} has shape {self.shape}, which does not broadcast to {shape}")
        kept = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides))
        return self.laid_out(shape, (0,) * added + tuple(kept))

    def along(self, axis: int, rank: int) -> View:
        """This vector, to be broadcast along one of `rank` axes."""
        after = rank - 1 - axis
        return self.laid_out(self.shape + (1,) * after, self.strides + (0,) * after)

    def edge(self, axes: tuple[int, ...], is_last: bool) -> View:
        """The first or last element along these axes, which are kept."""
        skipped = sum((self.shape[axis] + -1) * self.strides[axis] for axis in axes if is_last)
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(self.shape))
        return self.laid_out(shape, self.strides)._replace(offset=self.offset + skipped)

    def as_bytes(self) -> View:
        shape = (*self.shape, self.type.layout.itemsize)
        return self.laid_out(shape, (*self.strides, 1))._replace(type=UINT8)

    def unflattened(self, shape: Shape) -> View:
        """This vector's elements, in row-major order in that shape."""
        step = self.strides[0] if self.shape else self.type.layout.itemsize
        return self.laid_out(shape, dense_strides(shape, step))


def common_shape(a: Shape, b: Shape) -> Shape:
    """That to which both broadcast, if they do."""
    a, b = ((1,) * (max(len(a), len(b)) - len(shape)) + shape for shape in (a, b))
    return tuple(m if n == 1 else n for n, m in zip(a, b))


def dense_strides(shape: Shape, step: Extent) -> Shape:
    strides = []
    for extent in reversed(shape):
        strides.append(step)
        step *= extent or 1
    return tuple(reversed(strides))


def normalize_axis(axis: int, rank: int) -> int:
    """As in NumPy's `cumsum`, a number counts as a vector of one element."""
    axis, rank = operator.index(axis), max(rank, 1)
    if not -rank <= axis < rank:
        raise AxisError(axis, rank)
    return axis % rank
