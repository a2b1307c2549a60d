"""Decides what each function does for a signature. Each writes a recipe, and gives its result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from . import _core, _text, _types
from ._call import Call
from ._frameworks.base import Operand
from ._operators import CUMULATIVE, OperatorLike
from ._options import combine, cut, fuse, run_in, start, store_as
from ._problem import Problem
from ._recipe import Extent, Slot, Steps
from ._types import Array, DType, Kind, Type
from ._view import Shape, View, common_shape

_MOST_COLUMNS = 8  # In one call of the library.


def _problem(operation: int, source: View, axis: int | None, algorithm: str | None) -> Problem:
    problem = Problem(operation, source, algorithm=_text.optional(algorithm, "algorithm"))
    return problem.over(None if axis is None else (axis,))


def _shape_of_each(call: Call, problem: Problem, given: Shape) -> Shape:
    """That of one result for each element; as in NumPy, flat if there is no axis."""
    if problem.axes is None:
        return (problem.source.size,)
    return given if call.framework.keeps_rank_0 else problem.source.shape


# ---- Scans


def scan(
    steps: Steps,
    x: Operand,
    op: OperatorLike,
    axis: int | None,
    dtype: DType,
    acctype: DType,
    out: Operand | None,
    reverse: bool,
    exclusive: bool,
    initial: Operand | None,
    keys: Operand | None,
    heads: Operand | None,
    offsets: Operand | None,
    skipna: bool,
    map: str | None,
    store: str | None,
    extra: Sequence[Operand],
    algorithm: str | None,
) -> Slot:
    call = Call(steps, x)
    problem = _problem(_core.SCAN, call.read(x), axis, algorithm)
    problem = problem.flagged(_core.REVERSE, reverse).flagged(_core.EXCLUSIVE, exclusive)
    problem = fuse(call, cut(call, problem, keys, heads, offsets), map, store, extra)
    problem, type = combine(call, problem, op, dtype, acctype, out, initial, skipna)
    return call.produce(problem, _shape_of_each(call, problem, x.shape), type, out)


def cumulative(
    steps: Steps,
    name: str,
    x: Operand,
    axis: int | None,
    dtype: DType,
    out: Operand | None,
    reverse: bool,
    exclusive: bool,
    initial: Operand | None,
    keys: Operand | None,
    heads: Operand | None,
    offsets: Operand | None,
    skipna: bool,
    algorithm: str | None,
) -> Slot:
    options = out, reverse, exclusive, initial, keys, heads, offsets, skipna
    return scan(steps, x, CUMULATIVE[name], axis, dtype, dtype, *options, None, None, (), algorithm)


def recurrence(
    steps: Steps,
    a: Operand,
    b: Operand,
    axis: int | None,
    dtype: DType,
    out: Operand | None,
    reverse: bool,
    initial: Operand | None,
    keys: Operand | None,
    heads: Operand | None,
    offsets: Operand | None,
    algorithm: str | None,
) -> Slot:
    call = Call(steps, b, a)
    factors, terms, say = call.read(a, may_be_scalar=True), call.read(b), call.framework.say
    type = call.type_of(dtype) or _types.common_float(
        [(each.type, say(each.type.kind, len(each.shape), each.is_number)) for each in (a, b)]
    )
    shape = common_shape(a.shape, b.shape)
    problem = _problem(_core.RECURRENCE, terms.broadcast_to(shape, "b"), axis, algorithm)
    if not factors.is_host_scalar:
        factors = factors.broadcast_to(problem.source.shape, "a")
    problem = problem.given("extra", factors).flagged(_core.REVERSE, reverse)
    problem = run_in(cut(call, problem, keys, heads, offsets), type.running, is_default=False)
    problem = start(call, problem, initial, type.running)
    shape = _shape_of_each(call, problem, shape)
    return call.produce(problem, shape, call.framework.available(type), out)


def loop(
    steps: Steps,
    x: Operand,
    step: str,
    axis: int | None,
    initial: Operand | None,
    dtype: DType,
    acctype: DType,
    out: Operand | None,
    reverse: bool,
    extra: Sequence[Operand],
    helpers: str,
    algorithm: str | None,
) -> tuple[Slot, Slot]:
    if initial is None:
        raise TypeError("loop needs initial, the first carry")
    call = Call(steps, x)
    problem = _problem(_core.LOOP, call.read(x), axis, algorithm).flagged(_core.REVERSE, reverse)
    problem = fuse(call, problem, None, None, extra)
    carried = call.framework.available(call.type_of(acctype) or _carry_type(x.type, initial))
    problem = start(call, problem, initial, carried.running)
    last = call.framework.empty(problem.slices, carried.running)
    defined = _core.define_step(_text.checked(step, "step"), _text.checked(helpers, "helpers"))
    problem = problem.given("carry_out", last)._replace(op=defined)
    type = call.framework.available(call.type_of(dtype) or carried)
    ys = call.produce(problem, _shape_of_each(call, problem, x.shape), type, out)
    return ys, call.framework.deliver(last)


def _carry_type(source: Type, initial: Operand) -> Type:
    if Kind.CUSTOM in (initial.type.kind, source.kind):
        return initial.type
    if initial.is_number:
        return _types.with_number(_types.widened(source), initial.type)
    return _types.holding(source, initial.type)


# ---- Reductions


def reduce(
    steps: Steps,
    x: Operand,
    op: OperatorLike,
    axis: int | tuple[int, ...] | None,
    dtype: DType,
    acctype: DType,
    out: Operand | None,
    keepdims: bool,
    reverse: bool,
    initial: Operand | None,
    offsets: Operand | None,
    skipna: bool,
    map: str | None,
    store: str | None,
    extra: Sequence[Operand],
    algorithm: str | None,
) -> Slot:
    call = Call(steps, x)
    axes = axis if axis is None or isinstance(axis, tuple) else (axis,)
    problem = _problem(_core.REDUCE, call.read(x), None, algorithm).over(axes)
    problem = cut(call, problem.flagged(_core.REVERSE, reverse), None, None, offsets)
    problem = fuse(call, problem, map, store, extra)
    problem, type = combine(call, problem, op, dtype, acctype, out, initial, skipna)
    if offsets:
        (bounds,) = problem.arrays["offsets"]
        shape = _with_extent(problem, bounds.size and bounds.size + -1)
    else:
        shape = x.shape and (_with_extent(problem, 1) if keepdims else problem.slices)
    return call.produce(problem, shape, type, out)


def _with_extent(problem: Problem, extent: Extent) -> Shape:
    """The source's shape, with `extent` in place of each axis that is reduced."""
    shape, axes = enumerate(problem.source.shape), problem.axes
    return tuple(extent if axes is None or axis in axes else n for axis, n in shape)


def reduce_by_key(
    steps: Steps,
    keys: Operand,
    x: Operand,
    op: OperatorLike,
    dtype: DType,
    acctype: DType,
    initial: Operand | None,
    skipna: bool,
    map: str | None,
    store: str | None,
    extra: Sequence[Operand],
    algorithm: str | None,
) -> tuple[Slot, ...]:
    call = Call(steps, x, keys)
    marks = call.read_ordered(keys, only_steers=True)
    if len(marks.shape) != 1:
        raise ValueError(f"keys has shape {marks.shape}; it must be a vector")
    source = call.read(x).broadcast_to(marks.shape, "x")
    problem = _problem(_core.REDUCE_BY_KEY, source, None, algorithm).given("keys", marks)
    problem = fuse(call, problem, map, store, extra)
    problem, type = combine(call, problem, op, dtype, acctype, None, initial, skipna)
    distinct, values = (call.framework.empty(marks.shape, each) for each in (marks.type, type))
    count = call.run(problem.given("keys_out", distinct).given("dst", values)).whole
    return tuple(call.framework.deliver_first(vector, count) for vector in (distinct, values))


# ---- Filters


def findall(
    steps: Steps,
    x: Operand,
    dtype: DType,
    map: str | None,
    store: str | None,
    extra: Sequence[Operand],
    algorithm: str | None,
) -> Slot:
    call = Call(steps, x)
    problem = fuse(call, _problem(_core.FINDALL, call.read(x), None, algorithm), map, store, extra)
    type = call.type_of(dtype) or (_types.INT64 if store is None else x.type)
    problem, type = store_as(call, problem, type, is_default=dtype is None)
    found = call.framework.empty((problem.source.size,), type)
    return call.framework.deliver_first(found, call.run(problem.given("dst", found)).whole)


def select(
    steps: Steps,
    mask: Operand,
    columns: Sequence[Operand],
    map: str | None,
    extra: Sequence[Operand],
    algorithm: str | None,
) -> tuple[Slot, ...]:
    call, results = Call(steps, *columns, mask), list[Slot]()
    problem = _problem(_core.FINDALL, call.read(mask, only_steers=True), None, algorithm)
    problem = fuse(call, problem, map, None, extra)
    for first in range(0, len(columns), _MOST_COLUMNS):
        views = [call.read_moved(column) for column in columns[first : first + _MOST_COLUMNS]]
        views = [view if view.shape else view.broadcast_to((1,), "") for view in views]
        kept = [call.framework.empty((problem.source.size,), view.type) for view in views]
        count = call.run(problem.given("columns", *views).given("columns_out", *kept)).whole
        results += [call.framework.deliver_first(vector, count) for vector in kept]
    return tuple(results)


# ---- Sorts


def sort(
    steps: Steps,
    role: str,
    x: Operand,
    axis: int | None,
    descending: bool,
    stable: bool,
    dtype: DType,
    out: Operand | None,
    map: str | None,
    acctype: DType,
    extra: Sequence[Operand],
    less: str | None,
    helpers: str,
    algorithm: str | None,
) -> Slot:
    """`role` is "dst" for the elements, or "indices" for their positions."""
    call = Call(steps, x)
    problem = _problem(_core.SORT, call.read_ordered(x), axis, algorithm)
    problem = fuse(call, problem.flagged(_core.UNSTABLE, stable is False), map, None, extra)
    type = problem.source.type
    if map is not None or acctype is not None:
        key = call.type_of(acctype) or _types.widened(type)
        problem = run_in(problem, key.running, is_default=acctype is None)
    problem = problem._replace(op=_order(problem, descending, less, helpers))
    if type.dtype.kind in "mM" and problem.op == _core.ASCENDING and map is None:
        problem = problem._replace(map=steps.apply(_map_for_nat, problem.source.slot))
    if role == "indices":
        type = call.framework.available(call.type_of(dtype) or _types.INT64)
    return call.produce(problem, _shape_of_each(call, problem, x.shape), type, out, role)


# NumPy's order: numbers before NaNs, then by the real part, then by the imaginary one.
_COMPLEX = """
    int nans_a = 2 * (a.re != a.re) + (a.im != a.im);
    int nans_b = 2 * (b.re != b.re) + (b.im != b.im);
    if (nans_a != nans_b) return nans_a < nans_b;
    return a.re {0} b.re || (!(b.re {0} a.re) && a.im {0} b.im);
"""


def _order(problem: Problem, descending: bool, less: str | None, helpers: str) -> int:
    if less is not None:
        if descending:
            raise ValueError("descending does not go with less; swap a and b in its text")
        return _core.define_order(_text.checked(less, "less"), _text.checked(helpers, "helpers"))
    if problem.map is None and problem.source.type.kind == Kind.CUSTOM:
        raise TypeError("structs have no order of their own; give less, or map and acctype")
    if problem.map is None and problem.source.type.kind == Kind.COMPLEX:
        return _core.define_order(_COMPLEX.format(">" if descending else "<"), "")
    return _core.DESCENDING if descending else _core.ASCENDING


def _map_for_nat(dates: Array) -> str | None:
    """NaT is the least int64, which this wraps around to the greatest."""
    return "(int64_t)((uint64_t)x - 1)" if np.isnat(dates).any() else None
