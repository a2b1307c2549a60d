"""A cumulative function or a recurrence as an operation: its batches and its backward pass.

That is a `Sweep`, which runs a rule of derivatives.py: as one recurrence of the library, or as array
code made of scans. The array code needs no compiler, and has derivatives of its own.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from .. import _core, _operations, _types
from .._arguments import Arguments
from .._call import Call
from .._problem import Problem
from .._recipe import Slot, Steps
from .._replay import keyed_by_identity, replayed
from .._traced import kernels
from .._traced.inference import WIDEST, name_of
from .._traced.symbols import Trace
from .._types import Array, DType
from .._view import normalize_axis
from . import Arrays, Flags, Operation, Side, derivatives, padded, placed

#: A recurrence has a loop's error, so a longer one that only sums runs in 64 bits.
_MOST_NARROW_TERMS = 4096

_SHARED = ("axis", "dtype", "reverse", "algorithm", "initial", "keys", "heads", "offsets")
_cumulative = replayed(_operations.cumulative, ("name", "x", "exclusive", "skipna", *_SHARED))
_recurrence = replayed(_operations.recurrence, ("a", "b", *_SHARED))


@dataclass(frozen=True)
class Scan(Operation):
    """Its arrays are x or b, then a, initial, keys, heads and offsets."""

    name: str
    axis: Any
    dtype: DType
    reverse: bool
    exclusive: bool = False
    skipna: bool = False
    algorithm: str | None = None

    @staticmethod
    def of(given: Mapping[str, Any], dtype: DType) -> Scan:
        flags = [bool(given.get(name)) for name in ("reverse", "exclusive", "skipna")]
        name, algorithm = given.get("name") or "recurrence", given["algorithm"]
        return Scan(name, given["axis"], dtype, flags[0], flags[1], flags[2], algorithm)

    def run(self, side: Side, /, *arrays: Array) -> list[Array]:
        x, a, initial, *marks = arrays
        # One value goes as a number, where that is free or the library needs it.
        is_one = initial is not None and not initial.ndim
        if is_one and (initial.is_cpu or any(each is not None for each in marks)):
            initial = initial.item()
        shared = self.axis, self.dtype, self.reverse, self.algorithm, initial, *marks
        if a is None:
            return [_cumulative(self.name, x, self.exclusive, self.skipna, *shared)]
        return [_recurrence(a, x, *shared)]

    def batched(self, side: Side, arrays: Arrays, mapped: Flags) -> Any:
        def one(k: int) -> Any:
            return side.apply(self, *(x[k] if m else x for x, m in zip(arrays, mapped)))

        x, a, initial, *marks = arrays
        # The library has one vector of offsets, and one value to begin each segment with.
        if mapped[5] or mapped[2] and initial.ndim == 1 and any(v is not None for v in marks):
            return side.for_each(one, len(x))
        rank = max(x.ndim - 1, 0 if a is None else a.ndim - mapped[1])
        scan = self._from_end(rank)
        keys, heads = (scan._along(v, m) for v, m in zip(marks[:2], mapped[3:]))
        x, a, keys, heads = padded([x, a, keys, heads], [*mapped[:2], *mapped[3:5]], [1 + rank] * 4)
        shape, (initial,) = _shape(side, x, a), padded([initial], mapped[2:], [rank])
        if self.axis is None or not rank:
            x, a, keys, heads = (_flat(side, v, shape, 1) for v in (x, a, keys, heads))
        (result,) = side.apply(scan, x, a, initial, keys, heads, marks[2])
        return [result if rank or self.axis is None else result[:, 0]]

    def _from_end(self, rank: int) -> Scan:
        """With an axis that counts from the end."""
        axis = normalize_axis(-1 if self.axis is None else self.axis, rank)
        return replace(self, axis=axis - (rank or 1))

    def _along(self, marks: Array, is_mapped: bool = False) -> Array:
        """So that a vector broadcasts as any other marks do."""
        is_vector = marks is not None and marks.ndim == 1 + is_mapped
        return marks[..., *[None] * ~self.axis] if is_vector else marks

    def needs(self, wanted: Flags) -> Flags:
        if self.name == "recurrence":
            return False, *[True] * 5, wanted[1]
        is_linear = self.name in ("cumsum", "ffill")
        return self.skipna or not is_linear, *[True] * 5, not is_linear

    def backward(self, side: Side, wanted: Flags, kept: Arrays, gradients: Arrays) -> Arrays:
        shape, g, needed = _shape(side, *kept[:2]), gradients[0], zip(kept, self.needs(wanted))
        x, a, initial, keys, heads, offsets, states = [v if n else None for v, n in needed]
        scan, x = self._from_end(len(shape)), x if a is None else a
        keys, heads = scan._along(keys), scan._along(heads)
        if self.axis is None or not shape:
            x, keys, heads = (_flat(side, v, shape) for v in (x, keys, heads))
            g, states = g.reshape(-1), states if states is None else states.reshape(-1)
        working = _types.named(name_of(g.dtype)).running.name

        def type_for(k: int) -> str:
            """A gradient that is still to be summed, or to lose its imaginary part, stays wide."""
            own = name_of(kept[k].dtype)
            is_ready = kept[k].shape == shape and "float" in own and "float" in working
            return str(own if is_ready else working)

        if self.name == "cumsum" and heads is None and not (self.skipna or wanted[2]):
            dtype = getattr(side.xp, type_for(0))
            back = Scan("cumsum", scan.axis, dtype, not self.reverse, self.exclusive)
            found = [*side.apply(back, g, None, None, keys, None, offsets), None, None]
        else:
            of_x = type_for(0) if wanted[0] or not wanted[1] else None
            pair = (of_x, None) if a is None else (type_for(1) if wanted[1] else None, of_x)
            heads = heads if keys is offsets is None else scan._heads(side, g, keys, offsets)
            dtypes = *pair, working if wanted[2] else None
            found = scan._sweep(side, working, dtypes, g, x, states, initial, heads)
            found = found if a is None else [found[1], found[0], found[2]]
        found[:2] = [v if v is None or v.shape == shape else v.reshape(shape) for v in found[:2]]
        return [side.like(v, g) if w else None for v, g, w in zip(kept, found, wanted)] + [None] * 3

    def _heads(self, side: Side, like: Array, keys: Array, offsets: Array) -> Array:
        """Where segments start, but for a slice's first. An exclusive minimum is True only there."""
        at = _positions(side, like, self.axis)
        falses = side.xp.broadcast_to(at < 0, _shape(side, at, keys))
        scan = Scan("cummin", self.axis, None, self.reverse, exclusive=True)
        (starts,) = side.apply(scan, falses, None, None, keys, None, offsets)
        return starts & (at != (at.shape[0] - 1 if self.reverse else 0))

    def _sweep(self, side: Side, working: str, dtypes: Any, *arrays: Array) -> list[Array]:
        g, x, states, initial, heads = arrays
        is_narrow, totals, enters = g.dtype.itemsize < 4, None, initial
        restarts = heads is not None and initial is not None and not initial.ndim
        options = self.name, self.exclusive, self.skipna, restarts, working
        if is_narrow and self.name in ("cummax", "cummin", "logcumsumexp"):
            x = side.cast(x, g.dtype)  # It is compared with states that are rounded so.
        if initial is not None and initial.ndim > ~self.axis:
            enters = initial[..., None, *[slice(None)] * ~self.axis]
        if self.name == "logcumsumexp":
            x = side.xp.atleast_1d(x)
            if self.exclusive or is_narrow and initial is not None:  # Those states will not do.
                again = replace(self, dtype=getattr(side.xp, working), exclusive=False)
                (states,) = side.apply(again, x, None, initial, None, heads, None)
            first = Sweep("totals", self.axis, self.reverse, *options, (working,))
            (totals,) = side.apply(first, x, states := side.detach(states), enters, heads)
        sweep = Sweep("adjoints", self.axis, not self.reverse, *options, dtypes)
        return placed(side.apply(sweep, g, x, states, totals, enters, heads), dtypes)


def _flat(side: Side, x: Array, shape: Any, kept: int = 0) -> Array:
    """Its broadcast, with one axis for all but the first `kept`. A number stays where it is."""
    if x is None or not x.ndim:
        return x
    return side.xp.broadcast_to(x, shape).reshape((*shape[:kept], math.prod(shape[kept:])))


def _shape(side: Side, x: Array, other: Array) -> Any:
    is_plain = other is None or other.shape == x.shape
    return x.shape if is_plain else side.xp.broadcast_shapes(x.shape, other.shape)


# ---- Sweeps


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


def _positions(side: Side, like: Array, axis: int) -> Array:
    """Along an axis that counts from the end."""
    return side.xp.arange(like.shape[axis], device=side.device_of(like))[:, *[None] * ~axis]


class _ArrayCode:
    def __init__(self, sweep: Sweep, side: Side, leader: Array, is_careful: bool) -> None:
        self.sweep, self.side, self.xp, self.is_careful = sweep, side, side.xp, is_careful
        self.shape, self.step = leader.shape, -1 if sweep.reverse else 1
        at = _positions(side, leader, sweep.axis)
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
        scan = Scan(name, self.sweep.axis, x.dtype, self.sweep.reverse, name == "cummax")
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
