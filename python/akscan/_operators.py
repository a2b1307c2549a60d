"""Operators: the built-in ones by name or ufunc, and the user's own from source text."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core, _text, _types
from ._types import Kind, Type


@dataclass(frozen=True)
class Operator:
    """An associative function, as C source text that is compiled into the kernels.

    Parameters
    ----------
    body
        An expression, or statements that return a value. It sees `a`, which comes
        first in scan order, and `b`, both of the running type `T`. It is trusted
        code: never build it from untrusted input.
    helpers
        C functions that the body calls.
    identity
        The value that changes nothing. Exclusive scans and empty reductions need
        either this or `initial`.
    commutative
        Whether the operands may be swapped.
    exact
        Whether regrouping never changes a bit.

    Examples
    --------
    >>> loudest = akscan.Operator("fabs(b) > fabs(a) ? b : a", identity=0)
    >>> akscan.scan([1.0, -3.0, 2.0, 4.0], loudest)
    array([ 1., -3., -3.,  4.])
    """

    body: str
    _: KW_ONLY
    helpers: str = ""
    identity: Any = None
    commutative: bool = False
    exact: bool = False

    def __post_init__(self) -> None:
        _text.checked(self.body, "body")
        _text.checked(self.helpers, "helpers")


OperatorLike: TypeAlias = str | np.ufunc | Operator


class Resolved(NamedTuple):
    """An operator as the library knows it."""

    id: int
    identity: Any = None
    skips_nan: bool = False
    is_logical: bool = False

    def result_type(self, source: Type, sum_types: Mapping[int, Type]) -> Type:
        """NumPy's for elements of that type, but for a framework's own `sum_types`."""
        if self.is_logical:
            return _types.BOOL
        is_whole = source.kind <= Kind.INTEGER
        if self.id in (_core.ADD, _core.MUL):
            wide = _types.UINT64 if source.layout.kind == "u" else _types.INT64
            return sum_types.get(source.id, wide if is_whole else source)
        if self.id == _core.LOGADDEXP and is_whole:
            return _types.promote(source, _types.named("float16"))
        return source

    def neutral_as_float(self, running: Type) -> float | None:
        """What is stored as the identity of an integer or bool type, since floats saturate."""
        is_signed = running.layout.kind == "i"
        return {
            **dict.fromkeys((_core.ADD, _core.OR, _core.XOR), 0.0),
            _core.MUL: 1.0,
            _core.MIN: math.inf,
            _core.MAX: -math.inf if is_signed else 0.0,
            _core.AND: -1.0 if is_signed else math.inf,
        }.get(self.id)


#: The name of each built-in operator, its ufunc, and its cumulative function.
_BUILT_IN = (
    ("add", np.add, "cumsum"),
    ("mul", np.multiply, "cumprod"),
    ("min", np.minimum, "cummin"),
    ("max", np.maximum, "cummax"),
    ("and", np.bitwise_and, None),
    ("or", np.bitwise_or, None),
    ("xor", np.bitwise_xor, None),
    ("logaddexp", np.logaddexp, "logcumsumexp"),
    ("last", None, "ffill"),
)
BY_NAME = {name: Resolved(getattr(_core, name.upper())) for name, _, _ in _BUILT_IN}
CUMULATIVE = {function: name for name, _, function in _BUILT_IN if function}
_BY_UFUNC = {ufunc: BY_NAME[name] for name, ufunc, _ in _BUILT_IN if ufunc} | {
    np.fmin: Resolved(_core.MIN, skips_nan=True),
    np.fmax: Resolved(_core.MAX, skips_nan=True),
    np.logical_and: Resolved(_core.AND, is_logical=True),
    np.logical_or: Resolved(_core.OR, is_logical=True),
    np.logical_xor: Resolved(_core.XOR, is_logical=True),
}


def resolve(op: OperatorLike) -> Resolved:
    if isinstance(op, Operator):
        traits = _core.OP_COMMUTATIVE * bool(op.commutative) | _core.OP_EXACT * bool(op.exact)
        return Resolved(_core.define_op(op.body, op.helpers, traits), op.identity)
    if not isinstance(op, (str, np.ufunc)):
        raise TypeError(f"op={op!r} is not a name, a ufunc, a function or an akscan.Operator")
    table: Mapping[Any, Resolved] = BY_NAME if isinstance(op, str) else _BY_UFUNC
    if op not in table:
        known = ", ".join(getattr(each, "__name__", each) for each in table)
        raise ValueError(f"op={op!r} is not built in; give one of {known}, or an akscan.Operator")
    return table[op]


def decide_types(
    op: Resolved,
    source: Type,
    dtype: Type | None,
    acctype: Type | None,
    sum_types: Mapping[int, Type],
    has_map: bool = False,
    has_store: bool = False,
) -> tuple[Type, Type]:
    """The running type and the result's, from those that the caller gave."""
    held = _types.widened(source) if has_map else source
    usual = op.result_type(held, sum_types)
    result = dtype or acctype or usual
    if acctype:
        running = acctype
    elif op.is_logical or has_store or not dtype:
        running = usual
    elif has_map and source.kind == Kind.CUSTOM:
        running = dtype
    else:
        running = _types.holding(usual if op.id == _core.LOGADDEXP else held, dtype)
    return running.running, result
