"""One result for each slice, segment or run of equal keys."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence

from . import _operations
from ._operators import OperatorLike
from ._replay import Function, decided_by
from ._traced import operators
from ._types import Array, DType


@decided_by(_operations.reduce, divert=operators.reduce)
def reduce(
    x: Array,
    op: OperatorLike | Function,
    axis: int | tuple[int, ...] | None = None,
    *,
    dtype: DType = None,
    acctype: DType = None,
    out: Array = None,
    keepdims: bool = False,
    reverse: bool = False,
    initial: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    map: str | Function | None = None,
    store: str | Function | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> Array:
    """Combines each slice, in order, into one value.

    Parameters
    ----------
    axis
        One axis, several, or None for all.
    keepdims
        Keep those axes, with one element each.
    offsets
        S + 1 rising positions along one axis, which give S results in its place.

    The other parameters are those of `scan`. An empty slice or segment gives
    `initial`, else the operator's identity.

    Examples
    --------
    >>> akscan.reduce([[1, 2], [3, 4]], "add", axis=0, map="x * x")
    array([10, 20])
    >>> akscan.reduce([1, 2, 3, 4], np.add, offsets=[0, 1, 1, 4])
    array([1, 0, 9])
    """


@decided_by(_operations.reduce_by_key, divert=operators.elementwise)
def reduce_by_key(
    keys: Array,
    x: Array,
    op: OperatorLike | Function = "add",
    *,
    dtype: DType = None,
    acctype: DType = None,
    initial: Array = None,
    skipna: bool = False,
    map: str | Function | None = None,
    store: str | Function | None = None,
    extra: Sequence[Array] = (),
    algorithm: str | None = None,
) -> tuple[Array, Array]:
    """Combines each run of equal neighbouring keys into one value.

    `keys` is a vector, and `x` one of its length, or a number. Keys that are
    equal but apart make separate runs, so sort them first for a group-by. The
    other parameters are those of `scan`.

    Returns
    -------
    The key of each run, and its value.

    Examples
    --------
    >>> akscan.reduce_by_key([7, 7, 2, 7], [1.0, 2.0, 3.0, 4.0])
    (array([7, 2, 7]), array([3., 3., 4.]))
    >>> akscan.reduce_by_key([7, 7, 2, 7], 1)  # the lengths of the runs
    (array([7, 2, 7]), array([2, 1, 1]))
    """
