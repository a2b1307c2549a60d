"""Decides what each function does for a signature. Each writes a recipe, and gives its result."""

from dataclasses import replace

import numpy as np

from . import _core, _text, _types
from ._arguments import Arguments
from ._call import Call
from ._frameworks.base import Operand
from ._operators import CUMULATIVE
from ._options import combine, cut, fuse, run_in, start, store_as
from ._problem import Problem
from ._recipe import Extent, Slot, Steps
from ._types import Array, Kind, Type
from ._view import Shape, View, common_shape

_MOST_COLUMNS = 8  # In one call of the library.


def _problem(call: Call, operation: int, source: View, given: Arguments) -> Problem:
    """With the options that mean the same to every operation."""
    problem = Problem(operation, source, algorithm=_text.optional(given.algorithm, "algorithm"))
    are_several = operation == _core.REDUCE and isinstance(given.axis, tuple)
    problem = problem.over(given.axis if given.axis is None or are_several else (given.axis,))
    problem = problem.flagged(_core.REVERSE, given.reverse)
    return fuse(call, problem.flagged(_core.EXCLUSIVE, given.exclusive), given)


def _shape_of_each(call: Call, problem: Problem, given: Shape) -> Shape:
    """That of one result for each element; as in NumPy, flat if there is no axis."""
    if problem.axes is None:
        return (problem.source.size,)
    return given if call.framework.keeps_rank_0 else problem.source.shape


# ---- Scans


def scan(steps: Steps, given: Arguments) -> Slot:
    call = Call(steps, given.x)
    problem = cut(call, _problem(call, _core.SCAN, call.read(given.x), given), given)
    problem, type = combine(call, problem, given)
    shape = _shape_of_each(call, problem, given.x.shape)
    if given.only_indices:
        return call.produce(problem, shape, call.framework.available(_types.INT64), None, "indices")
    return call.produce(problem, shape, type, given.out)


def cumulative(steps: Steps, given: Arguments) -> Slot:
    return scan(steps, replace(given, op=CUMULATIVE[given.name], acctype=given.dtype))


def recurrence(steps: Steps, given: Arguments) -> Slot:
    a, b = given.a, given.b
    call = Call(steps, b, a)
    factors, terms, say = call.read(a, may_be_scalar=True), call.read(b), call.framework.say
    type = call.type_of(given.dtype) or _types.common_float(
        [(each.type, say(each.type.kind, len(each.shape), each.is_number)) for each in (a, b)]
    )
    shape = common_shape(a.shape, b.shape)
    problem = _problem(call, _core.RECURRENCE, terms.broadcast_to(shape, "b"), given)
    if not factors.is_host_scalar:
        factors = factors.broadcast_to(problem.source.shape, "a")
    problem = cut(call, problem.given("extra", factors), given)
    problem = run_in(problem, type.running, is_default=False)
    problem = start(call, problem, given.initial, type.running)
    shape = _shape_of_each(call, problem, shape)
    return call.produce(problem, shape, call.framework.available(type), given.out)


def loop(steps: Steps, given: Arguments) -> tuple[Slot, Slot]:
    x, initial = given.x, given.initial
    if initial is None:
        raise TypeError("loop needs initial, the first carry")
    if given.length is not None or given.keys or given.heads or given.offsets:
        raise TypeError("length, keys, heads and offsets need a step that is a Python function")
    call = Call(steps, x)
    problem = _problem(call, _core.LOOP, call.read(x), given)
    carried = call.framework.available(call.type_of(given.acctype) or _carry_type(x.type, initial))
    problem = start(call, problem, initial, carried.running)
    last = call.framework.empty(problem.slices, carried.running)
    texts = _text.checked(given.step, "step"), _text.checked(given.helpers, "helpers")
    problem = problem.given("carry_out", last)._replace(op=_core.define_step(*texts))
    type = call.framework.available(call.type_of(given.dtype) or carried)
    ys = call.produce(problem, _shape_of_each(call, problem, x.shape), type, given.out)
    return ys, call.framework.deliver(last)


def _carry_type(source: Type, initial: Operand) -> Type:
    if Kind.CUSTOM in (initial.type.kind, source.kind):
        return initial.type
    if initial.is_number:
        return _types.with_number(_types.widened(source), initial.type)
    return _types.holding(source, initial.type)


# ---- Reductions


def reduce(steps: Steps, given: Arguments) -> Slot:
    call = Call(steps, given.x)
    problem = cut(call, _problem(call, _core.REDUCE, call.read(given.x), given), given)
    problem, type = combine(call, problem, given)
    if given.offsets:
        (bounds,) = problem.arrays["offsets"]
        shape = _with_extent(problem, bounds.size and bounds.size + -1)
    else:
        shape = given.x.shape and (_with_extent(problem, 1) if given.keepdims else problem.slices)
    return call.produce(problem, shape, type, given.out)


def _with_extent(problem: Problem, extent: Extent) -> Shape:
    """The source's shape, with `extent` in place of each axis that is reduced."""
    shape, axes = enumerate(problem.source.shape), problem.axes
    return tuple(extent if axes is None or axis in axes else n for axis, n in shape)


def reduce_by_key(steps: Steps, given: Arguments) -> tuple[Slot, ...]:
    if given.keys is None:
        raise TypeError("keys is None; it must be a vector")
    call = Call(steps, given.x, given.keys)
    marks = call.read_ordered(given.keys, only_steers=True)
    if len(marks.shape) != 1:
        raise ValueError(f"keys has shape {marks.shape}; it must be a vector")
    source = call.read(given.x).broadcast_to(marks.shape, "x")
    problem = _problem(call, _core.REDUCE_BY_KEY, source, given).given("keys", marks)
    problem, type = combine(call, problem, given)
    distinct, values = (call.framework.empty(marks.shape, each) for each in (marks.type, type))
    count = call.run(problem.given("keys_out", distinct).given("dst", values)).whole
    return tuple(call.framework.deliver_first(vector, count) for vector in (distinct, values))


def reduce_by_group(steps: Steps, given: Arguments) -> Slot:
    """Gives a result for each number, used or not."""
    call, shape = Call(steps, given.x), given.groups.shape if given.groups else ()
    if len(shape) != 1:
        raise ValueError(f"by has shape {shape}; it must be a vector")
    source = call.read(given.x).broadcast_to(shape, "x")
    problem = cut(call, _problem(call, _core.REDUCE, source, given), given)
    problem, type = combine(call, problem, given)
    return call.produce(problem, (problem.group_count,), type, None)


# ---- Filters


def findall(steps: Steps, given: Arguments) -> Slot:
    call = Call(steps, given.x)
    problem = _problem(call, _core.FINDALL, call.read(given.x), given)
    type = call.type_of(given.dtype) or (_types.INT64 if given.store is None else given.x.type)
    problem, type = store_as(call, problem, type, is_default=given.dtype is None)
    found = call.framework.empty((problem.source.size,), type)
    return call.framework.deliver_first(found, call.run(problem.given("dst", found)).whole)


def select(steps: Steps, given: Arguments) -> tuple[Slot, ...]:
    columns = given.columns
    call, results = Call(steps, *columns, given.mask), list[Slot]()
    problem = _problem(call, _core.FINDALL, call.read(given.mask, only_steers=True), given)
    for first in range(0, len(columns), _MOST_COLUMNS):
        views = [call.read_moved(column) for column in columns[first : first + _MOST_COLUMNS]]
        views = [view if view.shape else view.broadcast_to((1,), "") for view in views]
        kept = [call.framework.empty((problem.source.size,), view.type) for view in views]
        count = call.run(problem.given("columns", *views).given("columns_out", *kept)).whole
        results += [call.framework.deliver_first(vector, count) for vector in kept]
    return tuple(results)


# ---- Sorts


def sort(steps: Steps, given: Arguments, role: str = "dst") -> Slot:
    """`role` is "dst" for the elements, or "indices" for their positions."""
    call = Call(steps, given.x)
    problem = _problem(call, _core.SORT, call.read_ordered(given.x), given)
    problem, type = problem.flagged(_core.UNSTABLE, given.stable is False), problem.source.type
    if given.map is not None or given.acctype is not None:
        key = call.type_of(given.acctype) or _types.widened(type)
        problem = run_in(problem, key.running, is_default=given.acctype is None)
    problem = problem._replace(op=_order(problem, given.descending, given.less, given.helpers))
    if type.dtype.kind in "mM" and problem.op == _core.ASCENDING and given.map is None:
        problem = problem._replace(map=steps.apply(_map_for_nat, problem.source.slot))
    if role == "indices":
        type = call.framework.available(call.type_of(given.dtype) or _types.INT64)
    shape = _shape_of_each(call, problem, given.x.shape)
    return call.produce(problem, shape, type, given.out, role)


def argsort(steps: Steps, given: Arguments) -> Slot:
    return sort(steps, given, "indices")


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
