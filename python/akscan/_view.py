"""Strided views of memory on any device, which is all that the library sees of an array."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple, TypeAlias

from numpy.exceptions import AxisError

from . import _core
from ._types import UINT8, Type

Shape: TypeAlias = tuple[int, ...]

HOST = _core.Device.open("host")


class View(NamedTuple):
    owner: Any  # Keeps the memory alive.
    device: _core.Device
    address: int
    type: Type
    shape: Shape
    strides: Shape  # In bytes.
    offset: int = 0

    @property
    def is_host_scalar(self) -> bool:
        return self.device is HOST and not self.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def to_core(self) -> _core.Array:
        return _core.Array(
            self.device, self.address, self.offset, self.type.id, self.shape, self.strides
        )

    def broadcast_to(self, shape: Shape, name: str) -> View:
        if shape == self.shape:
            return self
        added = len(shape) - len(self.shape)
        if added < 0 or any(n not in (1, m) for n, m in zip(self.shape, shape[added:])):
            raise ValueError(f"{name} has shape {self.shape}, which does not broadcast to {shape}")
        kept = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides))
        return self._replace(shape=shape, strides=(0,) * added + tuple(kept))

    def along(self, axis: int, rank: int) -> View:
        """This vector, to be broadcast along one of `rank` axes."""
        after = rank - 1 - axis
        return self._replace(shape=self.shape + (1,) * after, strides=self.strides + (0,) * after)

    def edge(self, axes: Shape, is_last: bool) -> View:
        """The first or last element along these axes, which are kept."""
        skipped = sum((self.shape[axis] - 1) * self.strides[axis] for axis in axes) * is_last
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(self.shape))
        return self._replace(shape=shape, offset=self.offset + skipped)

    def as_bytes(self) -> View:
        shape = (*self.shape, self.type.layout.itemsize)
        return self._replace(type=UINT8, shape=shape, strides=(*self.strides, 1))

    def unflattened(self, shape: Shape) -> View:
        """This vector's elements, in row-major order in that shape."""
        step = self.strides[0] if self.shape else self.type.layout.itemsize
        return self._replace(shape=shape, strides=_dense_strides(shape, step))


def dense_view(owner: Any, device: _core.Device, address: int, type: Type, shape: Shape) -> View:
    return View(owner, device, address, type, shape, _dense_strides(shape, type.layout.itemsize))


def _dense_strides(shape: Shape, step: int) -> Shape:
    strides = []
    for extent in reversed(shape):
        strides.append(step)
        step *= max(extent, 1)
    return tuple(reversed(strides))


def normalize_axis(axis: int, rank: int) -> int:
    """As in NumPy's `cumsum`, a number counts as a vector of one element."""
    axis, rank = operator.index(axis), max(rank, 1)
    if not -rank <= axis < rank:
        raise AxisError(axis, rank)
    return axis % rank
