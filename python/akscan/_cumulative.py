"""NumPy's cumulative functions, with segments, and with gradients in PyTorch."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from . import _core, _operators, _types
from ._call import watchers
from ._frameworks import is_tensor
from ._scans import scan
from ._types import Array, DType


def cumsum(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    algorithm: str | None = None,
) -> Array:
    """Running sums along an axis, as `numpy.cumsum`. Float sums do not drift.

    Parameters
    ----------
    x
        An array of NumPy, PyTorch, CuPy, JAX, PyOpenCL or Dask, anything with
        DLPack, or a list.
    axis
        None scans all elements in row-major order, and gives a vector.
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
    keys
        Begin again between neighbours that differ. It broadcasts to the shape of
        `x`, but a vector lies along `axis`.
    heads
        Begin again on reaching a nonzero one. It broadcasts as `keys` does.
    offsets
        Begin again before each of these rising positions.
    skipna
        Pass over NaN.
    algorithm
        A name and settings, in place of the tuned choice.

    Examples
    --------
    >>> akscan.cumsum([1, 2, 3, 4], exclusive=True)
    array([0, 1, 3, 6])
    >>> akscan.cumsum([[1, 2], [3, 4]], axis=-1, initial=[10, 20])
    array([[11, 13],
           [23, 27]])
    """
    options = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return _cumulative("cumsum", x, axis, dtype, out, options)


def cumprod(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    algorithm: str | None = None,
) -> Array:
    """Running products, as `numpy.cumprod`. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cumprod([1, 2, 3, 4], reverse=True)
    array([24, 24, 12,  4])
    """
    options = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return _cumulative("cumprod", x, axis, dtype, out, options)


def cummax(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    algorithm: str | None = None,
) -> Array:
    """Running maxima, which a NaN takes over. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cummax([3, 1, 4, 1], heads=[1, 1, 0, 0])
    array([3, 1, 4, 4])
    """
    options = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return _cumulative("cummax", x, axis, dtype, out, options)


def cummin(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    algorithm: str | None = None,
) -> Array:
    """Running minima, which a NaN takes over. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.cummin([3, np.nan, 4, 1], skipna=True)
    array([3., 3., 3., 1.])
    """
    options = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return _cumulative("cummin", x, axis, dtype, out, options)


def logcumsumexp(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DType = None,
    out: Array = None,
    reverse: bool = False,
    exclusive: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    skipna: bool = False,
    algorithm: str | None = None,
) -> Array:
    """`log(cumsum(exp(x)))`, without overflow. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.logcumsumexp([1000.0, 1000.0]).round(3)
    array([1000.   , 1000.693])
    """
    options = (reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm)
    return _cumulative("logcumsumexp", x, axis, dtype, out, options)


def ffill(
    x: Array,
    axis: int | None = None,
    *,
    out: Array = None,
    reverse: bool = False,
    initial: Array = None,
    keys: Array = None,
    heads: Array = None,
    offsets: Array = None,
    algorithm: str | None = None,
) -> Array:
    """Replaces each NaN by the latest number. The parameters are those of `cumsum`.

    Examples
    --------
    >>> akscan.ffill([np.nan, 1, np.nan, 2])
    array([nan,  1.,  1.,  2.])
    >>> akscan.ffill([np.nan, 1, np.nan, 2], reverse=True)
    array([1., 1., 2., 2.])
    """
    options = (reverse, False, initial, keys, heads, offsets, True, algorithm)
    return _cumulative("ffill", x, axis, None, out, options)


OPERATORS = {
    "cumsum": "add",
    "cumprod": "mul",
    "cummax": "max",
    "cummin": "min",
    "logcumsumexp": "logaddexp",
    "ffill": "last",
}

# reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm
Options: TypeAlias = tuple[bool, bool, Array, Array, Array, Array, bool, str | None]


def _cumulative(
    name: str, x: Array, axis: int | None, dtype: DType, out: Array, options: Options
) -> Array:
    if type(x) is np.ndarray:
        result = _scan_plainly(name, x, axis, out, options) if dtype is None else None
        if result is not None:
            return result
    elif out is None and is_tensor(x):
        from .torch import _operators as operators

        return operators.cumulative(name, x, axis, dtype, options)
    return scan_by_name(name, x, axis, dtype, out, options)


def scan_by_name(
    name: str, x: Array, axis: int | None, dtype: DType, out: Array, options: Options
) -> Array:
    reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm = options
    return scan(
        x,
        OPERATORS[name],
        axis,
        dtype=dtype,
        acctype=dtype,
        out=out,
        reverse=reverse,
        exclusive=exclusive,
        initial=initial,
        keys=keys,
        heads=heads,
        offsets=offsets,
        skipna=skipna,
        algorithm=algorithm,
    )


# ---- The short way, which keeps a call on a few elements as quick as NumPy's


def _plain_scans(op: _operators.Resolved) -> dict[object, tuple[int, int, int, DType]]:
    """For each dtype: the operator, the input's type, and the result's type and dtype."""
    pairs = ((type, op.result_type(type, {})) for type in _types.BY_NAME.values())
    return {x.dtype: (op.id, x.id, y.id, y.dtype) for x, y in pairs if x.id != _core.BF16}


_PLAIN_SCANS = {name: _plain_scans(_operators.BY_NAME[op]) for name, op in OPERATORS.items()}


def _scan_plainly(name: str, x: Array, axis: int | None, out: Array, options: Options) -> Array:
    """None, with nothing written, if the call needs more care."""
    reverse, exclusive, initial, keys, heads, offsets, skipna, algorithm = options
    if watchers or not (initial is keys is heads is offsets is algorithm is None):
        return None
    known, rank = _PLAIN_SCANS[name].get(x.dtype), x.ndim
    if axis is None and rank == 1:
        axis = 0
    if not known or type(axis) is not int or not -rank <= axis < rank:
        return None
    op, x_type, out_type, dtype = known
    if out is None:
        out = np.empty(len(x), dtype) if rank == 1 else np.empty_like(x, dtype)
    elif type(out) is not np.ndarray or out.dtype is not dtype:
        return None
    flags = 0
    if reverse or exclusive or skipna:
        flags = _core.REVERSE * bool(reverse) | _core.EXCLUSIVE * bool(exclusive)
        flags |= _core.SKIP_NAN * bool(skipna)
    is_done = _core.scan_buffers(out, out_type, x, x_type, op, axis % rank, flags)
    return out if is_done else None
