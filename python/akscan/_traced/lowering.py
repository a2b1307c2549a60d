"""Turns a tape into a graph.

An axis that is only ever broadcast is one of independent lanes, which SIMD lanes or threads take.
The other axes live inside a lane, and only they are in the graph.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .graph import Graph, Value
from .inference import HALVES, MOST_INNER, REAL, WIDEST, Shape, as_index, is_exact, placed, refuse
from .symbols import Entry, Tape

#: A real value alone, or the two parts of a complex one.
Parts: TypeAlias = tuple[Any, ...]
#: The lane that each axis runs over; None for one inside a lane.
Axes: TypeAlias = tuple[int | None, ...]


def real_type(dtype: str) -> str:
    """That of the numbers in a graph."""
    dtype = WIDEST.get(dtype, dtype)
    return "float32" if dtype in HALVES else REAL.get(dtype, dtype)


def find_lanes(tape: Tape, ties: Iterable[tuple[int, int]]) -> tuple[list[Axes], Shape]:
    """Each entry's axes, and the extents of the lanes. The two entries of a tie have the same."""
    parents: dict[Any, Any] = {}

    def root(axis: Any) -> Any:
        while axis in parents:
            axis = parents[axis]
        return axis

    def join(one: Any, other: Any) -> None:
        if (one := root(one)) != (other := root(other)):
            parents[one or other] = one and other  # None, for inside a lane, stays a root.

    for entry, (op, operands, detail, shape, *_) in enumerate(tape):
        shapes = [tape[each].shape for each in operands]
        made = set(range(len(shape))) if operands else set()
        for each, places in zip(operands, placed(op, detail, shapes)[1] if operands else ()):
            for axis, place in enumerate(places):
                if tape[each].shape[axis] != 1:
                    join((each, axis), None if place is None else (entry, place))
                    made.discard(-1 if place is None else place)
        for axis in made | {axis for axis, extent in enumerate(shape) if extent == 1}:
            join((entry, axis), None)
    for one, other in ties:
        for axis in range(len(tape[one].shape)):
            join((one, axis), (other, axis))

    def roots(entry: int) -> list[Any]:
        return [root((entry, axis)) for axis in range(len(tape[entry].shape))]

    for own in map(roots, range(len(tape))):
        for axis in (axis for axis in own if own.count(axis) > 1):  # As in an outer product.
            join(axis, None)
    fullest = sorted(map(roots, range(len(tape))), key=lambda each: each.count(None) - len(each))
    lanes = [*dict.fromkeys(axis for each in fullest for axis in each if axis)]
    axes = [tuple(axis and lanes.index(axis) for axis in roots(k)) for k in range(len(tape))]
    return axes, tuple(tape[entry].shape[axis] for entry, axis in lanes)


def inner_shape(shape: Shape, axes: Axes) -> Shape:
    inner = tuple(n if lane is None else 1 for n, lane in zip(shape, axes))
    if not 0 < math.prod(inner) <= MOST_INNER:
        what = f"a value of shape {shape}, of which each lane would have {math.prod(inner)}"
        refuse(what, f"the axes that are indexed, joined or reduced may hold {MOST_INNER} together")
    return inner


def evaluate(
    graph: Graph, tape: Tape, axes: Sequence[Axes], inputs: Mapping[int, Parts]
) -> list[Parts]:
    """The value of each entry."""
    values: list[Parts] = []
    for entry, (op, operands, detail, shape, dtype, working) in enumerate(tape):
        if op == "input":
            values.append(inputs[entry])
            continue
        if op == "number":
            values.append(_number(graph, tape[entry], dtype))
            continue
        types = ["bool" if op == "where" and not k else working for k in range(len(operands))]
        given = [
            _number(graph, tape[each], to) if tape[each].op == "number" else cast(values[each], to)
            for each, to in zip(operands, types)
        ]
        if op in _MOVES:
            parts = tuple(_MOVES[op](detail, *each) for each in zip(*given))
        elif op == "cast":
            parts = given[0]
        else:
            parts = _operate(op, detail, given, "complex" in working)
        inner = inner_shape(shape, axes[entry])
        if dtype in HALVES and op not in (*_MOVES, "where"):
            parts = (graph.apply(dtype, parts[0]),)
        values.append(tuple(part.at(np.broadcast_to(part.cells, inner)) for part in parts))
    return values


def _number(graph: Graph, entry: Entry, dtype: str) -> Parts:
    text, own = entry.detail, entry.dtype
    number = text == "True" if own == "bool" else int(text) if own == "int" else complex(text)
    parts = (number.real, number.imag)[: 1 + ("complex" in dtype)]
    return tuple(graph.number(part, real_type(dtype)) for part in parts)


def cast(parts: Parts, dtype: str) -> Parts:
    if dtype == "bool" and len(parts) == 2:
        return (parts[0].cast(dtype).bitwise_or(parts[1].cast(dtype)),)
    real = parts[0].cast(real_type(dtype))
    if "complex" not in dtype:
        return (real,)
    zeros = real.at(np.broadcast_to(real.graph.number(0, real.dtype).cells, real.cells.shape))
    return real, parts[1].cast(real.dtype) if len(parts) == 2 else zeros


_MOVES: dict[str, Callable[..., Value]] = {
    "index": lambda detail, x: x.at(x.cells[as_index(detail)]),
    "permute": lambda order, x: x.at(x.cells.transpose(order)),
    "concatenate": lambda axis, *xs: xs[0].at(np.concatenate([x.cells for x in xs], axis)),
}


def _operate(op: str, detail: Any, given: list[Parts], is_complex: bool) -> Parts:
    if op == "fold" and not is_complex and detail[0].endswith("imum"):
        return (_extreme(given[0][0], *detail),)
    if op == "fold" and (not is_complex or detail[0] == "add"):
        return tuple(part.fold(*detail) for part in given[0])
    if op == "where":
        return tuple(given[0][0].where(*each) for each in zip(*given[1:]))
    if not is_complex or op in ("add", "subtract", "negative", "detach"):
        function = _COMPOSED.get(op) or (lambda *xs: xs[0].graph.apply(op, *xs))
        return tuple(function(*each) for each in zip(*given))
    if op not in _COMPLEX:
        refuse(f"{detail[0] if detail else op} of complex numbers")
    return _COMPLEX[op](*(part for each in given for part in each))


def _extreme(x: Any, name: str, axis: int) -> Any:
    """Equal extremes share a gradient, unless the "first" is asked for; "arg" gives its place."""
    x, number = x.at(np.moveaxis(x.cells, axis, 0)), x.graph.number
    best = x.fold(name[-7:])
    chosen = x.equal(best).bitwise_or(x.not_equal(x))
    if name != name[-7:]:
        places = [np.full(row.shape, number(k, "int32").cells) for k, row in enumerate(x.cells)]
        positions = Value(x.graph, np.array(places), "int32")
        first = chosen.where(positions, len(places)).fold("minimum")
        if name.startswith("arg"):
            return first.cast("int64")
        chosen = positions.equal(first)
    if is_exact(x.dtype):
        return best
    return best.with_slope_of(chosen.where(x, 0).fold("add") / chosen.cast(x.dtype).fold("add"))


def _remainder(a: Any, b: Any) -> Any:
    """With the divisor's sign, as in Python."""
    left = a.fmod(b)
    return left.not_equal(0).bitwise_and(left.less(0).not_equal(b.less(0))).where(left + b, left)


def _floor_divide(a: Any, b: Any) -> Any:
    if is_exact(a.dtype):
        return a / b - _remainder(a, b).not_equal(a.fmod(b)).cast(a.dtype)
    return b.equal(0).where(a / b, ((a - _remainder(a, b)) / b).rint()).detach()


def _quotient(a: Any, b: Any, c: Any, d: Any) -> Parts:
    scale = c.absolute().maximum(d.absolute()).detach()  # So that no square overflows.
    c, d = c / scale, d / scale
    size = (c * c + d * d) * scale
    return (a * c + b * d) / size, (b * c - a * d) / size


_COMPOSED: dict[str, Callable[..., Any]] = {
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "at_least": lambda x, low: x.less(low).bitwise_or(low.not_equal(low)).where(low, x),
    "at_most": lambda x, high: high.less(x).bitwise_or(high.not_equal(high)).where(high, x),
    "fmax": lambda a, b: a.less(b).bitwise_or(a.not_equal(a)).where(b, a),
    "fmin": lambda a, b: b.less(a).bitwise_or(a.not_equal(a)).where(b, a),
    "conjugate": lambda x: x,
    "real": lambda x: x,
}

#: These take the real and the imaginary part of each operand.
_COMPLEX: dict[str, Callable[..., Parts]] = {
    "multiply": lambda a, b, c, d: (a * c - b * d, a * d + b * c),
    "divide": _quotient,
    "equal": lambda a, b, c, d: (a.equal(c).bitwise_and(b.equal(d)),),
    "not_equal": lambda a, b, c, d: (a.not_equal(c).bitwise_or(b.not_equal(d)),),
    "conjugate": lambda a, b: (a, -b),
    "real": lambda a, b: (a,),
    "imag": lambda a, b: (b,),
    "absolute": lambda a, b: (a.hypot(b),),
    "angle": lambda a, b: (b.arctan2(a),),
    "exp": lambda a, b: ((size := a.exp()) * b.cos(), size * b.sin()),
    "log": lambda a, b: (a.hypot(b).log(), b.arctan2(a)),
}
