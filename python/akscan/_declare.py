"""Gives a public function its body, which takes each call to its recipe or to Python code."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast, get_args, get_type_hints

from . import _composed, _replay, _tables
from ._arguments import Arguments
from ._replay import Decide, Function, Given, entry, public, replayed

Declared = TypeVar("Declared", bound=Function)

#: Functions are compiled from this text, since to bind `*args` and `**kwargs`, or to call a second
#: function, takes a good part of a small scan's time. Its global names are those of _replay.py.
_FUNCTION = """
def close(parameters, when_traced, in_python, is_for_tables):
    def {name}{signature}:
        if {has_dim}:
            if axis != {usual_axis}:
                raise TypeError(f"dim is another name for axis, but {{dim=}} and {{axis=}}")
            axis = dim
        if not ({needs_python}):
            if "torch" in _modules and _modules["torch"].compiler.is_dynamo_compiling():
                return when_traced(*{arguments})
            try:
                return replay(parameters, {{}} if watchers else recipes, {arguments})
            except TypeError:  # No recipe takes a table, so only now need we look for one.
                if not is_for_tables({name}, {named}):
                    raise
        return in_python({name}, {named})
    return {name}
"""
_IS_FUNCTION = dict.fromkeys(("step", "map", "store", "less"), "{0} is not None and callable({0})")
_IS_FUNCTION["op"] = "callable({0}) and not isinstance({0}, np.ufunc)"

#: No deciding function sees these: a call with one is composed of other calls.
_COMPOSED = {"by": None, "limit": None, "return_indices": False}
#: The keywords' defaults, in the order that `help` shows.
_DEFAULTS = {"dim": None, **vars(Arguments()), **_COMPOSED}


def decided_by(
    decide: Decide,
    traced: Function | None = None,
    *,
    divert: Function | None = None,
    composes: Sequence[str] = (),
    fixed: Mapping[str, object] = {},
) -> Callable[[Declared], Declared]:
    """Gives a public function, which has only a signature and a docstring, its body.

    `decide` gets its arguments, and those of `fixed` that it lacks, but none that it `composes`.
    A call with a Python function among its arguments goes to `divert`.
    """

    def define(declared: Declared) -> Declared:
        signature = _spelled_out(declared)
        own = dict(signature.parameters)
        has_dim = own.pop("dim", None)
        composed = {name: own[name].default for name in (*_COMPOSED, *composes) if name in own}
        names = [name for name in {**fixed, **own} if name not in composed]
        tests = [f"{n} is not {v}" if v in (None, False) else "True" for n, v in composed.items()]
        tests += [_IS_FUNCTION[name].format(name) for name in own if name in _IS_FUNCTION]
        plain, scope = replayed(decide, names, traced), dict[str, Any]()

        def in_python(function: Function, given: Given) -> Any:
            if _tables.applies(function, given):
                return _tables.run(function, given)
            if divert and all(given[name] is default for name, default in composed.items()):
                return divert(plain, {name: given[name] for name in names})
            return _composed.run(function, given)

        text = _FUNCTION.format(
            name=declared.__name__,
            signature=signature,
            has_dim=has_dim and "dim is not None",
            usual_axis=has_dim and own["axis"].default,
            needs_python=" or ".join(tests) or False,
            arguments=f"({', '.join(n if n in own else repr(fixed[n]) for n in names)},)",
            named="{" + ", ".join(f"{name!r}: {name}" for name in own) + "}",
        )
        exec(text, vars(_replay), scope)  # noqa: S102
        function = scope["close"](*entry(decide, names, traced), in_python, _tables.applies)
        function.__signature__ = signature
        setattr(public, declared.__name__, function)
        return cast(Declared, functools.update_wrapper(function, declared))

    return define


def _spelled_out(declared: Function) -> inspect.Signature:
    """Its signature, with a parameter for each keyword that `**options` stands for."""
    signature = inspect.signature(declared)
    (keywords,) = get_args(get_type_hints(declared)["options"])
    *own, _ = signature.parameters.values()
    for name, default in _DEFAULTS.items():
        if hint := keywords.__annotations__.get(name):
            parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            own.append(parameter.replace(annotation=hint.__forward_arg__))
    return signature.replace(parameters=own)
