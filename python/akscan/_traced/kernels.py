"""The C text of a traced function: as a step, forward or backward; as an operator; or as a body."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core, _types
from .._types import Type
from .graph import Graph, Value, c_type
from .inference import HALVES, WIDEST, Shape, is_exact
from .lowering import Axes, cast, evaluate, find_lanes, inner_shape, real_type
from .symbols import Entry, Tape

#: A traced step: the tape; the entries of the inputs and of the outputs, each with the axis that
#: the steps go along, or None if it is closed over; and those of each carry, before and after.
#: An operator is a step whose carry is its earlier operand.
Step: TypeAlias = tuple[Any, Any, Any, Any]
#: Entries of a tape, each with its name in C.
Names: TypeAlias = tuple[tuple[int, str], ...]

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

    def lacked(self, lanes: Shape) -> list[int]:
        return [lane for lane in range(len(lanes)) if lane not in self.axes]

    def shape_for(self, length: Any) -> Shape:
        at = self.time
        return self.shape if at is None else (*self.shape[:at], length, *self.shape[at:])


def element_type(ports: Sequence[Port]) -> Type:
    """What one lane has of these arrays: a number, or a struct with an array for each."""
    first = ports[0]
    if len(ports) == 1 == math.prod(first.inner):
        return _types.named(real_type(first.dtype) if first.time is None else first.dtype)
    fields = [(f"v{k}", real_type(p.dtype), (math.prod(p.inner),)) for k, p in enumerate(ports)]
    if (size := np.dtype(fields, align=True).itemsize) > 1024:
        shapes = [port.shape for port in ports]
        raise ValueError(f"a lane would hold {size} bytes of shapes {shapes}; at most 1024 will do")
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


@functools.lru_cache(256)
def batched(kernel: Kernel, size: int) -> Kernel:
    """The same text, with one more lane in front of all its arrays."""

    def widened(port: Port) -> Port:
        time, *axes = (k if k is None else k + 1 for k in (port.time, *port.axes))
        return port._replace(shape=(size, *port.shape), axes=(0, *axes), time=time)

    inputs, outputs, carry = (
        [*map(widened, v)] for v in (kernel.inputs, kernel.outputs, kernel.carry)
    )
    return replace(kernel, lanes=(size, *kernel.lanes), inputs=inputs, outputs=outputs, carry=carry)


class _Writer:
    """Here a value is a vector of all that a lane has of a port, in the order of memory."""

    def __init__(self, step: Step, ties: Sequence[tuple[int, int]] = ()) -> None:
        tape, self._xs, self._ys, self._pairs = step
        self.tape, self.graph = tuple(map(Entry._make, tape)), Graph()
        self.axes, self.lanes = find_lanes(self.tape, [*self._pairs, *ties])
        self.inputs = [self._port(*each) for each in self._xs]
        self.outputs = [self._port(*each) for each in self._ys]
        self.carry = [self._port(before) for before, _ in self._pairs]
        if 0 in self.lanes and any(math.prod(port.shape) for port in self.outputs + self.carry):
            raise ValueError("an axis is empty, so every result and carry must be empty too")

    def _port(self, number: int, time: int | None = None) -> Port:
        entry = self.tape[number]
        return Port(WIDEST.get(entry.dtype, entry.dtype), entry.shape, self.axes[number], time)

    def in_every_lane(self, port: Port, sharers: int = 1) -> Port:
        """Its steps come first, then all lanes, then its own other axes."""
        inner = [n for n, lane in zip(port.shape, port.axes) if lane is None]
        lanes = [*self.lanes[:-1], *(n // sharers for n in self.lanes[-1:])]
        axes = (*range(len(lanes)), *[None] * len(inner))
        return Port(port.dtype, (*lanes, *inner), axes, 0, sharers > 1)

    def read(self, name: str, ports: Sequence[Port]) -> list[Value]:
        places = zip(_places(name, ports), ports)
        return [self.graph.source(at, real_type(p.dtype), math.prod(p.inner)) for at, p in places]

    def read_inputs(self, ports: Sequence[Port]) -> list[Value]:
        return [self.read(f"x{k or ''}", [port])[0] for k, port in enumerate(ports)]

    def write(self, name: str, ports: Sequence[Port], values: Sequence[Value]) -> None:
        for place, value in zip(_places(name, ports), values):
            self.graph.store(place, value)

    def run(self, inputs: list[Value], carry: list[Value]) -> tuple[list[Value], list[Value]]:
        """Gives the new carry and the outputs."""
        given, entries = {}, [entry for entry, _ in (*self._xs, *self._pairs)]
        for entry, port, value in zip(entries, self.inputs + self.carry, inputs + carry):
            given[entry] = tuple(map(value.at, np.moveaxis(value.cells.reshape(port.inner), -1, 0)))
        values = evaluate(self.graph, self.tape, self.axes, given)

        def packed(entry: int, port: Port) -> Value:
            parts = cast(values[entry], port.dtype)
            cells = [np.broadcast_to(part.cells, port.inner[:-1]) for part in parts]
            return parts[0].at(np.stack(cells, -1).ravel())  # type: ignore[no-any-return]

        after = [packed(entry, port) for (_, entry), port in zip(self._pairs, self.carry)]
        return after, [packed(entry, port) for (entry, _), port in zip(self._ys, self.outputs)]

    def reaching(self, known: Sequence[bool]) -> list[bool]:
        """Which carries have a say in the `known` among the outputs and the last carries."""
        ends = [entry for entry, _ in self._ys] + [after for _, after in self._pairs]
        pending, reached, next_of = [*compress(ends, known)], set(), dict(self._pairs)
        while pending:
            if (entry := pending.pop()) not in reached:
                reached.add(entry)
                pending += [next_of[entry]] if entry in next_of else self.tape[entry].operands
        lasts = known[len(self._ys) :]
        return [last or before in reached for (before, _), last in zip(self._pairs, lasts)]

    def loop(self, inputs: list[Port], ys: list[tuple[Port, Value]], carry: list[Port]) -> Kernel:
        outputs = [port for port, _ in ys]
        first = int(any(port.is_shared for port in outputs[:1]))  # `dst` cannot be.
        if len(inputs) > 17 or first + len(ys) > 9:
            counts = f"read {len(inputs)} arrays and write {first + len(ys)}"
            raise ValueError(f"the kernel would {counts}; at most 17 and 9 will do")
        for k, (port, y) in enumerate(ys, first):
            total = y.add(*self.read(f"y{k}", [port])) if port.is_shared else y
            self.write(f"y{k or ''}", [port], [total])
        is_small = all(port.bytes <= _SMALL_BYTES for port in inputs + outputs)
        text = "const T old = carry;\n" + self.graph.statements(32 if is_small else 3)
        return Kernel(_core.LOOP, self.lanes, text, inputs, outputs, carry)


def _places(name: str, ports: Sequence[Port]) -> list[str]:
    is_number = len(ports) == 1 == math.prod(ports[0].inner)
    return [name if is_number else f"{name}.v{k}[{{}}]" for k in range(len(ports))]


@functools.lru_cache(256)
def forward(step: Step, gives_ys: bool = True, gives_states: bool = False) -> Kernel:
    """The states, which follow the outputs, are the carries that each step begins with."""
    writer = _Writer(step)
    before = writer.read("old", writer.carry)
    after, ys = writer.run(writer.read_inputs(writer.inputs), before)
    writer.write("carry", writer.carry, after)
    states = [*zip(map(writer.in_every_lane, writer.carry), before)] * gives_states
    return writer.loop(writer.inputs, [*zip(writer.outputs, ys)] * gives_ys + states, writer.carry)


@functools.lru_cache(256)
def backward(step: Step, wanted: Sequence[bool], known: Sequence[bool], shares: bool) -> Kernel:
    """The step the other way, which writes the gradients of the `wanted` inputs.

    It reads the inputs, the states, and the gradients of the `known` outputs. It carries the
    gradients of the float carries, and the sums of those of what is closed over. Where an array
    lacks some lanes, each has a part of its gradient; if it `shares`, neighbours add theirs up.
    """
    writer = _Writer(step)
    lanes, count = writer.lanes, len(writer.inputs)
    inputs = writer.inputs + [*map(writer.in_every_lane, writer.carry)]
    inputs += compress(writer.outputs, known)
    read = writer.read_inputs(inputs)
    xs, states = read[:count], read[count : count + len(writer.carry)]
    after, ys = writer.run(xs, states)

    floats = [not is_exact(port.dtype) for port in writer.carry]
    asked = [*compress(zip(writer.inputs, xs), wanted)]
    carried = [*compress(zip(writer.carry, states), floats)]
    carried += [(port, x) for port, x in asked if port.time is None]
    timed = [(port, x) for port, x in asked if port.time is not None]
    carry = []
    for port, _ in carried:  # With the lanes that it lacks in front, it broadcasts as usual.
        lacked = port.lacked(lanes)
        shape = (*(lanes[lane] for lane in lacked), *port.shape)
        carry.append(Port(_for_sums(port.dtype), shape, (*lacked, *port.axes)))
    later = writer.read("old", carry)
    # A carry that no loss sees has no gradient; one of zero would turn infinite slopes into NaN.
    seeds = [
        *compress(zip(compress(after, floats), later), compress(writer.reaching(known), floats))
    ]
    seeds += zip(compress(ys, known), read[count + len(states) :])
    found = writer.graph.gradients(seeds, [value for _, value in carried + timed])
    sums = [g.add(so_far) for g, so_far in zip(found, later)]
    writer.write("carry", carry, found[: sum(floats)] + sums[sum(floats) :])

    last, outputs = lanes[-1] if shares and lanes else 1, []
    sharers = max(n for n in range(1, _MOST_SHARERS + 1) if last % n == 0)
    for port, _ in timed:
        is_shared = len(lanes) - 1 not in port.axes and port.bytes > _SMALL_BYTES
        parts = writer.in_every_lane(port, sharers if is_shared else 1)
        outputs.append(parts._replace(dtype=_for_sums(port.dtype)) if port.lacked(lanes) else port)
    kernel = writer.loop(inputs, [*zip(outputs, found[len(carry) :])], carry)
    kernel.sharers = sharers if any(port.is_shared for port in outputs) else 1
    return kernel


def _for_sums(dtype: str) -> str:
    return "float32" if dtype in HALVES else dtype


@functools.lru_cache(256)
def combining(step: Step, reduces: bool) -> Kernel:
    """An operator sees only its operands, so what it closes over travels in each of them."""
    writer = _Writer(step, [(later, pair[0]) for (later, _), pair in zip(step[1], step[3])])
    count, carry = len(writer.carry), [port._replace(time=None) for port in writer.inputs]
    writer.write("y", carry, writer.read_inputs(writer.inputs))
    packing, writer.graph = writer.graph.statements(), Graph()
    later = writer.read("b", carry)
    writer.write("y", carry, writer.run(later, writer.read("a", carry))[0] + later[count:])
    text, map = (f"T y;\n{each}\nreturn y;" for each in (writer.graph.statements(32), packing))
    operation, outputs = (_core.REDUCE, carry) if reduces else (_core.SCAN, writer.inputs)
    return Kernel(operation, writer.lanes, text, writer.inputs, outputs[:count], carry, map)


@functools.lru_cache(256)
def body(tape: Tape, names: Names, result: int | None, targets: Names = ()) -> str:
    """Of an elementwise function, whose inputs have these names. It also sets the `targets`."""

    def members(entry: int, name: str) -> list[str]:
        return [f"{name}.re", f"{name}.im"] if "complex" in tape[entry].dtype else [name]

    graph, inputs = Graph(), {}
    for entry, name in names:
        sources = [graph.source(at, real_type(tape[entry].dtype)) for at in members(entry, name)]
        inputs[entry] = tuple(source.at(source.cells[0]) for source in sources)
    values = evaluate(graph, tape, [()] * len(tape), inputs)
    for entry, name in targets:
        for at, part in zip(members(entry, name), values[entry]):
            graph.store(at, part.at([part.cells]))
    if result is None:
        return graph.statements()
    parts, dtype = values[result], WIDEST.get(tape[result].dtype, tape[result].dtype)
    graph.store("r[{}]", parts[0].at([part.cells for part in parts]))
    returned = f"ak_make_c{dtype[7:]}(r[0], r[1])" if len(parts) == 2 else "r[0]"
    return f"{c_type(parts[0].dtype)} r[2];\n{graph.statements()}\nreturn {returned};"
