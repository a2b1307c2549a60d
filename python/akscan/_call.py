"""Gathers the arguments of one operation, plans it and runs it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from . import _core, _text, _types
from ._frameworks import NUMPY, Framework, framework_of
from ._frameworks.numpy import as_array, refuse_stacking, view_as
from ._operators import Resolved, settle_types
from ._types import Array, DType, Kind, Type
from ._view import HOST, Shape, View, normalize_axis


class Watcher(Protocol):
    def before_planning(self, device: _core.Device) -> None: ...
    def before_running(self, call: Call, plan: _core.Plan) -> None: ...


#: These hear of the calls of every thread, since a backward pass has threads of its own.
watchers: list[Watcher] = []


class Call:
    """The first of `arrays` that is not NumPy's decides the framework and device."""

    source: View
    segment_count: int  # Between the offsets.
    _rank: int  # Of the source as it was given.

    def __init__(self, operation: int, *arrays: Array, algorithm: str | None = None) -> None:
        self.operation = operation
        self.framework: Framework = NUMPY
        for array in arrays:
            if self.framework is NUMPY or (self.framework.device is HOST and _is_on_gpu(array)):
                self.framework = framework_of(array)
        self.arguments = _core.Arguments()
        self.arguments.algorithm = _text.optional(algorithm, "algorithm")
        self.axes: Shape = ()
        self._views: list[View] = []
        self.outputs: list[View] = []
        self.is_whole = True
        self.segments: dict[str, View] = {}
        # The arrays whose values reach the results, each with its framework and name.
        self._operands: list[tuple[Framework, Array, str]] = []

    # ---- Arrays

    def read(
        self, value: Array, name: str, *, may_be_scalar: bool = False, only_steers: bool = False
    ) -> View:
        """With `may_be_scalar`, one value on the host stays there, whatever the device.

        An array that `only_steers`, as a mask does, gives no result a derivative.
        """
        theirs = framework_of(value)
        if theirs is NUMPY:
            view = NUMPY.view(value, name)
            return view if may_be_scalar and not view.shape else self.framework.upload(view)
        if not only_steers:
            self._operands.append((theirs, value, name))
        if may_be_scalar and theirs.device is HOST and getattr(value, "ndim", 1) == 0:
            return theirs.view(value, name)
        return self.framework.admit(theirs, name).view(value, name)

    def read_moved(self, value: Array, name: str) -> View:
        """For elements that are only copied, so that any of NumPy's plain dtypes will do."""
        if self.framework is not NUMPY:
            return self.read(value, name)
        array = as_array(value, name)
        return view_as(array, _types.opaque(array.dtype))

    def read_ordered(self, value: Array, name: str, *, only_steers: bool = False) -> View:
        """For elements that are only compared and copied, so that dates are int64."""
        if framework_of(value) is NUMPY:
            value = as_array(value, name)
            if value.dtype.kind in "mM":
                dtype = value.dtype.newbyteorder("=")
                dates = view_as(value, replace(_types.INT64, layout=dtype, dtype=dtype))
                if self.framework is NUMPY:
                    return dates
                value = dates.owner.view(np.int64)
        return self.read(value, name, only_steers=only_steers)

    def give(self, role: str, view: View) -> None:
        self._views.append(view)
        setattr(self.arguments, role, view.to_core())

    def give_all(self, role: str, views: Sequence[View]) -> None:
        self._views += views
        setattr(self.arguments, role, [view.to_core() for view in views])

    def new(self, shape: Shape, type: Type, like: View | None = None) -> View:
        """An array for this call to write."""
        self.outputs.append(self.framework.empty(shape, type, like))
        return self.outputs[-1]

    def type_of(self, dtype: DType | None) -> Type | None:
        return None if dtype is None else self.framework.type_of(dtype)

    def converted(self, view: View, type: Type, nan: float | None = None) -> View:
        """`nan`, if given, takes the place of each NaN first."""
        if view.type.id == type.id:
            return view
        framework = NUMPY if view.is_host_scalar else self.framework
        copy = framework.empty(view.shape, type, view)
        _copy(framework, copy, view, nan)
        return copy

    # ---- Options

    def flag(self, bit: int, is_set: bool) -> None:
        if is_set:
            self.arguments.flags |= bit

    def over(self, source: View, *axes: int | None) -> None:
        """Slices of `source` run over these axes; None is all of them."""
        self.source = source if source.shape else source.broadcast_to((1,), "x")
        rank = self._rank = len(source.shape)
        self.axes = tuple(normalize_axis(axis, rank) for axis in axes if axis is not None)
        if len(set(self.axes)) < len(self.axes):
            raise ValueError(f"axis={axes} names an axis twice")
        # No axes at all leave each element a slice, as an axis past the rank does.
        self.arguments.axis_mask = sum(1 << axis for axis in self.axes) if axes else 1 << 8
        self.is_whole = axes == (None,)

    @property
    def slices(self) -> Shape:
        """The shape of one value for each slice."""
        others = (n for axis, n in enumerate(self.source.shape) if axis not in self.axes)
        return () if self.is_whole else tuple(others)

    def cut(self, keys: Array = None, heads: Array = None, offsets: Array = None) -> None:
        if keys is not None:
            marks = self.read_ordered(keys, "keys", only_steers=True)
            self.segments["keys"] = self._spread(marks, "keys")
        if heads is not None:
            marks = self.read(heads, "heads", only_steers=True)
            if marks.type.kind == Kind.FLOAT:
                marks = self.converted(marks, _types.BOOL)
            self.segments["heads"] = self._spread(marks, "heads")
        if offsets is not None:
            bounds = self.read(offsets, "offsets", only_steers=True)
            if bounds.shape == (0,):  # Of any type, since an empty list has none.
                bounds = self.read([0], "offsets")
            self.segments["offsets"] = bounds
            self.segment_count = max(bounds.size - 1, 0)

    def _spread(self, marks: View, name: str) -> View:
        shape = self.source.shape
        if len(marks.shape) == 1 and self.axes:
            marks = marks.along(self.axes[0], len(shape))
        elif len(marks.shape) == 1 and len(shape) > 1:
            raise ValueError(f"with no axis, {name} needs the shape of x, {shape}")
        return marks.broadcast_to(shape, name)

    def start(self, initial: Array, type: Type) -> None:
        """`initial` is one value for all, or one for each slice."""
        if initial is None:
            return
        theirs = framework_of(initial)
        if theirs is NUMPY:
            if isinstance(initial, (tuple, list)):  # It may be a struct, which is no array yet.
                refuse_stacking(initial, "initial")
            else:
                as_array(initial, "initial")
            initial = _types.convert(initial, type, "initial")
        elif theirs.device is HOST and type.kind <= Kind.INTEGER:
            theirs.refuse_derivative(initial, "initial")
            theirs.view(initial, "initial")  # Refuses what has no values to look at.
            initial = _types.convert(np.from_dlpack(initial), type, "initial")
        view = self.read(initial, "initial", may_be_scalar=True)
        if view.type.kind > type.kind:
            raise ValueError(f"initial is {view.type.name}, which {type.name} cannot hold")
        view = self.converted(view, type)
        if view.is_host_scalar:
            self.give("init", view)
            return
        if self.segments and not (view.shape and self.operation in (_core.SCAN, _core.RECURRENCE)):
            raise ValueError("to begin each segment, initial must be one value on the host")
        self.give("carry_in", view.broadcast_to(self.slices, "initial"))
        if self.segments and "heads" not in self.segments:
            self.segments = {"heads": self._heads_of_later_segments()}

    def _heads_of_later_segments(self) -> View:
        """The library's carries go with heads only, and enter where a slice begins without one."""
        no, yes = (view_as(np.array(truth), _types.BOOL) for truth in (False, True))
        nothing, shape = self.framework.upload(no), self.source.shape
        heads = self.framework.empty(shape, _types.BOOL, self.source)
        call = _inner_scan(self.framework, heads, nothing.broadcast_to(shape, "x"))
        call.segments, call.arguments.axis_mask = self.segments, self.arguments.axis_mask
        call.arguments.flags = _core.EXCLUSIVE | self.arguments.flags & _core.REVERSE
        call.give("init", yes)
        call.run(_core.LAST)
        if heads.size:
            axes = self.axes or tuple(range(len(shape)))
            first = heads.edge(axes, is_last=bool(self.arguments.flags & _core.REVERSE))
            _copy(self.framework, first, nothing.broadcast_to(first.shape, "x"))
        return heads

    def fuse(self, map: str | None, store: str | None, extra: Sequence[Array]) -> None:
        self.arguments.map = _text.optional(map, "map")
        self.arguments.store = _text.optional(store, "store")
        if not isinstance(extra, (tuple, list)):
            raise TypeError("extra must be a tuple of arrays and numbers: x1, x2, ...")
        if extra:
            self.give_all("extra", [self._extra(x, f"extra[{k}]") for k, x in enumerate(extra)])

    def _extra(self, value: Array, name: str) -> View:
        if isinstance(value, (float, complex)) and _types.is_number(value):
            beside = self.source.type.running
            if beside.kind != Kind.CUSTOM:
                value = np.asarray(value, _types.with_number(beside, value).layout)
        # Elements that are sorted or selected pass through no source text.
        only_steers = self.operation in (_core.SORT, _core.FINDALL) and not self.arguments.store
        view = self.read(value, name, may_be_scalar=True, only_steers=only_steers)
        return view if view.is_host_scalar else view.broadcast_to(self.source.shape, name)

    def run_in(self, type: Type, *, is_default: bool) -> None:
        """A map that gives floats is refused if `type` is an integer only by default."""
        self.arguments.acctype = type.id
        is_mapped = self.arguments.map is not None
        self.flag(_core.INTEGER_MAP, is_mapped and is_default and type.kind == Kind.INTEGER)

    def store_as(self, type: Type, *, is_default: bool) -> Type:
        """Likewise for a store. Returns the type that the framework's result will have."""
        if type.kind != Kind.INTEGER:
            return self.framework.available(type)
        self.flag(_core.INTEGER_STORE, is_default and self.arguments.store is not None)
        # Input that is too wide for the framework must not wrap: `deliver` looks at the results.
        source = self.source.type
        is_too_wide = (
            source.kind == Kind.INTEGER and self.framework.available(source).id != source.id
        )
        return type if is_too_wide else self.framework.available(type)

    def combine(
        self, op: Resolved, dtype: DType, acctype: DType, out: Array, initial: Array, skipna: bool
    ) -> Type:
        """Settles the types for an operator, after `fuse` and `cut`. Returns the result's."""
        wanted, has_map = self.type_of(dtype), self.arguments.map is not None
        if wanted is None and out is not None:
            wanted = self._target(out)[1].type
        running, result = settle_types(
            op,
            self.source.type,
            wanted,
            self.type_of(acctype),
            self.framework.sum_types,
            has_map=has_map,
            has_store=self.arguments.store is not None,
        )
        has_text = has_map or self.arguments.store is not None
        is_obvious = running.id == self.source.type.id == result.id and dtype is None
        if has_text or not is_obvious:
            self.run_in(running, is_default=acctype is None)
        skipna = skipna or op.skips_nan
        self.flag(_core.SKIP_NAN, skipna)
        self.start(initial, running)
        if op.identity is not None:
            self.give("neutral", view_as(_types.convert(op.identity, running, "identity"), running))
        # The library tests elements for `any` and `all` itself, and stops when it knows.
        is_test = self.operation == _core.REDUCE and op.id in (_core.AND, _core.OR)
        is_test &= running.kind == result.kind == Kind.BOOL and not skipna
        stored = self.store_as(result, is_default=wanted is None)
        if stored.id != result.id and isinstance(initial, int) and not has_text:
            _types.convert(initial, stored, "initial")
        if Kind.CUSTOM > self.source.type.kind > running.kind and not (has_map or is_test):
            self._convert_source(op, running, skipna)
        return stored

    def _convert_source(self, op: Resolved, running: Type, skipna: bool) -> None:
        """To a lower kind, as NumPy's `dtype` does. An integer cannot tell that it was a NaN."""
        if not skipna or self.source.type.kind != Kind.FLOAT:
            self.source = self.converted(self.source, running)
        elif (neutral := op.neutral_as_float(running)) is not None:
            self.source = self.converted(self.source, running, neutral)

    # ---- Running

    def run(self, op: int = _core.NONE) -> None:
        framework = self.framework
        if self._operands and any(output.type.kind >= Kind.FLOAT for output in self.outputs):
            for theirs, operand, name in self._operands:
                theirs.refuse_derivative(operand, name)
        self.give("src", self.source)
        for role, marks in self.segments.items():
            self.give(role, marks)
        if framework.queue:  # Any workspace keeps the plan from allocating one.
            self.give("workspace", View(None, framework.device, 0, _types.UINT8, (0,), (1,)))
        for watcher in watchers:
            watcher.before_planning(framework.device)
        plan = self._plan(op)
        for watcher in watchers:
            watcher.before_running(self, plan)
        if framework.queue:
            size = max(plan.workspace_bytes, 1)
            self.give("workspace", framework.empty((size,), _types.UINT8))
        plan.run(self.arguments, framework.queue)
        framework.finish(self.outputs)

    def _plan(self, op: int) -> _core.Plan:
        try:
            return _core.Plan(self.operation, op, self.arguments)
        except ValueError as error:
            for name, option in (("map", "acctype"), ("store", "dtype")):
                if str(error).startswith(f"{name} gives floats"):
                    raise TypeError(
                        f"{name}={getattr(self.arguments, name)!r} gives floats, which would be "
                        f"truncated to integers; give {option}, such as 'float64'"
                    ) from None
            raise

    def run_counting(self, op: int = _core.NONE) -> int:
        """For the operations that tell how many results there are."""
        count = np.zeros((), np.int64)
        self.give("carry_out", view_as(count, _types.INT64))
        self.run(op)
        return int(count)

    def produce(self, op: int, shape: Shape, type: Type, out: Array, role: str = "dst") -> Array:
        """Runs into `out` or a new array, of `shape`: the role's own, or that flattened."""
        if out is None:
            result = self.new(shape, type, self.source)
            self._run_into(result, role, op)
            return self.framework.deliver(result)
        owner, target = self._target(out)
        if target.shape != shape:
            raise ValueError(f"out has shape {target.shape}, but the result has shape {shape}")
        self.outputs.append(target)
        if not self._try_into(target, role, op):
            apart = self.new(shape, target.type)
            self._run_into(apart, role, op)
            _copy(self.framework, target, apart)
        owner.write_back(out, target)
        return out

    def _target(self, out: Array) -> tuple[Framework, View]:
        owner = self.framework.admit(framework_of(out), "out")
        return owner, owner.writable_view(out)

    def _try_into(self, target: View, role: str, op: int) -> bool:
        """False if it is refused, as for an overlap. Any other cause will come up again."""
        try:
            self._run_into(target, role, op)
        except ValueError:
            return False
        return True

    def _run_into(self, target: View, role: str, op: int) -> None:
        if self.operation != _core.REDUCE and target.shape != self.source.shape:
            target = target.unflattened(self.source.shape)
        self.give(role, target)
        self.run(op)

    def result_shape(self, axis: int | None) -> Shape:
        """That of one result for each element; as in NumPy, flat if there is no axis."""
        if axis is None:
            return (self.source.size,)
        return () if self.framework.keeps_rank_0 and not self._rank else self.source.shape

    def deliver_first(self, vector: View, count: int) -> Array:
        return self.framework.deliver(self.framework.shortened(vector, count))


def _inner_scan(framework: Framework, to: View, source: View) -> Call:
    call = Call(_core.SCAN)
    call.framework, call.source, call.outputs = framework, source, [to]
    call.give("dst", to)
    return call


def _copy(framework: Framework, to: View, source: View, nan: float | None = None) -> None:
    """At any strides and on any device: a scan that keeps the later operand."""
    if source.type.kind == Kind.CUSTOM and to.type.id == source.type.id:
        to, source = to.as_bytes(), source.as_bytes()
    call = _inner_scan(framework, to, source)
    if nan is not None:
        running = source.type.running
        call.over(source)  # Each element is a slice, in which only `init` comes before it.
        call.flag(_core.SKIP_NAN, True)
        call.give("init", view_as(np.asarray(nan, running.layout), running))
    call.run(_core.LAST)


def _is_on_gpu(array: Array) -> bool:
    return framework_of(array).device is not HOST
