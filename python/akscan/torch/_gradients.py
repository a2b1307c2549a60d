"""The backward passes of the PyTorch operators. Each is a scan the other way.

Every scan is `state = step(previous, x)`. With `keep`, the step's derivative by the
previous state, the gradient of each state is

    adjoint[k] = gradient[k] + keep[k + 1] * adjoint[k + 1]

which is a recurrence from the last element to the first. No element is divided by, so it
is right at zeros, and nothing is scattered, so results are reproducible. Where a zero
meets an infinity, their product counts as zero. All of it is itself differentiable.
"""

import math
from typing import Any, NamedTuple

import torch

from .._types import Array
from ._dispatch import call
from ._walk import Walk, like, times


def _widened(values: Array) -> Array:
    """In float32 at least, and a number as a vector."""
    values = values if values.ndim else values.unsqueeze(0)
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _zeros(*operands: Array) -> list[Array]:
    return [
        None if each is None else torch.zeros(each.shape, dtype=each.dtype, device=each.device)
        for each in operands
    ]


class Outline(NamedTuple):
    """All that is kept of an input whose values no gradient needs."""

    shape: Any
    dtype: Any
    device: Any


def save_cumulative(name: str, ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    x, ctx.axis, _, ctx.reverse, ctx.exclusive, initial, *segments, ctx.skipna, _ = inputs
    ctx.x = Outline(x.shape, x.dtype, x.device)
    needs_values = name != "cumsum" or ctx.skipna
    # Exclusive or narrow results are not the states, which are then computed again.
    has_states = not ctx.exclusive and output.dtype.itemsize >= 4 and name != "cumsum"
    ctx.save_for_backward(
        x if needs_values else None, output if has_states else None, initial, *segments
    )


def of_cumulative(name: str, ctx: Any, gradient: Array) -> tuple[Array, ...]:
    x, states, initial, *segments = ctx.saved_tensors
    if gradient.numel() == 0:
        of_x, of_initial = _zeros(ctx.x, initial)
        return of_x, None, None, None, None, of_initial, *[None] * 5

    walk = Walk(ctx.x.shape, gradient.device, ctx.axis, ctx.reverse, initial, *segments)
    narrow, gradient = gradient.dtype, _widened(gradient)
    keep = take = of_x = of_initial = None
    if name != "cumsum":
        x = x.to(narrow).to(gradient.dtype)
        if states is None:
            options = (ctx.reverse, False, initial, *segments, ctx.skipna, None)
            states = call(name, x, ctx.axis, None, *options)
        states = _widened(states)
        keep, take = _derivatives(name, walk, walk.spread(x), states, initial, ctx.skipna)
    of_states = walk.following(gradient, 0) if ctx.exclusive else gradient
    if name == "logcumsumexp":
        # The shares of a state's terms sum to 1 only if it was not rounded. Among large ties
        # it equals each term, and they sum to the number of those.
        of_states = of_states / walk.recur_from_one(keep, take).nan_to_num(1.0)
    adjoint = walk.adjoint(of_states, keep)
    if ctx.needs_input_grad[0]:
        if name == "cumprod":
            of_x = walk.times_previous(adjoint, states, initial, 1)
        else:
            of_x = times(adjoint, take)
        of_x = of_x.masked_fill(walk.spread(x).isnan(), 0) if ctx.skipna else of_x
        of_x = walk.gather(of_x, ctx.x)
    if ctx.needs_input_grad[5]:
        through = times(adjoint, keep)
        through = through + gradient if ctx.exclusive else through
        of_initial = like(initial, walk.sum_after_initial(through))
    return of_x, None, None, None, None, of_initial, *[None] * 5


def _derivatives(
    name: str, walk: Walk, x: Array, states: Array, initial: Array, skipna: bool
) -> tuple[Array, Array]:
    """Those of each step: by the previous state, and by the element but for a product."""
    neutral = {"cumprod": 1.0, "logcumsumexp": -math.inf}.get(name, math.nan)
    x = x.masked_fill(x.isnan(), neutral) if skipna else x
    if name == "cumprod":
        return x.conj(), None
    if name == "ffill":
        return x.isnan(), ~x.isnan()
    # Shares are divided by their sum, so a state only sets their scale, and cancels out.
    states = states.detach()
    previous = walk.previous(states, initial, neutral)
    if name == "logcumsumexp":
        # The first term of +inf gets all, and no term of -inf gets any.
        infinite, keeps = states.isinf(), previous == states
        keep, take = ((term - states).masked_fill(infinite, 0).exp() for term in (previous, x))
        return keep.masked_fill(infinite & ~keeps, 0), take.masked_fill(infinite & keeps, 0)
    # The first of equal elements gets all. NaN is for ever, or with skipna for nothing.
    takes = (previous != states) & ~(states if skipna else previous).isnan()
    if not skipna and (fresh := walk.starts_without(initial)) is not None:
        takes = takes | fresh
    return ~takes, takes


def save_recurrence(ctx: Any, inputs: tuple[Any, ...], output: Array) -> None:
    a, b, ctx.axis, _, ctx.reverse, initial, *segments, _ = inputs
    ctx.b = Outline(b.shape, b.dtype, b.device)
    ctx.save_for_backward(a, output if a.requires_grad else None, initial, *segments)


def of_recurrence(ctx: Any, gradient: Array) -> tuple[Array, ...]:
    a, states, initial, *segments = ctx.saved_tensors
    if gradient.numel() == 0:
        of_a, of_b, of_initial = _zeros(a, ctx.b, initial)
        return of_a, of_b, None, None, None, of_initial, *[None] * 4

    shape = a.shape if a.shape == ctx.b.shape else torch.broadcast_shapes(a.shape, ctx.b.shape)
    walk = Walk(shape, gradient.device, ctx.axis, ctx.reverse, initial, *segments)
    gradient = _widened(gradient)
    keep = walk.spread(a.to(gradient).conj())
    adjoint = walk.adjoint(gradient, keep, is_constant=walk.is_constant(a))
    of_a = of_b = of_initial = None
    if ctx.needs_input_grad[0]:
        states = _widened(states).to(gradient)
        of_a = walk.gather(walk.times_previous(adjoint, states, initial, 0), a)
    if ctx.needs_input_grad[1]:
        of_b = walk.gather(adjoint, ctx.b)
    if ctx.needs_input_grad[5]:
        of_initial = like(initial, walk.sum_after_initial(times(adjoint, keep)))
    return of_a, of_b, None, None, None, of_initial, *[None] * 4
