"""Gradients and batching rules, written once for all frameworks.

Here a call is an `Operation`: options that stay fixed, for a list of arrays.
"""

import abc
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._replay import Function
from .._types import Array

Arrays: TypeAlias = Sequence[Array]
Flags: TypeAlias = Sequence[bool]


class Side(NamedTuple):
    """What a framework lends."""

    xp: Any  # The module, for the functions that are alike in all.
    apply: Function  # Gives an operation's results for its arrays, where the transforms see that.
    cast: Function
    move_axes: Function
    detach: Function
    like: Function  # Gives an operand's shape and type to the gradient of its broadcast.
    device_of: Function
    is_cpu: Function
    vjp: Function
    for_each: Function  # Stacks what a function gives for each number below a count.


class Operation(abc.ABC):
    """Its arrays broadcast, and one that it can do without is None."""

    @abc.abstractmethod
    def run(self, side: Side, /, *arrays: Array) -> Arrays: ...

    def backward(self, side: Side, wanted: Flags, kept: Arrays, gradients: Arrays) -> Arrays:
        """A gradient for each array that is `wanted`, and None for the others.

        `kept` is the arrays and then the results. Complex gradients are conjugate, as PyTorch's are.
        """
        raise NotImplementedError("a Python step or operator has no second derivative")

    def needs(self, wanted: Flags) -> Flags | None:
        """Of which among the `kept` that reads more than the shape and type. None is all of them."""
        return None

    def batched(self, side: Side, arrays: Arrays, mapped: Flags) -> Any:
        """The results, batch first. The first array has the batch in front, as all `mapped` do."""
        return side.apply(self, *padded(arrays, mapped, [arrays[0].ndim] * len(arrays)))


def batch(side: Side, operation: Operation, size: int, arrays: Arrays, axes: Any) -> Any:
    """As `batched`, for arrays that have the batch along these axes or along None."""
    first, *others = [x if k is None else side.move_axes(x, k, 0) for x, k in zip(arrays, axes)]
    first = side.xp.broadcast_to(first, (size, *first.shape)) if axes[0] is None else first
    return operation.batched(side, [first, *others], [True, *(k is not None for k in axes[1:])])


def padded(arrays: Arrays, mapped: Flags, ranks: Iterable[int]) -> list[Array]:
    """Those with a batch get these ranks, so that it stays in front as they broadcast."""
    return [x[:, *[None] * (n - x.ndim)] if m else x for x, m, n in zip(arrays, mapped, ranks)]


def placed(values: Iterable[Array], flags: Sequence[Any], others: Any = None) -> list[Array]:
    """The values where the flags are set, and elsewhere the others, or None."""
    remaining = iter(values)
    return [next(remaining) if flag else others and others[k] for k, flag in enumerate(flags)]
