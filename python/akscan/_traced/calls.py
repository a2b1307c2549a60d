"""What the public functions do when they are given a Python function.

Each gets its arguments by name, and `plain`, which takes them in order if none is a function.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core, _cumulative, _types
from .._frameworks import is_tensor
from .._operators import CUMULATIVE, Operator, resolve
from .._replay import Function
from .._types import Array
from .._view import normalize_axis
from . import kernels
from .inference import NUMBERS, STRUCTURAL, WIDEST, Kind, name_of
from .launch import launch
from .symbols import Symbol, Trace, apply, array_of, kind_of

Given: TypeAlias = dict[str, Any]
#: An array, or nested tuples, lists and dicts of them. None is one with no leaves.
Tree: TypeAlias = Any

_MARKS = ("keys", "heads", "offsets")


def _mapped(function: Callable[[str, Any], Any], tree: Tree, path: str = "") -> Tree:
    if isinstance(tree, dict):
        return {key: _mapped(function, tree[key], f"{path}[{key!r}]") for key in tree}
    if isinstance(tree, (tuple, list)):
        items = [_mapped(function, item, f"{path}[{k}]") for k, item in enumerate(tree)]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    return None if tree is None else function(path, tree)


def _leaves(tree: Tree) -> dict[str, Any]:
    """By their paths."""
    found: dict[str, Any] = {}
    _mapped(lambda path, leaf: found.update({path: leaf}), tree)
    return found


def _rebuilt(tree: Tree, leaves: Sequence[Any]) -> Tree:
    remaining = iter(leaves)
    return _mapped(lambda *_: next(remaining), tree)


def _with_arrays(tree: Tree, name: str) -> Tree:
    """A list of numbers is an array, as everywhere else."""
    if isinstance(tree, list) and all(type(x) in _types.NUMBERS for x in _leaves(tree).values()):
        return array_of(tree, name)
    if isinstance(tree, (tuple, list, dict)):
        parts = tree.items() if isinstance(tree, dict) else enumerate(tree)
        done = {key: _with_arrays(part, f"{name}[{key!r}]") for key, part in parts}
        if isinstance(tree, dict):
            return done
        return type(tree)(*done.values()) if hasattr(tree, "_fields") else type(tree)(done.values())
    return None if tree is None else array_of(tree, name)


def _slices(xs: dict[str, Array], axes: Sequence[int], length: int | None) -> tuple[Any, ...]:
    """The kind of each one's slices, the axis that it is cut along, and their common length."""
    kinds, times, first = [], [], "length"
    for (path, x), axis in zip(xs.items(), axes):
        if not getattr(x, "shape", ()):
            raise ValueError(f"{path} has no axis to go along")
        time = normalize_axis(axis, len(x.shape))
        if length is None:
            length, first = x.shape[time], path
        if x.shape[time] != length:
            raise ValueError(f"{path} has {x.shape[time]} steps, but {first} gives {length}")
        kinds.append(kind_of(x, time))
        times.append(time)
    if length is None or length < 0:
        raise ValueError(f"length={length}; with no array to go along, give the number of steps")
    return kinds, times, length


def _matched(trace: Trace, result: Tree, model: dict[str, Any], what: str) -> list[Symbol]:
    found = _leaves(result)
    if sorted(found) != sorted(model):
        gave, wanted = ([what + path for path in each] for each in (found, model))
        raise TypeError(f"the function gives {gave} in place of {wanted}")
    return [trace.lift(found[path]) for path in model]


def _check_kept(results: list[Symbol], kinds: Sequence[Kind], paths: Any, what: str) -> None:
    for result, (shape, dtype), path in zip(results, kinds, paths):
        if (result.shape, result.type) != (shape, dtype) and not _is_held(result, dtype):
            raise TypeError(
                f"{what}{path} is {dtype} of shape {shape}, but the function makes it "
                f"{result.type} of shape {result.shape}; it must keep both"
            )


def _is_held(result: Symbol, dtype: str) -> bool:
    """Whether it is a Python number, which an array of that type can take."""
    if dtype in NUMBERS or result.type not in NUMBERS or result.shape:
        return False
    return _types.named(WIDEST[result.type]).kind <= _types.named(dtype).kind


def _step(trace: Trace, xs: Any, ys: Any, before: list[Symbol], after: list[Symbol]) -> Any:
    closed = [(entry, None) for _, entry in trace.closed]
    inputs, outputs = ([(symbol.entry, time) for symbol, time in each] for each in (xs, ys))
    carry = [tuple([symbol.entry for symbol in each]) for each in (before, after)]
    return tuple(trace.tape), tuple(inputs + closed), tuple(outputs), *carry


def _is_for_autograd(arrays: Sequence[Array]) -> bool:
    """Whether the call must be one of PyTorch's operators."""
    tensors, torch = [array for array in arrays if is_tensor(array)], sys.modules.get("torch")
    if not tensors or torch is None:
        return False
    from ..torch._dispatch import is_eager

    return (
        not is_eager(tensors) or torch.is_grad_enabled() and any(t.requires_grad for t in tensors)
    )


def _refuse_options(given: Given, names: str, reason: str) -> None:
    for name in names.split():
        value = given.get(name)
        if not (value is None or value is False or isinstance(value, (tuple, str)) and not value):
            raise TypeError(f"{name} does not go with {reason}")


# ---- Loops


def loop(plain: Function, given: Given) -> tuple[Tree, Tree]:
    _refuse_options(given, "dtype acctype out extra helpers", "a Python step")
    if given["axis"] is None:
        raise ValueError("a Python step needs an axis to go along")
    xs, initial = _with_arrays(given["x"], "x"), given["initial"]
    return _loop(xs, given["step"], _with_arrays(initial, "initial"), given)


def _loop(xs: Tree, step: Function, initial: Tree, given: Given) -> tuple[Tree, Tree]:
    arrays, starts = {"x" + path: x for path, x in _leaves(xs).items()}, _leaves(initial)
    axis, count = given["axis"], len(arrays)
    kinds, times, length = _slices(arrays, [axis] * count, given.get("length"))
    role, marks = _marks(given, length)
    if role:
        if len(marks.shape) != 1 and not (kinds and len(marks.shape) == len(kinds[0][0]) + 1):
            raise ValueError(f"{role} must be a vector, or have as many axes as the first of x")
        arrays[role] = marks
        kinds, times, _ = _slices(arrays, [axis] * count + [axis * (len(marks.shape) > 1)], length)
    carried = [kind_of(start) for start in starts.values()]
    # A Python number takes the shape and type that the step gives it, which may take some steps.
    for _ in range(len(starts) + 3):
        trace = Trace([*arrays.values(), *starts.values()])
        slices, before = ([trace.input(kind) for kind in each] for each in (kinds, carried))
        carry, more = before, []
        if role:
            carry, more = _restarted(role, slices[-1], before, [*starts.values()])
        result = step(_rebuilt(initial, carry), _rebuilt(xs, slices))
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError("the step must return a pair: the new carry, and its output or None")
        after = _matched(trace, result[0], starts, "initial")
        settled = [
            (new.shape, new.type)
            if type(start) in _types.NUMBERS and not _is_held(new, kind[1])
            else kind
            for start, new, kind in zip(starts.values(), after, carried)
        ]
        if settled == carried:
            break
        carried = settled
    _check_kept(after, [(each.shape, each.type) for each in before], starts, "initial")
    ys = [trace.lift(y) for y in _leaves(result[1]).values()]
    for divisor in trace.divisors:
        seen = trace.input((divisor.shape, "bool"))
        more.append((seen, apply("bitwise_or", seen, divisor == 0)))
    before, after = before + [each for each, _ in more], after + [each for _, each in more]
    outputs = [(y, normalize_axis(axis, y.ndim + 1)) for y in ys]
    traced = _step(trace, zip(slices, times), outputs, before, after)
    inputs = [*arrays.values(), *[array for array, _ in trace.closed]]
    firsts = [*starts.values()] + [False] * len(more)
    options = length, bool(given["reverse"]), given["algorithm"]
    if trace.torch_float:
        from ..torch import _loops

        results = _loops.run(traced, inputs, firsts, *options, _is_for_autograd(inputs + firsts))
        _loops.refuse_zeros(results[len(results) - len(trace.divisors) :])
    else:
        results = launch(kernels.forward(traced), inputs, firsts, *options)
    return _rebuilt(result[1], results), _rebuilt(initial, results[len(ys) :])


def _marks(given: Given, length: int) -> tuple[str, Array]:
    """Offsets become heads."""
    roles = [role for role in _MARKS if given.get(role) is not None]
    if len(roles) > 1:
        raise ValueError("give at most one of heads, keys and offsets")
    if roles != ["offsets"]:
        return (roles[0], array_of(given[roles[0]], roles[0])) if roles else ("", None)
    offsets, first = array_of(given["offsets"], "offsets"), int(bool(given["reverse"]))
    if is_tensor(offsets):
        torch = sys.modules["torch"]
        rise = (offsets.diff(prepend=offsets.new_zeros(1)) >= 0) & (offsets <= length)
        torch._assert_async(rise.all(), "offsets must never fall, and lie from 0 to the length")
        return "heads", torch.isin(
            torch.arange(first, first + length, device=offsets.device), offsets
        )
    if offsets.ndim != 1 or (np.diff(offsets.astype("int64"), prepend=0, append=length) < 0).any():
        raise ValueError(f"offsets must never fall, and lie from 0 to the length, {length}")
    return "heads", np.isin(np.arange(first, first + length), offsets)


def _restarted(role: str, mark: Any, carry: list[Symbol], starts: list[Array]) -> tuple[Any, Any]:
    """The carry as a step begins, and pairs of what else is carried, before and after it."""
    head, more = mark != 0, []
    if role == "keys":
        previous = mark.trace.input((mark.shape, mark.type))
        head, more = (
            (mark != previous) & (mark.equal(mark) | previous.equal(previous)),
            [(previous, mark)],
        )
    while head.shape[-1:] == (1,):
        head = head[..., 0]
    heads = [head[(..., *[None] * (leaf.ndim - head.ndim))] for leaf in carry]
    return [apply("where", *each) for each in zip(heads, starts, carry)], more


# ---- Operators


def scan(plain: Function, given: Given, operation: int = _core.SCAN) -> Tree:
    """Elementwise functions of one array become source text. For the rest, only the operator is fused."""
    op, map, store = given["op"], given["map"], given["store"]
    x = _with_arrays(given["x"], "x") if is_function(op) else array_of(given["x"], "x")
    if hasattr(x, "shape") and not _is_for_autograd([x, given["initial"]]):
        texts = _as_texts({**given, "x": x}, may_need_gradient=True)
        if texts:
            return plain(*texts.values())
    if isinstance(map, str) or isinstance(store, str):
        raise TypeError(
            "source text goes only with functions that work on each element of one array"
        )
    _refuse_options(given, "dtype acctype out extra", "nested arrays, or gradients of a function")
    given = {**given, "x": x if map is None else map(x), "map": None, "store": None}
    names = [name for name in CUMULATIVE if CUMULATIVE[name] == op and name != "ffill"]
    if is_function(op):
        ys = _by_operator(given["x"], op, given, operation)
    elif names and operation == _core.SCAN:
        options = {
            k: v for k, v in given.items() if k not in ("op", "acctype", "map", "store", "extra")
        }
        ys = getattr(_cumulative, names[0])(**options)
    else:
        ys = plain(*given.values())
    return ys if store is None else store(ys)


reduce = functools.partial(scan, operation=_core.REDUCE)


def is_function(op: object) -> bool:
    return callable(op) and not isinstance(op, np.ufunc)


def _by_operator(xs: Tree, op: Function, given: Given, operation: int) -> Tree:
    reduces, axis = operation == _core.REDUCE, given["axis"]
    _refuse_options(given, "skipna keepdims" + " offsets" * reduces, "an operator over slices")
    if axis is None:
        xs, axis = _mapped(lambda _, x: x.reshape(-1), xs), 0
    arrays = _leaves(xs)
    kinds, times, length = _slices(
        {"x" + p: x for p, x in arrays.items()}, [axis] * len(arrays), None
    )
    starts = _leaves(_with_arrays(given["initial"], "initial"))
    if starts and sorted(starts) != sorted(arrays):
        raise TypeError("initial must be nested as x is")
    firsts, marks = (
        [starts[path] for path in arrays if starts],
        [given.get(role) for role in _MARKS],
    )
    if any(each is not None for each in marks) and any(hasattr(x, "shape") for x in firsts):
        raise ValueError("to begin each segment, initial must be made of Python numbers")
    if given.get("exclusive") and not starts:
        raise ValueError("an exclusive scan with a function needs initial")
    trace = Trace([*arrays.values(), *firsts])
    begun = [apply("add", trace.input(kind), first) for kind, first in zip(kinds, firsts)]
    _check_kept(begun, kinds, arrays, "with initial, a slice of x")
    trace = Trace([*arrays.values(), *firsts])
    earlier, later = ([trace.input(kind) for kind in kinds] for _ in range(2))
    results = _matched(trace, op(_rebuilt(xs, earlier), _rebuilt(xs, later)), arrays, "x")
    _check_kept(results, kinds, arrays, "a slice of x")
    inputs = [*arrays.values(), *[array for array, _ in trace.closed]]
    if (length or not reduces) and (trace.divisors or _is_for_autograd(inputs + firsts)):
        return _in_sequence(xs, op, firsts, {**given, "axis": axis}, reduces)
    kernel = kernels.combining(_step(trace, zip(later, times), [], earlier, results), operation)
    options = bool(given["reverse"]), given["algorithm"], bool(given.get("exclusive")), marks
    return _rebuilt(xs, launch(kernel, inputs, firsts, length, *options))


def _in_sequence(xs: Tree, op: Function, firsts: list[Array], given: Given, reduces: bool) -> Tree:
    """The same as a loop, which has gradients."""

    def step(carry: Any, x: Tree) -> tuple[Any, Tree]:
        (has_begun, states), later = carry, _leaves(x)
        starts = [leaf.full_like(first) for leaf, first in zip(later.values(), firsts)]
        earlier = [
            apply("where", has_begun, *each) for each in zip(states, starts or later.values())
        ]
        results = _matched(has_begun.trace, op(_rebuilt(x, earlier), x), later, "x")
        if not firsts:
            results = [apply("where", has_begun, *each) for each in zip(results, later.values())]
        y = _rebuilt(x, earlier if given.get("exclusive") else results)
        return (has_begun | True, tuple(results)), None if reduces else y

    ys, (_, lasts) = _loop(xs, step, (False, (False,) * len(_leaves(xs))), given)
    return _rebuilt(xs, lasts) if reduces else ys


# ---- Elementwise functions, as source text


def elementwise(plain: Function, given: Given) -> Any:
    texts = _as_texts(given, may_need_gradient=False)
    if not texts:
        raise TypeError(
            "here a function must work on each element alone and give one value, only map and store "
            "may close over arrays, and integer tensors may be divided only by constants"
        )
    return plain(*texts.values())


def _as_texts(given: Given, may_need_gradient: bool) -> Given | None:
    """The same call with source text in place of each function, if they all allow that."""
    x = array_of(given["mask" if "mask" in given else "x"], "x")
    (shape, held), texts, extra = kind_of(x), dict(given), [*given["extra"]]
    op, acctype = given.get("op"), given.get("acctype")
    wanted = given.get("dtype") if given.get("out") is None else given["out"].dtype
    dtype_of = Trace([x]).dtype

    def write(name: str, names: str, dtype: str) -> str:
        """Gives the type of the function's result; or "" if it cannot be text."""
        trace = Trace([x])
        operands = [trace.input((shape, dtype)) for _ in names]
        result = given[name](*operands)
        if isinstance(result, (tuple, list, dict)):
            return ""
        result, closed = trace.lift(result), [array for array, _ in trace.closed]
        is_plain = not (trace.divisors or any(entry[0] in STRUCTURAL for entry in trace.tape))
        if (
            not is_plain
            or closed
            and (names == "ab" or may_need_gradient and _is_for_autograd(closed))
        ):
            return ""
        inputs = [*zip([each.entry for each in operands], names)]
        inputs += [(entry, f"x{k}") for k, (_, entry) in enumerate(trace.closed, len(extra) + 1)]
        extra.extend(closed)
        tape = tuple([(*entry[:3], (), *entry[4:]) for entry in trace.tape])
        texts[name] = kernels.body(tape, tuple(inputs), result.entry)
        return (
            dtype
            if _is_held(result, dtype) and name == "op"
            else WIDEST.get(result.type, result.type)
        )

    if callable(given["map"]) and not (held := write("map", "x", held)):
        return None
    if acctype is not None or (op is not None and wanted is not None and given["store"] is None):
        held = _name(wanted if acctype is None else acctype)
    elif op is not None and not is_function(op):
        sum_types = _types.SIGNED_SUMS if is_tensor(x) else {}
        held = resolve(op).result_type(_types.named(held), sum_types).name
    if "acctype" in given and (op is not None or given["map"] is not None):
        texts["acctype"] = dtype_of(held)
    if is_function(op):
        if write("op", "ab", held) != held:
            return None
        texts["op"] = Operator(texts["op"])
    if callable(given.get("less")) and not write("less", "ab", held):
        return None
    if callable(given.get("store")):
        stored = write("store", "y", held) if op is not None else write("store", "x", kind_of(x)[1])
        if not stored:
            return None
        texts["dtype"] = dtype_of(stored) if wanted is None else given["dtype"]
    return {**texts, "extra": tuple(extra)}


def _name(dtype: Any) -> str:
    return name_of(dtype if type(dtype).__module__ == "torch" else np.dtype(dtype))
