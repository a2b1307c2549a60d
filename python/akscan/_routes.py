"""Takes calls to Dask's graph, or to PyTorch's or JAX's transforms. None is imported until then."""

import functools
from dataclasses import replace
from typing import Any

from . import _operations
from ._arguments import Arguments
from ._frameworks import is_chunked, is_tensor, is_tensor_type
from ._frameworks.base import PLAIN, Operand
from ._operators import resolve
from ._recipe import Steps
from ._replay import Function
from ._transforms import composites
from ._transforms.scans import Scan
from ._types import Array
from ._view import HOST


def scan(steps: Steps, given: Arguments) -> object:
    if is_chunked(given.x):
        return _to_dask("scan", steps, given)
    return _to_composite("scan", steps, given) or _operations.scan(steps, given)


def reduce(steps: Steps, given: Arguments) -> object:
    return _to_composite("reduce", steps, given) or _operations.reduce(steps, given)


def sort(steps: Steps, given: Arguments) -> object:
    if given.out or not given.x.traits.derivative:
        return _operations.sort(steps, given)
    return steps.apply(_gather, given.x.slot.given, given.axis, _operations.argsort(steps, given))


def _gather(tensor: Array, axis: int | None, positions: Array) -> Array:
    return tensor.take(positions) if axis is None else tensor.gather(axis, positions)


def cumulative(steps: Steps, given: Arguments) -> object:
    if is_chunked(given.x):
        return _to_dask("cumulative", steps, given)
    if not given.out and _tensors(given.x):
        return _to_torch("cumulative", steps, given, given.x)
    return _to_jax(steps, given) or _operations.cumulative(steps, given)


def recurrence(steps: Steps, given: Arguments) -> object:
    if not given.out and _tensors(given.a, given.b, given.initial):
        return _to_torch("recurrence", steps, given, given.b)
    if is_chunked(given.a) or is_chunked(given.b):
        return _to_dask("recurrence", steps, given)
    return _to_jax(steps, given) or _operations.recurrence(steps, given)


def _tensors(*values: object) -> list[Operand]:
    return [v for v in values if isinstance(v, Operand) and is_tensor_type(v.python_type)]


def _has_tracer(given: Arguments) -> bool:
    operands = [each for each in vars(given).values() if isinstance(each, Operand)]
    return any(each.traits.is_transformed and not _tensors(each) for each in operands)


def _by_name(steps: Steps, function: Function, given: Arguments) -> object:
    """Has it called with a dict of the caller's own arguments."""
    values = (v.slot.given if isinstance(v, Operand) else v for v in vars(given).values())
    names = tuple(vars(given))
    return steps.apply(lambda own: function(dict(zip(names, own))), tuple(values))


def _to_jax(steps: Steps, given: Arguments) -> object:
    if given.out or not _has_tracer(given):
        return None
    from .jax import _calls

    return _by_name(steps, _calls.builtin, given)


def _to_composite(name: str, steps: Steps, given: Arguments) -> object:
    """Where a transform must see the call, and a cumulative function can stand for its operator."""
    has_text = given.map is not None or given.store is not None or given.extra
    if given.out or has_text or resolve(given.op).id not in composites.NAMES:
        return None
    traits = [each.traits for each in _tensors(*vars(given).values()) if _tensors(given.x)]
    if any(each.derivative or each.is_transformed for each in traits):
        from .torch._dispatch import SIDE
        from .torch._operators import builtin
    elif _has_tracer(given):
        from .jax._calls import SIDE, builtin
    else:
        return None
    return _by_name(steps, functools.partial(getattr(composites, name), SIDE, builtin), given)


def _to_dask(name: str, steps: Steps, given: Arguments) -> object:
    from . import _chunked

    return _by_name(steps, getattr(_chunked, name), given)


def _to_torch(name: str, steps: Steps, given: Arguments, leader: Operand) -> object:
    """Tracers need the operator, and only it moves a tensor between the host and a GPU."""
    from .torch import _operators

    tensors, initial = _tensors(*vars(given).values()), given.initial
    if (
        any(tensor.traits.is_unusual for tensor in tensors)
        or not is_tensor_type(leader.python_type)
        or any(tensor.framework.device not in (HOST, leader.framework.device) for tensor in tensors)
        or (initial and not initial.shape and initial.framework.device is not HOST)
    ):
        return _by_name(steps, _operators.builtin, given)
    plain: dict[str, Any] = {each.name: each._replace(traits=PLAIN) for each in tensors}
    result = getattr(_operations, name)(steps, replace(given, **plain))
    if not any(tensor.traits.derivative for tensor in tensors):
        return result
    operands = leader, given.a, initial, given.keys, given.heads, given.offsets
    scan = Scan.of(vars(given), None)
    return steps.apply(_operators.record, scan, result, *(v and v.slot.given for v in operands))


def traced(given: dict[str, Any]) -> Function | None:
    """The operator, if any, for a call under torch.compile, which sees the arguments themselves."""
    leaders = ("x",) if "x" in given else ("a", "b", "initial")
    if given["out"] is not None or not any(is_tensor(given[name]) for name in leaders):
        return None
    from .torch import _operators

    return lambda *_: _operators.builtin(given)
