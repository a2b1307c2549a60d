"""Decides once for each signature, and has the binding replay that decision.

A signature holds a call's options, and of each operand what an `Operand` does: its framework,
device and type, how it lies to `out`, and which extents are 0, 1 or equal to each other. It has
no other extent, no stride and no value of an array or a number. A deciding function sees no more,
so whatever needs those is a step of its recipe.
"""

import pickle
import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from . import _core, _frameworks
from ._arguments import Arguments
from ._frameworks.base import readers, recipes
from ._operators import Operator
from ._recipe import Steps

Function: TypeAlias = Callable[..., Any]
Given: TypeAlias = dict[str, Any]  # A public function's arguments, by name.
Decide: TypeAlias = Callable[[Steps, Arguments], object]
Entry: TypeAlias = tuple[_core.Parameters, Function]

MOST_RECIPES = 1024

replay, _modules = _core.replay, sys.modules

#: Each is given the `Call` and the `Problem` that it is about to run. While one listens, every call
#: is decided anew. They hear of all threads, since a backward pass has threads of its own.
watchers: list[Function] = []

#: The public functions, by name, for the calls that are composed of them.
public = SimpleNamespace()

#: The types of options that stand for themselves in a signature, as far as they have been seen.
_own_keys: set[type] = set()
keyed_by_identity = _own_keys.add


def entry(decide: Decide, names: Sequence[str], traced: Function | None = None) -> Entry:
    """The way to what `decide` writes, for these arguments in order.

    Under `torch.compile`, `traced` is given them by name, and may choose another function.
    """
    kinds = {name: Arguments.__annotations__[name] for name in names}

    def learn(known: dict[Any, _core.Recipe], key: Any, seen: list[Any], slot_count: int) -> Any:
        steps = Steps(slot_count, watchers)
        given = {name: _described(steps, name, kinds[name], v) for name, v in zip(kinds, seen)}
        recipe = steps.recipe(decide(steps, Arguments(**given)))
        if key is not None and not steps.watchers:
            if len(known) >= MOST_RECIPES:
                known.clear()
            known[key] = recipe
        return recipe

    parameters = _core.Parameters([*kinds.items()], readers, _frameworks.read, _key_of, learn)

    def eagerly(*arguments: Any) -> Any:
        return replay(parameters, {} if watchers else recipes, arguments)

    def when_traced(*arguments: Any) -> Any:
        # The binding works on raw addresses, so it runs between the graphs.
        other = traced and traced(dict(zip(names, arguments)))
        return (_modules["torch"].compiler.disable(eagerly) if other is None else other)(*arguments)

    return parameters, when_traced


def replayed(decide: Decide, names: Sequence[str], traced: Function | None = None) -> Function:
    """The function that takes these arguments in order, and does what `decide` writes."""
    parameters, when_traced = entry(decide, names, traced)

    def run(*given: Any) -> Any:
        if "torch" in _modules and _modules["torch"].compiler.is_dynamo_compiling():
            return when_traced(*given)
        return replay(parameters, {} if watchers else recipes, given)

    return run


def _described(steps: Steps, name: str, kind: str, seen: Any) -> Any:
    if "Operand" not in kind:
        return seen
    if kind == "Sequence[Operand]":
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
