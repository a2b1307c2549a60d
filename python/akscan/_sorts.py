"""Stable sorts, by value, by a computed key or in the user's own order."""

from __future__ import annotations

from collections.abc import Sequence

from . import _operations
from ._replay import Function, decided_by
from ._traced import operators
from ._types import Array, DType


@decided_by(_operations.sort, divert=operators.elementwise)
def sort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    out: Array = None,
    map: str | Function | None = None,
    acctype: DType = None,
    extra: Sequence[Array] = (),
    less: str | Function | None = None,
    helpers: str = "",
    algorithm: str | None = None,
) -> Array:
    """A sorted copy, as `numpy.sort`. NaN and NaT go last in both directions.

    Parameters
    ----------
    axis
        None sorts all elements, and gives a vector.
    descending
        Largest first. Equal elements still keep their order.
    stable
        False allows an algorithm that reorders equal elements.
    out
        The array to write and return. It may be `x`.
    map
        Source text that gives the key to sort by, of type `acctype`, as in `scan`.
    less
        Source text that tells whether the key `a` goes before the key `b`. Structured
        elements need this or a `map`.
    helpers
        C functions that `less` calls.

    Examples
    --------
    >>> akscan.sort([2.0, np.nan, -1.0, 3.0], descending=True)
    array([ 3.,  2., -1., nan])
    """


@decided_by(_operations.argsort, divert=operators.elementwise)
def argsort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    dtype: DType = None,
    out: Array = None,
    map: str | Function | None = None,
    acctype: DType = None,
    extra: Sequence[Array] = (),
    less: str | Function | None = None,
    helpers: str = "",
    algorithm: str | None = None,
) -> Array:
    """The positions that would sort `x`, as `numpy.argsort` with `stable=True`.

    They are int64, unless `dtype` is another integer type that holds them. The
    other parameters are those of `sort`.

    Examples
    --------
    >>> akscan.argsort([4, 9, 4, 9], descending=True)
    array([1, 3, 0, 2])
    """
