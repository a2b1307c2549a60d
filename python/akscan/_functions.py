"""Declares the functions that take the user's own operators, maps and orders."""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict, Unpack

from . import _operations, _routes
from ._cumulative import Recurrence
from ._declare import decided_by
from ._operators import OperatorLike
from ._replay import Function
from ._traced import operators
from ._types import Array, DType


# Keywords that functions share. `decided_by` makes a parameter of each.
class Select(TypedDict, total=False):
    map: str | Function | None
    extra: Sequence[Array]
    algorithm: str | None


class Findall(Select, total=False):
    dtype: DType
    store: str | Function | None


class Reduce(Findall, total=False):
    acctype: DType
    initial: Array
    skipna: bool | None


class Scan(Recurrence, Reduce, total=False):
    exclusive: bool


class Sort(Select, total=False):
    dim: int | None
    acctype: DType
    out: Array
    descending: bool
    stable: bool
    less: str | Function | None
    helpers: str


@decided_by(_routes.scan, divert=operators.scan)
def scan(
    x: Array, op: OperatorLike | Function, axis: int | None = None, **options: Unpack[Scan]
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


@decided_by(_routes.reduce, divert=operators.reduce)
def reduce(
    x: Array,
    op: OperatorLike | Function,
    axis: int | tuple[int, ...] | None = None,
    *,
    dim: int | tuple[int, ...] | None = None,
    out: Array = None,
    keepdims: bool = False,
    reverse: bool = False,
    offsets: Array = None,
    **options: Unpack[Reduce],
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
    keys: Array, x: Array, op: OperatorLike | Function = "add", **options: Unpack[Reduce]
) -> tuple[Array, Array]:
    """Combines each run of equal neighbouring keys into one value.

    `keys` is a vector, and `x` one of its length, or a number. Keys that are
    equal but apart make separate runs, unlike in `reduce_by_group`. The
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


@decided_by(_operations.reduce_by_group)
def reduce_by_group(
    by: Array, x: Array, op: OperatorLike | Function = "add", **options: Unpack[Reduce]
) -> tuple[Array, Array]:
    """As `reduce_by_key`, for rows in any order: gives the sorted distinct keys, and their values.

    For a list of keys, the first result is a tuple. Missing keys are a group, the last.

    Examples
    --------
    >>> akscan.reduce_by_group([7, 7, 2, 7], [1.0, 2.0, 3.0, 4.0])
    (array([2, 7]), array([3., 7.]))
    """


@decided_by(_operations.findall, divert=operators.elementwise)
def findall(x: Array, **options: Unpack[Findall]) -> Array:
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
def select(mask: Array, *columns: Array, **options: Unpack[Select]) -> tuple[Array, ...]:
    """`column[mask != 0]` for each column, in one pass.

    Columns have the mask's shape. NumPy's may be of any dtype but object. With
    `map` and `extra`, as in `findall`, the mask is computed as it is read.

    Examples
    --------
    >>> akscan.select([True, False, True], [1, 2, 3], ["a", "b", "c"])
    (array([1, 3]), array(['a', 'c'], dtype='<U1'))
    """


@decided_by(_routes.sort, divert=operators.elementwise)
def sort(
    x: Array, axis: int | None = -1, *, return_indices: bool = False, **options: Unpack[Sort]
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
    return_indices
        Also give what `argsort` does.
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
    x: Array, axis: int | None = -1, *, dtype: DType = None, **options: Unpack[Sort]
) -> Array:
    """The positions that would sort `x`, as `numpy.argsort` with `stable=True`.

    They are int64, unless `dtype` is another integer type that holds them. The
    other parameters are those of `sort`.

    Examples
    --------
    >>> akscan.argsort([4, 9, 4, 9], descending=True)
    array([1, 3, 0, 2])
    """
