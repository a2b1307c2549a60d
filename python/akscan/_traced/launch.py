"""Runs a kernel: shows the library each array as (steps, lanes...) of numbers or structs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core, _text, _types
from .._arguments import Arguments
from .._call import Call
from .._frameworks import is_tensor
from .._frameworks.base import Operand
from .._options import cut
from .._problem import Problem
from .._recipe import Extent, Slot, Steps
from .._replay import keyed_by_identity, replayed
from .._types import Array, Type
from .._view import View, dense_strides
from .kernels import Kernel, Port, element_type, lacks_lanes

keyed_by_identity(Kernel)


def launch(
    kernel: Kernel,
    inputs: Sequence[Array],
    starts: Sequence[Array],
    length: int,
    reverse: bool,
    algorithm: str | None,
    exclusive: bool = False,
    marks: Sequence[Array] = (None, None, None),
) -> Any:
    """Gives the outputs, and after those of a loop its last carry."""
    pairs = zip([*inputs, *starts], [*kernel.inputs, *kernel.carry])
    dense = tuple([k for k, (array, port) in enumerate(pairs) if _is_dense(port, _strides(array))])
    steps = np.empty((length, 0))  # A recipe knows extents, but no numbers.
    return _launch(kernel, steps, inputs, starts, dense, reverse, algorithm, exclusive, *marks)


def _strides(array: Array) -> Sequence[Any]:
    if is_tensor(array):
        return array.stride()  # type: ignore[no-any-return]
    return [stride // array.dtype.itemsize for stride in getattr(array, "strides", None) or ()]


def _is_dense(port: Port, strides: Sequence[Any]) -> bool:
    """Whether what each lane has of it lies together, given strides in elements."""
    expected, strides = 1, [stride for k, stride in enumerate(strides) if k != port.time]
    for k in reversed(range(len(port.shape))):
        if port.axes[k] is None and port.shape[k] > 1:
            if len(strides) != len(port.shape) or strides[k] != expected:
                return False
            expected *= port.shape[k]
    return True


class _Grid:
    def __init__(self, call: Call, kernel: Kernel, length: Extent) -> None:
        self.call, self.kernel, self.length = call, kernel, length
        self.rank = 1 + len(kernel.lanes)
        self.copies: list[tuple[View, View]] = []  # To be made once the kernel has run.

    def arranged(self, view: View, port: Port) -> View:
        """As (steps, lanes..., inner axes...), with an extent of 1 for what it lacks."""
        shape = port.shape_for(self.length)
        strides = [0 if n == 1 else stride for n, stride in zip(view.shape, view.strides)]
        axes = [*zip(shape, [0] * (len(shape) - len(strides)) + strides)]
        time = (1, 0) if port.time is None else axes.pop(port.time)
        lanes = dict(zip(port.axes, axes))
        inner = [axis for axis, lane in zip(axes, port.axes) if lane is None and axis[0] != 1]
        every = [time, *(lanes.get(lane, (1, 0)) for lane in range(self.rank - 1)), *inner]
        return view.laid_out(*map(tuple, zip(*every)))

    def spread(self, view: View, type: Type, length: Extent, is_shared: bool = False) -> View:
        """Of whole elements, in every lane. The last is split in groups that share."""
        lanes, sharers = self.kernel.lanes, self.kernel.sharers
        view = view.laid_out(view.shape[: self.rank], view.strides[: self.rank])._replace(type=type)
        view = view if is_shared else view.broadcast_to((length, *lanes), "an array")
        if sharers == 1:
            return view
        *strides, last = view.strides
        strides += [last, 0] if is_shared else [last * sharers, last]
        return view.laid_out((length, *lanes[:-1], lanes[-1] // sharers, sharers), tuple(strides))

    def _structs(self, type: Type, ports: Sequence[Port], views: Sequence[View], outer: Any) -> Any:
        """A new array of them, and its fields with the inner shapes of these views."""
        size = type.layout.itemsize
        whole, fields = self.call.framework.empty((*outer, size), _types.UINT8), []
        for k, (port, view) in enumerate(zip(ports, views)):
            own, inner = _types.named(port.dtype).running, view.shape[self.rank :]
            offset = type.layout.fields[f"v{k}"][1] if type.layout.fields else 0
            own = own if type.layout.fields else type
            strides = (*whole.strides[:-1], *dense_strides(inner, own.layout.itemsize))
            fields.append(
                whole.laid_out((*outer, *inner), strides)._replace(type=own, offset=offset)
            )
        return whole, fields

    def read(self, ports: Sequence[Port], given: Sequence[Operand], is_dense: bool) -> View:
        """`ports` may be more than are given."""
        type, views = element_type(ports), []
        for port, each in zip(ports, given):
            view = self.call.read(each)
            is_dense &= view.slot == each.slot and _lies_as(view.type, port, type)
            views.append(self.arranged(view, port))
        if is_dense and len(ports) == 1:
            return views[0]._replace(type=type)
        outer = views[0].shape[: self.rank] if len(ports) == 1 else (1, *self.kernel.lanes)
        whole, fields = self._structs(type, ports, views, outer)
        for field, view in zip(fields, views):
            self.call.copy(field, view.broadcast_to(field.shape, "an array"))
        return whole._replace(type=type)

    def write(self, type: Type, ports: Sequence[Port], is_alone: bool) -> tuple[View, list[View]]:
        """What the kernel is to write, and the results that will have it."""
        first, empty = ports[0], self.call.framework.empty
        length = 1 if first.time is None else self.length
        results = [empty(p.shape_for(self.length), _types.named(p.dtype)) for p in ports]
        views = [*map(self.arranged, results, ports)]
        is_dense = _is_dense(first, dense_strides(first.shape_for(2), 1))
        is_dense &= type.kind != _types.Kind.CUSTOM or _lies_as(views[0].type, first, type)
        if is_alone and is_dense and not lacks_lanes(first, self.kernel.lanes):
            type = type if type.kind == _types.Kind.CUSTOM or first.time is None else views[0].type
            if _lies_as(views[0].type, first, type):
                return self.spread(views[0], type, length, first.is_shared), results
        whole, fields = self._structs(type, ports, views, (length, *self.kernel.lanes))
        self.copies += [(to, field._replace(shape=to.shape)) for to, field in zip(views, fields)]
        return self.spread(whole, type, length), results


def _lies_as(own: Type, port: Port, element: Type) -> bool:
    is_struct = element.kind == _types.Kind.CUSTOM
    return own.id == (_types.named(port.dtype).running if is_struct else element).id


def _decide(steps: Steps, given: Arguments) -> tuple[Slot, ...]:
    kernel, inputs, starts = given.kernel, given.columns, given.extra
    call = Call(steps, *inputs, *starts)
    grid = _Grid(call, kernel, given.x.shape[0])
    views = [grid.read([p], [inputs[k]], k in given.dense) for k, p in enumerate(kernel.inputs)]
    views = views or [call.upload(call.constant(np.zeros([1] * grid.rank), _types.BOOL))]
    source, *extra = (grid.spread(view, view.type, grid.length) for view in views)
    algorithm = _text.optional(given.algorithm, "algorithm")
    problem = Problem(kernel.operation, source, (0,), algorithm=algorithm, map=kernel.map)
    problem = problem.given("extra", *extra).flagged(_core.REVERSE, given.reverse)
    finish = _as_loop if kernel.operation == _core.LOOP else _as_scan
    problem, results = finish(grid, problem, given)
    call.run(problem)
    for to, field in grid.copies:
        call.copy(to, field)
    return tuple(map(call.framework.deliver, results))


def _carry_in(grid: _Grid, given: Arguments) -> View:
    view = grid.read(grid.kernel.carry, given.extra, len(given.columns) in given.dense)
    return grid.spread(view, view.type, 1)


def _as_loop(grid: _Grid, problem: Problem, given: Arguments) -> tuple[Problem, list[View]]:
    kernel = grid.kernel
    written = [grid.write(element_type([port]), [port], True) for port in kernel.outputs]
    ys, results = [view for view, _ in written], [result for _, (result,) in written]
    has_dst = not any(port.is_shared for port in kernel.outputs[:1])
    problem = problem.given("dst", *ys[:has_dst]).given("extra_out", *ys[has_dst:])
    problem = problem._replace(op=_core.define_step(kernel.text, ""))
    if not kernel.carry:
        return problem.given("init", grid.call.constant(False, _types.BOOL)), results
    last, lasts = grid.write(element_type(kernel.carry), kernel.carry, len(kernel.carry) == 1)
    return problem.given("carry_in", _carry_in(grid, given)).given(
        "carry_out", last
    ), results + lasts


def _as_scan(grid: _Grid, problem: Problem, given: Arguments) -> tuple[Problem, list[View]]:
    call, kernel, first = grid.call, grid.kernel, grid.kernel.inputs[0]
    type, shape = element_type(kernel.carry), given.columns[0].shape
    problem = problem._replace(op=_core.define_op(kernel.text, "", 0), acctype=type.id)
    leaf = problem.source.laid_out(shape, (0,) * len(shape))
    for role, (marks,) in cut(
        call, Problem(_core.SCAN, leaf, (first.time or 0,)), given
    ).segments.items():
        if role != "offsets":
            marks = grid.arranged(marks, first)
            if any(marks.strides[grid.rank :]):
                raise ValueError(f"{role} varies along an axis that the operator takes apart")
            marks = grid.spread(marks, marks.type, grid.length)
        problem = problem.given(role, marks)
    if given.extra and problem.segments:  # They are numbers.
        ports = [
            port._replace(shape=port.inner[:-1], axes=(None,) * len(port.axes))
            for port in kernel.carry
        ]
        on_host = _Grid(Call(call.steps), Kernel(0, (), "", (), (), ()), 1)
        problem = problem.given("init", on_host.read(ports, given.extra, False).laid_out((), ()))
    elif given.extra:
        problem = problem.given("carry_in", _carry_in(grid, given))
    dst, results = grid.write(type, kernel.outputs, len(kernel.carry) == 1)
    return problem.flagged(_core.EXCLUSIVE, given.exclusive).given("dst", dst), results


_ORDER = "kernel x columns extra dense reverse algorithm exclusive keys heads offsets"
_launch = replayed(_decide, _ORDER.split())
