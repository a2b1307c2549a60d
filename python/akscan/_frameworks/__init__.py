"""Tells whose an array is. A framework is imported only once one of its arrays is seen."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numpy as np

from .._types import Array
from .base import Framework
from .dlpack import DLPack, Jax
from .numpy import NUMPY

__all__ = ["NUMPY", "Framework", "framework_of", "is_chunked", "is_tensor", "untraced"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_chunked(value: object) -> bool:
    return _is_instance(value, "dask.array", "Array")


def framework_of(value: Array) -> Framework:
    """NumPy's, unless the value is another framework's array."""
    if isinstance(value, (np.ndarray, np.generic, int, float, list, tuple)):
        return NUMPY
    if is_tensor(value):
        from .torch import Torch

        return Torch(value)
    if _is_instance(value, "cupy", "ndarray"):
        from .cupy import CuPy

        return CuPy(value)
    if _is_instance(value, "pyopencl.array", "Array"):
        from .opencl import PyOpenCL

        return PyOpenCL(value)
    if _is_instance(value, "jax", "Array"):
        return Jax(value)
    return DLPack(value) if hasattr(value, "__dlpack__") else NUMPY


def untraced(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Has `torch.compile` run a function between its graphs, since it works on raw addresses."""

    @functools.wraps(function)
    def run(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        torch, chosen = sys.modules.get("torch"), function
        if torch is not None and torch.compiler.is_compiling():
            chosen = torch.compiler.disable(function)
        return chosen(*args, **kwargs)

    return run
