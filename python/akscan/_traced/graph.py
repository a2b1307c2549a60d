"""Straight-line code on the few real numbers of one lane: its derivatives, and its C text.

Every number is a numbered cell. A node works out consecutive cells, each from one cell of each
operand. A value is an array of cell numbers, so to index, stack or broadcast it takes no code.
"""

from __future__ import annotations

import collections
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .inference import is_exact, refuse

Cells: TypeAlias = NDArray[np.int64]

_C_TYPES = {"bool": "int", "float32": "float", "float64": "double"}
_BITS = "{{ union {{ float f; uint32_t u; }} w; "

#: For each operation its C text; and given the gradient, the result and the operands, theirs.
_ANY: dict[str, tuple[str, Callable[..., Any] | None]] = {
    "cast": ("({T}){0}", lambda g, y, x: [g.cast(x.dtype)]),
    "detach": ("{0}", None),
    "less": ("{0} < {1}", None),
    "less_equal": ("{0} <= {1}", None),
    "equal": ("{0} == {1}", None),
    "not_equal": ("{0} != {1}", None),
    "where": ("{0} ? {1} : {2}", lambda g, y, c, a, b: (None, c.where(g, 0), c.where(0, g))),
    "maximum": ("({0} != {0}) | ({0} > {1}) ? {0} : {1}", lambda g, y, a, b: _shares(g, b, a)),
    "minimum": ("({0} != {0}) | ({0} < {1}) ? {0} : {1}", lambda g, y, a, b: _shares(g, a, b)),
    "sign": ("{0} > 0 ? 1 : {0} < 0 ? -1 : {0} - {0}", None),
}
_ON_FLOATS = _ANY | {
    "with_slope_of": ("{0}", lambda g, y, a, b: (None, g)),
    "add": ("{0} + {1}", lambda g, y, a, b: (g, g)),
    "subtract": ("{0} - {1}", lambda g, y, a, b: (g, -g)),
    "multiply": ("{0} * {1}", lambda g, y, a, b: (g * b, g * a)),
    "divide": ("{0} / {1}", lambda g, y, a, b: (g / b, -g * y / b)),
    "negative": ("-{0}", lambda g, y, x: [-g]),
    "absolute": ("fabs({0})", lambda g, y, x: [g * x.sign()]),
    "fmod": ("fmod({0}, {1})", lambda g, y, a, b: (g, -g * (a / b).trunc())),
    "copysign": ("copysign({0}, {1})", lambda g, y, a, b: (g * a.sign() * y.sign(), None)),
    "power": (
        "pow({0}, {1})",
        lambda g, y, a, b: (
            b.equal(0).where(0, g * b * a.power(b - 1)),
            a.equal(0).where(0, g * y * a.log()),
        ),
    ),
    "sigmoid": ("1 / (1 + exp(-{0}))", lambda g, y, x: [g * y * (1 - y)]),
    "softplus": ("{0} > 20 ? {0} : log1p(exp({0}))", lambda g, y, x: [g * x.sigmoid()]),
    "logaddexp": (
        "fmax({0}, {1}) + log1p({0} == {1} ? 1 : exp(-fabs({0} - {1})))",
        lambda g, y, a, b: (g * (a - b).sigmoid(), g * (b - a).sigmoid()),
    ),
    "arctan": ("atan({0})", lambda g, y, x: [g / (1 + x * x)]),
    "arctan2": ("atan2({0}, {1})", lambda g, y, a, b: _over(a * a + b * b, g * b, -g * a)),
    "hypot": ("hypot({0}, {1})", lambda g, y, a, b: _over(y, g * a, g * b)),
    # These round to the precision of a type that is only stored.
    "bfloat16": (
        _BITS + "w.f = {0}; w.u = (w.u + 0x7fff + (w.u >> 16 & 1)) & 0xffff0000u; "
        "{y} = {0} == {0} ? w.f : {0}; }}",
        lambda g, y, x: [g],
    ),
    "float16": (
        _BITS + "w.f = fmax(fabs({0}), 0x1p-14f); w.u = (w.u & 0x7f800000u) + (13u << 23); "
        "{y} = fabs({0}) >= 65520 ? {0} * INFINITY : copysign(fabs({0}) + w.f - w.f, {0}); }}",
        lambda g, y, x: [g],
    ),
}
_SLOPES: dict[str, Callable[[Any, Any], Any]] = {
    "exp": lambda y, x: y,
    "exp2": lambda y, x: y * math.log(2),
    "expm1": lambda y, x: y + 1,
    "log": lambda y, x: 1 / x,
    "log2": lambda y, x: math.log2(math.e) / x,
    "log10": lambda y, x: math.log10(math.e) / x,
    "log1p": lambda y, x: 1 / (1 + x),
    "sqrt": lambda y, x: 0.5 / y,
    "sin": lambda y, x: x.cos(),
    "cos": lambda y, x: -x.sin(),
    "tan": lambda y, x: 1 + y * y,
    "sinh": lambda y, x: x.cosh(),
    "cosh": lambda y, x: x.sinh(),
    "tanh": lambda y, x: 1 - y * y,
    "erf": lambda y, x: (-x * x).exp() * (2 / math.sqrt(math.pi)),
}
_ON_FLOATS |= {
    name: (name + "({0})", functools.partial(lambda slope, g, y, x: [g * slope(y, x)], slope))
    for name, slope in _SLOPES.items()
}
_ROUNDINGS = ("floor", "ceil", "trunc", "rint")
_ON_FLOATS |= {name: (name + "({0})", None) for name in _ROUNDINGS}

# Unsigned arithmetic wraps, and no division traps.
_MAY_DIVIDE = "{1} != 0 && ({1} > 0 || {1} != -1)"
_MAY_SHIFT = "(uint64_t){1} < 8 * sizeof({T})"
_ON_INTEGERS = _ANY | {
    name: (text, None)
    for name, text in {
        "add": "({T})((uint64_t){0} + (uint64_t){1})",
        "subtract": "({T})((uint64_t){0} - (uint64_t){1})",
        "multiply": "({T})((uint64_t){0} * (uint64_t){1})",
        "negative": "({T})(0 - (uint64_t){0})",
        "absolute": "{0} < 0 ? ({T})(0 - (uint64_t){0}) : {0}",
        "divide": _MAY_DIVIDE + " ? {0} / {1} : ({T})((uint64_t){0} * (uint64_t){1})",
        "fmod": _MAY_DIVIDE + " ? {0} % {1} : 0",
        "bitwise_and": "{0} & {1}",
        "bitwise_or": "{0} | {1}",
        "bitwise_xor": "{0} ^ {1}",
        "invert": "~{0}",
        "left_shift": _MAY_SHIFT + " ? ({T})((uint64_t){0} << {1}) : 0",
        "right_shift": _MAY_SHIFT + " ? {0} >> {1} : -({0} < 0)",
        **dict.fromkeys(_ROUNDINGS, "{0}"),
    }.items()
}
_ON_BOOLS = _ON_INTEGERS | {"add": ("{0} | {1}", None), "invert": ("!{0}", None)}


def _over(size: Any, *terms: Any) -> list[Any]:
    return [size.equal(0).where(0, term / size) for term in terms]


def _shares(g: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """Of a gradient, for the operand that wins if `low` is less than `high`, and for the other."""
    first = low.less(high).where(g, low.equal(high).where(g * 0.5, 0))
    return first, g - first


@dataclass(eq=False)
class Node:
    cells: Cells
    dtype: str
    name: str  # In C, with {} for the index.
    text: str = ""  # Empty for a node that is only read.
    operands: Sequence[Value] = ()
    derivative: Callable[..., Any] | None = None


@dataclass(eq=False)
class Value(np.lib.mixins.NDArrayOperatorsMixin):
    """Its methods and operators are the operations, and take Python numbers too."""

    graph: Graph
    cells: Cells
    dtype: str

    def at(self, cells: Any) -> Value:
        return Value(self.graph, np.asarray(cells), self.dtype)

    def __getattr__(self, op: str) -> Any:
        return functools.partial(self.graph.apply, op, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *operands: Any, **_: Any) -> Value:
        return self.graph.apply(ufunc.__name__, *operands)

    def cast(self, dtype: str) -> Value:
        if dtype == self.dtype:
            return self
        if dtype == "bool":
            return self.graph.apply("not_equal", self, 0)
        return self.graph.apply("cast", self, dtype=dtype)

    def fold(self, op: str, axis: int = 0) -> Value:
        """By halves, which keeps vectors full."""
        rows = np.moveaxis(self.cells, axis, 0)
        while half := len(rows) // 2:
            pairs = self.graph.apply(op, self.at(rows[:half]), self.at(rows[half : 2 * half]))
            rows = np.concatenate([pairs.cells, rows[2 * half :]])
        return self.at(rows[0])


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._owners: list[Node] = []  # Of each cell.
        self._results: list[Node] = []

    def source(self, name: str, dtype: str, size: int = 1, *work: Any) -> Value:
        cells = np.arange(size) + len(self._owners)
        self._nodes.append(Node(cells, dtype, name, *work))
        self._owners += self._nodes[-1:] * size
        return Value(self, cells, dtype)

    def number(self, number: Any, dtype: str) -> Value:
        if is_exact(dtype):
            text = f"{int(number != 0 if dtype == 'bool' else number) % 2**64}UL"
        else:
            with np.errstate(over="ignore"):
                digits = str(np.dtype(dtype).type(number))
            special = digits.replace("inf", "INFINITY").replace("nan", "NAN")
            text = digits + "f" * (dtype == "float32") if special == digits else special
        value = self.source(f"(({c_type(dtype)}){text})", dtype)
        return value.at(value.cells[0])

    def apply(self, op: str, *given: Any, dtype: str | None = None) -> Value:
        working = next(v for v in given[op == "where" :] if isinstance(v, Value)).dtype
        table = (
            _ON_BOOLS if working == "bool" else _ON_INTEGERS if is_exact(working) else _ON_FLOATS
        )
        if op not in table:
            refuse(f"{op} of {working}")
        values = [v if isinstance(v, Value) else self.number(v, working) for v in given]
        spread = np.broadcast_arrays(*(value.cells for value in values))
        size = 1 if all(map(_is_uniform, spread)) else spread[0].size
        operands = [value.at(cells.ravel()[:size]) for value, cells in zip(values, spread)]
        dtype = dtype or ("bool" if "less" in op or "equal" in op else working)
        text, derivative = table[op]
        result = self.source(f"v{len(self._nodes)}[{{}}]", dtype, size, text, operands, derivative)
        return result.at(np.resize(result.cells, spread[0].shape))

    def store(self, name: str, value: Value) -> None:
        self.source(name, value.dtype, value.cells.size, "{0}", [value])
        self._results.append(self._nodes[-1])

    def _read_by(self, node: Node) -> set[Node]:
        return {self._owners[cell] for each in node.operands for cell in each.cells}

    def gradients(self, seeds: list[tuple[Value, Value]], sources: list[Value]) -> list[Value]:
        """Those of the sources, given pairs of a value and its gradient. All are vectors."""
        active = {self._owners[source.cells.flat[0]] for source in sources}
        for node in self._nodes:
            if node.derivative and not is_exact(node.dtype) and self._read_by(node) & active:
                active.add(node)
        terms: dict[Any, list[Any]] = collections.defaultdict(list)

        def give(value: Value, gradient: Value) -> None:
            gradient = gradient.fold("add") if _is_uniform(value.cells) else gradient
            for cell, term in zip(value.cells, gradient.cells.flat):
                terms[cell].append(term)

        def total(value: Value) -> Value:
            zero = self.number(0, value.dtype).cells
            lists = (terms[cell] or [zero] for cell in value.cells)
            return value.at([*itertools.zip_longest(*lists, fillvalue=zero)]).fold("add")

        for seed in seeds:
            give(*seed)
        for node in self._nodes[::-1]:
            if node.derivative and node in active and any(terms[cell] for cell in node.cells):
                result = Value(self, node.cells, node.dtype)
                gradients = node.derivative(total(result), result, *node.operands)
                for operand, gradient in zip(node.operands, gradients):
                    if gradient is not None:
                        give(operand, gradient)
        return [*map(total, sources)]

    # ---- C text

    def statements(self, most_unrolled: int = 7) -> str:
        """Longer nodes become loops, which neighbours of one length share."""
        needed, stages = set(self._results), dict[Node, int]()
        for node in reversed(self._nodes):
            node.operands = node.operands[: 1 if node.text == "{0}" else None]  # A copy reads one.
            needed |= self._read_by(node) if node in needed else set()
        for node in (node for node in self._nodes if node in needed and node.text):
            stages[node] = max(
                stages.get(owner, -1) + (not np.array_equal(operand.cells, owner.cells))
                for operand in node.operands
                for owner in {self._owners[cell] for cell in operand.cells}
            )
        own = [node for node in stages if node not in self._results]
        lines = [f"{c_type(node.dtype)} {node.name.format(node.cells.size)};" for node in own]
        order = sorted(stages, key=lambda node: (stages[node], node.cells.size))
        for (_, size), group in itertools.groupby(order, lambda n: (stages[n], n.cells.size)):
            lines += (self._unrolled if size <= most_unrolled else self._loop)([*group])
        return "\n".join(lines)

    def _cell(self, cell: int, more: str = "") -> str:
        node = self._owners[cell]
        return node.name.format(f"{cell - node.cells[0]}{more}")

    def _unrolled(self, nodes: list[Node]) -> Iterator[str]:
        for node in nodes:
            for cell, *read in zip(node.cells, *(each.cells for each in node.operands)):
                yield _statement(node, self._cell(cell), [*map(self._cell, read)])

    def _loop(self, nodes: list[Node]) -> Iterator[str]:
        body = []
        for node in nodes:
            read = []
            for k, operand in enumerate(node.operands):
                cells, name = operand.cells, f"u{node.cells[0]}_{k}"
                step, is_one_node = (
                    cells[1] - cells[0],
                    self._owners[cells[0]] is self._owners[cells[-1]],
                )
                if is_one_node and (np.diff(cells) == step).all():
                    read.append(self._cell(cells[0], f" + {step} * n"))
                    continue
                gathered = ", ".join(f"({c_type(operand.dtype)}){self._cell(c)}" for c in cells)
                yield f"const {c_type(operand.dtype)} {name}[] = {{{gathered}}};"
                read.append(name + "[n]")
            body.append("    " + _statement(node, node.name.format("n"), read))
        yield from (f"for (int n = 0; n < {nodes[0].cells.size}; n++) {{", *body, "}")


def _is_uniform(cells: Cells) -> bool:
    return bool((cells == cells.flat[0]).all())


def c_type(dtype: str) -> str:
    return _C_TYPES.get(dtype, dtype + "_t")


def _statement(node: Node, place: str, operands: list[str]) -> str:
    text = node.text if "{y}" in node.text else "{y} = " + node.text + ";"
    return text.format(*operands, y=place, T=c_type(node.dtype))
