"""Tells which calls go to Dask's graph or to PyTorch's operators. Neither is imported until then."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._frameworks import is_chunked, is_tensor, is_tensor_type
from ._frameworks.base import Operand
from ._replay import Function
from ._types import Array
from ._view import HOST


def of_scan(given: Mapping[str, Any]) -> Function | None:
    if not is_chunked(given["x"]):
        return None
    from . import _chunked

    return _chunked.scan


def of_cumulative(given: Mapping[str, Any]) -> Function | None:
    if is_chunked(given["x"]):
        from . import _chunked

        return _chunked.cumulative
    if is_tensor_type(given["x"].python_type) and _needs_operator(given, given["x"]):
        from .torch import _operators

        return _operators.recorded_cumulative if _is_recorded(given) else _operators.cumulative
    return None


def of_recurrence(given: Mapping[str, Any]) -> Function | None:
    if _tensors(given["a"], given["b"], given["initial"]) and _needs_operator(given, given["b"]):
        from .torch import _operators

        return _operators.recorded_recurrence if _is_recorded(given) else _operators.recurrence
    if is_chunked(given["a"]) or is_chunked(given["b"]):
        from . import _chunked

        return _chunked.recurrence
    return None


def _tensors(*values: object) -> list[Operand]:
    return [v for v in values if isinstance(v, Operand) and is_tensor_type(v.python_type)]


def _is_recorded(given: Mapping[str, Any]) -> bool:
    traits = [tensor.traits for tensor in _tensors(*given.values())]
    return any(each.derivative for each in traits) and not any(each.is_unusual for each in traits)


def _needs_operator(given: Mapping[str, Any], leader: Operand) -> bool:
    """Autograd and tracers do. And only an operator moves a tensor between the host and a GPU."""
    tensors, initial = _tensors(*given.values()), given["initial"]
    return given["out"] is None and (
        any(tensor.traits.derivative or tensor.traits.is_unusual for tensor in tensors)
        or not is_tensor_type(leader.python_type)
        or any(tensor.framework.device not in (HOST, leader.framework.device) for tensor in tensors)
        or (initial is not None and not initial.shape and initial.framework.device is not HOST)
    )


# ---- Under torch.compile, which sees the arguments themselves


def traced_cumulative(name: str, x: Array, axis: Any, dtype: Any, out: Array, *_: Any) -> Any:
    if out is not None or not is_tensor(x):
        return None
    from .torch import _operators

    return _operators.cumulative


def traced_recurrence(a: Array, b: Array, *options: Any) -> Any:
    _, _, out, _, initial, *_ = options
    if out is not None or not (is_tensor(b) or is_tensor(a) or is_tensor(initial)):
        return None
    from .torch import _operators

    return _operators.recurrence
