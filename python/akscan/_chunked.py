"""Dask arrays, scanned lazily across their chunks.

Each chunk is summarised on its own. A chain of small tasks turns the summaries into
the carry that enters each chunk, which is then scanned from that carry. So a chunk
waits only for the summaries before it, and no two chunks meet in one task.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import dask.array
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _core, _reductions, _scans, _types
from ._frameworks import NUMPY, is_chunked
from ._operators import OperatorLike, resolve, settle_types
from ._types import Array, DType
from ._view import normalize_axis


def refuse(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise TypeError(f"{name} is not supported with a Dask array")


class _Steps(Protocol):
    """What is done to the chunks. A carry of None means that nothing came before."""

    def summarise(self, *chunks: Array) -> Any: ...
    def advance(self, carry: Array, summary: Any) -> Array: ...
    def finish(self, carry: Array, *chunks: Array) -> Array: ...


@dataclass(frozen=True)
class _Scan:
    op: OperatorLike
    axis: int
    dtype: DType
    acctype: DType
    reverse: bool
    exclusive: bool
    skipna: bool
    algorithm: str | None

    def summarise(self, *chunks: Array) -> Array:
        (x,) = chunks
        options = {"acctype": self.acctype, "reverse": self.reverse, "skipna": self.skipna}
        return _reductions.reduce(x, self.op, self.axis, keepdims=True, **options)

    def advance(self, carry: Array, summary: Array) -> Array:
        # A total of NaN means that there was no number, but in a sum or product it is a value.
        skipna = self.skipna and resolve(self.op).id in (_core.MIN, _core.MAX, _core.LAST)
        options = {"acctype": self.acctype, "initial": carry, "skipna": skipna}
        return _reductions.reduce(summary, self.op, self.axis, **options)

    def finish(self, carry: Array, *chunks: Array) -> Array:
        (x,) = chunks
        return _scans.scan(x, initial=carry, **vars(self))


@dataclass(frozen=True)
class _Recurrence:
    axis: int
    dtype: DType
    reverse: bool
    algorithm: str | None

    def summarise(self, *chunks: Array) -> tuple[Array, Array]:
        """The one step that does what the whole chunk does."""
        a, b = chunks
        running = _types.of(self.dtype).running.dtype
        states = _scans.recurrence(a, b, self.axis, dtype=running, reverse=self.reverse)
        factor = _reductions.reduce(a, "mul", self.axis, acctype=running, keepdims=True)
        return factor, states.take([0 if self.reverse else -1], self.axis)

    def advance(self, carry: Array, summary: tuple[Array, Array]) -> Array:
        return _scans.recurrence(*summary, self.axis, initial=carry).squeeze(self.axis)

    def finish(self, carry: Array, *chunks: Array) -> Array:
        a, b = chunks
        return _scans.recurrence(a, b, initial=carry, **vars(self))


def scan(
    x: Array,
    op: OperatorLike,
    axis: int | None,
    dtype: DType,
    acctype: DType,
    reverse: bool,
    exclusive: bool,
    initial: Array,
    skipna: bool,
    algorithm: str | None,
) -> Array:
    wanted, acc = (None if type is None else NUMPY.type_of(type) for type in (dtype, acctype))
    running, result = settle_types(resolve(op), _types.of(x.dtype), wanted, acc, {})
    (x,), axis = _along([x], axis)
    steps = _Scan(op, axis, result.dtype, running.dtype, reverse, exclusive, skipna, algorithm)
    return _chain(steps, [x], axis, reverse, _first_carry(initial, running), result.dtype)


def recurrence(
    a: Array,
    b: Array,
    axis: int | None,
    dtype: DType,
    reverse: bool,
    initial: Array,
    algorithm: str | None,
) -> Array:
    operands = [dask.array.asarray(operand) for operand in (a, b)]
    types = [_types.of(operand.dtype) for operand in operands]
    result = _scans.recurrence_type(*zip((a, b), types)) if dtype is None else NUMPY.type_of(dtype)
    operands, axis = _along(_broadcast(operands), axis)
    steps = _Recurrence(axis, result.dtype, reverse, algorithm)
    carry = _first_carry(initial, result.running)
    return _chain(steps, operands, axis, reverse, carry, result.dtype)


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


def _along(arrays: list[Array], axis: int | None) -> tuple[list[Array], int]:
    if axis is None or not arrays[0].ndim:
        return [array.ravel() for array in arrays], 0
    return arrays, normalize_axis(axis, arrays[0].ndim)


def _first_carry(initial: Array, type: _types.Type) -> Array:
    return (
        initial
        if initial is None or is_chunked(initial)
        else _types.convert(initial, type, "initial")
    )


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


def _unless_empty(axis: int, summarise: Callable[..., Any], *chunks: Array) -> Any:
    return summarise(*chunks) if chunks[0].shape[axis] else None


def _advance(steps: _Steps, carry: Array, summary: Any) -> Array:
    return carry if summary is None else steps.advance(carry, summary)


def _chain(
    steps: _Steps, arrays: list[Array], axis: int, reverse: bool, initial: Array, dtype: DType
) -> Array:
    chunks, counts = arrays[0].chunks, arrays[0].numblocks
    dependencies, names = list(arrays), [array.name for array in arrays]
    if initial is not None:
        initial = _for_each_lane(dask.array.asarray(initial), arrays[0], axis)
        dependencies.append(initial)

    token = tokenize(steps, *dependencies)
    name, summaries, carries = (f"akscan{part}-{token}" for part in ("", "-summary", "-carry"))
    summarise = functools.partial(_unless_empty, axis, steps.summarise)
    advance = functools.partial(_advance, steps)
    order = range(counts[axis])[:: -1 if reverse else 1]
    graph: dict[Any, Any] = {}
    for lane in itertools.product(*(range(n) for k, n in enumerate(counts) if k != axis)):
        carry = None if initial is None else (initial.name, *lane[: initial.ndim])
        for position in order:
            index = (*lane[:axis], position, *lane[axis:])
            inputs = [(source, *index) for source in names]
            graph[name, *index] = (steps.finish, carry, *inputs)
            if position != order[-1]:
                graph[summaries, *index] = (summarise, *inputs)
                graph[carries, *index] = (advance, carry, (summaries, *index))
                carry = (carries, *index)
    layers = HighLevelGraph.from_collections(name, graph, dependencies=dependencies)
    return dask.array.Array(layers, name, chunks, meta=arrays[-1]._meta.astype(np.dtype(dtype)))
