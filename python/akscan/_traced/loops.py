"""`loop` with a Python step: nested arrays, the carry's types, and segments."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _types
from .._frameworks import is_tensor
from .._frameworks.dlpack import is_jax, needs_xla
from .._replay import Function, Given, public
from .._types import Array
from .._view import normalize_axis
from . import kernels
from .inference import WIDEST, Kind, remembered
from .launch import Launch
from .symbols import Symbol, Trace, array_of, kind_of
from .vocabulary import apply

#: An array, or nested tuples, lists and dicts of them. None is one with no leaves.
Tree: TypeAlias = Any

MARKS = ("keys", "heads", "offsets")


def _is_numbers(value: Any) -> bool:
    """A list of them is an array, as everywhere else."""
    is_list = type(value) is list and len(value) > 0
    return all(map(_is_numbers, value)) if is_list else type(value) in _types.NUMBERS


def mapped(function: Callable[[str, Any], Any], tree: Tree, path: str = "") -> Tree:
    if isinstance(tree, dict):
        return {key: mapped(function, tree[key], f"{path}[{key!r}]") for key in tree}
    if isinstance(tree, (tuple, list)) and not _is_numbers(tree):
        items = [mapped(function, item, f"{path}[{k}]") for k, item in enumerate(tree)]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    return None if tree is None else function(path, tree)


def leaves(tree: Tree, name: str) -> dict[str, Any]:
    """By their paths."""
    found: dict[str, Any] = {}
    mapped(lambda path, leaf: found.update({path: array_of(leaf, path)}), tree, name)
    return found


def rebuilt(tree: Tree, values: Sequence[Any]) -> Tree:
    remaining = iter(values)
    return mapped(lambda *_: next(remaining), tree)


def matched(tree: Tree, model: dict[str, Any], name: str) -> list[Any]:
    """Its leaves, in the order of the model's."""
    found = leaves(tree, name)
    if sorted(found) != sorted(model):
        raise TypeError(f"{[*found]} are not nested as {[*model]} are")
    return [found[path] for path in model]


def check_kept(results: list[Symbol], kinds: Sequence[Kind], paths: Any) -> None:
    for result, (shape, dtype), path in zip(results, kinds, paths):
        if result.kind != (shape, dtype) and not result.is_number_for(dtype):
            made = f"{result.type} of shape {result.shape}"
            raise TypeError(f"{path} must stay {dtype} of shape {shape}, but becomes {made}")


def sliced(xs: dict[str, Array], axis: int, length: Any = None) -> tuple[Any, Any, int]:
    """The kind of each one's slices, the axis that it is cut along, and their common length."""
    kinds, times, first = [], [], "length"
    for path, x in xs.items():
        if not getattr(x, "shape", ()):
            raise ValueError(f"{path} has no axis to go along")
        time = 0 if path in MARKS and len(x.shape) == 1 else normalize_axis(axis, len(x.shape))
        if length is None:
            length, first = x.shape[time], path
        if x.shape[time] != length:
            raise ValueError(f"{path} has {x.shape[time]} steps, but {first} gives {length}")
        kinds.append(kind_of(x, time))
        times.append(time)
    if length is None or length < 0:
        raise ValueError(f"length={length}; with no array to go along, give the number of steps")
    return kinds, times, length


def refuse_options(given: Given, names: str, reason: str) -> None:
    for name in names.split():
        value = given.get(name)
        if value is not None and (value if isinstance(value, (bool, tuple, str)) else True):
            raise TypeError(f"{name} does not go with {reason}")


def loop(plain: Function, given: Given) -> tuple[Tree, Tree]:
    refuse_options(given, "dtype acctype out extra helpers", "a Python step")
    if given["axis"] is None:
        raise ValueError("a Python step needs an axis to go along")
    given = adapted(given, "step")
    return run(given["x"], given["step"], given["initial"], given)


def adapted(given: Given, name: str) -> Given:
    """Where the arrays are JAX's, the function of that name may be written in `jax.numpy`."""
    arrays = leaves([given.get(key) for key in ("x", "initial", *MARKS)], "an argument")
    if not any(map(is_jax, arrays.values())):
        return given
    from ..jax import _calls, _steps

    trees: Given = mapped(_steps.as_leaf, {key: given[key] for key in ("x", "initial")})
    function = functools.partial(_steps.traced, given[name])
    return given | trees | _calls.marks_of(given) | {name: function}


def run(xs: Tree, step: Function, initial: Tree, given: Given) -> tuple[Tree, Tree]:
    arrays, starts, axis = leaves(xs, "x"), leaves(initial, "initial"), given["axis"]
    kinds, times, length = sliced(arrays, axis, given.get("length"))
    if marks := _marks(given, length, len(kinds[0][0]) + 1 if kinds else 1):
        arrays |= marks
        kinds, times, _ = sliced(arrays, axis, length)
    firsts = [*starts.values()]

    def traced_with(carried: list[Kind], restarts: bool) -> tuple[Any, ...]:
        trace = Trace([*arrays.values(), *firsts])
        slices, before = ([trace.input(kind) for kind in each] for each in (kinds, carried))
        carry = _restarted("keys" in marks, slices[-1], before, firsts) if restarts else before
        check_kept(carry, carried, [f"with these {[*marks]}, {path}" for path in starts])
        result = step(rebuilt(initial, carry), rebuilt(xs, slices))
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError("the step must return a pair: the new carry, and its output or None")
        after = [trace.lift(leaf) for leaf in matched(result[0], starts, "initial")]
        return trace, slices, before, after, result[1]

    # A Python number takes the shape and type that the step gives it, which may take some steps.
    carried = [kind_of(first) for first in firsts]
    for _ in range(len(firsts) + 3):
        trace, slices, before, after, y = traced_with(carried, False)
        for k, (path, first) in enumerate(starts.items()):
            if _is_numbers(first) and not after[k].is_number_for(carried[k][1]):
                carried[k] = after[k].kind
                _check_fits(first, after[k].type, path)
        if carried == [each.kind for each in before]:
            break
    if marks:
        trace, slices, before, after, y = traced_with(carried, True)
    check_kept(after, [each.kind for each in before], starts)
    ys = [trace.lift(leaf) for leaf in leaves(y, "y").values()]
    outputs = [(each, normalize_axis(axis, each.ndim + 1)) for each in ys]
    traced = trace.as_step(zip(slices, times), outputs, [*zip(before, after), *trace.carried])
    inputs, firsts = [*arrays.values(), *trace.closed], firsts + [False] * len(trace.carried)
    options = length, bool(given["reverse"]), given["algorithm"]
    if trace.torch_float:
        from ..torch import _operators

        results = _operators.loop(traced, inputs + firsts, trace.divisions, *options)
    elif any(map(needs_xla, inputs + firsts)):
        from ..jax import _calls

        results = _calls.loop(traced, inputs + firsts, *options)
    else:
        results = Launch(kernels.forward(traced), *options).run(None, *inputs, *firsts)
    return rebuilt(y, results), rebuilt(initial, results[len(ys) :])


@remembered
def _check_fits(number: complex, dtype: str, path: str) -> None:
    _types.convert(number, _types.named(WIDEST.get(dtype, dtype)).running, path)


def _marks(given: Given, length: int, rank: int) -> dict[str, Array]:
    """Keys or heads, which offsets become."""
    marks = {role: array_of(given[role], role) for role in MARKS if given.get(role) is not None}
    if len(marks) > 1 or any(len(kind_of(each)[0]) not in (1, rank) for each in marks.values()):
        raise ValueError("give one of heads, keys and offsets: a vector, or of the first x's rank")
    if "offsets" not in marks:
        return marks
    offsets = marks["offsets"]
    xp = sys.modules["jax"].numpy if is_jax(offsets) else np
    falses = offsets.new_zeros(length).bool() if is_tensor(offsets) else xp.zeros(length, bool)
    # An exclusive minimum is True only where a segment starts.
    heads = public.cummin(falses, offsets=offsets, reverse=given["reverse"], exclusive=True)
    return {"heads": heads}


def _restarted(are_keys: bool, mark: Any, carry: list[Symbol], firsts: list[Array]) -> list[Symbol]:
    head = mark != 0
    if are_keys:
        previous = mark.trace.input(mark.kind)
        mark.trace.carried.append((previous, mark))
        head = (mark != previous) & (mark.isnan() & previous.isnan()).logical_not()
    while head.shape[-1:] == (1,):
        head = head[..., 0]
    heads = [head[(..., *[None] * (leaf.ndim - head.ndim))] for leaf in carry]
    return [apply("where", *each) for each in zip(heads, firsts, carry)]
