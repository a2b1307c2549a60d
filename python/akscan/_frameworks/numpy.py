"""NumPy arrays, and whatever becomes one without losing its meaning."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _types
from .._types import Array, Kind, Type
from .._view import HOST, Shape, View
from .base import Framework


def as_array(value: Array, name: str) -> NDArray[Any]:
    kind = type(value)
    if kind is np.ndarray:
        return value  # type: ignore[no-any-return]
    if isinstance(value, (tuple, list)):
        refuse_stacking(value, name)
    if _means_more(kind):
        raise TypeError(
            f"{name} is a {_name_of(kind)}, which this function cannot take without losing its "
            "meaning; give a plain array"
        )
    array = np.asarray(value)
    if array.dtype.hasobject and not array.ndim and not _types.is_number(value):
        raise TypeError(f"{name} is a {_name_of(kind)}; give a dense array, a list or a number")
    return array


def _means_more(kind: type[Any]) -> bool:
    if not issubclass(kind, np.ndarray):
        return hasattr(kind, "__array_function__")
    # Masks and units are what subclasses with such methods are for.
    return hasattr(kind, "filled") or kind.__array_ufunc__ is not np.ndarray.__array_ufunc__


def refuse_stacking(items: Sequence[Any], name: str) -> None:
    """NumPy would make one array of its own from other frameworks' arrays."""
    for kind in set(map(type, items)) - {bool, int, float, complex, np.ndarray}:
        is_nested = issubclass(kind, (tuple, list))
        is_foreign = hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray)
        if not (is_nested or is_foreign or _means_more(kind)):
            continue
        alike: list[Any] = [item for item in items if type(item) is kind]
        if is_nested:
            refuse_stacking(list(itertools.chain.from_iterable(alike)), name)
        elif not is_foreign or any(getattr(item, "ndim", 1) for item in alike):
            raise TypeError(
                f"{name} is a sequence of {_name_of(kind)}; stack them into one array, "
                "or make a call for each"
            )


def _name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def view_as(array: NDArray[Any], type: Type) -> View:
    """Copies only if the byte order, padding or alignment is not that of `type`."""
    if array.dtype != type.layout or not array.view(type.layout).flags.aligned:
        array = array.astype(type.layout)
    return View(array, HOST, _core.address_of(array), type, array.shape, array.strides)


class NumPy(Framework):
    def view(self, array: Array, name: str) -> View:
        array = as_array(array, name)
        return view_as(array, _types.of(array.dtype))

    def writable_view(self, out: Array) -> View:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out is a {type(out).__name__}; it must be an array")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        return self.view(out, "out")

    def write_back(self, out: Array, view: View) -> None:
        if view.address != _core.address_of(out):
            out[...] = view.owner

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        if like and isinstance(like.owner, np.ndarray) and like.owner.shape == shape:
            return view_as(np.empty_like(like.owner, type.layout), type)
        return view_as(np.empty(shape, type.layout), type)

    def upload(self, view: View) -> View:
        return view

    def shortened(self, vector: View, length: int) -> View:
        vector.owner.resize(length, refcheck=False)
        return view_as(vector.owner, vector.type)

    def deliver(self, view: View) -> Array:
        array = view.owner
        if view.type.kind == Kind.CUSTOM:
            array = array.astype(view.type.dtype, copy=False).view(view.type.dtype)
        return array if array.ndim else array[()]


NUMPY = NumPy()
