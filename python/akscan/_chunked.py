"""Dask arrays, scanned lazily across their chunks.

A chain of small tasks gives the carry that enters each chunk. So a chunk waits only
for those before it, and no two chunks meet in one task.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _core, _types
from ._frameworks.numpy import NumPy
from ._operators import CUMULATIVE, OperatorLike, decide_types, resolve
from ._replay import Given, public
from ._types import Array, DType, Kind, Type
from ._view import normalize_axis

Key = tuple[Any, ...] | None
Task = tuple[Any, ...]


@dataclass(frozen=True)
class _Scan:
    """Each chunk is reduced on its own, and later scanned from its carry: None, if none came."""

    op: OperatorLike
    axis: int
    dtype: DType
    acctype: DType
    reverse: bool
    exclusive: bool
    skipna: bool
    algorithm: str | None

    def tasks(self, carry: Key, chunks: list[Key], summary: Key) -> tuple[Task, Task]:
        """Those that give a chunk's summary, and its result."""
        return (self.summarise, *chunks), (self.finish, carry, *chunks)

    def summarise(self, x: Array) -> Array:
        if not x.shape[self.axis]:
            return None
        options = {"acctype": self.acctype, "reverse": self.reverse, "skipna": self.skipna}
        return public.reduce(x, self.op, self.axis, keepdims=True, **options)

    def advance(self, carry: Array, summary: Array) -> Array:
        """The carry after a chunk."""
        if summary is None:
            return carry
        # A total of NaN means that there was no number, but in a sum or product it is a value.
        skipna = self.skipna and resolve(self.op).id in (_core.MIN, _core.MAX, _core.LAST)
        options = {"acctype": self.acctype, "initial": carry, "skipna": skipna}
        return public.reduce(summary, self.op, self.axis, **options)

    def finish(self, carry: Array, x: Array) -> Array:
        return public.scan(x, initial=carry, **vars(self))


class _Floats(_Scan):
    """A chunk's summary is all of its running values, and its carry the very last before them.

    It waits for that carry, since a chunk's own product may leave the range.
    """

    def tasks(self, carry: Key, chunks: list[Key], summary: Key) -> tuple[Task, Task]:
        return (self.run, carry, *chunks), (self.finish, carry, summary)

    def run(self, carry: Array, *chunks: Array) -> Array:
        options: dict[str, Any] = {**vars(self), "dtype": self.acctype, "exclusive": False}
        return public.scan(*chunks, initial=carry, **options)

    def advance(self, carry: Any, summary: Array) -> Any:
        return self.last(summary) if summary.shape[self.axis] else carry

    def finish(self, carry: Any, x: Array) -> Array:
        if self.exclusive and x.size:
            x = np.roll(x, -1 if self.reverse else 1, self.axis)
            np.moveaxis(x, self.axis, 0)[-1 if self.reverse else 0] = carry
        if self.dtype == self.acctype:
            return x
        # Slices of one element are converted as any scan's results are.
        options = {"dtype": self.dtype, "acctype": self.acctype}
        return public.scan(x.reshape(-1, 1), "last", 1, **options).reshape(x.shape)

    def last(self, states: Array) -> Array:
        return states.take([0 if self.reverse else -1], self.axis).squeeze(self.axis)


class _Recurrence(_Floats):
    def run(self, carry: Array, *chunks: Array) -> Array:
        options = {"dtype": self.acctype, "reverse": self.reverse, "algorithm": self.algorithm}
        return public.recurrence(*chunks, self.axis, initial=carry, **options)


class _Carried(NamedTuple):
    """A float sum so far, and what rounding has lost from it: too little to change it."""

    base: Array
    error: Array


class _Sum(_Floats):
    """A chunk need not wait: it is scanned from nothing, and gives base + (error + local).

    Rounding is monotone, and the next base is the very last of those results. So the
    sum moves only as its terms do, between chunks as within them.
    """

    def tasks(self, carry: Key, chunks: list[Key], summary: Key) -> tuple[Task, Task]:
        return (self.run, None, *chunks), (self.finish, carry, summary)

    def carried(self, carry: Any, like: Array) -> _Carried:
        if isinstance(carry, _Carried):
            return carry
        nothing = -np.zeros_like(like, shape=())  # -0.0 changes no sign.
        return _Carried(nothing if carry is None else np.asarray(carry, like=like), nothing)

    def advance(self, carry: Any, summary: Array) -> Any:
        if not summary.shape[self.axis]:
            return carry
        base, error = self.carried(carry, summary)
        with np.errstate(all="ignore"):
            term = error + self.last(summary)
            total = base + term
            taken = total - base
            lost = (base - (total - taken)) + (term - taken)  # Knuth's two-sum.
        return _Carried(total, -(0 - np.where(np.isfinite(lost), lost, np.zeros_like(lost))))

    def finish(self, carry: Any, x: Array) -> Array:
        base, error = self.carried(carry, x)
        if carry is not None:
            with np.errstate(all="ignore"):
                x = x + (np.expand_dims(error, self.axis) if error.ndim else error)
                x += np.expand_dims(base, self.axis) if base.ndim else base
        return super().finish(base, x)


def cumulative(given: Given) -> Array:
    return scan(given | {"op": CUMULATIVE[given["name"]], "acctype": given["dtype"]})


def scan(given: Given) -> Array:
    x, op, named = given["x"], resolve(given["op"]), (given["dtype"], given["acctype"])
    wanted, acc = (None if type is None else NumPy.type_of(type) for type in named)
    running, result = decide_types(op, _types.of(x.dtype), wanted, acc, {})
    kind = _Scan
    if running.kind in (Kind.FLOAT, Kind.COMPLEX) and op.id in (_core.ADD, _core.MUL):
        kind, neutral = (_Sum, 0) if op.id == _core.ADD else (_Floats, 1)
        if given["exclusive"] and given["initial"] is None:
            given = given | {"initial": neutral}
    return _lazily(kind, [x], given, running, result)


def recurrence(given: Given) -> Array:
    operands, dtype = [dask.array.asarray(given[key]) for key in "ab"], given["dtype"]
    says = [type(given[key]) not in _types.NUMBERS for key in "ab"]
    types = [(_types.of(operand.dtype), say) for operand, say in zip(operands, says)]
    result = _types.common_float(types) if dtype is None else NumPy.type_of(dtype)
    return _lazily(_Recurrence, _broadcast(operands), given, result.running, result)


def _lazily(kind: type[_Scan], arrays: list[Array], given: Given, acc: Type, result: Type) -> Array:
    for name in ("out", "keys", "heads", "offsets", "map", "store", "extra"):
        if given[name] if name == "extra" else given[name] is not None:
            raise TypeError(f"{name} is not supported with a Dask array")
    if given["axis"] is None or not arrays[0].ndim:
        arrays, given = [array.ravel() for array in arrays], given | {"axis": 0}
    axis = normalize_axis(given["axis"], arrays[0].ndim)
    options = [given[key] for key in ("reverse", "exclusive", "skipna", "algorithm")]
    steps = kind(given["op"], axis, result.dtype, acc.dtype, *options)
    return _chain(steps, arrays, _first_carry(given["initial"], acc))


def _is_known(shape: Sequence[float]) -> bool:
    """A filter leaves extents that are known only once they are computed."""
    return not any(map(math.isnan, shape))


def _broadcast(arrays: list[Array]) -> list[Array]:
    """To one shape, in the same chunks."""
    if all(_is_known(array.shape) for array in arrays):
        arrays = dask.array.broadcast_arrays(*arrays)
        return [array.rechunk(arrays[0].chunks) for array in arrays]
    return [
        dask.array.core.elemwise(_broadcast_chunk, k, *arrays, dtype=array.dtype)
        for k, array in enumerate(arrays)
    ]


def _broadcast_chunk(k: int, *chunks: Array) -> Array:
    return np.broadcast_arrays(*chunks)[k]


def _first_carry(initial: Array, type: Type) -> Array:
    if initial is None:
        return None
    if not isinstance(initial, dask.array.Array):
        return _types.convert(initial, type, "initial")
    return initial.map_blocks(_types.convert, type, "initial", dtype=type.dtype)


def _for_each_lane(initial: Array, x: Array, axis: int) -> Array:
    """One value as it is, and others in the chunks that `x` has across the axis."""
    shape, across = (whole[:axis] + whole[axis + 1 :] for whole in (x.shape, x.chunks))
    if not initial.ndim:
        return initial
    if _is_known(shape):
        return dask.array.broadcast_to(initial, shape).rechunk(across)
    if initial.numblocks != tuple(map(len, across)):
        raise ValueError("x has chunks of unknown size, so initial needs the same, or one value")
    return initial


def _chain(steps: _Scan, arrays: list[Array], initial: Array) -> Array:
    chunks, counts, axis = arrays[0].chunks, arrays[0].numblocks, steps.axis
    dependencies, names = list(arrays), [array.name for array in arrays]
    if initial is not None:
        initial = _for_each_lane(dask.array.asarray(initial), arrays[0], axis)
        dependencies.append(initial)

    token = tokenize(steps, *dependencies)
    name, summaries, carries = (f"akscan{part}-{token}" for part in ("", "-summary", "-carry"))
    order = range(counts[axis])[:: -1 if steps.reverse else 1]
    graph: dict[Any, Any] = {}
    for lane in itertools.product(*(range(n) for k, n in enumerate(counts) if k != axis)):
        carry = None if initial is None else (initial.name, *lane[: initial.ndim])
        for position in order:
            index = (*lane[:axis], position, *lane[axis:])
            inputs: list[Key] = [(source, *index) for source in names]
            summary = (summaries, *index)
            graph[summary], graph[name, *index] = steps.tasks(carry, inputs, summary)
            graph[carries, *index] = (steps.advance, carry, summary)
            carry = (carries, *index)
    layers = HighLevelGraph.from_collections(name, graph, dependencies=dependencies)
    return dask.array.Array(layers, name, chunks, meta=arrays[-1]._meta.astype(steps.dtype))
