"""PyTorch's custom operators, `torch.ops.akscan.*`, for autograd and `torch.compile`.

`cumulative` and `recurrence` are traced by `torch.compile`, so they only turn
arguments into tensors. The operators' kernels do the rest.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any

import torch

from .. import _operators, _types
from .._cumulative import OPERATORS, Options, scan_by_name
from .._frameworks.numpy import as_array
from .._frameworks.torch import SUM_TYPES, autocasts_sums, dtype_of, refuse_tangent, type_of
from .._scans import run_recurrence
from .._types import Array, DType
from .._view import Shape, normalize_axis
from . import _gradients
from ._dispatch import call, register

_SEGMENTS = "Tensor? initial, Tensor? keys, Tensor? heads, Tensor? offsets"
_CUMULATIVE = (
    "(Tensor x, int? axis, ScalarType? dtype, bool reverse, bool exclusive, "
    f"{_SEGMENTS}, bool skipna, str? algorithm) -> Tensor"
)
_RECURRENCE = (
    "(Tensor a, Tensor b, int? axis, ScalarType dtype, bool reverse, "
    f"{_SEGMENTS}, str? algorithm) -> Tensor"
)


def cumulative(name: str, x: Array, axis: int | None, dtype: DType, options: Options) -> Array:
    reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm = options
    tensors = _start_and_marks(x.device, initial, keys, heads, offsets)
    refuse_tangent(x)
    is_half_sum = name in ("cumsum", "cumprod") and x.dtype in (torch.float16, torch.bfloat16)
    if dtype is None and is_half_sum and autocasts_sums(x.device):
        dtype = torch.float32
    flags = bool(reverse), bool(exclusive)
    return call(name, x, axis, _as_dtype(dtype), *flags, *tensors, bool(skipna), algorithm)


def recurrence(
    a: Array,
    b: Array,
    axis: int | None,
    dtype: DType,
    reverse: bool,
    initial: Array,
    keys: Array,
    heads: Array,
    offsets: Array,
    algorithm: str | None,
) -> Array:
    given = [value for value in (b, a, initial) if isinstance(value, torch.Tensor)]
    leaders = [value for value in given if value.is_cuda] or [v for v in given if v.ndim] or given
    device = leaders[0].device
    factors, terms = _as_tensor(a, device), _as_tensor(b, device)
    terms = terms.to(device) if terms.is_cpu else terms
    if dtype is None:
        dtype = _common_float([(a, factors), (b, terms)])
    tensors = _start_and_marks(device, initial, keys, heads, offsets)
    return call(
        "recurrence", factors, terms, axis, _as_dtype(dtype), bool(reverse), *tensors, algorithm
    )


def _start_and_marks(device: Any, initial: Array, *segments: Array) -> list[Array]:
    """Marks have no derivative. A state is often updated in place before the backward pass."""
    if isinstance(initial, torch.Tensor) and torch.is_grad_enabled():
        initial = initial.clone()
    marks = [m.detach() if isinstance(m, torch.Tensor) else _as_tensor(m, device) for m in segments]
    return [_as_tensor(initial, device), *marks]


def _as_tensor(value: Array, device: Any) -> Array:
    """Numbers stay on the host, and lose no bits."""
    if value is None:
        return None
    if isinstance(value, torch.Tensor):
        refuse_tangent(value)
        return value
    if isinstance(value, (int, float, complex)):
        return torch.full((), value, dtype=_widest_for(value), device="cpu")
    if torch.compiler.is_compiling():
        return torch.as_tensor(value, device=device)
    array = _native_copy(value)
    return torch.from_numpy(array).to(device if array.ndim else "cpu")


def _widest_for(number: complex) -> DType:
    if isinstance(number, int):
        return torch.int64 if number < 2**63 else torch.uint64
    return torch.float64 if isinstance(number, float) else torch.complex128


def _native_copy(value: Array) -> Array:
    array = as_array(value, "an argument")
    if array.dtype.kind in "mM":  # Dates, as keys.
        return array.astype("int64")
    return array.astype(_types.of(array.dtype).layout)


def _as_dtype(dtype: DType) -> DType:
    return dtype if dtype is None or isinstance(dtype, torch.dtype) else dtype_of(type_of(dtype))


def _common_float(operands: list[tuple[Array, Array]]) -> DType:
    """For (value, it as a tensor) pairs. As in PyTorch, a single value has least say."""
    floats = [pair for pair in operands if pair[1].is_floating_point() or pair[1].is_complex()]
    widths = [tensor.dtype for _, tensor in floats if tensor.ndim]
    widths = widths or [tensor.dtype for value, tensor in floats if value is tensor]
    common = torch.promote_types(widths[0], widths[-1]) if widths else torch.float64
    is_complex = any(tensor.is_complex() for _, tensor in floats)
    return torch.promote_types(common, torch.complex64) if is_complex else common


# ---- Kernels


def _on_host(initial: Array, *segments: Array) -> Array:
    """One value as a number, where that is free or the library needs it."""
    if initial is None or initial.ndim:
        return initial
    is_segmented = any(marks is not None for marks in segments)
    return initial.item() if initial.is_cpu or is_segmented else initial


@functools.cache
def _result_dtype(name: str, source: DType) -> DType:
    """Autocast has had its say before an operator is called."""
    return dtype_of(_operators.BY_NAME[OPERATORS[name]].result_type(type_of(source), SUM_TYPES))


def _run_cumulative(name: str, x: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm = options
    initial = _on_host(initial, keys, heads, offsets)
    settled = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return scan_by_name(name, x, axis, dtype or _result_dtype(name, x.dtype), None, settled)


def _run_recurrence(a: Array, b: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    reverse, initial, keys, heads, offsets, algorithm = options
    initial = _on_host(initial, keys, heads, offsets)
    return run_recurrence(
        a, b, axis, dtype, None, reverse, initial, keys, heads, offsets, algorithm
    )


# ---- Results without their values, for tracing


def _result_shape(shape: Shape, axis: int | None) -> Shape:
    if axis is not None:
        normalize_axis(axis, len(shape))
    return (math.prod(shape),) if axis is None else shape


def _unwritten(like: Array, others: Iterable[Any], shape: Shape, dtype: DType) -> Array:
    """One meta tensor among real ones brings a call here too, and must not get real memory."""
    if not like.is_meta and any(torch.is_tensor(other) and other.is_meta for other in others):
        raise ValueError(f"an argument is on another device (meta) than the call ({like.device})")
    return like.new_empty(shape, dtype=dtype)


def _fake_cumulative(name: str, x: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    dtype = dtype or _result_dtype(name, x.dtype)
    return _unwritten(x, options, _result_shape(x.shape, axis), dtype)


def _fake_recurrence(a: Array, b: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    shape = _result_shape(torch.broadcast_shapes(a.shape, b.shape), axis)
    return _unwritten(b, (a, *options), shape, dtype)


for _name in OPERATORS:
    _run, _fake = (functools.partial(f, _name) for f in (_run_cumulative, _fake_cumulative))
    register(_name, _CUMULATIVE, _run, _fake, _gradients.Cumulative(_name))
register("recurrence", _RECURRENCE, _run_recurrence, _fake_recurrence, _gradients.Recurrence())
