"""Tells whose an array is. A framework is imported only once one of its arrays is seen."""

from __future__ import annotations

import sys

import numpy as np

from .._types import Array
from .base import Framework
from .dlpack import DLPack, Jax
from .numpy import NUMPY

__all__ = ["NUMPY", "Framework", "framework_of", "is_chunked", "is_tensor"]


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
