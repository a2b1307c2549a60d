"""Runs a rule of derivatives.py: as one recurrence of the library, or as array code.

The array code needs no compiler, and has derivatives of its own. Either `way` gives a rule:

    is_first, is_last   whether an element is at that end of its slice, in the sweep's order
    next(x)             the next element of one of the rule's arrays; at the last, anything
    times(a, b)         their product, in which zero wins over infinity and NaN
    recur(a, b)         the state of `h = times(a, h) + b` before each step
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from .. import _core, _types
from .._arguments import Arguments
from .._call import Call
from .._problem import Problem
from .._recipe import Slot, Steps
from .._replay import keyed_by_identity, replayed
from .._traced import kernels
from .._traced.inference import WIDEST
from .._traced.symbols import Trace
from .._types import Array
from . import Arrays, Flags, Operation, Side, derivatives, placed

#: A recurrence has a loop's error, so a longer one that only sums runs in 64 bits.
_MOST_NARROW_TERMS = 4096


@functools.cache
def has_compiler() -> bool:
    try:
        return bool(_core.Device.open("cc"))
    except (RuntimeError, ValueError):
        return False


@dataclass(frozen=True)
class Sweep(Operation):
    """The first of its arrays has the whole shape, and the last is the heads."""

    rule: str
    axis: int  # From the end.
    reverse: bool  # Of the sweep itself. The next three are of the scan.
    name: str
    exclusive: bool
    skipna: bool
    restarts: bool  # Whether `initial` begins every segment.
    working: str
    dtypes: tuple[str | None, ...]  # Of the rule's results. None leaves one out.

    @property
    def has_carry(self) -> bool:
        """Whether the last result has one value for each slice: the recurrence's last state."""
        return any(self.dtypes[2:]) and not self.restarts

    def run(self, side: Side, /, *arrays: Array) -> Any:
        present = tuple([int(each is not None) for each in arrays])
        length, running = arrays[0].shape[self.axis], self.working
        if length > _MOST_NARROW_TERMS and self.name not in ("recurrence", "cumprod"):
            running = WIDEST[running.rstrip("0123456789")]
        return _fused(self, (*compress(arrays, present), length - 1), present, running)

    def formula(self, side: Side, *arrays: Array, may_look: bool = False) -> Arrays:
        """A look at the values saves the passes that guard against zero times infinity."""
        types = [getattr(side.xp, name) for name in [self.working] * (len(arrays) - 1) + ["bool"]]
        given = [x if x is None else side.cast(x, dtype) for x, dtype in zip(arrays, types)]
        for is_careful in (False, True) if may_look else (True,):
            way = _ArrayCode(self, side, arrays[0], is_careful)
            results = [*compress(getattr(derivatives, self.rule)(way, *given), self.dtypes)]
            if is_careful or not any(side.xp.isnan(each.sum()) for each in results):
                break
        results[-1] = results[-1].sum(self.axis) if self.has_carry else results[-1]
        names = filter(None, self.dtypes)
        return [side.cast(each, getattr(side.xp, name)) for each, name in zip(results, names)]

    def backward(self, side: Side, wanted: Flags, kept: Arrays, gradients: Arrays) -> Arrays:
        results, pull = side.vjp(
            lambda *some: self.formula(side, *placed(some, wanted, kept)), *compress(kept, wanted)
        )
        seeds = [side.xp.zeros_like(y) if g is None else g for y, g in zip(results, gradients)]
        return placed(pull(seeds), wanted)


def positions(side: Side, like: Array, axis: int) -> Array:
    """Along an axis that counts from the end."""
    return side.xp.arange(like.shape[axis], device=side.device_of(like))[:, *[None] * ~axis]


class _ArrayCode:
    def __init__(self, sweep: Sweep, side: Side, leader: Array, is_careful: bool) -> None:
        self.sweep, self.side, self.xp, self.is_careful = sweep, side, side.xp, is_careful
        self.shape, self.step = leader.shape, -1 if sweep.reverse else 1
        at = positions(side, leader, sweep.axis)
        self.is_first, self.is_last = (at == 0, at == at.shape[0] - 1)[:: self.step]

    def next(self, x: Array) -> Array:
        whole = x if x.shape == self.shape else self.xp.broadcast_to(x, self.shape)
        return self.xp.roll(whole, -self.step, self.sweep.axis)

    def times(self, a: Array, b: Array) -> Array:
        """A zero wins only where it must, since that hides the other from the next derivative."""
        if not self.is_careful:
            return a * b
        return self.xp.where(self.xp.isnan(product := a * b) & ((a == 0) | (b == 0)), 0, product)

    def recur(self, a: Array, b: Array) -> Array:
        is_sum = a.dtype == self.is_first.dtype
        states = self._scan("cumsum", b, None, ~a) if is_sum else self._scan("recurrence", b, a)
        if self.is_careful and not is_sum:
            # Likewise, segments begin where the factor or the state is zero.
            is_live = self._scan("cummax", b != 0, None, (a == 0) | self.is_first)
            cut = self._scan("recurrence", b, a, ~is_live)
            states = self.xp.where(self.xp.isnan(states), cut, states)
        return self.xp.where(self.is_first, 0, self.xp.roll(states, self.step, self.sweep.axis))

    def _scan(self, name: str, x: Array, a: Array, heads: Array = None) -> Array:
        scan = self.side.scan(name, self.sweep.axis, x.dtype, self.sweep.reverse, name == "cummax")
        return self.side.apply(scan, x, a, None, None, heads, None)[0]


class _SourceText:
    xp = np

    def __init__(self, sweep: Sweep, dtypes: Sequence[str], present: Sequence[int]) -> None:
        self.sweep, self.trace = sweep, Trace([])
        self.names, self.sources = dict[int, str](), dict[int, tuple[str, str]]()
        casts = [*compress([sweep.working] * (len(present) - 1) + ["bool"], present), "int64"]
        *arrays, last = [self._read(f"x{k or ''}", *to) for k, to in enumerate(zip(dtypes, casts))]
        at = self._read("i", "int64", "int64")
        self.is_first, self.is_last = (at == 0, at == last)[:: -1 if sweep.reverse else 1]
        found = getattr(derivatives, sweep.rule)(self, *placed(arrays, present))
        dst, *more = [each.entry for each in compress(found, sweep.dtypes[: 3 - sweep.has_carry])]
        tape, names = tuple(self.trace.tape), tuple(self.names.items())
        self.map = kernels.body(tape, names, None, self.step)
        self.store = kernels.body(tape, names, dst, tuple(zip(more, ("y1", "y2"))))

    def _read(self, name: str, dtype: str, cast: str) -> Any:
        source = self.trace.input(((), dtype))
        value = source.astype(cast)
        self.names[source.entry], self.sources[value.entry] = name, (name, dtype)
        return value

    def next(self, x: Any) -> Any:
        name, dtype = self.sources[x.entry]
        return self._read(name + "_next", dtype, x.type)

    def times(self, a: Any, b: Any) -> Any:
        return np.where((a == 0) | (b == 0), 0, a * b)

    def recur(self, a: Any, b: Any) -> Any:
        self.step = (a.astype(b.type).entry, "a"), (b.entry, "b")
        return self._read("y", b.type, b.type)


def _decide(steps: Steps, given: Arguments) -> tuple[Slot, ...]:
    sweep, call, running = given.kernel, Call(steps, *given.columns), _types.named(given.acctype)
    source, *others = views = [call.read(each, may_be_scalar=True) for each in given.columns]
    texts = _SourceText(sweep, [view.type.running.name for view in views], given.dense)
    flags = _core.EXCLUSIVE | _core.REVERSE * sweep.reverse
    problem = Problem(_core.RECURRENCE, source, flags=flags, acctype=running.id)
    problem = problem.over([sweep.axis])._replace(map=texts.map, store=texts.store)
    extra = [v if v.is_host_scalar else v.broadcast_to(source.shape, "an array") for v in others]
    like, empty = next((v for v in others if v.shape == source.shape), source), call.framework.empty
    types = [_types.named(name) for name in sweep.dtypes if name]
    results = [empty(source.shape, type, like) for type in types[: len(types) - sweep.has_carry]]
    carry = [empty(problem.slices, running)] if sweep.has_carry else []
    problem = problem.given("extra", *extra).given("carry_out", *carry)
    call.run(problem.given("dst", results[0]).given("extra_out", *results[1:]))
    if carry and types[-1].id != running.id:
        carry.insert(0, empty(problem.slices, types[-1]))
        call.copy(carry[0], carry[1])
    return tuple(map(call.framework.deliver, results + carry[:1]))


keyed_by_identity(Sweep)
_fused = replayed(_decide, ("kernel", "columns", "dense", "acctype"))
