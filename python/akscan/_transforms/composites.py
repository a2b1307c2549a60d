"""`scan` and `reduce` with a built-in operator, made of its cumulative function and array code."""

import math

import numpy as np

from .._operators import BY_NAME, CUMULATIVE, resolve
from .._replay import Function, Given
from .._traced.vocabulary import name_given
from .._types import Array
from .._view import normalize_axis
from . import Side

#: The cumulative function of each operator that has one.
NAMES: dict[int, str] = {BY_NAME[op].id: name for name, op in CUMULATIVE.items()}


def scan(side: Side, cumulative: Function, given: Given) -> Array:
    op, names = resolve(given["op"]), (given["dtype"], given["acctype"])
    result, running = (v if v is None else getattr(side.xp, name_given(v)) for v in names)
    running = running or result and side.xp.promote_types(given["x"].dtype, result)
    own = {"name": NAMES[op.id], "dtype": running, "skipna": given["skipna"] or op.skips_nan}
    ys = cumulative(given | own)
    return side.cast(ys, result) if result else ys


def reduce(side: Side, cumulative: Function, given: Given) -> Array:
    """Takes the last running value of each slice or segment."""
    xp, x, axis, offsets = side.xp, side.xp.atleast_1d(given["x"]), given["axis"], given["offsets"]
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    axes = sorted(normalize_axis(k, x.ndim) for k in axes)
    if offsets is not None and (len(axes) != 1 or np.ndim(given["initial"])):
        raise ValueError("offsets need one axis, and at most one initial value")
    slices = [n for k, n in enumerate(x.shape) if k not in axes]
    length, device = math.prod(x.shape[k] for k in axes), side.device_of(x)
    rows = side.move_axes(x, axes, [*range(-len(axes), 0)]).reshape((*slices, length))
    zeros = side.cast(rows[..., :0].sum(-1)[..., None], x.dtype)
    blank = scan(
        side, cumulative, given | {"x": zeros, "axis": -1, "exclusive": True, "offsets": None}
    )
    ys = scan(side, cumulative, given | {"x": rows, "axis": -1}) if length else blank
    bounds = xp.arange(2, device=device) * length if offsets is None else offsets
    bounds = xp.asarray(bounds, dtype=int, device=device)
    ends = (bounds[:-1] if given["reverse"] else bounds[1:] - 1).clip(0, max(length - 1, 0))
    totals = xp.where(bounds[1:] > bounds[:-1], ys[..., ends], blank)
    if offsets is not None:
        return side.move_axes(totals, -1, axes[0])
    kept = [1 if k in axes else n for k, n in enumerate(given["x"].shape)]
    return totals.reshape(kept if given["keepdims"] else slices)
