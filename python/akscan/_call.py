"""Writes the steps that bring arrays to one device, run problems there and deliver the results."""

import numpy as np

from . import _core, _types
from ._frameworks.base import Framework, Operand
from ._frameworks.numpy import NumPy, name_of, view_of
from ._problem import Problem
from ._recipe import ARGUMENTS, Extent, Slot, Steps
from ._types import DType, Kind, Type
from ._view import HOST, Meeting, Shape, View


class Call:
    """The first of `leaders` on a GPU decides the framework, else the first that is not NumPy's."""

    def __init__(self, steps: Steps, *leaders: Operand | None) -> None:
        self.steps, self.numpy = steps, NumPy(steps, ARGUMENTS, None)
        theirs = [each.framework for each in leaders if each and type(each.framework) is not NumPy]
        on_gpus = [framework for framework in theirs if framework.device is not HOST]
        self.framework: Framework = [*on_gpus, *theirs, self.numpy][0]

    def type_of(self, dtype: DType | None) -> Type | None:
        return None if dtype is None else self.framework.type_of(dtype)

    # ---- Reading operands

    def read(
        self, array: Operand, *, may_be_scalar: bool = False, only_steers: bool = False
    ) -> View:
        """With `may_be_scalar`, one value on the host stays there, whatever the device.

        An array that `only_steers`, as a mask does, gives no result a derivative.
        """
        stays = may_be_scalar and array.framework.device is HOST and not array.shape
        if isinstance(array.framework, NumPy):
            view = self.numpy.view(array)
            return view if stays else self.upload(view)
        view = array.framework.view(array) if stays else self.framework.admit(array)
        if only_steers or not (refusal := array.traits.derivative):
            return view
        return view._replace(derivative=(refusal[0], refusal[1].replace("{}", array.name)))

    def read_moved(self, array: Operand) -> View:
        """For elements that are only copied, so that any of NumPy's plain dtypes will do."""
        if self.framework is not self.numpy or array.traits.refusal:
            return self.read(array)
        return self.numpy.view(array, _types.opaque(array.dtype))

    def read_ordered(self, array: Operand, *, only_steers: bool = False) -> View:
        """For elements that are only compared and copied, so that dates are int64."""
        if not isinstance(array.dtype, np.dtype) or array.dtype.kind not in "mM":
            return self.read(array, only_steers=only_steers)
        dates = self.numpy.view(array, _types.of_dates(array.dtype))
        if self.framework is self.numpy:
            return dates
        return self.upload(dates._replace(type=_types.INT64))

    def upload(self, view: View) -> View:
        return view if self.framework.device is HOST else self.framework.upload(view)

    def constant(self, value: object, type: Type, name: str = "") -> View:
        """On the host."""
        array = _types.convert(value, type, name)
        return view_of(self.steps.array(np.asarray, array), type, array.shape)

    def converted(self, view: View, type: Type, nan: float | None = None) -> View:
        """`nan`, if given, takes the place of each NaN first."""
        if view.type.id == type.id:
            return view
        call = Call(self.steps) if view.is_host_scalar else self
        copy = call.framework.empty(view.shape, type, view)
        call.copy(copy, view, nan)
        return copy._replace(derivative=view.derivative)

    # ---- Running

    def copy(self, to: View, source: View, nan: float | None = None) -> None:
        """At any strides and on any device: a scan that keeps the later operand."""
        if source.type.kind == Kind.CUSTOM and to.type.id == source.type.id:
            to, source = to.as_bytes(), source.as_bytes()
        problem = Problem(_core.SCAN, source._replace(derivative=None), op=_core.LAST)
        if nan is not None:  # Each element is a slice, in which only `init` comes before it.
            problem = problem._replace(axes=(), flags=_core.SKIP_NAN)
            problem = problem.given("init", self.constant(nan, source.type.running))
        self.run(problem.given("dst", to))

    def run(self, problem: Problem) -> Slot:
        """The slot gets the count of results, from the operations that tell one."""
        outputs = [*problem.views(are_outputs=True)]
        if any(output.type.kind >= Kind.FLOAT for output in outputs):
            for view in problem.views(are_outputs=False):
                if view.derivative:
                    raise view.derivative[0](view.derivative[1])
        for watcher in self.steps.watchers:
            watcher(self, problem)
        queue, plan = self.framework.queue(), None
        if queue:
            plan = self.plan(problem, queue)
            size = self.steps.apply(_workspace_bytes, plan).whole
            problem = problem.given("workspace", self.framework.empty((size,), _types.UINT8))
        count = problem.launch(self.steps, plan, queue)
        self.framework.finish(outputs)
        return count

    def plan(self, problem: Problem, queue: Extent) -> Slot:
        if queue:  # Any workspace keeps the plan from allocating one.
            nothing = View(ARGUMENTS, self.framework.device, _types.UINT8, (0,), (1,))
            problem = problem.given("workspace", nothing)
        return problem.launch(self.steps, only_plans=True)

    def produce(
        self, problem: Problem, shape: Shape, type: Type, out: Operand | None, role: str = "dst"
    ) -> Slot:
        """Runs into `out` or a new array, of `shape`: the role's own, or that flattened."""
        if out is None:
            result = self.framework.empty(shape, type, problem.source)
            self._run_into(problem, role, result)
            return self.framework.deliver(result)
        target = self._writable(out, shape)
        if _may_write_at_once(problem, role, target) and not out.traits.may_alias:
            self._run_into(problem, role, target)
        else:
            apart = self.framework.empty(shape, target.type)
            self._run_into(problem, role, apart)
            self.copy(target, apart)
        out.framework.write_back(out, target)
        return out.slot.given

    def _run_into(self, problem: Problem, role: str, target: View) -> None:
        if problem.operation != _core.REDUCE and target.shape != problem.source.shape:
            target = target.unflattened(problem.source.shape)
        self.run(problem.given(role, target))

    def _writable(self, out: Operand, shape: Shape) -> View:
        if isinstance(out.framework, NumPy) and not issubclass(out.python_type, np.ndarray):
            raise TypeError(f"out is a {name_of(out.python_type)}; it must be an array")
        target = self.framework.admit(out)
        out.refuse(out.traits.derivative)
        if not out.is_writable:
            raise ValueError("out is read-only")
        if target.shape != shape:  # They may yet be equal in some calls.
            self.steps.apply(_refuse_other_shape, target.shape, shape)
        return target._replace(shape=shape)


def _may_write_at_once(problem: Problem, role: str, out: View) -> bool:
    """The library takes no overlap, but for a result in the very place of its source."""
    source, (_, *others) = problem.source, problem.views(are_outputs=False)
    is_in_place = source.meets_out == Meeting.SAME_VIEW and source.type.id == out.type.id
    is_in_place &= role == "dst" and problem.operation != _core.REDUCE
    return not any(view.meets_out for view in (others if is_in_place else [source, *others]))


def _workspace_bytes(plan: _core.Plan) -> int:
    return plan.workspace_bytes or 1


def _refuse_other_shape(given: Shape, needed: Shape) -> None:
    if given != needed:
        raise ValueError(f"out has shape {given}, but the result has shape {needed}")
