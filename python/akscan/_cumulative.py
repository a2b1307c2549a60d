"""Declares NumPy's cumulative functions and the linear recurrence, which are PyTorch operators."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from typing import Unpack

from . import _routes
from ._declare import Declared, decided_by
from ._keywords import Cumulative, Fill, Recurrence
from ._types import Array


def _cumulative(declared: Declared) -> Declared:
    fixed = {"name": declared.__name__, "dtype": None, "skipna": True}  # Those two are for ffill.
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
