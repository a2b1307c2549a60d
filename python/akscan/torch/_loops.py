"""A traced loop as a PyTorch operator, whose backward pass is its derivative run the other way.

That needs the carry from before each step. One that is larger than a step's inputs is kept only
for each chunk of steps, and the rest are worked out again, a chunk at a time.
"""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Sequence
from typing import Any

import torch

from .._traced import inference, kernels
from .._traced.kernels import Kernel, Port, Step, lacks_lanes
from .._traced.launch import launch
from .._types import Array
from ._dispatch import define
from ._operators import as_tensor
from ._walk import like

#: A chunk's states should fit the caches, but each chunk also costs some calls.
_CHUNK_BYTES, _FEWEST_STEPS = 2 << 20, 32

_parsed = functools.lru_cache(256)(ast.literal_eval)
_written = inference.remembered(repr)


def run(step: Step, inputs: list[Array], starts: list[Array], *options: Any) -> Sequence[Array]:
    """Gives the outputs and the last carry."""
    length, reverse, algorithm, is_watched = options
    tensors = [each for each in inputs + starts if isinstance(each, torch.Tensor)]
    leader = ([each for each in tensors if not each.is_cpu] or tensors)[0]
    given = [as_tensor(each, leader) for each in inputs + starts]
    given = [each if each.ndim else each.to(leader.device) for each in given]
    if not is_watched:
        return launch(
            kernels.forward(step), given[: len(inputs)], given[len(inputs) :], *options[:3]
        )  # type: ignore[no-any-return]
    saves = torch.is_grad_enabled() and any(each.requires_grad for each in given)
    results = torch.ops.akscan.loop(given, _written(step), length, reverse, algorithm, saves)
    return results[: len(step[2]) + len(starts)]  # type: ignore[no-any-return]


def refuse_zeros(divisors_were_zero: Sequence[Array]) -> None:
    for flags in divisors_were_zero:
        if flags.is_cpu:  # On a GPU, PyTorch does not look.
            torch._assert_async(~flags.any(), "ZeroDivisionError")


def _chunk_length(kernel: Kernel) -> int:
    """0 if every state is kept."""
    state = math.prod(kernel.lanes) * sum(port.bytes for port in kernel.carry)
    read = sum(
        port.bytes * math.prod(kernel.lanes[k] for k in port.axes if k is not None)
        for port in kernel.inputs
        if port.time is not None
    )
    return max(_FEWEST_STEPS, _CHUNK_BYTES // state) if state > read else 0


def _chunks(kernel: Kernel, length: int, reverse: bool) -> list[tuple[int, int]]:
    """The first step and the length of each, in the order of the forward pass."""
    size = _chunk_length(kernel) or max(length, 1)
    chunks = [(first, min(size, length - first)) for first in range(0, max(length, 1), size)]
    return chunks[::-1] if reverse else chunks


def _narrowed(
    tensors: Sequence[Array], ports: Sequence[Port], chunk: tuple[int, int]
) -> list[Array]:
    return [x if p.time is None else x.narrow(p.time, *chunk) for x, p in zip(tensors, ports)]


def _joined(pieces: list[Sequence[Array]], axes: Sequence[Any], backwards: bool) -> list[Array]:
    parts = zip(*(pieces[::-1] if backwards else pieces))
    return [torch.cat(each, axis) if each[1:] else each[0] for axis, each in zip(axes, parts)]


def _loop(
    given: list[Array], step: str, length: int, reverse: bool, algorithm: Any, saves: bool
) -> Any:
    """Gives the outputs, the last carry, and if it `saves`, the states or each chunk's last."""
    kernel = kernels.forward(_parsed(step))
    count, ys = len(kernel.inputs), len(kernel.outputs)
    inputs, carry = given[:count], given[count:]
    if not (saves and _chunk_length(kernel)):
        kernel = kernels.forward(_parsed(step), True, saves)
        results = launch(kernel, inputs, carry, length, reverse, algorithm)
        return [*results[:ys], *results[len(kernel.outputs) :], *results[ys : len(kernel.outputs)]]
    pieces = []
    for chunk in _chunks(kernel, length, reverse):
        some = _narrowed(inputs, kernel.inputs, chunk)
        pieces.append(launch(kernel, some, carry, chunk[1], reverse, algorithm))
        carry = pieces[-1][ys:]
    return [
        *_joined(pieces, [port.time for port in kernel.outputs], reverse),
        *carry,
        *map(torch.stack, [*zip(*pieces)][ys:]),
    ]


def _fake_loop(
    given: list[Array], step: str, length: int, reverse: bool, algorithm: Any, saves: bool
) -> Any:
    kernel = kernels.forward(_parsed(step))
    shapes = [(port.shape_for(length), port.dtype) for port in [*kernel.outputs, *kernel.carry]]
    if saves and (size := _chunk_length(kernel)):
        count = torch.sym_max((length + size - 1) // size, 1)
        shapes += [((count, *port.shape), port.dtype) for port in kernel.carry]
    elif saves:
        states = kernels.forward(_parsed(step), False, True).outputs
        shapes += [(port.shape_for(length), port.dtype) for port in states]
    return [given[0].new_empty(shape, dtype=getattr(torch, dtype)) for shape, dtype in shapes]


def _loop_backward(
    given: list[Array],
    saved: Any,
    gradients: Any,
    wanted: Any,
    step: str,
    length: int,
    reverse: bool,
) -> Any:
    """Gives the gradients of what is `wanted` among the inputs and the first carry."""
    traced = _parsed(step)
    plain = kernels.forward(traced)
    count, ys, lanes = len(plain.inputs), len(plain.outputs), plain.lanes
    known = tuple(each is not None for each in gradients[:ys])
    kernel = kernels.backward(traced, tuple(wanted[:count]), known, given[0].is_cpu)

    def shared_out(gradient: Array, port: Port) -> Array:
        """Each lane that a result lacks has worked it out, and they add up what they make of this."""
        copies = math.prod(n for lane, n in enumerate(lanes) if lane not in port.axes)
        gradient = gradient.resolve_conj()
        return (
            gradient
            if copies == 1
            else gradient.to(torch.promote_types(gradient.dtype, torch.float32)) / copies
        )

    floats = [k for k, port in enumerate(plain.carry) if not inference.is_exact(port.dtype)]
    zero = given[0].new_zeros((), dtype=torch.float32)
    carry = [
        zero if (g := gradients[ys + k]) is None else shared_out(g, plain.carry[k]) for k in floats
    ]
    carry += [zero] * (len(kernel.carry) - len(floats))
    of_ys = [shared_out(g, port) for g, port in zip(gradients, plain.outputs) if g is not None]
    timed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is not None]
    of_xs, pieces = (
        [(plain.inputs[k], port.is_shared) for k, port in zip(timed, kernel.outputs)],
        [],
    )
    for number, chunk in reversed([*enumerate(_chunks(plain, length, reverse))]):
        inputs, states = _narrowed(given, plain.inputs, chunk), saved
        if _chunk_length(plain):
            starts = [each[number - 1] for each in saved] if number else given[count:]
            again = kernels.forward(traced, False, True)
            states = launch(again, inputs, starts, chunk[1], reverse, None)[: len(saved)]
        inputs += [*states, *_narrowed(of_ys, kernel.inputs[count + len(saved) :], chunk)]
        results = launch(kernel, inputs, carry, chunk[1], not reverse, None)
        # Parts of a gradient would outweigh the states, unless neighbours have added theirs up.
        pieces.append(
            [g if late else _gathered(g, port, lanes) for g, (port, late) in zip(results, of_xs)]
        )
        carry = results[len(timed) :]
    joined = _joined(pieces, [0 if late else port.time for port, late in of_xs], not reverse)
    found = [_gathered(g, port, lanes) if late else g for g, (port, late) in zip(joined, of_xs)]
    closed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is None]
    by_place = dict(zip(timed + [count + k for k in floats] + closed, [*found, *carry]))
    return [
        like(given[k], by_place[k]).contiguous() for k, is_wanted in enumerate(wanted) if is_wanted
    ]


def _gathered(gradient: Array, port: Port, lanes: Any) -> Array:
    """That of an input, from the kernel's: in which every lane has a part, if it lacks some."""
    if not lacks_lanes(port, lanes):
        return gradient
    inner = iter(range(1 + len(lanes), gradient.ndim))
    order = [next(inner) if lane is None else 1 + lane for lane in port.axes]
    order.insert(port.time or 0, 0)
    lacked = [axis for axis in range(gradient.ndim) if axis not in order]
    return gradient.sum(lacked, keepdim=True).permute(lacked + order)[(0,) * len(lacked)]


def _fake_backward(given: list[Array], saved: Any, gradients: Any, wanted: Any, *_: Any) -> Any:
    return [each.new_empty(each.shape) for each, is_wanted in zip(given, wanted) if is_wanted]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    given, *ctx.options, _, _ = inputs
    ctx.wanted, ctx.count = [each.requires_grad for each in given], len(_parsed(inputs[1])[3])
    ctx.save_for_backward(*given, *output[len(output) - ctx.count :])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, gradients: list[Array]) -> tuple[Any, ...]:
    if torch.is_grad_enabled():
        raise RuntimeError("a Python step or operator has no second derivative")
    tensors, count = [*ctx.saved_tensors], len(ctx.wanted)
    arguments = tensors[:count], tensors[count:], gradients, ctx.wanted, *ctx.options
    found = iter(torch.ops.akscan.loop_backward(*arguments))
    return [next(found) if is_wanted else None for is_wanted in ctx.wanted], *[None] * 5


_STEPS = "str step, SymInt length, bool reverse"
_BACKWARD = f"(Tensor[] given, Tensor[] saved, Tensor?[] gradients, bool[] wanted, {_STEPS})"
define(
    "loop", f"(Tensor[] given, {_STEPS}, str? algorithm, bool saves) -> Tensor[]", _loop, _fake_loop
)
define("loop_backward", _BACKWARD + " -> Tensor[]", _loop_backward, _fake_backward)
torch.library.register_autograd("akscan::loop", _backward, setup_context=_save)
