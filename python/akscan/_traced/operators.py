"""Python functions as `op`, `map`, `store` and `less`.

Those that work on each element of one array become source text, and `plain` makes the call with
that. Otherwise an operator goes over slices, and `map` and `store` run as ordinary array code.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from .. import _core, _types
from .._frameworks import is_tensor
from .._frameworks.dlpack import is_jax, needs_xla
from .._operators import Operator, resolve
from .._replay import Function, Given
from .._types import Array
from . import kernels, loops
from .inference import WIDEST
from .launch import Launch
from .loops import MARKS, Tree, check_kept, leaves, matched, rebuilt, refuse_options
from .symbols import NotElementwise, Trace, array_of, kind_of
from .vocabulary import apply, name_given


def _is_function(op: object) -> bool:
    return callable(op) and not isinstance(op, np.ufunc)


def _needs_operator(arrays: list[Array]) -> bool:
    if not any(is_tensor(array) for array in arrays):
        return any(map(needs_xla, arrays))
    from ..torch import _operators

    return _operators.is_seen(arrays)


def scan(plain: Function, given: Given, operation: int = _core.SCAN) -> Tree:
    x, op, map, store = given["x"], given["op"], given["map"], given["store"]
    arrays = leaves(x, "x") if _is_function(op) else {"x": array_of(x, "x")}
    x = rebuilt(x, [*arrays.values()]) if _is_function(op) else arrays["x"]
    is_plain = "x" in arrays and not _needs_operator([x, given["initial"]])
    if is_plain and (texts := _as_texts({**given, "x": x}, may_need_gradient=True)):
        return plain(*texts.values())
    reason = "nested arrays, gradients, or a function that does not work on each element alone"
    if isinstance(map, str) or isinstance(store, str):
        raise TypeError(f"source text does not go with {reason}")
    refuse_options(given, "dtype acctype out extra", reason)
    given = {**given, "x": x if map is None else map(x), "map": None, "store": None}
    if _is_function(op):
        ys = _over_slices(loops.adapted(given, "op"), operation == _core.REDUCE)
    else:
        ys = plain(*given.values())
    return ys if store is None else store(ys)


reduce = functools.partial(scan, operation=_core.REDUCE)


def _over_slices(given: Given, reduces: bool) -> Tree:
    refuse_options(given, "skipna keepdims" + " offsets" * reduces, "an operator over slices")
    if isinstance(given["axis"], tuple):
        raise TypeError("an operator over slices goes along one axis")
    if given["axis"] is None:
        spread = {name: given.get(name) for name in ("x", "keys", "heads")}
        flat = loops.mapped(lambda path, x: array_of(x, path).reshape(-1), spread)
        given = {**given, **flat, "axis": 0}
    xs, arrays, marks = given["x"], leaves(given["x"], "x"), [given.get(role) for role in MARKS]
    kinds, times, length = loops.sliced(arrays, given["axis"])
    firsts = [] if given["initial"] is None else matched(given["initial"], arrays, "x")
    has_marks = any(each is not None for each in marks)
    restarts = bool(firsts) and has_marks
    if restarts and any(hasattr(first, "shape") for first in firsts):
        raise ValueError("to begin each segment, initial must be made of Python numbers")
    if given.get("exclusive") and not firsts:
        raise ValueError("an exclusive scan with a function needs initial")
    trace, probe = (Trace([*arrays.values(), *firsts]) for _ in range(2))
    begun = [apply("add", probe.input(kind), first) for kind, first in zip(kinds, firsts)]
    check_kept(begun, kinds, [f"with initial, a slice of {path}" for path in arrays])
    earlier, later = ([trace.input(kind) for kind in kinds] for _ in range(2))
    result = given["op"](rebuilt(xs, earlier), rebuilt(xs, later))
    results = [trace.lift(leaf) for leaf in matched(result, arrays, "x")]
    check_kept(results, kinds, [f"a slice of {path}" for path in arrays])
    inputs, may_loop = [*arrays.values(), *trace.closed, *firsts], length or not reduces
    is_seen = may_loop and _needs_operator(inputs + marks)
    if may_loop and (restarts or trace.carried) or is_seen and (trace.torch_float or has_marks):
        return _as_loop(given, firsts, reduces)
    traced = trace.as_step(zip(later, times), [], [*zip(earlier, results)])
    options = length, bool(given["reverse"]), given["algorithm"], bool(given.get("exclusive"))
    launch = Launch(kernels.combining(traced, reduces), *options)
    if not is_seen:
        return rebuilt(xs, launch.run(None, *inputs, marks=marks))
    from ..jax import _calls

    return _calls.either(rebuilt(xs, _calls.run(launch, inputs)), _as_loop(given, firsts, reduces))


def _as_loop(given: Given, firsts: list[Array], reduces: bool) -> Tree:
    def step(carry: Any, x: Tree) -> tuple[Any, Tree]:
        (have_begun, states), later = carry, leaves(x, "x")

        def once_begun(usual: Any, first: Any) -> list[Any]:
            return [apply("where", *each) for each in zip(have_begun, usual, first)]

        # The first result, which is dropped, must not send back a NaN.
        unused = [leaf.detach() for leaf in later.values()]
        starts = [leaf.full_like(first) for leaf, first in zip(later.values(), firsts)]
        earlier = once_begun(states, starts or unused)
        operand = x if firsts else rebuilt(x, once_begun(later.values(), unused))
        results = matched(given["op"](rebuilt(x, earlier), operand), later, "x")
        results = results if firsts else once_begun(results, later.values())
        begun = [leaf.full_like(True, "bool") if has_marks else True for leaf in later.values()]
        y = rebuilt(x, earlier if given.get("exclusive") else results)
        return (tuple(begun), tuple(results)), None if reduces else y

    blank = ((False,) * len(leaves(given["x"], "x")),) * 2
    has_marks = any(given.get(role) is not None for role in MARKS)
    ys, (_, lasts) = loops.run(given["x"], step, blank, given)
    return rebuilt(given["x"], lasts) if reduces else ys


def elementwise(plain: Function, given: Given) -> Any:
    if texts := _as_texts(given, may_need_gradient=False):
        return plain(*texts.values())
    raise TypeError(
        "here a function must work on each element alone and give one value, only map may close "
        "over arrays, and integer tensors may be divided only by constants"
    )


def _as_texts(given: Given, may_need_gradient: bool) -> Given | None:
    """The same call with source text in place of each function, if they all allow that."""
    x = array_of(given["mask" if "mask" in given else "x"], "x")
    (shape, source), texts, extra = kind_of(x), dict(given), [*given["extra"]]
    op, acctype, dtype_of = given.get("op"), given.get("acctype"), Trace([x]).dtype
    wanted = given.get("dtype") if given.get("out") is None else given["out"].dtype

    def write(name: str, names: str, dtype: str) -> str:
        """Gives the type of the function's result; or "" if it cannot be text."""
        trace = Trace([x], is_elementwise=True)
        operands = [trace.input(((1,) * min(len(shape), 1), dtype)) for _ in names]
        try:
            result = given[name](*operands)
        except NotElementwise:
            return ""
        except TypeError:  # It may be written in `jax.numpy`.
            if is_jax(x):
                return ""
            raise
        if isinstance(result, (tuple, list, dict)):
            return ""
        result, closed = trace.lift(result), trace.closed
        sees_x = name == "map" or name == "store" and "keepdims" not in given and "axis" in given
        is_barred = closed and (not sees_x or may_need_gradient and _needs_operator(closed))
        if is_barred or trace.carried or np.broadcast_shapes(result.kind[0], shape) != shape:
            return ""
        entries = [each.origin for each in operands + trace.closed_symbols]
        named = [*names, *(f"x{len(extra) + k + 1}" for k in range(len(closed)))]
        tape = tuple([entry._replace(shape=()) for entry in trace.tape])
        texts[name] = kernels.body(tape, tuple(zip(entries, named)), result.entry)
        extra.extend(closed)
        return str(WIDEST.get(result.type, result.type))

    if not (held := write("map", "x", source) if callable(given["map"]) else source):
        return None
    if acctype is not None or (op is not None and wanted is not None and given["store"] is None):
        held = name_given(wanted if acctype is None else acctype)
    elif op is not None and not _is_function(op):
        sum_types = _types.SIGNED_SUMS if is_tensor(x) else {}
        held = resolve(op).result_type(_types.named(held), sum_types).name
    if "acctype" in given and (op is not None or given["map"] is not None):
        texts["acctype"] = dtype_of(held)
    if _is_function(op):
        if write("op", "ab", held) != held:
            return None
        texts["op"] = Operator(texts["op"])
    if callable(given.get("less")) and not write("less", "ab", held):
        return None
    if callable(given.get("store")):
        if not (stored := write("store", *(("x", source) if op is None else ("y", held)))):
            return None
        texts["dtype"] = dtype_of(stored) if wanted is None else given["dtype"]
    return {**texts, "extra": tuple(extra)}
