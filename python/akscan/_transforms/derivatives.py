"""The derivatives of the cumulative functions and of `recurrence`, element by element.

Every scan is `state = step(previous, x)`. With `keep`, the step's derivative by the previous
state, the gradient that each step hands back to the one before it is

    back[k] = keep[k] * (gradient[k] + back[k + 1])

which is a recurrence from the last element to the first. No element is divided by, so it is right
at zeros, and nothing is scattered, so results are reproducible. Where a zero meets an infinity,
their product counts as zero.

Each rule is given arrays or stand-ins for one element of each, and a `way` from scans.py with:

    is_first, is_last   whether an element is at that end of its slice, in the sweep's order
    next(x)             the next element of one of the rule's arrays; at the last, anything
    times(a, b)         their product, in which zero wins over infinity and NaN
    recur(a, b)         the state of `h = times(a, h) + b` before each step
"""

import math
from typing import Any

from .._traced.inference import name_of
from .._types import Array

_NEUTRALS = {"cumprod": 1.0, "logcumsumexp": -math.inf}


def adjoints(way: Any, g: Array, x: Array, states: Array, totals: Array, *options: Array) -> Any:
    """The gradients of `x`, of each state, and of `initial` where it enters.

    `g` is that of the results. A recurrence's `x` is its factor, and its term adds to the state.
    """
    (initial, heads), xp, sweep, previous = options, way.xp, way.sweep, None
    starts, opens = _bounds(way, way.is_last, heads)
    if states is not None:
        neutral = _NEUTRALS.get(sweep.name, 0.0)
        before = neutral if initial is None else xp.where(opens, initial, neutral)
        is_shifted = sweep.exclusive and totals is None
        previous = xp.where(starts, before, states if is_shifted else way.next(states))
    if totals is not None:
        g = g / (xp.where(starts, 1, way.next(totals)) if sweep.exclusive else totals)
    keep, take = _slopes(way, x, previous, states, starts if initial is None else starts & ~opens)

    factor = keep if heads is None else xp.where(heads, False, keep)
    if sweep.exclusive:  # Each result is the state before its step.
        adjoint = way.recur(factor, g if heads is None else xp.where(heads, 0, g))
    else:
        adjoint = g + way.recur(factor, _times(way, g, factor))
    of_x = through = None
    if sweep.dtypes[0]:
        of_x = _times(way, adjoint, take)
        of_x = xp.where(xp.isnan(x), 0, of_x) if sweep.skipna else of_x
    if sweep.dtypes[2]:
        through = _times(way, adjoint, keep)
        through = xp.where(opens, through + g if sweep.exclusive else through, 0)
    return of_x, adjoint, through


def _slopes(way: Any, x: Array, previous: Array, states: Array, is_fresh: Array) -> Any:
    """Those of a step, by the previous state and by `x`. Bools stand for 0 and 1."""
    xp, name, skipna = way.xp, way.sweep.name, way.sweep.skipna
    x = _without_gaps(way, x)
    if name in ("recurrence", "cumprod"):
        return xp.conj(x), None if previous is None else xp.conj(previous)
    if name == "logcumsumexp":  # The first term of +inf gets all, and no term of -inf gets any.
        is_late = xp.isinf(states) & (previous == states)
        return _share(xp, previous, states), xp.where(is_late, 0, _share(xp, x, states))
    takes = is_fresh | True
    if name == "cumsum":
        return takes, takes
    if name != "ffill":  # The first of equal elements gets all. NaN is for ever, unless skipped.
        by_nan = xp.isnan(previous) if skipna else xp.isnan(x) & ~xp.isnan(previous)
        takes = (x > previous if name == "cummax" else x < previous) | by_nan | is_fresh
    takes = takes & ~xp.isnan(x) if skipna else takes
    return ~takes, takes


def totals(way: Any, x: Array, states: Array, initial: Array, heads: Array) -> Any:
    """For `logcumsumexp`, the sum of the shares that a state's terms have in it.

    That is 1 only if the state was not rounded. Among large ties it equals each term, and their
    shares sum to the number of those. Once divided by this sum, a state only sets their scale.
    """
    xp, ends = way.xp, way.is_last if heads is None else way.is_last | way.next(heads)
    own = _share(xp, _without_gaps(way, x), states)
    if initial is not None:
        opens = _bounds(way, way.is_first, heads)[1]
        own = own + _share(xp, xp.where(opens, initial, -math.inf), states)
    factor = xp.where(ends, 0, _share(xp, states, way.next(states)))
    return (xp.where(xp.isfinite(states), own + way.recur(factor, _times(way, own, factor)), 1),)


def _bounds(way: Any, edge: Array, heads: Array) -> tuple[Array, Array]:
    """Where slices and segments start, and those of the starts that `initial` comes before."""
    if heads is None:
        return edge, edge
    return edge | heads, edge | heads if way.sweep.restarts else edge & ~heads


def _without_gaps(way: Any, x: Array) -> Array:
    is_filled = way.sweep.skipna and way.sweep.name in _NEUTRALS
    return way.xp.where(way.xp.isnan(x), _NEUTRALS[way.sweep.name], x) if is_filled else x


def _share(xp: Any, term: Array, state: Array) -> Array:
    return xp.exp(xp.where(xp.isinf(state) & (term == state), 0, term - state))


def _times(way: Any, value: Array, slope: Array) -> Array:
    is_bool = name_of(slope.dtype) == "bool"
    return way.xp.where(slope, value, 0) if is_bool else way.times(value, slope)
