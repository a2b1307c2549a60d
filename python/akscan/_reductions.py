"""One result for each slice, segment or run of equal keys."""

from __future__ import annotations

from collections.abc import Sequence

from . import _core
from ._call import Call
from ._frameworks import untraced
from ._operators import OperatorLike, resolve
from ._types import Array, DType
from ._view import Shape


@untraced
def reduce(
    x: Array,
    op: OperatorLike,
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
    map: str | None = None,
    store: str | None = None,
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
    resolved = resolve(op)
    call = Call(_core.REDUCE, x, algorithm=algorithm)
    source = call.read(x, "x")
    call.over(source, *(axis if isinstance(axis, tuple) else (axis,)))
    call.flag(_core.REVERSE, reverse)
    call.cut(offsets=offsets)
    call.fuse(map, store, extra)
    result = call.combine(resolved, dtype, acctype, out, initial, skipna)
    if offsets is not None:
        shape = _with_extent(call, call.segment_count)
    elif source.shape:
        shape = _with_extent(call, 1) if keepdims else call.slices
    else:
        shape = ()
    return call.produce(resolved.id, shape, result, out)


def _with_extent(call: Call, extent: int) -> Shape:
    """The source's shape, with `extent` in place of each axis that is reduced."""
    shape = enumerate(call.source.shape)
    return tuple(extent if call.is_whole or axis in call.axes else n for axis, n in shape)


@untraced
def reduce_by_key(
    keys: Array,
    x: Array,
    op: OperatorLike = "add",
    *,
    dtype: DType = None,
    acctype: DType = None,
    initial: Array = None,
    skipna: bool = False,
    map: str | None = None,
    store: str | None = None,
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
    resolved = resolve(op)
    call = Call(_core.REDUCE_BY_KEY, x, keys, algorithm=algorithm)
    marks = call.read_ordered(keys, "keys", only_steers=True)
    if len(marks.shape) != 1:
        raise ValueError(f"keys has shape {marks.shape}; it must be a vector")
    call.over(call.read(x, "x").broadcast_to(marks.shape, "x"), None)
    call.segments["keys"] = marks
    call.fuse(map, store, extra)
    result = call.combine(resolved, dtype, acctype, None, initial, skipna)
    distinct, values = call.new(marks.shape, marks.type), call.new(marks.shape, result)
    call.give("keys_out", distinct)
    call.give("dst", values)
    count = call.run_counting(resolved.id)
    return call.deliver_first(distinct, count), call.deliver_first(values, count)
