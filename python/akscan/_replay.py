"""Decides once for each signature, and has the binding replay that decision.

A signature holds a call's options, and of each operand what an `Operand` does: its framework,
device and type, how it lies to `out`, and which extents are 0, 1 or equal to each other. It has
no other extent, no stride and no value of an array or a number. A deciding function sees no more,
so whatever needs those is a step of its recipe.
"""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core, _frameworks
from ._frameworks.base import readers, recipes
from ._operators import Operator
from ._recipe import Steps, Watcher

Function: TypeAlias = Callable[..., Any]

MOST_RECIPES = 1024

replay, _modules = _core.replay, sys.modules

#: While one listens, every call is decided anew. They hear of all threads, since a backward pass
#: has threads of its own.
watchers: list[Watcher] = []

#: The types of options that stand for themselves in a signature, as far as they have been seen.
_own_keys: set[type] = set()

_KINDS = {
    "Operand": "operand",
    "Operand | None": "optional operand",
    "Sequence[Operand]": "operands",
}


def replayed(
    decide: Function,
    route: Callable[[Function, Steps, Mapping[str, Any]], object] | None = None,
    traced: Callable[..., Function | None] | None = None,
) -> Function:
    """The function that does what `decide(steps, *arguments)` writes, and gives what it returns.

    The annotations of `decide` tell operands from options. A `route` writes the recipe in its
    place, from the arguments by name. Under `torch.compile`, `traced` may choose another function.
    """
    _, *declared = inspect.signature(decide).parameters.values()
    kinds = {each.name: _KINDS.get(each.annotation, "option") for each in declared}

    def learn(known: dict[Any, _core.Recipe], key: Any, seen: list[Any], slot_count: int) -> Any:
        steps = Steps(slot_count, watchers)
        given = {name: _described(steps, name, kinds[name], v) for name, v in zip(kinds, seen)}
        recipe = steps.recipe(route(decide, steps, given) if route else decide(steps, **given))
        if key is not None and not steps.watchers:
            if len(known) >= MOST_RECIPES:
                known.clear()
            known[key] = recipe
        return recipe

    parameters = _core.Parameters([*kinds.items()], readers, _frameworks.read, _key_of, learn)

    def eagerly(*arguments: Any) -> Any:
        return replay(parameters, {} if watchers else recipes, arguments)

    def run(*arguments: Any) -> Any:
        if "torch" in _modules and _modules["torch"].compiler.is_dynamo_compiling():
            # The binding works on raw addresses, so it runs between the graphs.
            other = traced and traced(*arguments)
            return (other or _modules["torch"].compiler.disable(eagerly))(*arguments)
        return replay(parameters, {} if watchers else recipes, arguments)

    return run


def by_name(decide: Function) -> Function:
    """As `replayed`, but it takes keywords too, and what is left out is None or empty."""
    run, (_, *names) = replayed(decide), inspect.signature(decide).parameters

    def call(*first: Any, **named: Any) -> Any:
        rest = {**dict.fromkeys(names[len(first) :]), **named}
        return run(*first, *(v or () if name == "extra" else v for name, v in rest.items()))

    return call


def _described(steps: Steps, name: str, kind: str, seen: Any) -> Any:
    if kind == "option":
        return seen
    if kind == "operands":
        return [_frameworks.describe(steps, f"{name}[{k}]", *each) for k, each in enumerate(seen)]
    return _frameworks.describe(steps, name, *seen[0]) if seen else None


def _key_of(option: object) -> object:
    """What stands for an option in a signature. None, if it could change or lead a call astray."""
    if type(option) is Operator:
        identity = None if option.identity is None else pickle.dumps(option.identity)
        return option.body, option.helpers, bool(option.commutative), bool(option.exact), identity
    if type(option) in _own_keys:
        return option
    if type(option) is tuple:
        return option if set(map(type, option)) <= {int} else None
    if isinstance(option, (np.dtype, np.ufunc)) or _frameworks.is_torch_dtype(option):
        _own_keys.add(type(option))
        return option
    return (type(option), option) if isinstance(option, (np.integer, np.bool_)) else None
