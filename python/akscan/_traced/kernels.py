"""The C text of a traced function: as a step, forward or backward; as an operator; or as a body."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core, _types
from .._types import Type
from .graph import Graph, c_type
from .inference import WIDEST, Shape, is_exact
from .lowering import HALVES, Axes, Parts, cast, evaluate, find_lanes, inner_shape, real_type
from .symbols import Tape

#: A traced step: the tape; the entries of the inputs and of the outputs, each with the axis that
#: the steps go along, or None if it is closed over; and those of the carry before and after.
#: An operator is a step whose carry is its earlier operand.
Step: TypeAlias = tuple[Tape, Any, Any, Sequence[int], Sequence[int]]

#: The library steps lanes in SIMD if no element has more bytes. Otherwise vectors run inside a lane.
_SMALL_BYTES = 16
_MOST_SHARERS = 32


class Port(NamedTuple):
    """An array that a kernel reads or writes."""

    dtype: str
    shape: Shape  # Of one step's slice.
    axes: Axes
    time: int | None = None  # The axis that the steps go along.
    is_shared: bool = False  # Neighbours in the last lane add to one element.

    @property
    def inner(self) -> Shape:
        """With a last axis for the parts of a number."""
        return *inner_shape(self.shape, self.axes), 1 + ("complex" in self.dtype)

    @property
    def bytes(self) -> int:
        return math.prod(self.inner) * np.dtype(real_type(self.dtype)).itemsize

    def shape_for(self, length: Any) -> Shape:
        at = self.time
        return self.shape if at is None else (*self.shape[:at], length, *self.shape[at:])


def element_type(ports: Sequence[Port]) -> Type:
    """What one lane has of these arrays: a number, or a struct with an array for each."""
    first = ports[0]
    if len(ports) == 1 == math.prod(first.inner):
        return _types.named(real_type(first.dtype) if first.time is None else first.dtype)
    fields = [(f"v{k}", real_type(p.dtype), (math.prod(p.inner),)) for k, p in enumerate(ports)]
    return _types.of(np.dtype(fields))


@dataclass(eq=False)
class Kernel:
    operation: int
    lanes: Shape
    text: str
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    carry: Sequence[Port]
    map: str | None = None
    sharers: int = 1


class _Writer:
    def __init__(self, step: Step, ties: Sequence[tuple[int, int]] = ()) -> None:
        self.tape, inputs, outputs, self.before, self.after = step
        self.axes, self.lanes = find_lanes(self.tape, [*zip(self.before, self.after), *ties])
        self.entries, self.graph = [entry for entry, _ in inputs], Graph()
        self.inputs, self.outputs = ([self.port(*each) for each in it] for it in (inputs, outputs))
        self.carry = [*map(self.port, self.before)]

    def port(self, entry: int, time: int | None = None) -> Port:
        shape, dtype = self.tape[entry][3:5]
        return Port(WIDEST.get(dtype, dtype), shape, self.axes[entry], time)

    def in_every_lane(self, port: Port) -> Port:
        """Its steps come first, then all lanes, then its own other axes."""
        inner = [n for n, lane in zip(port.shape, port.axes) if lane is None]
        axes = (*range(len(self.lanes)), *[None] * len(inner))
        return Port(port.dtype, (*self.lanes, *inner), axes, 0)

    def _names(self, name: str, ports: Sequence[Port]) -> list[str]:
        is_number = element_type(ports).kind != _types.Kind.CUSTOM if ports else False
        return [name if is_number else f"{name}.v{k}[{{}}]" for k in range(len(ports))]

    def read(self, name: str, ports: Sequence[Port]) -> list[Parts]:
        found = []
        for text, port in zip(self._names(name, ports), ports):
            value = self.graph.source(text, real_type(port.dtype), math.prod(port.inner))
            found.append(tuple(map(value.at, np.moveaxis(value.cells.reshape(port.inner), -1, 0))))
        return found

    def read_inputs(self, ports: Sequence[Port]) -> list[Parts]:
        if len(ports) > 17:
            raise ValueError(f"the kernel would read {len(ports)} arrays; at most 17 will do")
        return [self.read(f"x{k or ''}", [port])[0] for k, port in enumerate(ports)]

    def write(self, name: str, ports: Sequence[Port], values: Sequence[Parts]) -> None:
        for text, port, parts in zip(self._names(name, ports), ports, values):
            parts, size = cast(parts, port.dtype), math.prod(port.inner[:-1])
            cells = np.stack([np.resize(part.cells, size) for part in parts], -1)
            self.graph.store(text, parts[0].at(cells))

    def run(self, inputs: Sequence[Parts], carry: Sequence[Parts]) -> list[Parts]:
        given = dict(zip([*self.entries, *self.before], [*inputs, *carry]))
        return evaluate(self.graph, self.tape, self.axes, given)

    def loop(self, inputs: list[Port], ys: list[tuple[Port, Parts]], carry: list[Port]) -> Kernel:
        """Only `dst` cannot be shared."""
        first = int(any(port.is_shared for port, _ in ys[:1]))
        if first + len(ys) > 9:
            raise ValueError(
                f"the kernel would write {len(ys)} arrays; at most {9 - first} will do"
            )
        for k, (port, parts) in enumerate(ys, first):
            if port.is_shared:
                (earlier,) = self.read(f"y{k}", [port])
                parts = tuple(
                    a + b.at(b.cells.reshape(a.cells.shape)) for a, b in zip(earlier, parts)
                )
            self.write(f"y{k or ''}", [port], [parts])
        outputs = [port for port, _ in ys]
        is_small = all(port.bytes <= _SMALL_BYTES for port in inputs + outputs)
        text = "const T old = carry;\n" + self.graph.statements(32 if is_small else 3)
        return Kernel(_core.LOOP, self.lanes, text, inputs, outputs, carry)


@functools.lru_cache(256)
def forward(step: Step, gives_ys: bool = True, gives_states: bool = False) -> Kernel:
    """The states, which follow the outputs, are the carries that each step begins with."""
    writer = _Writer(step)
    before = writer.read("old", writer.carry)
    values = writer.run(writer.read_inputs(writer.inputs), before)
    writer.write("carry", writer.carry, [values[entry] for entry in writer.after])
    ys = [(port, values[entry]) for port, (entry, _) in zip(writer.outputs, step[2])]
    states = [*zip(map(writer.in_every_lane, writer.carry), before)]
    return writer.loop(writer.inputs, ys * gives_ys + states * gives_states, writer.carry)


@functools.lru_cache(256)
def backward(step: Step, wanted: Sequence[bool], known: Sequence[bool], shares: bool) -> Kernel:
    """The step the other way, which gives the gradients of the `wanted` inputs.

    It reads the inputs, the states, and the gradients of the `known` outputs. It carries the
    gradients of the float carries, and the sums of those of what is closed over. Where an array
    lacks some lanes, each has a part of its gradient; if it `shares`, neighbours add theirs up.
    """
    writer = _Writer(step)
    lanes, graph = writer.lanes, writer.graph
    seeded = [k for k, is_known in enumerate(known) if is_known]
    inputs = writer.inputs + [*map(writer.in_every_lane, writer.carry)]
    inputs += [writer.outputs[k] for k in seeded]
    read, count = writer.read_inputs(inputs), len(writer.inputs)
    states = [
        tuple(part.at(part.cells.reshape(port.inner[:-1])) for part in parts)
        for port, parts in zip(writer.carry, read[count:])
    ]
    values = writer.run(read[:count], states)

    floats = [k for k, port in enumerate(writer.carry) if not is_exact(port.dtype)]
    closed = [k for k, port in enumerate(writer.inputs) if wanted[k] and port.time is None]
    timed = [k for k, port in enumerate(writer.inputs) if wanted[k] and port.time is not None]
    carry = []
    for port in [writer.carry[k] for k in floats] + [writer.inputs[k] for k in closed]:
        lacked = [lane for lane in range(len(lanes)) if lane not in port.axes]
        dtype = "float32" if port.dtype in HALVES else port.dtype
        carry.append(Port(dtype, (*(lanes[k] for k in lacked), *port.shape), (*lacked, *port.axes)))
    later = [
        tuple(part.at(part.cells.ravel()) for part in parts) for parts in writer.read("old", carry)
    ]

    ends = [(writer.after[k], writer.carry[k].dtype) for k in floats]
    ends += [(step[2][k][0], writer.outputs[k].dtype) for k in seeded]
    seeds = [
        (part.at(np.resize(part.cells, gradient.cells.shape)), gradient)
        for (entry, dtype), parts in zip(
            ends, later[: len(floats)] + read[len(inputs) - len(seeded) :]
        )
        for part, gradient in zip(cast(values[entry], dtype), parts)
    ]
    sources = [states[k] for k in floats] + [read[k] for k in closed + timed]
    found = iter(graph.gradients(seeds, [part for parts in sources for part in parts]))
    gradients = [tuple((g := next(found)).at(g.cells.ravel()) for _ in parts) for parts in sources]
    for k in range(len(floats), len(carry)):
        gradients[k] = tuple(a + b for a, b in zip(later[k], gradients[k]))
    writer.write("carry", carry, gradients)

    last = lanes[-1] if shares and lanes else 1
    sharers, ys = max(n for n in range(1, _MOST_SHARERS + 1) if last % n == 0), []
    for port, parts in zip([writer.inputs[k] for k in timed], gradients[len(carry) :]):
        if lacks_lanes(port, lanes):
            is_shared = (
                sharers > 1 and len(lanes) - 1 not in port.axes and port.bytes > _SMALL_BYTES
            )
            dtype = "float32" if port.dtype in HALVES else port.dtype
            port = writer.in_every_lane(port)._replace(dtype=dtype, is_shared=is_shared)
            if is_shared:
                shape = (*lanes[:-1], last // sharers, *port.shape[len(lanes) :])
                port = port._replace(shape=shape)
        ys.append((port, parts))
    kernel = writer.loop(inputs, ys, carry)
    kernel.sharers = sharers if any(port.is_shared for port, _ in ys) else 1
    return kernel


def lacks_lanes(port: Port, lanes: Shape) -> bool:
    return len(port.axes) - port.axes.count(None) < len(lanes)


@functools.lru_cache(256)
def combining(step: Step, operation: int) -> Kernel:
    """An operator sees only its operands, so what it closes over travels in each of them."""
    writer = _Writer(step, [(entry, before) for (entry, _), before in zip(step[1], step[3])])
    count = len(writer.carry)
    carry = [port._replace(time=None) for port in writer.inputs]
    writer.write("y", carry, writer.read_inputs(writer.inputs))
    packing, writer.graph = writer.graph.statements(), Graph()
    later = writer.read("b", carry)
    values = writer.run(later, writer.read("a", carry))
    writer.write("y", carry, [values[entry] for entry in writer.after] + later[count:])
    text, map = (f"T y;\n{each}\nreturn y;" for each in (writer.graph.statements(32), packing))
    outputs = (carry if operation == _core.REDUCE else writer.inputs)[:count]
    return Kernel(operation, writer.lanes, text, writer.inputs, outputs, carry, map)


@functools.lru_cache(256)
def body(tape: Tape, names: tuple[tuple[int, str], ...], result: int) -> str:
    """Of an elementwise function, whose inputs have these names."""
    graph, inputs = Graph(), {}
    for entry, name in names:
        dtype = tape[entry][4]
        sources = [graph.source(name + part, real_type(dtype)) for part in _members(dtype)]
        inputs[entry] = tuple(source.at(source.cells[0]) for source in sources)
    dtype = WIDEST.get(tape[result][4], tape[result][4])
    parts = cast(evaluate(graph, tape, [()] * len(tape), inputs)[result], dtype)
    for k, part in enumerate(parts):
        graph.store(f"r[{k}]", part)
    returned = f"ak_make_c{dtype[7:]}(r[0], r[1])" if len(parts) == 2 else "r[0]"
    return f"{c_type(parts[0].dtype)} r[2];\n{graph.statements()}\nreturn {returned};"


def _members(dtype: str) -> Sequence[str]:
    return (".re", ".im") if "complex" in dtype else ("",)
