"""A traced loop as an operation, whose backward pass is its derivative run the other way.

That needs the carry from before each step. One that is larger than a step's inputs is kept only
for each chunk of steps, and the rest are worked out again, a chunk at a time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from .._traced import inference, kernels
from .._traced.kernels import Port, Step
from .._traced.launch import Launch
from .._types import Array
from . import Arrays, Flags, Operation, Side

#: A chunk's states should fit the caches, but each chunk also costs some calls.
_CHUNK_BYTES, _FEWEST_STEPS = 2 << 20, 32


@dataclass(frozen=True)
class Loop(Operation):
    """Its arrays are those of a `Launch`. It is made of those, and batched as they are."""

    step: Step
    saves: bool
    length: int
    reverse: bool
    algorithm: str | None = None
    fewest_steps: int = 0  # In a chunk, for a framework that compiles each.

    @property
    def chunk_length(self) -> int:
        """0 if every state is kept."""
        kernel = kernels.forward(self.step)
        state = math.prod(kernel.lanes) * sum(port.bytes for port in kernel.carry)
        timed = [port for port in kernel.inputs if port.time is not None]
        read = sum(p.bytes * math.prod(p.shape) // math.prod(p.inner[:-1]) for p in timed)
        return max(_FEWEST_STEPS, self.fewest_steps, _CHUNK_BYTES // state) if state > read else 0

    def _chunks(self, size: int) -> list[tuple[int, int]]:
        """The first step and the length of each, in the order of the forward pass."""
        size = size or max(self.length, 1)
        chunks = [(k, min(size, self.length - k)) for k in range(0, max(self.length, 1), size)]
        return chunks[::-1] if self.reverse else chunks

    def run(self, side: Side, /, *given: Array) -> list[Array]:
        """Gives the outputs, the last carry, and if it `saves`, the states or each chunk's last."""
        size, ys = self.chunk_length if self.saves else 0, len(self.step[2])
        kernel = kernels.forward(self.step, True, self.saves and not size)
        carry, end, pieces = given[len(kernel.inputs) :], len(kernel.outputs), []
        for chunk in self._chunks(size):
            launch = Launch(kernel, chunk[1], self.reverse, self.algorithm)
            pieces.append(side.apply(launch, *_narrowed(given, kernel.inputs, chunk), *carry))
            carry = pieces[-1][end:]
        outputs = _joined(side, pieces, kernel.outputs, self.reverse)
        saved = map(side.xp.stack, [*zip(*pieces)][end:]) if size else outputs[ys:]
        return [*outputs[:ys], *carry, *saved]

    def needs(self, wanted: Flags) -> Flags:
        _, _, outputs, carry = self.step
        return [True] * len(wanted) + [False] * len(outputs + carry) + [True] * len(carry)

    def backward(self, side: Side, wanted: Flags, kept: Arrays, gradients: Arrays) -> Arrays:
        plain, again = kernels.forward(self.step), kernels.forward(self.step, False, True)
        count, ys, lanes = len(plain.inputs), len(plain.outputs), plain.lanes
        given, saved = kept[: len(wanted)], kept[len(kept) - len(plain.carry) :]
        known = tuple(each is not None for each in gradients[: ys + len(saved)])
        kernel = kernels.backward(self.step, tuple(wanted[:count]), known, side.is_cpu(given[0]))
        timed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is not None]
        closed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is None]
        floats = [k for k, port in enumerate(plain.carry) if not inference.is_exact(port.dtype)]

        zero = side.xp.zeros((), dtype=side.xp.float32, device=side.device_of(given[0]))
        ends = zip(gradients, [*plain.outputs, *plain.carry])
        seeds = [zero if g is None else _shared_out(side, g, port, lanes) for g, port in ends]
        carry, pieces = [seeds[ys + k] for k in floats] + [zero] * len(closed), []
        xs = [plain.inputs[k] for k in timed]
        for number, chunk in reversed([*enumerate(self._chunks(self.chunk_length))]):
            inputs, states = _narrowed(given, plain.inputs, chunk), saved
            if self.chunk_length:
                starts = [each[number - 1] for each in saved] if number else given[count:]
                states = side.apply(Launch(again, chunk[1], self.reverse), *inputs, *starts)
            inputs += states[: len(saved)]
            inputs += _narrowed(compress(seeds, known[:ys]), kernel.inputs[len(given) :], chunk)
            results = side.apply(Launch(kernel, chunk[1], not self.reverse), *inputs, *carry)
            # Parts of a gradient would outweigh the states, so each chunk's are summed at once.
            pieces.append([_gathered(side, g, port, lanes) for g, port in zip(results, xs)])
            carry = results[len(timed) :]
        of_xs = _joined(side, pieces, xs, not self.reverse)
        found = dict(zip(timed + [count + k for k in floats] + closed, [*of_xs, *carry]))
        return [side.like(x, found[k]) if wanted[k] else None for k, x in enumerate(given)]


def _narrowed(arrays: Any, ports: Sequence[Port], chunk: tuple[int, int]) -> list[Array]:
    steps, pairs = slice(chunk[0], sum(chunk)), zip(arrays, ports)
    return [x if p.time is None else x[*[slice(None)] * p.time, steps] for x, p in pairs]


def _joined(side: Side, pieces: list[Any], ports: Sequence[Port], backwards: bool) -> list[Array]:
    parts = zip(ports, zip(*(pieces[::-1] if backwards else pieces)))
    return [side.xp.concatenate(each, port.time) if each[1:] else each[0] for port, each in parts]


def _shared_out(side: Side, gradient: Array, port: Port, lanes: Any) -> Array:
    """Each lane that a result lacks has worked it out, and they add up what they make of this."""
    copies = math.prod(lanes[lane] for lane in port.lacked(lanes))
    wide = side.xp.promote_types(gradient.dtype, side.xp.float32)
    return gradient if copies == 1 else side.cast(gradient, wide) / copies


def _gathered(side: Side, gradient: Array, port: Port, lanes: Any) -> Array:
    """That of an input, from the kernel's: in which every lane has a part, if it lacks some."""
    if not (lacked := [1 + lane for lane in port.lacked(lanes)]):
        return gradient
    inner = iter(range(1 + len(lanes), gradient.ndim))
    order = [next(inner) if lane is None else 1 + lane for lane in port.axes]
    order.insert(port.time or 0, 0)
    total = gradient.sum(lacked, keepdims=True)
    return side.move_axes(total, lacked + order, [*range(total.ndim)])[(0,) * len(lacked)]
