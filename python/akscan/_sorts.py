"""Stable sorts, by value, by a computed key or in the user's own order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from . import _core, _text, _types
from ._call import Call
from ._frameworks import untraced
from ._types import Array, DType, Kind


@untraced
def sort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    out: Array = None,
    map: str | None = None,
    acctype: DType = None,
    extra: Sequence[Array] = (),
    less: str | None = None,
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
    call = _begin(x, axis, stable, map, acctype, extra, algorithm)
    order = _order(call, descending, less, helpers)
    return call.produce(order, call.result_shape(axis), call.source.type, out)


@untraced
def argsort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    dtype: DType = None,
    out: Array = None,
    map: str | None = None,
    acctype: DType = None,
    extra: Sequence[Array] = (),
    less: str | None = None,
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
    call = _begin(x, axis, stable, map, acctype, extra, algorithm)
    type = call.framework.available(call.type_of(dtype) or _types.INT64)
    order = _order(call, descending, less, helpers)
    return call.produce(order, call.result_shape(axis), type, out, role="indices")


def _begin(
    x: Array,
    axis: int | None,
    stable: bool,
    map: str | None,
    acctype: DType,
    extra: Sequence[Array],
    algorithm: str | None,
) -> Call:
    call = Call(_core.SORT, x, algorithm=algorithm)
    call.over(call.read_ordered(x, "x"), axis)
    call.flag(_core.UNSTABLE, stable is False)
    call.fuse(map, None, extra)
    if map is not None or acctype is not None:
        key = call.type_of(acctype) or _types.widened(call.source.type)
        call.run_in(key.running, is_default=acctype is None)
    return call


# NumPy's order: numbers before NaNs, then by the real part, then by the imaginary one.
_COMPLEX = """
    int nans_a = 2 * (a.re != a.re) + (a.im != a.im);
    int nans_b = 2 * (b.re != b.re) + (b.im != b.im);
    if (nans_a != nans_b) return nans_a < nans_b;
    return a.re {0} b.re || (!(b.re {0} a.re) && a.im {0} b.im);
"""


def _order(call: Call, descending: bool, less: str | None, helpers: str) -> int:
    if less is not None:
        if descending:
            raise ValueError("descending does not go with less; swap a and b in its text")
        return _core.define_order(_text.checked(less, "less"), _text.checked(helpers, "helpers"))
    source = call.source
    if call.arguments.map is None:
        if source.type.kind == Kind.CUSTOM:
            raise TypeError("structs have no order of their own; give less, or map and acctype")
        if source.type.kind == Kind.COMPLEX:
            return _core.define_order(_COMPLEX.format(">" if descending else "<"), "")
        if source.type.dtype.kind in "mM" and not descending and np.isnat(source.owner).any():
            # NaT is the least int64, which this wraps around to the greatest.
            call.arguments.map = "(int64_t)((uint64_t)x - 1)"
    return _core.DESCENDING if descending else _core.ASCENDING
