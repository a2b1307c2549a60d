"""Runs a kernel: shows the library each array as (steps, lanes...) of numbers or structs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core, _text, _types
from .._arguments import Arguments
from .._call import Call
from .._frameworks import is_tensor
from .._options import cut
from .._problem import Problem
from .._recipe import Extent, Slot, Steps
from .._replay import keyed_by_identity, replayed
from .._transforms import Arrays, Flags, Operation, Side, padded
from .._types import Array, Type
from .._view import Shape, View, dense_strides
from .kernels import Kernel, Port, batched, element_type

keyed_by_identity(Kernel)


@dataclass(frozen=True)
class Launch(Operation):
    """Its arrays are a kernel's inputs, and then its first carry."""

    kernel: Kernel
    length: int
    reverse: bool
    algorithm: str | None = None
    exclusive: bool = False

    def run(self, side: Side | None, /, *arrays: Array, marks: Arrays = (None,) * 3) -> Any:
        """Gives the outputs, and after those of a loop its last carry."""
        kernel, count = self.kernel, len(self.kernel.inputs)
        pairs = enumerate(zip(arrays, [*kernel.inputs, *kernel.carry]))
        dense = tuple([k for k, (array, port) in pairs if _is_dense(port, _strides(array))])
        steps = np.empty((self.length, 0))  # A recipe knows extents, but no numbers.
        options = self.reverse, self.algorithm, self.exclusive, *marks
        return _launch(kernel, steps, arrays[:count], arrays[count:], dense, *options)

    def batched(self, side: Side, arrays: Arrays, mapped: Flags) -> Any:
        kernel = batched(self.kernel, len(arrays[0]))
        ranks = [len(port.shape_for(0)) for port in (*kernel.inputs, *kernel.carry)]
        return side.apply(replace(self, kernel=kernel), *padded(arrays, mapped, ranks))


def _strides(array: Array) -> Sequence[Any]:
    if is_tensor(array):
        return array.stride()  # type: ignore[no-any-return]
    return [stride // array.dtype.itemsize for stride in getattr(array, "strides", None) or ()]


def _is_dense(port: Port, strides: Sequence[Any]) -> bool:
    """Whether what each lane has of it lies together, given strides in elements."""
    padded = [0] * (len(port.shape_for(0)) - len(strides)) + [*strides]
    expected, strides = 1, [stride for k, stride in enumerate(padded) if k != port.time]
    for k in reversed(range(len(port.shape))):
        if port.axes[k] is None and port.shape[k] > 1:
            if strides[k] != expected:
                return False
            expected *= port.shape[k]
    return True


class _Grid:
    def __init__(self, call: Call, kernel: Kernel, length: Extent) -> None:
        self.call, self.kernel, self.length = call, kernel, length
        self.rank = 1 + len(kernel.lanes)
        self.copies: list[tuple[View, View]] = []  # To be made once the kernel has run.
        self.results: list[View] = []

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

    def _new(self, type: Type, ports: Sequence[Port], outer: Shape) -> tuple[View, list[View]]:
        """An array of such elements, and a view of the part of them that each port has."""
        whole, parts = self.call.framework.empty((*outer, type.layout.itemsize), _types.UINT8), []
        for k, port in enumerate(ports):
            own, inner = _part_type(type, port), tuple(n for n in port.inner[:-1] if n != 1)
            offset = type.layout.fields[f"v{k}"][1] if type.layout.fields else 0
            strides = (*whole.strides[:-1], *dense_strides(inner, own.layout.itemsize))
            parts.append(whole.laid_out(outer + inner, strides)._replace(type=own, offset=offset))
        return whole, parts

    def read(self, ports: Sequence[Port], given: Any, is_dense: bool, length: Extent) -> View:
        """Those ports that are not given stay unset."""
        type = element_type(ports)
        whole, *_ = views = [self.arranged(self.call.read(x), p) for x, p in zip(given, ports)]
        is_ready = whole.slot == given[0].slot and whole.type.id == _part_type(type, ports[0]).id
        if len(ports) > 1 or not (is_dense and is_ready):
            outer = whole.shape[: self.rank] if len(ports) == 1 else (1, *self.kernel.lanes)
            whole, parts = self._new(type, ports, outer)
            for part, view in zip(parts, views):
                self.call.copy(part, view.broadcast_to(part.shape, "an array"))
        return self.spread(whole, type, length)

    def write(self, ports: Sequence[Port], count: int) -> View:
        """What the kernel is to write. So many of the ports become results."""
        first, type, lanes = ports[0], element_type(ports), self.kernel.lanes
        length, empty = 1 if first.time is None else self.length, self.call.framework.empty
        results = [empty(p.shape_for(self.length), _types.named(p.dtype)) for p in ports[:count]]
        whole, *_ = views = [*map(self.arranged, results, ports)]
        is_dense = _is_dense(first, dense_strides(first.shape_for(2), 1))
        is_ready = whole.type.id == _part_type(type, first).id and not first.lacked(lanes)
        if len(ports) > 1 or not (is_dense and is_ready):
            whole, parts = self._new(type, ports, (length, *lanes))
            self.copies += [(to, part._replace(shape=to.shape)) for to, part in zip(views, parts)]
        self.results += results
        return self.spread(whole, type, length, first.is_shared)


def _part_type(element: Type, port: Port) -> Type:
    return _types.named(port.dtype).running if element.layout.fields else element


def _decide(steps: Steps, given: Arguments) -> tuple[Slot, ...]:
    kernel, inputs, starts = given.kernel, given.columns, given.extra
    call = Call(steps, *inputs, *starts)
    grid = _Grid(call, kernel, given.x.shape[0])
    ports = enumerate(kernel.inputs)
    views = [grid.read([port], [inputs[k]], k in given.dense, grid.length) for k, port in ports]
    if not views:
        nothing = call.upload(call.constant(np.zeros([1] * grid.rank), _types.BOOL))
        views = [grid.spread(nothing, _types.BOOL, grid.length)]
    algorithm = _text.optional(given.algorithm, "algorithm")
    problem = Problem(kernel.operation, views[0], (0,), algorithm=algorithm, map=kernel.map)
    problem = problem.given("extra", *views[1:]).flagged(_core.REVERSE, given.reverse)
    if starts:
        carry = grid.read(kernel.carry, starts, len(inputs) in given.dense, 1)
        problem = problem.given("carry_in", carry)
    is_loop = kernel.operation == _core.LOOP
    call.run(_as_loop(grid, problem) if is_loop else _as_scan(grid, problem, given))
    for to, part in grid.copies:
        call.copy(to, part)
    return tuple(map(call.framework.deliver, grid.results))


def _as_loop(grid: _Grid, problem: Problem) -> Problem:
    kernel = grid.kernel
    ys = [grid.write([port], 1) for port in kernel.outputs]
    has_dst = not any(port.is_shared for port in kernel.outputs[:1])
    problem = problem.given("dst", *ys[:has_dst]).given("extra_out", *ys[has_dst:])
    problem = problem._replace(op=_core.define_step(kernel.text, ""))
    if not kernel.carry:
        return problem.given("init", grid.call.constant(False, _types.BOOL))
    return problem.given("carry_out", grid.write(kernel.carry, len(kernel.carry)))


def _as_scan(grid: _Grid, problem: Problem, given: Arguments) -> Problem:
    kernel, first, shape = grid.kernel, grid.kernel.inputs[0], given.columns[0].shape
    leaf = Problem(_core.SCAN, problem.source.laid_out(shape, shape), (first.time or 0,))
    for role, (marks,) in cut(grid.call, leaf, given).segments.items():
        if role != "offsets":
            marks = grid.arranged(marks, first)
            if any(marks.strides[grid.rank :]):
                raise ValueError(f"{role} varies along an axis that the operator takes apart")
            marks = grid.spread(marks, marks.type, grid.length)
        problem = problem.given(role, marks)
    ports = [*kernel.outputs, *kernel.carry[len(kernel.outputs) :]]
    problem = problem.given("dst", grid.write(ports, len(kernel.outputs)))
    op, type = _core.define_op(kernel.text, "", 0), element_type(kernel.carry)
    return problem._replace(op=op, acctype=type.id).flagged(_core.EXCLUSIVE, given.exclusive)


_ORDER = "kernel x columns extra dense reverse algorithm exclusive keys heads offsets"
_launch = replayed(_decide, _ORDER.split())
