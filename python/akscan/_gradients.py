"""The backward passes of the PyTorch operators. Each is a scan the other way.

Every scan is `state = step(previous, x)`. With `keep`, the step's derivative by the
previous state, the gradient of each state is

    adjoint[k] = gradient[k] + keep[k + 1] * adjoint[k + 1]

which is a recurrence from the last element to the first. Nothing is divided, so
zeros need no special case, and nothing is scattered, so results are reproducible.
All of it is itself differentiable.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch

from ._types import Array


class _Walk:
    """The order in which a scan went over its elements, and where it began again."""

    def __init__(
        self, shape: Any, device: Any, axis: int | None, reverse: bool, *segments: Array
    ) -> None:
        keys, heads, offsets = segments
        self.shape, self.device, self.reverse = shape, device, reverse
        self.is_flat = axis is None or not shape
        self.axis = 0 if axis is None or not shape else axis % len(shape)
        self.length = math.prod(shape) if self.is_flat else shape[self.axis]
        self.starts = self.ends = None
        if keys is not None:
            keys = self._lay_out(keys)
            before = self._shift(keys, 0, not reverse)
            marks = (keys != before) & ~(keys.isnan() & before.isnan())
        elif heads is not None:
            marks = self._lay_out(heads) != 0
        elif offsets is not None:
            cuts = torch.zeros(self.length + 1, dtype=torch.bool, device=device)
            cuts = cuts.index_fill(0, offsets.long().clamp(0, self.length), True)
            marks = self._along(cuts[1:] if reverse else cuts[:-1])
        else:
            return
        self.starts = marks | self.starts_mask()
        self.ends = self._shift(self.starts, True, reverse)

    @property
    def _first(self) -> Any:
        return self.length - 1 if self.reverse else 0

    def starts_mask(self) -> Array:
        if self.starts is not None:
            return self.starts
        return self._along(torch.arange(self.length, device=self.device) == self._first)

    def _along(self, vector: Array) -> Array:
        after = 0 if self.is_flat else len(self.shape) - 1 - self.axis
        return vector.reshape([1] * self.axis + [self.length] + [1] * after)

    def _lay_out(self, marks: Array) -> Array:
        if marks.ndim == 1 and not self.is_flat:
            return self._along(marks.expand(self.length))
        return self.spread(marks)

    def spread(self, operand: Array) -> Array:
        """An operand with the result's shape."""
        whole = operand.expand(self.shape)
        return whole.reshape(self.length) if self.is_flat else whole

    def gather(self, gradient: Array, operand: Array) -> Array:
        """The gradient of an operand, from that of its `spread`."""
        return _like(operand, gradient.reshape(self.shape))

    def _shift(self, values: Array, fill: Array, up: bool) -> Array:
        edge = values.narrow(self.axis, 0, 1)
        edge = fill.expand_as(edge) if torch.is_tensor(fill) else torch.full_like(edge, fill)
        rest = values.narrow(self.axis, 0 if up else 1, self.length - 1)
        return torch.cat([edge, rest] if up else [rest, edge], self.axis)

    def previous(self, values: Array, first: Array) -> Array:
        """Each element's predecessor, and `first` where a slice or segment starts."""
        if torch.is_tensor(first):
            first = first.to(values).expand(values.select(self.axis, 0).shape).unsqueeze(self.axis)
        shifted = self._shift(values, first, not self.reverse)
        return shifted if self.starts is None else torch.where(self.starts, first, shifted)

    def following(self, values: Array, last: Any) -> Array:
        shifted = self._shift(values, last, self.reverse)
        return shifted if self.ends is None else shifted.masked_fill(self.ends, last)

    def sum_at_starts(self, values: Array) -> Array:
        if self.starts is None:
            return values.select(self.axis, self._first)
        return values.masked_fill(~self.starts, 0).sum(self.axis)

    def adjoint(self, gradient: Array, keep: Array) -> Array:
        """`keep` is None where it is always 1, and bool where it is 0 or 1."""
        axis, back, heads = self.axis, not self.reverse, self.ends
        if keep is not None and keep.dtype != torch.bool:
            factors = self._shift(keep, 0, self.reverse)
            return torch.ops.akscan.recurrence(
                factors, gradient, axis, gradient.dtype, back, None, None, heads, None, None
            )
        if keep is not None:
            heads = ~self.following(keep, False)
        return torch.ops.akscan.cumsum(
            gradient, axis, None, back, False, None, None, heads, None, False, None
        )


def _like(operand: Array, gradient: Array) -> Array:
    if gradient.is_complex() and not operand.is_complex():
        gradient = gradient.real
    return gradient.sum_to_size(operand.shape).to(operand.device, operand.dtype)


def _times(adjoint: Array, derivative: Array) -> Array:
    """Their product, in which zero wins over infinity and NaN."""
    if derivative is None:
        return adjoint
    if derivative.dtype == torch.bool:
        return adjoint.masked_fill(~derivative, 0)
    product = adjoint * derivative
    if _surely_has_no_nan(product):
        return product
    return product.masked_fill(product.isnan() & ((adjoint == 0) | (derivative == 0)), 0)


def _surely_has_no_nan(values: Array) -> bool:
    """A look takes one pass and saves several, but a GPU would have to be waited for."""
    try:
        return values.is_cpu and type(values) is torch.Tensor and not values.sum().isnan()
    except RuntimeError:  # Under vmap, values cannot decide a branch.
        return False


def _widened(values: Array) -> Array:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _zeros(*operands: Array) -> list[Array]:
    return [None if operand is None else torch.zeros_like(operand) for operand in operands]


class Cumulative(NamedTuple):
    name: str

    def save(self, ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        (x, ctx.axis, _, ctx.reverse, ctx.exclusive, initial, *segments, ctx.skipna, _) = inputs
        ctx.x = torch.empty((), dtype=x.dtype, device=x.device).expand(x.shape)
        needs_values = self.name != "cumsum" or ctx.skipna
        # Exclusive or narrow results are not the states, which are then computed again.
        has_states = not ctx.exclusive and output.dtype.itemsize >= 4 and self.name != "cumsum"
        ctx.save_for_backward(
            x if needs_values else None, output if has_states else None, initial, *segments
        )

    def apply(self, ctx: Any, gradient: Array) -> tuple[Array, ...]:
        x, states, initial, *segments = ctx.saved_tensors
        if gradient.numel() == 0:
            of_x, of_initial = _zeros(ctx.x, initial)
            return of_x, None, None, None, None, of_initial, *[None] * 5

        walk = _Walk(ctx.x.shape, gradient.device, ctx.axis, ctx.reverse, *segments)
        narrow, gradient = gradient.dtype, _widened(gradient)
        keep = take = of_x = of_initial = None
        if self.name != "cumsum":
            x = x.to(narrow).to(gradient.dtype)
            if states is None:
                states = getattr(torch.ops.akscan, self.name)(
                    x, ctx.axis, None, ctx.reverse, False, initial, *segments, ctx.skipna, None
                )
            keep, take = self._derivatives(walk, walk.spread(x), states, initial, ctx.skipna)
        adjoint = walk.adjoint(walk.following(gradient, 0) if ctx.exclusive else gradient, keep)
        if ctx.needs_input_grad[0]:
            of_x = _times(adjoint, take)
            of_x = of_x.masked_fill(walk.spread(x).isnan(), 0) if ctx.skipna else of_x
            of_x = walk.gather(of_x, ctx.x)
        if ctx.needs_input_grad[5]:
            through = _times(adjoint, keep)
            of_initial = _like(
                initial, walk.sum_at_starts(through + gradient if ctx.exclusive else through)
            )
        return of_x, None, None, None, None, of_initial, *[None] * 5

    def _derivatives(
        self, walk: _Walk, x: Array, states: Array, initial: Array, skipna: bool
    ) -> tuple[Array, Array]:
        """Those of each step: by the previous state, and by the element."""
        neutral = {"cumprod": 1.0, "logcumsumexp": -math.inf}.get(self.name, math.nan)
        previous = walk.previous(states, neutral if initial is None else initial)
        x = x.masked_fill(x.isnan(), neutral) if skipna else x
        if self.name == "cumprod":
            return x.conj(), previous.conj()
        if self.name == "logcumsumexp":
            # The first term of +inf gets all, and no term of -inf gets any.
            infinite, keeps = states.isinf(), previous == states
            shares = [(term - states).masked_fill(infinite, 0).exp() for term in (previous, x)]
            return shares[0].masked_fill(infinite & ~keeps, 0), shares[1].masked_fill(
                infinite & keeps, 0
            )
        if self.name == "ffill":
            return x.isnan(), ~x.isnan()
        # The first of equal elements gets all. NaN is for ever, or with skipna for nothing.
        takes = (previous != states) & ~(states if skipna else previous).isnan()
        if initial is None and not skipna:
            takes = takes | walk.starts_mask()
        return ~takes, takes


class Recurrence:
    def save(self, ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
        a, b, ctx.axis, _, ctx.reverse, initial, *segments, _ = inputs
        ctx.b = torch.empty((), dtype=b.dtype, device=b.device).expand(b.shape)
        ctx.save_for_backward(a, output if a.requires_grad else None, initial, *segments)

    def apply(self, ctx: Any, gradient: Array) -> tuple[Array, ...]:
        a, states, initial, *segments = ctx.saved_tensors
        if gradient.numel() == 0:
            of_a, of_b, of_initial = _zeros(a, ctx.b, initial)
            return of_a, of_b, None, None, None, of_initial, *[None] * 4

        shape = torch.broadcast_shapes(a.shape, ctx.b.shape)
        walk = _Walk(shape, gradient.device, ctx.axis, ctx.reverse, *segments)
        gradient = _widened(gradient)
        keep = walk.spread(a.to(gradient).conj())
        adjoint = walk.adjoint(gradient, keep)
        of_a = of_b = of_initial = None
        if ctx.needs_input_grad[0]:
            previous = walk.previous(states.to(gradient), 0 if initial is None else initial)
            of_a = walk.gather(_times(adjoint, previous.conj()), a)
        if ctx.needs_input_grad[1]:
            of_b = walk.gather(adjoint, ctx.b)
        if ctx.needs_input_grad[5]:
            of_initial = _like(initial, walk.sum_at_starts(_times(adjoint, keep)))
        return of_a, of_b, None, None, None, of_initial, *[None] * 4
