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
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

from . import _core

_Terms: TypeAlias = Iterable[tuple[tuple[int, ...], int]]


@dataclass(frozen=True)
class Size:
    """A whole number that each call supplies. Two are equal only if they are in every call."""

    terms: _Terms  # Its sum: the measures to multiply, and a coefficient.
    example: int = field(default=0, compare=False)  # What it is in the call at hand.

    def __add__(self, other: Extent) -> Extent:
        return _total([*self.terms, *_terms_of(other)], self.example + int(other))

    def __mul__(self, other: Extent) -> Extent:
        products = [(a + b, m * n) for a, m in self.terms for b, n in _terms_of(other)]
        return _total(products, self.example * int(other))

    __radd__, __rmul__ = __add__, __mul__

    def __int__(self) -> int:
        return self.example

    def __repr__(self) -> str:
        return repr(self.example)


Extent: TypeAlias = int | Size


def measure(number: int, example: int = 0) -> Size:
    return Size((((number,), 1),), example)


def _terms_of(extent: Extent) -> _Terms:
    return extent.terms if isinstance(extent, Size) else [((), extent)]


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


class Steps:
    """A recipe as it is being written. Arguments are slots, sizes, constants and their tuples."""

    def __init__(self, slot_count: int, watchers: Iterable[Callable[..., None]]) -> None:
        self.watchers = tuple(watchers)
        self.launches = True  # Or the recipe only allocates and plans.
        self._first = slot_count
        self._steps: list[SimpleNamespace] = []

    def apply(self, function: Callable[..., Any], *arguments: object) -> Slot:
        return self.add(function=function, arguments=arguments, gives_array=False)

    def array(self, function: Callable[..., Any], *arguments: object) -> Slot:
        """As `apply`, for an array that the library will be given."""
        return self.add(function=function, arguments=arguments, gives_array=True)

    def numpy(
        self,
        action: Literal["empty", "empty_like", "number", "scalar", "shorten"],
        slot: Slot = ARGUMENTS,
        dtype: Any = None,
        shape: Iterable[Extent] = (),
    ) -> Slot:
        """Makes an array: new, like a slot's, or of its number. Or makes a scalar of a slot's
        array, or shortens it in place."""
        return self.add(action=action, slot=slot.number, dtype=dtype, shape=shape)

    def add(self, **fields: object) -> Slot:
        """A step, with the fields that binding/recipe.cpp reads for its kind."""
        if "operation" in fields and not (self.launches or fields["only_plans"]):
            return ARGUMENTS
        self._steps.append(SimpleNamespace(**fields))
        return Slot(self._first + len(self._steps) - 1)

    def recipe(self, result: object) -> _core.Recipe:
        return _core.Recipe(self._steps, result)
