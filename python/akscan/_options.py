"""What the options that several functions share do to a problem."""

from typing import Any

import numpy as np

from . import _core, _text, _types
from ._arguments import Arguments
from ._call import Call
from ._frameworks.base import Operand
from ._frameworks.numpy import NumPy, view_of
from ._operators import Resolved, decide_types, resolve
from ._problem import Problem
from ._types import Array, Kind, Type
from ._view import HOST, Shape, View

# ---- Segments


def cut(call: Call, problem: Problem, given: Arguments) -> Problem:
    keys, heads, offsets = given.keys, given.heads, given.offsets
    if given.groups:
        count = call.steps.apply(int, given.group_count.slot.given).whole
        numbers = _spread(problem, call.read(given.groups), "by")
        return problem.given("groups", numbers)._replace(group_count=count)
    if keys:
        marks = call.read_ordered(keys, only_steers=True)
        problem = problem.given("keys", _spread(problem, marks, "keys"))
    if heads:
        marks = call.read(heads, only_steers=True)
        if marks.type.kind == Kind.FLOAT:
            marks = call.converted(marks, _types.BOOL)
        problem = problem.given("heads", _spread(problem, marks, "heads"))
    if offsets and offsets.shape == (0,):  # Of any type, since an empty list has none.
        return problem.given("offsets", call.upload(call.constant([0], _types.INT64)))
    return problem.given("offsets", call.read(offsets, only_steers=True)) if offsets else problem


def _spread(problem: Problem, marks: View, name: str) -> View:
    shape = problem.source.shape
    if len(marks.shape) == 1 and problem.axes:
        marks = marks.along(problem.axes[0], len(shape))
    elif len(marks.shape) == 1 and len(shape) > 1:
        raise ValueError(f"with no axis, {name} needs the shape of x, {shape}")
    return marks.broadcast_to(shape, name)


# ---- The initial value


def start(call: Call, problem: Problem, initial: Operand | None, type: Type) -> Problem:
    """`initial` is one value for all, or one for each slice."""
    if initial is None:
        return problem
    view = _read_initial(call, initial, type, problem.slices)
    if view.is_host_scalar:
        return problem.given("init", view)
    segments, goes_on = problem.segments, problem.operation in (_core.SCAN, _core.RECURRENCE)
    if segments and not (view.shape and goes_on):
        raise ValueError("to begin each segment, initial must be one value on the host")
    if segments and "heads" not in segments:
        others = {role: views for role, views in problem.arrays.items() if role not in segments}
        problem = problem._replace(arrays=others).given("heads", _later_heads(call, problem))
    return problem.given("carry_in", view.broadcast_to(problem.slices, "initial"))


def _read_initial(call: Call, initial: Operand, type: Type, slices: Shape) -> View:
    steps, given, shape = call.steps, initial.slot.given, initial.shape
    initial.refuse(initial.traits.refusal)
    if type.kind == Kind.CUSTOM and issubclass(initial.python_type, (tuple, list)):
        # NumPy takes a tuple for a struct, and a list for an axis.
        shape = () if issubclass(initial.python_type, tuple) else slices
        values = steps.array(_structs, given, type, shape)
    elif initial.python_type is float and Kind.FLOAT <= type.kind <= Kind.COMPLEX:
        return call.numpy.view(initial, type)
    elif isinstance(initial.framework, NumPy):
        values = steps.array(_types.convert, given, type, "initial")
    elif initial.framework.device is HOST and type.kind <= Kind.INTEGER:
        initial.refuse(initial.traits.derivative)
        values = steps.array(_types.convert, steps.apply(_from_host, given), type, "initial")
    else:
        view = call.read(initial, may_be_scalar=True)
        if view.type.kind > type.kind:
            raise ValueError(f"initial is {view.type.name}, which {type.name} cannot hold")
        return call.converted(view, type)
    view = view_of(values, type, shape)
    return call.upload(view) if shape else view


def _from_host(array: Array) -> Any:
    """PyTorch exports no tensor that requires a gradient, even where none is recorded."""
    return np.from_dlpack(array.detach() if getattr(array, "requires_grad", False) else array)


def _structs(given: Array, type: Type, shape: tuple[int, ...]) -> Any:
    values = _types.convert(given, type, "initial")
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        message = f"initial has shape {values.shape}, which does not broadcast to {shape}"
        raise ValueError(message) from None


def _later_heads(call: Call, problem: Problem) -> View:
    """The library's carries go with heads only, and enter where a slice begins without one."""
    no, shape = call.upload(call.constant(False, _types.BOOL)), problem.source.shape
    heads = call.framework.empty(shape, _types.BOOL, problem.source)
    reverse = problem.flags & _core.REVERSE
    arrays = {**problem.segments, "init": [call.constant(True, _types.BOOL)], "dst": [heads]}
    source, flags = no.broadcast_to(shape, "x"), _core.EXCLUSIVE | reverse
    call.run(Problem(_core.SCAN, source, problem.axes, _core.LAST, flags, arrays=arrays))
    if heads.size:
        first = heads.edge(problem.axes or tuple(range(len(shape))), is_last=bool(reverse))
        call.copy(first, no.broadcast_to(first.shape, "x"))
    return heads


# ---- Source text


def fuse(call: Call, problem: Problem, given: Arguments) -> Problem:
    map, store = _text.optional(given.map, "map"), _text.optional(given.store, "store")
    problem = problem._replace(map=map, store=store)
    return problem.given("extra", *(_read_extra(call, problem, each) for each in given.extra))


def _read_extra(call: Call, problem: Problem, extra: Operand) -> View:
    beside = problem.source.type.running
    if extra.python_type in (float, complex) and beside.kind != Kind.CUSTOM:
        return call.numpy.view(extra, _types.with_number(beside, extra.type))
    # Elements that are sorted or selected pass through no source text.
    only_steers = problem.operation in (_core.SORT, _core.FINDALL) and not problem.store
    view = call.read(extra, may_be_scalar=True, only_steers=only_steers)
    return view if view.is_host_scalar else view.broadcast_to(problem.source.shape, extra.name)


# ---- Types


def run_in(problem: Problem, type: Type, *, is_default: bool) -> Problem:
    """A map that gives floats is refused if `type` is an integer only by default."""
    is_guarded = problem.map is not None and is_default and type.kind == Kind.INTEGER
    return problem._replace(acctype=type.id).flagged(_core.INTEGER_MAP, is_guarded)


def store_as(call: Call, problem: Problem, type: Type, *, is_default: bool) -> tuple[Problem, Type]:
    """Likewise for a store. Also gives the type that the framework's result will have."""
    available, source = call.framework.available, problem.source.type
    if type.kind != Kind.INTEGER:
        return problem, available(type)
    problem = problem.flagged(_core.INTEGER_STORE, is_default and problem.store is not None)
    # Input that is too wide for the framework must not wrap: `deliver` looks at the results.
    is_too_wide = source.kind == Kind.INTEGER and available(source).id != source.id
    return problem, type if is_too_wide else available(type)


def combine(call: Call, problem: Problem, given: Arguments) -> tuple[Problem, Type]:
    """Adds an operator to a problem that has its segments and texts. Also gives the result's type."""
    op, source, initial = resolve(given.op), problem.source.type, given.initial
    wanted = call.type_of(given.dtype) or (given.out.type if given.out else None)
    acctype, sum_types = call.type_of(given.acctype), call.framework.sum_types
    has_map, has_store = problem.map is not None, problem.store is not None
    running, result = decide_types(op, source, wanted, acctype, sum_types, has_map, has_store)
    has_text, skipna = has_map or has_store, given.skipna or op.skips_nan
    problem = problem._replace(op=op.id).flagged(_core.SKIP_NAN, skipna)
    if has_text or not running.id == source.id == result.id:
        problem = run_in(problem, running, is_default=acctype is None)
    problem = start(call, problem, initial, running)
    if op.identity is not None:
        problem = problem.given("neutral", call.constant(op.identity, running, "identity"))
    elif given.groups and problem.operation == _core.REDUCE and op.id > _core.LAST:
        # Only unused numbers get it, and their results are dropped.
        problem = problem.given("neutral", call.constant(np.zeros((), running.layout), running))
    problem, stored = store_as(call, problem, result, is_default=wanted is None)
    if stored.id != result.id and initial and initial.python_type is int and not has_text:
        call.steps.apply(_types.convert, initial.slot.given, stored, "initial")
    # The library tests elements for `any` and `all` itself, and stops when it knows.
    is_test = problem.operation == _core.REDUCE and op.id in (_core.AND, _core.OR)
    is_test &= running.kind == result.kind == Kind.BOOL and not skipna
    if Kind.CUSTOM > source.kind > running.kind and not (has_map or is_test):
        problem = problem._replace(source=_lowered(call, problem.source, op, running, skipna))
    return problem, stored


def _lowered(call: Call, source: View, op: Resolved, running: Type, skipna: bool) -> View:
    """To a lower kind, as NumPy's `dtype` does. An integer cannot tell that it was a NaN."""
    if not skipna or source.type.kind != Kind.FLOAT:
        return call.converted(source, running)
    neutral = op.neutral_as_float(running)
    return source if neutral is None else call.converted(source, running, neutral)
