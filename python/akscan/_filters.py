"""The positions, values or rows that pass a test."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence

from . import _operations
from ._replay import Function, decided_by
from ._traced import operators
from ._types import Array, DType


@decided_by(_operations.findall, divert=operators.elementwise)
def findall(
    x: Array,
    *,
    dtype: DType = None,
    map: str | Function | None = None,
    store: str | Function | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> Array:
    """The row-major positions of the nonzero elements, as `numpy.flatnonzero`.

    Parameters
    ----------
    dtype
        By default int64, or with a `store` the type of `x`.
    map
        Source text for the test, in place of `x != 0`.
    store
        Source text that gives each result in place of its position `i`; "x" keeps
        the values. It also sees `y`, the number of matches before this one.

    The other parameters are those of `scan`.

    Examples
    --------
    >>> akscan.findall([0, 3, 0, 5])
    array([1, 3])
    >>> akscan.findall([1.5, 9.0, 7.5], map="x > x1", store="x", extra=(5,))
    array([9. , 7.5])
    """


@decided_by(_operations.select, divert=operators.elementwise)
def select(
    mask: Array,
    *columns: Array,
    map: str | Function | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> tuple[Array, ...]:
    """`column[mask != 0]` for each column, in one pass.

    Columns have the mask's shape. NumPy's may be of any dtype but object. With
    `map` and `extra`, as in `findall`, the mask is computed as it is read.

    Examples
    --------
    >>> akscan.select([True, False, True], [1, 2, 3], ["a", "b", "c"])
    (array([1, 3]), array(['a', 'c'], dtype='<U1'))
    """
