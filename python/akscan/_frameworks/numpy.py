"""NumPy arrays, and whatever becomes one without losing its meaning."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._columns import library_of
from .._recipe import Extent, Slot
from .._types import Array, Kind, Type
from .._view import HOST, Shape, View
from .base import Framework, Operand

GIVE_PLAIN = "this function cannot take it without losing its meaning, so give a plain array"


def read(value: Array, name: str) -> NDArray[Any]:
    if name == "initial" and isinstance(value, (tuple, list)):
        refuse_stacking(value, name)
        try:
            return np.asarray(value)
        except ValueError:  # It may be a struct, whose fields have any shapes.
            return np.empty((), object)
    return as_array(value, name)


def as_array(value: Array, name: str) -> NDArray[Any]:
    kind = type(value)
    if isinstance(value, (tuple, list)):
        refuse_stacking(value, name)
    elif _means_more(kind) or library_of(value):
        raise TypeError(f"{name} is a {name_of(kind)}; {GIVE_PLAIN}")
    array = np.asarray(value)
    if array.dtype.hasobject and not array.ndim and kind not in (np.ndarray, int):
        raise TypeError(f"{name} is a {name_of(kind)}; give a dense array, a list or a number")
    return array


def _means_more(kind: type[Any]) -> bool:
    if not issubclass(kind, np.ndarray):
        return hasattr(kind, "__array_function__") or hasattr(kind, "__dask_graph__")
    # Masks and units are what subclasses with such methods are for.
    return hasattr(kind, "filled") or kind.__array_ufunc__ is not np.ndarray.__array_ufunc__


def refuse_stacking(items: Sequence[Any], name: str) -> None:
    """NumPy would make one array of its own from other frameworks' arrays."""
    for kind in set(map(type, items)) - {bool, int, float, complex, np.ndarray}:
        is_nested = issubclass(kind, (tuple, list))
        is_foreign = hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
        is_foreign &= not issubclass(kind, (np.ndarray, np.generic))
        if not (is_nested or is_foreign or _means_more(kind)):
            continue
        alike: list[Any] = [item for item in items if type(item) is kind]
        if is_nested:
            refuse_stacking(list(itertools.chain.from_iterable(alike)), name)
        elif not is_foreign or any(getattr(item, "ndim", 1) for item in alike):
            raise TypeError(
                f"{name} is a sequence of {name_of(kind)}; stack them into one array, "
                "or make a call for each"
            )


def name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def view_of(slot: Slot, type: Type, shape: Shape) -> View:
    """Of a NumPy array that a step has made."""
    return View(slot, HOST, type, shape, slot.strides(len(shape)), is_numpy=True)


class NumPy(Framework):
    def view(self, array: Operand, type: Type | None = None) -> View:
        """Copies only if the byte order, padding or alignment is not that of the type."""
        array.refuse(array.traits.refusal)
        type, copy = type or array.type, None
        if not array.traits.has_memory:
            copy = self.steps.numpy("number", array.slot, type.layout)
        elif array.dtype != type.layout or not array.is_aligned:
            copy = self.steps.array(laid_out, array.slot, type.layout)
        return array.view(type, copy)._replace(is_numpy=True)

    def write_back(self, out: Operand, view: View) -> None:
        if view.slot != out.slot:
            self.steps.apply(operator.setitem, out.slot, ..., view.slot)

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        if like and like.is_numpy and like.shape == shape and len(shape) > 1:
            return view_of(self.steps.numpy("empty_like", like.slot, type.layout), type, shape)
        return view_of(self.steps.numpy("empty", dtype=type.layout, shape=shape), type, shape)

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        self.steps.numpy("shorten", vector.slot, shape=[length])
        return self.deliver(vector)

    def deliver(self, view: View) -> Slot:
        array = view.slot
        if view.type.kind == Kind.CUSTOM:
            array = self.steps.apply(_as_declared, array, view.type.dtype)
        return array if view.shape else self.steps.numpy("scalar", array)


def laid_out(array: NDArray[Any], layout: np.dtype[Any]) -> NDArray[Any]:
    is_fit = array.dtype == layout and array.view(layout).flags.aligned
    return array if is_fit else array.astype(layout)


def _as_declared(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    return array.astype(dtype, copy=False).view(dtype)
