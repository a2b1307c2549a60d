"""A cumulative function or a recurrence as an operation: its batches and its backward pass."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .. import _operations, _types
from .._replay import replayed
from .._traced.inference import name_of
from .._types import Array, DType
from .._view import normalize_axis
from . import Arrays, Flags, Operation, Side, padded, placed
from .sweep import Sweep, positions

_SHARED = ("axis", "dtype", "reverse", "algorithm", "initial", "keys", "heads", "offsets")
_cumulative = replayed(_operations.cumulative, ("name", "x", "exclusive", "skipna", *_SHARED))
_recurrence = replayed(_operations.recurrence, ("a", "b", *_SHARED))


@dataclass(frozen=True)
class Scan(Operation):
    """Its arrays are x or b, then a, initial, keys, heads and offsets."""

    name: str
    axis: Any
    dtype: DType
    reverse: bool
    exclusive: bool = False
    skipna: bool = False
    algorithm: str | None = None

    @staticmethod
    def of(given: Mapping[str, Any], dtype: DType) -> Scan:
        flags = [bool(given.get(name)) for name in ("reverse", "exclusive", "skipna")]
        name, algorithm = given.get("name") or "recurrence", given["algorithm"]
        return Scan(name, given["axis"], dtype, flags[0], flags[1], flags[2], algorithm)

    def run(self, side: Side, /, *arrays: Array) -> list[Array]:
        x, a, initial, *marks = arrays
        # One value goes as a number, where that is free or the library needs it.
        is_one = initial is not None and not initial.ndim
        if is_one and (initial.is_cpu or any(each is not None for each in marks)):
            initial = initial.item()
        shared = self.axis, self.dtype, self.reverse, self.algorithm, initial, *marks
        if a is None:
            return [_cumulative(self.name, x, self.exclusive, self.skipna, *shared)]
        return [_recurrence(a, x, *shared)]

    def batched(self, side: Side, arrays: Arrays, mapped: Flags) -> Any:
        def one(k: int) -> Any:
            return side.apply(self, *(x[k] if m else x for x, m in zip(arrays, mapped)))

        x, a, initial, *marks = arrays
        # The library has one vector of offsets, and one value to begin each segment with.
        if mapped[5] or mapped[2] and initial.ndim == 1 and any(v is not None for v in marks):
            return side.for_each(one, len(x))
        rank = max(x.ndim - 1, 0 if a is None else a.ndim - mapped[1])
        scan = self._from_end(rank)
        keys, heads = (scan._along(v, m) for v, m in zip(marks[:2], mapped[3:]))
        x, a, keys, heads = padded([x, a, keys, heads], [*mapped[:2], *mapped[3:5]], [1 + rank] * 4)
        shape, (initial,) = _shape(side, x, a), padded([initial], mapped[2:], [rank])
        if self.axis is None or not rank:
            x, a, keys, heads = (_flat(side, v, shape, 1) for v in (x, a, keys, heads))
        (result,) = side.apply(scan, x, a, initial, keys, heads, marks[2])
        return [result if rank or self.axis is None else result[:, 0]]

    def _from_end(self, rank: int) -> Scan:
        """With an axis that counts from the end."""
        axis = normalize_axis(-1 if self.axis is None else self.axis, rank)
        return replace(self, axis=axis - (rank or 1))

    def _along(self, marks: Array, is_mapped: bool = False) -> Array:
        """So that a vector broadcasts as any other marks do."""
        is_vector = marks is not None and marks.ndim == 1 + is_mapped
        return marks[..., *[None] * ~self.axis] if is_vector else marks

    def needs(self, wanted: Flags) -> Flags:
        if self.name == "recurrence":
            return False, *[True] * 5, wanted[1]
        is_linear = self.name in ("cumsum", "ffill")
        return self.skipna or not is_linear, *[True] * 5, not is_linear

    def backward(self, side: Side, wanted: Flags, kept: Arrays, gradients: Arrays) -> Arrays:
        shape, g, needed = _shape(side, *kept[:2]), gradients[0], zip(kept, self.needs(wanted))
        x, a, initial, keys, heads, offsets, states = [v if n else None for v, n in needed]
        scan, x = self._from_end(len(shape)), x if a is None else a
        keys, heads = scan._along(keys), scan._along(heads)
        if self.axis is None or not shape:
            x, keys, heads = (_flat(side, v, shape) for v in (x, keys, heads))
            g, states = g.reshape(-1), states if states is None else states.reshape(-1)
        working = _types.named(name_of(g.dtype)).running.name

        def type_for(k: int) -> str:
            """A gradient that is still to be summed, or to lose its imaginary part, stays wide."""
            own = name_of(kept[k].dtype)
            is_ready = kept[k].shape == shape and "float" in own and "float" in working
            return str(own if is_ready else working)

        if self.name == "cumsum" and heads is None and not (self.skipna or wanted[2]):
            dtype = getattr(side.xp, type_for(0))
            back = Scan("cumsum", scan.axis, dtype, not self.reverse, self.exclusive)
            found = [*side.apply(back, g, None, None, keys, None, offsets), None, None]
        else:
            of_x = type_for(0) if wanted[0] or not wanted[1] else None
            pair = (of_x, None) if a is None else (type_for(1) if wanted[1] else None, of_x)
            heads = heads if keys is offsets is None else scan._heads(side, g, keys, offsets)
            dtypes = *pair, working if wanted[2] else None
            found = scan._sweep(side, working, dtypes, g, x, states, initial, heads)
            found = found if a is None else [found[1], found[0], found[2]]
        found[:2] = [v if v is None or v.shape == shape else v.reshape(shape) for v in found[:2]]
        return [side.like(v, g) if w else None for v, g, w in zip(kept, found, wanted)] + [None] * 3

    def _heads(self, side: Side, like: Array, keys: Array, offsets: Array) -> Array:
        """Where segments start, but for a slice's first. An exclusive minimum is True only there."""
        at = positions(side, like, self.axis)
        falses = side.xp.broadcast_to(at < 0, _shape(side, at, keys))
        scan = Scan("cummin", self.axis, None, self.reverse, exclusive=True)
        (starts,) = side.apply(scan, falses, None, None, keys, None, offsets)
        return starts & (at != (at.shape[0] - 1 if self.reverse else 0))

    def _sweep(self, side: Side, working: str, dtypes: Any, *arrays: Array) -> list[Array]:
        g, x, states, initial, heads = arrays
        is_narrow, totals, enters = g.dtype.itemsize < 4, None, initial
        restarts = heads is not None and initial is not None and not initial.ndim
        options = self.name, self.exclusive, self.skipna, restarts, working
        if is_narrow and self.name in ("cummax", "cummin", "logcumsumexp"):
            x = side.cast(x, g.dtype)  # It is compared with states that are rounded so.
        if initial is not None and initial.ndim > ~self.axis:
            enters = initial[..., None, *[slice(None)] * ~self.axis]
        if self.name == "logcumsumexp":
            x = side.xp.atleast_1d(x)
            if self.exclusive or is_narrow and initial is not None:  # Those states will not do.
                again = replace(self, dtype=getattr(side.xp, working), exclusive=False)
                (states,) = side.apply(again, x, None, initial, None, heads, None)
            first = Sweep("totals", self.axis, self.reverse, *options, (working,))
            (totals,) = side.apply(first, x, states := side.detach(states), enters, heads)
        sweep = Sweep("adjoints", self.axis, not self.reverse, *options, dtypes)
        return placed(side.apply(sweep, g, x, states, totals, enters, heads), dtypes)


def _flat(side: Side, x: Array, shape: Any, kept: int = 0) -> Array:
    """Its broadcast, with one axis for all but the first `kept`. A number stays where it is."""
    if x is None or not x.ndim:
        return x
    return side.xp.broadcast_to(x, shape).reshape((*shape[:kept], math.prod(shape[kept:])))


def _shape(side: Side, x: Array, other: Array) -> Any:
    is_plain = other is None or other.shape == x.shape
    return x.shape if is_plain else side.xp.broadcast_shapes(x.shape, other.shape)
