"""Tells whose an array is. A framework is imported only once one of its arrays is seen."""

import importlib
import sys
from typing import Any

import numpy as np

from .._columns import library_of
from .._recipe import Slot, Steps, measure
from .._types import Array
from .._view import Meeting
from . import dlpack, numpy
from .base import Operand, Traits

#: The arrays that each of these modules of ours reads.
_CLASSES = {"torch": "torch.Tensor", "cupy": "cupy.ndarray", "opencl": "pyopencl.array.Array"}
_CHUNKED = Traits(refusal=(TypeError, "{} is a dask.array.core.Array; " + numpy.GIVE_PLAIN))


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_tensor_type(kind: type) -> bool:
    return issubclass(kind, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_torch_dtype(value: object) -> bool:
    return _is_instance(value, "torch", "dtype")


def is_chunked(operand: Operand | None) -> bool:
    return operand is not None and operand.traits is _CHUNKED


def read(value: Array, name: str) -> Any:
    """The NumPy array or the record that the binding takes for an operand."""
    if isinstance(value, (np.ndarray, np.generic, int, float, list, tuple)) or library_of(value):
        return numpy.read(value, name)
    for ours, theirs in _CLASSES.items():
        if _is_instance(value, *theirs.rsplit(".", 1)):
            return importlib.import_module(f".{ours}", __name__).read(value, name)
    if _is_instance(value, "dask.array", "Array"):
        return value, 0, (numpy.NumPy, None, None, _CHUNKED), (), (), 0, 1
    if dlpack.is_jax(value):
        return dlpack.read_jax(value, name)
    return (dlpack.read if hasattr(value, "__dlpack__") else numpy.read)(value, name)


def describe(
    steps: Steps,
    name: str,
    number: int,
    python_type: type,
    kind: Any,
    extents: list[tuple[int, int]],
    is_aligned: bool,
    is_writable: bool,
    meeting: int,
) -> Operand:
    """From what the binding has seen. `kind` is a record's, NumPy's dtype, or None for a number."""
    slot = Slot(number)
    if not isinstance(kind, tuple):
        dtype = np.dtype(python_type) if kind is None else kind
        kind = numpy.NumPy, None, dtype, Traits(has_memory=kind is not None)
    framework, place, dtype, traits = kind
    shape = tuple(n if n <= 1 else measure(first, n) for n, first in extents)
    layout = shape, is_aligned, is_writable, Meeting(meeting)
    return Operand(name, slot, python_type, framework(steps, slot, place), dtype, traits, *layout)
