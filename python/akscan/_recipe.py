"""Writes recipes: the steps that the binding takes for every call of one signature.

A step applies a Python function, or calls NumPy or the library. Each operand has a numbered slot, and so
has the value of each step. A recipe refers to slots and to their extents and strides, so it holds
no array and serves arrays of any size.

A function gives the binding an array as a NumPy array, or as a record:

    (owner, address)                                        new, and with no gaps
    (owner, address, kind, shape, strides, unit, itemsize)  strides count `unit` bytes
    (owner, handle, kind, shape, strides, unit, itemsize, offset)
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from . import _core

_Terms: TypeAlias = Iterable[tuple[tuple[int, ...], int]]


@dataclass(frozen=True)
class Size:
    """A whole number that each call supplies. Two are equal only if they are in every call."""

    terms: _Terms  # Its sum: the measures to multiply, and a coefficient.
    example: int = field(default=0, compare=False)  # What it is in the call at hand.

    def __add__(self, other: Extent) -> Extent:
        return _total([*self.terms, *_terms(other)], self.example + int(other))

    def __mul__(self, other: Extent) -> Extent:
        products = [(a + b, m * n) for a, m in self.terms for b, n in _terms(other)]
        return _total(products, self.example * int(other))

    __radd__, __rmul__ = __add__, __mul__

    def __int__(self) -> int:
        return self.example

    def __repr__(self) -> str:
        return repr(self.example)


Extent: TypeAlias = int | Size


def measure(number: int, example: int = 0) -> Size:
    return Size((((number,), 1),), example)


def _terms(extent: Extent) -> _Terms:
    if isinstance(extent, Size):
        return extent.terms
    return [((), extent)] if extent else []


def _total(terms: _Terms, example: int) -> Extent:
    sums: collections.Counter[tuple[int, ...]] = collections.Counter()
    for measures, coefficient in terms:
        sums[tuple(sorted(measures))] += coefficient
    kept = tuple(sorted(term for term in sums.items() if term[1]))
    return Size(kept, example) if any(measures for measures, _ in kept) else example


@dataclass(frozen=True)
class Slot:
    """Stands for a step's value, or for the array that was read from an operand."""

    number: int
    is_given: bool = False

    @property
    def given(self) -> Slot:
        """The operand as the caller gave it."""
        return Slot(self.number, is_given=True)

    @property
    def whole(self) -> Size:
        """The value, if that is a whole number."""
        return measure(2 * _core.MAX_RANK * self.number)

    def strides(self, rank: int) -> tuple[Size, ...]:
        first = (2 * self.number + 1) * _core.MAX_RANK
        return tuple(measure(first + axis) for axis in range(rank))


#: The tuple of a call's arguments.
ARGUMENTS = Slot(0).given


def _written(value: object) -> tuple[str, Any]:
    if isinstance(value, Slot):
        return "given" if value.is_given else "value", value.number
    if isinstance(value, Size):
        return "size", value.terms
    if type(value) is tuple:
        return "tuple", [_written(item) for item in value]
    return "constant", value


class _Apply(NamedTuple):
    function: Callable[..., Any]
    arguments: list[tuple[str, Any]]
    gives_array: bool


class _NumPyStep(NamedTuple):
    action: str
    slot: int
    dtype: Any
    shape: list[_Terms]


class Role(NamedTuple):
    """An array of a call to the library. It lies in a slot's memory."""

    name: str
    position: int  # In a list, such as `extra`.
    slot: Slot
    device: _core.Device
    type: int
    shape: tuple[Extent, ...]
    strides: tuple[Extent, ...]
    offset: Extent


class Launch(NamedTuple):
    """Its value is the plan if it `only_plans`, and else the count of results, where one is told."""

    operation: int
    op: int
    roles: Any
    flags: int
    axis_mask: int
    acctype: int
    algorithm: Any
    map: Any
    store: Any
    has_options: bool
    #: Sees the library's message, and may raise a better error.
    on_refusal: Callable[[bytes], None] | None
    only_plans: bool = False
    plan: Any = None
    queue: Any = 0


_Step: TypeAlias = _Apply | _NumPyStep | Launch


class Watcher(Protocol):
    def before_planning(self, device: _core.Device) -> None: ...
    def before_running(self, problem: str, device: _core.Device, plan: _core.Plan) -> None: ...


class Steps:
    """A recipe as it is being written. Arguments are slots, sizes, constants and their tuples."""

    def __init__(self, slot_count: int, watchers: Iterable[Watcher]) -> None:
        self.watchers = tuple(watchers)
        self._first = slot_count
        self._steps: list[_Step] = []

    def apply(self, function: Callable[..., Any], *arguments: object) -> Slot:
        return self._add(_Apply(function, [*map(_written, arguments)], gives_array=False))

    def array(self, function: Callable[..., Any], *arguments: object) -> Slot:
        """As `apply`, for an array that the library will be given."""
        return self._add(_Apply(function, [*map(_written, arguments)], gives_array=True))

    def numpy(
        self,
        action: Literal["empty", "empty_like", "number", "scalar", "shorten"],
        slot: Slot = ARGUMENTS,
        dtype: Any = None,
        shape: Iterable[Extent] = (),
    ) -> Slot:
        """Makes an array: new, like a slot's, or of its number. Or makes a scalar of a slot's
        array, or shortens it in place."""
        return self._add(_NumPyStep(action, slot.number, dtype, [*map(_terms, shape)]))

    def launch(self, launch: Launch) -> Slot:
        roles = [(role.name, role.position, _written_role(role)) for role in launch.roles]
        names = ("algorithm", "map", "store", "plan")
        values: dict[str, Any] = {name: _written(getattr(launch, name)) for name in names}
        return self._add(launch._replace(roles=roles, queue=_terms(launch.queue), **values))

    def _add(self, step: _Step) -> Slot:
        self._steps.append(step)
        return Slot(self._first + len(self._steps) - 1)

    def recipe(self, result: object) -> _core.Recipe:
        return _core.Recipe(self._steps, _written(result))


def _written_role(role: Role) -> tuple[Any, ...]:
    shape, strides = ([*map(_terms, sizes)] for sizes in (role.shape, role.strides))
    return role.slot.number, role.device, role.type, shape, strides, _terms(role.offset)
