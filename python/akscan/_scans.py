"""The general scan, the linear recurrence and the sequential loop."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from . import _core, _text, _types
from ._call import Call
from ._frameworks import framework_of, is_chunked, is_tensor, untraced
from ._operators import OperatorLike, resolve
from ._types import Array, DType, Kind, Type


@untraced
def scan(
    x: Array,
    op: OperatorLike,
    axis: int | None = None,
    *,
    dtype: DType = None,
    acctype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    map: str | None = None,
    store: str | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> Array:
    """The running values of any associative operator.

    Parameters
    ----------
    op
        "add", "mul", "min", "max", "and", "or", "xor", "logaddexp" or "last"; the
        NumPy ufunc for one of these; or an `Operator`.
    dtype
        The result's type.
    acctype
        The type `T` of the running values. By default it holds the values of both
        `x` and `dtype`. A structured dtype is a C struct.
    map
        Source text that gives the `T` to combine in place of the element `x`. It
        also sees the position `i`, and `x1`, `x2`, ... from `extra`.
    store
        Source text that gives the result in place of the running value `y`. It
        also sees what `map` does.
    extra
        Numbers, which change without compiling, and arrays that broadcast to `x`.

    The other parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.scan([5, 3, 6], np.bitwise_xor)
    array([5, 6, 0])
    >>> akscan.scan([2.0, 4.0, 9.0], "add", store="y / (i + 1)")
    array([2., 3., 5.])
    >>> akscan.scan([1.5, 7.0, 9.0], "add", map="x > x1", extra=(5,), acctype=int)
    array([0, 1, 2])
    """
    if is_chunked(x):
        from . import _chunked

        _chunked.refuse(out=out, keys=keys, heads=heads, offsets=offsets, map=map, store=store)
        _chunked.refuse(extra=extra if len(extra) else None)
        return _chunked.scan(
            x, op, axis, dtype, acctype, reverse, exclusive, initial, skipna, algorithm
        )
    resolved = resolve(op)
    call = Call(_core.SCAN, x, algorithm=algorithm)
    call.over(call.read(x, "x"), axis)
    call.flag(_core.REVERSE, reverse)
    call.flag(_core.EXCLUSIVE, exclusive)
    call.cut(keys, heads, offsets)
    call.fuse(map, store, extra)
    result = call.combine(resolved, dtype, acctype, out, initial, skipna)
    return call.produce(resolved.id, call.result_shape(axis), result, out)


def recurrence(
    a: Array,
    b: Array,
    axis: int | None = -1,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    algorithm: str | None = None,
) -> Array:
    """`h[k] = a[k] * h[k - 1] + b[k]` along an axis, in real or complex floats.

    Parameters
    ----------
    a, b
        Arrays or numbers that broadcast together.
    dtype
        By default the common type of `a` and `b`, or float64 if that is no float.
    initial
        The state before the first element: a number, or one for each slice. By
        default zero.

    The other parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.recurrence(0.5, [1.0, 1.0, 1.0], initial=4)
    array([3.  , 2.5 , 2.25])
    >>> akscan.recurrence(0.9, [0, 0, 10], reverse=True)  # discounted returns
    array([ 8.1,  9. , 10. ])
    """
    if out is None and (is_tensor(b) or is_tensor(a) or is_tensor(initial)):
        from .torch import _operators as operators

        return operators.recurrence(
            a, b, axis, dtype, reverse, initial, keys, heads, offsets, algorithm
        )
    if is_chunked(b) or is_chunked(a):
        from . import _chunked

        _chunked.refuse(out=out, keys=keys, heads=heads, offsets=offsets)
        return _chunked.recurrence(a, b, axis, dtype, reverse, initial, algorithm)
    return run_recurrence(a, b, axis, dtype, out, reverse, initial, keys, heads, offsets, algorithm)


@untraced
def run_recurrence(
    a: Array,
    b: Array,
    axis: int | None,
    dtype: DType,
    out: Array,
    reverse: bool,
    initial: Array,
    keys: Array,
    heads: Array,
    offsets: Array,
    algorithm: str | None,
) -> Array:
    call = Call(_core.RECURRENCE, b, a, algorithm=algorithm)
    factors, terms = call.read(a, "a", may_be_scalar=True), call.read(b, "b")
    result = call.type_of(dtype) or recurrence_type((a, factors.type), (b, terms.type))
    shape = np.broadcast_shapes(factors.shape, terms.shape)
    call.over(terms.broadcast_to(shape, "b"), axis)
    if not factors.is_host_scalar:
        factors = factors.broadcast_to(call.source.shape, "a")
    call.give_all("extra", [factors])
    call.flag(_core.REVERSE, reverse)
    call.cut(keys, heads, offsets)
    call.run_in(result.running, is_default=False)
    call.start(initial, result.running)
    return call.produce(_core.NONE, call.result_shape(axis), call.framework.available(result), out)


def recurrence_type(*operands: tuple[Array, Type]) -> Type:
    """The common float type of (value, its type) pairs, by NumPy 2's rules."""
    arrays = [type for value, type in operands if not _types.is_number(value)]
    common = functools.reduce(_types.promote, arrays) if arrays else _types.FLOAT64
    for value, _ in operands:
        if _types.is_number(value):
            common = _types.with_number(common, value)
    return common if common.kind >= Kind.FLOAT else _types.FLOAT64


@untraced
def loop(
    x: Array,
    step: str,
    axis: int | None = -1,
    *,
    initial: Array,
    dtype: DType = None,
    acctype: DType = None,
    out: Array = None,
    reverse: bool = False,
    extra: Sequence[Array] = (),
    helpers: str = "",
    algorithm: str | None = None,
) -> tuple[Array, Array]:
    """Runs a step that need not be associative: each slice in sequence, slices in parallel.

    Parameters
    ----------
    step
        C statements that update `carry` and must set `y`, from the element `x`, its
        position `i`, and `x1`, `x2`, ... from `extra`.
    initial
        The first carry: one value, or one for each slice.
    dtype
        The type of `y`; by default the carry's.
    acctype
        The carry's type. By default it holds `initial`, and numbers of `x` too. As
        in C, an integer carry truncates floats: for those, give `initial=0.0`.
    helpers
        C functions that the step calls.

    The other parameters are those of `scan`.

    Returns
    -------
    Every `y`, and the last carry of each slice.

    Examples
    --------
    >>> step = "carry = min(max(carry + x, 0), 5); y = carry;"
    >>> levels, last = akscan.loop([4, 4, -7, 1], step, initial=0)
    >>> levels, int(last)
    (array([4, 5, 0, 1]), 1)
    """
    if initial is None:
        raise TypeError("loop needs initial, the first carry")
    call = Call(_core.LOOP, x, algorithm=algorithm)
    call.over(call.read(x, "x"), axis)
    call.flag(_core.REVERSE, reverse)
    call.fuse(None, None, extra)
    carried = call.framework.available(call.type_of(acctype) or _carry_type(call, initial))
    call.start(initial, carried.running)
    last = call.new(call.slices, carried.running)
    call.give("carry_out", last)
    result = call.framework.available(call.type_of(dtype) or carried)
    defined = _core.define_step(_text.checked(step, "step"), _text.checked(helpers, "helpers"))
    ys = call.produce(defined, call.result_shape(axis), result, out)
    return ys, call.framework.deliver(last)


def _carry_type(call: Call, initial: Array) -> Type:
    own, source = framework_of(initial).view(initial, "initial").type, call.source.type
    if Kind.CUSTOM in (own.kind, source.kind):
        return own
    if _types.is_number(initial):
        return _types.with_number(_types.widened(source), initial)
    return _types.holding(source, own)
