"""PyTorch's custom operators, `torch.ops.akscan.*`, for autograd and `torch.compile`.

`cumulative` and `recurrence` are traced by `torch.compile`, so they only turn
arguments into tensors. The operators' kernels do the rest.
"""

import functools
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from .. import _operations, _types
from .._frameworks.numpy import as_array
from .._frameworks.torch import (
    CPU,
    SUM_TYPES,
    Torch,
    autocasts_sums,
    dtype_of,
    refuse_tangent,
    type_of,
)
from .._operators import BY_NAME, CUMULATIVE
from .._replay import replayed
from .._types import Array, DType
from .._view import normalize_axis
from ._dispatch import call, recorders, register
from ._gradients import of_cumulative, of_recurrence, save_cumulative, save_recurrence

Shape = tuple[int, ...]

_HALVES = (torch.float16, torch.bfloat16)

_SEGMENTS = "Tensor? initial, Tensor? keys, Tensor? heads, Tensor? offsets"
_CUMULATIVE = (
    "(Tensor x, int? axis, ScalarType? dtype, bool reverse, bool exclusive, "
    f"{_SEGMENTS}, bool skipna, str? algorithm) -> Tensor"
)
_RECURRENCE = (
    "(Tensor a, Tensor b, int? axis, ScalarType dtype, bool reverse, "
    f"{_SEGMENTS}, str? algorithm) -> Tensor"
)


def cumulative(name: str, x: Array, *options: Any) -> Array:
    axis, dtype, _, reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm = options
    tensors = _start_and_marks(x, initial, keys, heads, offsets)
    refuse_tangent(x)
    if dtype is not None:
        dtype = _as_dtype(dtype)
    elif x.dtype in _HALVES and name in ("cumsum", "cumprod") and autocasts_sums(x.device):
        dtype = torch.float32
    flags = bool(reverse), bool(exclusive)
    return call(name, x, axis, dtype, *flags, *tensors, bool(skipna), algorithm)


def recurrence(a: Array, b: Array, *options: Any) -> Array:
    axis, dtype, _, reverse, initial, keys, heads, offsets, algorithm = options
    given = [value for value in (b, a, initial) if isinstance(value, torch.Tensor)]
    leader, *_ = [v for v in given if v.is_cuda] or [v for v in given if v.ndim] or given
    factors, terms = as_tensor(a, leader), as_tensor(b, leader)
    terms = terms.to(leader.device) if terms.is_cpu and not leader.is_cpu else terms
    dtype = _common_float((a, factors), (b, terms)) if dtype is None else _as_dtype(dtype)
    tensors = _start_and_marks(leader, initial, keys, heads, offsets)
    return call("recurrence", factors, terms, axis, dtype, bool(reverse), *tensors, algorithm)


def record_cumulative(output: Array, arguments: tuple[Any, ...]) -> Array:
    """For a call that has run already, on tensors that nothing but autograd watches."""
    name, x, axis, _, _, reverse, exclusive, initial, keys, heads, offsets, skipna, _ = arguments
    tensors = _start_and_marks(x, initial, keys, heads, offsets)
    flags = bool(reverse), bool(exclusive)
    return recorders[name](x, axis, None, *flags, *tensors, bool(skipna), None, [output])


def record_recurrence(output: Array, arguments: tuple[Any, ...]) -> Array:
    """As `record_cumulative`."""
    a, b, axis, _, _, reverse, initial, keys, heads, offsets, _ = arguments
    tensors = _start_and_marks(b, initial, keys, heads, offsets)
    factors = as_tensor(a, b)
    return recorders["recurrence"](factors, b, axis, None, bool(reverse), *tensors, None, [output])


def _start_and_marks(leader: Array, initial: Array, *segments: Array) -> Sequence[Array]:
    """Marks have no derivative. A state is often updated in place before the backward pass."""
    if initial is not None:
        is_kept = isinstance(initial, torch.Tensor) and torch.is_grad_enabled()
        initial = as_tensor(initial.clone() if is_kept else initial, leader)
    keys, heads, offsets = segments
    if keys is None and heads is None and offsets is None:
        return initial, None, None, None
    return initial, _as_marks(keys, leader), _as_marks(heads, leader), _as_marks(offsets, leader)


def _as_marks(value: Array, leader: Array) -> Array:
    if value is None:
        return None
    if not isinstance(value, torch.Tensor):
        return as_tensor(value, leader)
    return value.detach() if value.is_floating_point() else value


def as_tensor(value: Array, leader: Array) -> Array:
    """Numbers stay on the host, and lose no bits."""
    if isinstance(value, (float, int, complex)):
        return torch.scalar_tensor(value, dtype=_widest_for(value), device=CPU)
    if isinstance(value, torch.Tensor):
        refuse_tangent(value)
        return value
    if torch.compiler.is_compiling():
        return torch.as_tensor(value, device=leader.device)
    array = _native_copy(value)
    return torch.from_numpy(array).to(leader.device if array.ndim else CPU)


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
    return dtype if isinstance(dtype, torch.dtype) else dtype_of(type_of(dtype))


def _common_float(*operands: tuple[Array, Array]) -> DType:
    """For (value, it as a tensor) pairs."""
    types = [
        (type_of(tensor.dtype), tensor.ndim, isinstance(value, _types.NUMBERS))
        for value, tensor in operands
    ]
    return dtype_of(_types.common_float([(t, Torch.say(t.kind, *rest)) for t, *rest in types]))


# ---- Kernels


_NAME = re.compile(r"(\w+)[,)]")  # Of a parameter in a schema.
_scan = replayed(_operations.cumulative, ["name", *_NAME.findall(_CUMULATIVE)])
_recur = replayed(_operations.recurrence, _NAME.findall(_RECURRENCE))


def _on_host(initial: Array, keys: Array, heads: Array, offsets: Array, *_: Any) -> Array:
    """One value as a number, where that is free or the library needs it."""
    if initial is None or initial.ndim:
        return initial
    return initial if keys is heads is offsets is None and not initial.is_cpu else initial.item()


@functools.cache
def _result_dtype(name: str, source: DType) -> DType:
    return dtype_of(BY_NAME[CUMULATIVE[name]].result_type(type_of(source), SUM_TYPES))


def _run_cumulative(name: str, x: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    reverse, exclusive, initial, *rest = options
    if dtype is None and not x.is_cpu:  # Autocast has had its say before an operator is called.
        dtype = _result_dtype(name, x.dtype)
    return _scan(name, x, axis, dtype, reverse, exclusive, _on_host(initial, *rest), *rest)


def _run_recurrence(a: Array, b: Array, axis: int | None, dtype: DType, *options: Any) -> Array:
    reverse, initial, *rest = options
    return _recur(a, b, axis, dtype, reverse, _on_host(initial, *rest), *rest)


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


_PARTS = _run_cumulative, _fake_cumulative, save_cumulative, of_cumulative
for _name in CUMULATIVE:
    register(_name, _CUMULATIVE, *(functools.partial(part, _name) for part in _PARTS))
register(
    "recurrence", _RECURRENCE, _run_recurrence, _fake_recurrence, save_recurrence, of_recurrence
)
