"""A traced loop as an operation, whose backward pass is its derivative run the other way.

That needs the carry from before each step. One that is larger than a step's inputs is kept only
for each chunk of steps, and the rest are worked out again, a chunk at a time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from .._traced import inference, kernels
from .._traced.kernels import Kernel, Port, Step
from .._traced.launch import launch
from .._types import Array
from . import Arrays, Flags, Operation, Side, padded

#: A chunk's states should fit the caches, but each chunk also costs some calls.
_CHUNK_BYTES, _FEWEST_STEPS = 2 << 20, 32


@dataclass(frozen=True)
class Launch(Operation):
    """Its arrays are a kernel's inputs, and then its first carry."""

    kernel: Kernel
    length: int
    reverse: bool
    algorithm: str | None = None
    exclusive: bool = False

    def run(self, side: Side, /, *arrays: Array) -> Any:
        count, options = len(self.kernel.inputs), (self.reverse, self.algorithm, self.exclusive)
        return launch(self.kernel, arrays[:count], arrays[count:], self.length, *options)

    def batched(self, side: Side, arrays: Arrays, mapped: Flags) -> Any:
        kernel = kernels.batched(self.kernel, len(arrays[0]))
        ranks = [len(port.shape_for(0)) for port in (*kernel.inputs, *kernel.carry)]
        return side.apply(replace(self, kernel=kernel), *padded(arrays, mapped, ranks))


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

    def _chunks(self) -> list[tuple[int, int]]:
        """The first step and the length of each, in the order of the forward pass."""
        size = self.chunk_length or max(self.length, 1)
        chunks = [(k, min(size, self.length - k)) for k in range(0, max(self.length, 1), size)]
        return chunks[::-1] if self.reverse else chunks

    def run(self, side: Side, /, *given: Array) -> list[Array]:
        """Gives the outputs, the last carry, and if it `saves`, the states or each chunk's last."""
        kernel, pieces, options = kernels.forward(self.step), [], (self.reverse, self.algorithm)
        count, ys = len(kernel.inputs), len(kernel.outputs)
        if not (self.saves and self.chunk_length):
            kernel = kernels.forward(self.step, True, self.saves)
            results, end = (
                side.apply(Launch(kernel, self.length, *options), *given),
                len(kernel.outputs),
            )
            return [*results[:ys], *results[end:], *results[ys:end]]
        carry = given[count:]
        for chunk in self._chunks():
            some = _narrowed(given, kernel.inputs, chunk)
            pieces.append(side.apply(Launch(kernel, chunk[1], *options), *some, *carry))
            carry = pieces[-1][ys:]
        outputs = _joined(side, pieces, [port.time for port in kernel.outputs], self.reverse)
        return [*outputs, *carry, *map(side.xp.stack, [*zip(*pieces)][ys:])]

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
        # Parts of a gradient would outweigh the states, unless neighbours have added theirs up.
        xs = [(plain.inputs[k], port.is_shared) for k, port in zip(timed, kernel.outputs)]
        for number, chunk in reversed([*enumerate(self._chunks())]):
            inputs, states = _narrowed(given, plain.inputs, chunk), saved
            if self.chunk_length:
                starts = [each[number - 1] for each in saved] if number else given[count:]
                states = side.apply(Launch(again, chunk[1], self.reverse), *inputs, *starts)
            inputs += states[: len(saved)]
            inputs += _narrowed(compress(seeds, known[:ys]), kernel.inputs[len(given) :], chunk)
            results = side.apply(Launch(kernel, chunk[1], not self.reverse), *inputs, *carry)
            pieces.append(
                [g if late else _gathered(side, g, p, lanes) for g, (p, late) in zip(results, xs)]
            )
            carry = results[len(timed) :]
        joined = _joined(side, pieces, [0 if late else p.time for p, late in xs], not self.reverse)
        of_xs = [
            _gathered(side, g, port, lanes) if late else g for g, (port, late) in zip(joined, xs)
        ]
        found = dict(zip(timed + [count + k for k in floats] + closed, [*of_xs, *carry]))
        return [side.like(x, found[k]) if wanted[k] else None for k, x in enumerate(given)]


def _narrowed(arrays: Any, ports: Sequence[Port], chunk: tuple[int, int]) -> list[Array]:
    steps, pairs = slice(chunk[0], sum(chunk)), zip(arrays, ports)
    return [x if p.time is None else x[*[slice(None)] * p.time, steps] for x, p in pairs]


def _joined(side: Side, pieces: list[Any], axes: Sequence[Any], backwards: bool) -> list[Array]:
    parts = zip(axes, zip(*(pieces[::-1] if backwards else pieces)))
    return [side.xp.concatenate(each, axis) if each[1:] else each[0] for axis, each in parts]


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
