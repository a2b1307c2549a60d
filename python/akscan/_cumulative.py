"""Declares NumPy's cumulative functions, the linear recurrence, and the loop over any step."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict, Unpack

from . import _operations, _routes
from ._declare import Declared, decided_by
from ._replay import Function
from ._traced import loops
from ._types import Array, DType


# Keywords that functions share. `decided_by` makes a parameter of each.
class Loop(TypedDict, total=False):
    dim: int | None
    out: Array
    reverse: bool
    keys: Array
    heads: Array
    offsets: Array
    algorithm: str | None


class Fill(Loop, total=False):
    initial: Array
    by: Array


class Recurrence(Fill, total=False):
    dtype: DType
    skipna: bool | None


class Cumulative(Recurrence, total=False):
    exclusive: bool
    return_indices: bool


def _cumulative(declared: Declared) -> Declared:
    fixed = {"name": declared.__name__, "dtype": None, "skipna": True}  # ffill lacks the last two.
    return decided_by(_routes.cumulative, _routes.traced, fixed=fixed)(declared)


@_cumulative
def cumsum(x: Array, axis: int | None = None, **options: Unpack[Cumulative]) -> Array:
    """Running sums along an axis, as `numpy.cumsum`. Float sums do not drift.

    Parameters
    ----------
    x
        An array of NumPy, PyTorch, CuPy, JAX, PyOpenCL or Dask, anything with
        DLPack, or a list. Or a column or frame of pandas, Polars, Arrow or xarray.
    axis, dim
        One option by two names. None scans all elements in row-major order, and
        gives a vector.
    dtype
        The type of the running values and the result. By default that of `x`, but
        sums and products of bool and integers have 64 bits.
    out
        The array to write and return. It may overlap `x`.
    reverse
        Go from the last element to the first.
    exclusive
        Give the running value from before each element.
    initial
        The value before the first element: a number, or one for each slice. A
        number begins each segment too; a slice's own value, only its first.
    by
        A key, or a list of keys. Rows with equal keys are a group, wherever they
        are, and each group is scanned alone.
    keys
        Begin again between neighbours that differ; for rows in any order, use `by`.
        It broadcasts to the shape of `x`, but a vector lies along `axis`.
    heads
        Begin again on reaching a nonzero one. It broadcasts as `keys` does.
    offsets
        Begin again before each of these rising positions.
    skipna
        Pass over NaN and missing values, and give the running value there. By
        default a table's are passed over and stay missing, and an array's spread.
    return_indices
        For `cummax` and `cummin`: also give the position that each came from.
    algorithm
        A name and settings, in place of the tuned choice.

    Examples
    --------
    >>> akscan.cumsum([1, 2, 3, 4], exclusive=True)
    array([0, 1, 3, 6])
    >>> akscan.cumsum([1, 2, 3, 4], by=["a", "b", "a", "b"])
    array([1, 2, 4, 6])
    >>> akscan.cumsum([[1, 2], [3, 4]], axis=-1, initial=[10, 20])
    array([[11, 13],
           [23, 27]])
    """


@_cumulative
def cumprod(x: Array, axis: int | None = None, **options: Unpack[Cumulative]) -> Array:
    """Running products, as `numpy.cumprod`. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cumprod([1, 2, 3, 4], reverse=True)
    array([24, 24, 12,  4])
    """


@_cumulative
def cummax(x: Array, axis: int | None = None, **options: Unpack[Cumulative]) -> Array:
    """Running maxima, which a NaN takes over. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cummax([3, 1, 4, 1], heads=[1, 1, 0, 0])
    array([3, 1, 4, 4])
    """


@_cumulative
def cummin(x: Array, axis: int | None = None, **options: Unpack[Cumulative]) -> Array:
    """Running minima, which a NaN takes over. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cummin([3, np.nan, 4, 1], skipna=True)
    array([3., 3., 3., 1.])
    """


@_cumulative
def logcumsumexp(x: Array, axis: int | None = None, **options: Unpack[Cumulative]) -> Array:
    """`log(cumsum(exp(x)))`, without overflow. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.logcumsumexp([1000.0, 1000.0]).round(3)
    array([1000.   , 1000.693])
    """


@_cumulative
def ffill(
    x: Array, axis: int | None = None, *, limit: int | None = None, **options: Unpack[Fill]
) -> Array:
    """Replaces each NaN by the latest number, or only the first `limit` NaNs after it.

    The other parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.ffill([np.nan, 1, np.nan, 2])
    array([nan,  1.,  1.,  2.])
    >>> akscan.ffill([np.nan, 1, np.nan, 2], reverse=True)
    array([1., 1., 2., 2.])
    """


@decided_by(_routes.recurrence, _routes.traced, composes=["skipna"])
def recurrence(a: Array, b: Array, axis: int | None = -1, **options: Unpack[Recurrence]) -> Array:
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
    skipna
        Keep the state as it is where `a` or `b` is NaN.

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
    extra: Sequence[Array] = (),
    helpers: str = "",
    **options: Unpack[Loop],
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
