"""The general scan, the linear recurrence and the sequential loop."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence

from . import _operations, _routes
from ._operators import OperatorLike
from ._replay import Function, decided_by
from ._traced import loops, operators
from ._types import Array, DType


@decided_by(_routes.scan, divert=operators.scan)
def scan(
    x: Array,
    op: OperatorLike | Function,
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
    map: str | Function | None = None,
    store: str | Function | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> Array:
    """The running values of any associative operator.

    Parameters
    ----------
    op
        "add", "mul", "min", "max", "and", "or", "xor", "logaddexp" or "last"; the
        NumPy ufunc for one of these; an `Operator`; or a function of an earlier and
        a later slice, for which `x` may be nested tuples, lists and dicts.
    dtype
        The result's type.
    acctype
        The type `T` of the running values. By default it holds the values of both
        `x` and `dtype`. A structured dtype is a C struct.
    map
        A function or source text that gives the `T` to combine in place of the
        element `x`. Text also sees the position `i`, and `x1`, `x2`, ... from `extra`.
    store
        Likewise, the result in place of the running value `y`.
    extra
        Numbers, which change without compiling, and arrays that broadcast to `x`.

    The other parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.scan([5, 3, 6], np.bitwise_xor)
    array([5, 6, 0])
    >>> akscan.scan([0.5, 0.5], lambda a, b: a + b - a * b)
    array([0.5 , 0.75])
    >>> akscan.scan([2.0, 4.0, 9.0], "add", store="y / (i + 1)")
    array([2., 3., 5.])
    >>> akscan.scan([1.5, 7.0, 9.0], "add", map="x > x1", extra=(5,), acctype=int)
    array([0, 1, 2])
    """


@decided_by(_routes.recurrence, _routes.traced_recurrence)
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


@decided_by(_operations.loop, divert=loops.loop)
def loop(
    x: Array,
    step: str | Function,
    axis: int | None = -1,
    *,
    initial: Array,
    length: int | None = None,
    dtype: DType = None,
    acctype: DType = None,
    out: Array = None,
    reverse: bool = False,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    extra: Sequence[Array] = (),
    helpers: str = "",
    algorithm: str | None = None,
) -> tuple[Array, Array]:
    """Runs a step that need not be associative: each slice in sequence, slices in parallel.

    Parameters
    ----------
    step
        A function `step(carry, x)` that returns the new carry and `y`. Each may be
        nested tuples, lists and dicts of arrays, or None. Or C statements that
        update `carry` and set `y`, from `x`, its position `i`, and `extra`.
    initial
        The first carry. For text: one value, or one for each slice.
    length, keys, heads, offsets
        For a function: the number of steps, if `x` is None; and segments, each of
        which begins from `initial`. The parameters below are for text.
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
    >>> def step(level, x):
    ...     return np.clip(level + x, 0, 5), level
    >>> akscan.loop([4, 4, -7, 1], step, initial=0)[0]
    array([0, 4, 5, 0])
    >>> akscan.loop([4, 4], "carry = min(carry + x, 5); y = carry;", initial=0)[0]
    array([4, 5])
    """
