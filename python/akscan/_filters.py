"""The positions, values or rows that pass a test."""

from __future__ import annotations

from collections.abc import Sequence

from . import _core, _types
from ._call import Call
from ._frameworks import untraced
from ._types import Array, DType

_MOST_COLUMNS = 8  # In one call of the library.


@untraced
def findall(
    x: Array,
    *,
    dtype: DType = None,
    map: str | None = None,
    store: str | None = None,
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
    call = Call(_core.FINDALL, x, algorithm=algorithm)
    call.over(call.read(x, "x"), None)
    call.fuse(map, store, extra)
    type = call.type_of(dtype) or (_types.INT64 if store is None else call.source.type)
    found = call.new((call.source.size,), call.store_as(type, is_default=dtype is None))
    call.give("dst", found)
    return call.deliver_first(found, call.run_counting())


@untraced
def select(
    mask: Array,
    *columns: Array,
    map: str | None = None,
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
    results: list[Array] = []
    for first in range(0, len(columns), _MOST_COLUMNS):
        call = Call(_core.FINDALL, *columns, mask, algorithm=algorithm)
        call.over(call.read(mask, "mask", only_steers=True), None)
        call.fuse(map, None, extra)
        batch = enumerate(columns[first : first + _MOST_COLUMNS], first)
        views = [call.read_moved(column, f"columns[{k}]") for k, column in batch]
        kept = [call.new((call.source.size,), view.type) for view in views]
        call.give_all(
            "columns", [view if view.shape else view.broadcast_to((1,), "") for view in views]
        )
        call.give_all("columns_out", kept)
        count = call.run_counting()
        results += [call.deliver_first(vector, count) for vector in kept]
    return tuple(results)
