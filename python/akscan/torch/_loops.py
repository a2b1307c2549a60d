"""A traced loop as a PyTorch operator, whose backward pass is its derivative run the other way.

That needs the carry from before each step. One that is larger than a step's inputs is kept only
for each chunk of steps, and the rest are worked out again, a chunk at a time.
"""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import torch

from .._traced import inference, kernels
from .._traced.kernels import Kernel, Port, Step
from .._traced.launch import launch
from .._types import Array
from ._dispatch import define, is_eager
from ._operators import as_tensor
from ._walk import like

#: A chunk's states should fit the caches, but each chunk also costs some calls.
_CHUNK_BYTES, _FEWEST_STEPS = 2 << 20, 32

_parsed = functools.lru_cache(256)(ast.literal_eval)
_written = inference.remembered(repr)


def is_watched(values: Sequence[Array]) -> bool:
    """Whether autograd or a tracer must see what is done with these."""
    tensors = [each for each in values if isinstance(each, torch.Tensor)]
    return not is_eager(tensors) or _records(tensors)


def _records(tensors: Sequence[Array]) -> bool:
    return bool(torch.is_grad_enabled() and any(each.requires_grad for each in tensors))


def run(step: Step, inputs: list[Array], starts: list[Array], divisions: int, *options: Any) -> Any:
    """As `launch` of the forward kernel. The last `divisions` carries tell of a zero divisor."""
    tensors = [each for each in inputs + starts if isinstance(each, torch.Tensor)]
    leader = ([each for each in tensors if not each.is_cpu] or tensors)[0]
    given = [as_tensor(each, leader) for each in inputs + starts]
    given = [each if each.ndim else each.to(leader.device) for each in given]
    if is_watched(given):
        results = torch.ops.akscan.loop(given, _written(step), _records(given), *options)
        results = results[: len(step[2]) + len(starts)]
    else:
        results = launch(
            kernels.forward(step), given[: len(inputs)], given[len(inputs) :], *options
        )
    for flags in results[len(results) - divisions :] if leader.is_cpu else ():
        torch._assert_async(~flags.any(), "ZeroDivisionError")  # On a GPU, PyTorch does not look.
    return results


def _chunk_length(kernel: Kernel) -> int:
    """0 if every state is kept."""
    state = math.prod(kernel.lanes) * sum(port.bytes for port in kernel.carry)
    timed = [port for port in kernel.inputs if port.time is not None]
    read = sum(p.bytes * math.prod(p.shape) // math.prod(p.inner[:-1]) for p in timed)
    return max(_FEWEST_STEPS, _CHUNK_BYTES // state) if state > read else 0


def _chunks(kernel: Kernel, length: int, reverse: bool) -> list[tuple[int, int]]:
    """The first step and the length of each, in the order of the forward pass."""
    size = _chunk_length(kernel) or max(length, 1)
    chunks = [(first, min(size, length - first)) for first in range(0, max(length, 1), size)]
    return chunks[::-1] if reverse else chunks


def _narrowed(tensors: Any, ports: Sequence[Port], chunk: tuple[int, int]) -> list[Array]:
    return [x if p.time is None else x.narrow(p.time, *chunk) for x, p in zip(tensors, ports)]


def _joined(pieces: list[Any], axes: Sequence[Any], backwards: bool) -> list[Array]:
    parts = zip(*(pieces[::-1] if backwards else pieces))
    return [torch.cat(each, axis) if each[1:] else each[0] for axis, each in zip(axes, parts)]


def _loop(
    given: list[Array], step: str, saves: bool, length: int, reverse: bool, *more: Any
) -> Any:
    """Gives the outputs, the last carry, and if it `saves`, the states or each chunk's last."""
    kernel, pieces = kernels.forward(_parsed(step)), []
    count, ys = len(kernel.inputs), len(kernel.outputs)
    inputs, carry = given[:count], given[count:]
    if not (saves and _chunk_length(kernel)):
        kernel = kernels.forward(_parsed(step), True, saves)
        results = launch(kernel, inputs, carry, length, reverse, *more)
        return [*results[:ys], *results[len(kernel.outputs) :], *results[ys : len(kernel.outputs)]]
    for chunk in _chunks(kernel, length, reverse):
        some = _narrowed(inputs, kernel.inputs, chunk)
        pieces.append(launch(kernel, some, carry, chunk[1], reverse, *more))
        carry = pieces[-1][ys:]
    outputs = _joined(pieces, [port.time for port in kernel.outputs], reverse)
    return [*outputs, *carry, *map(torch.stack, [*zip(*pieces)][ys:])]


def _fake_loop(given: list[Array], step: str, saves: bool, length: int, *_: Any) -> Any:
    kernel = kernels.forward(_parsed(step))
    saved = kernels.forward(_parsed(step), False, saves).outputs
    if saves and (size := _chunk_length(kernel)):
        count = torch.sym_max((length + size - 1) // size, 1)
        saved = [port._replace(shape=(count, *port.shape)) for port in kernel.carry]
    ports = [*kernel.outputs, *kernel.carry, *saved]
    return [given[0].new_empty(p.shape_for(length), dtype=getattr(torch, p.dtype)) for p in ports]


def _loop_backward(given: list[Array], saved: Any, gradients: Any, wanted: Any, *rest: Any) -> Any:
    """Gives the gradients of what is `wanted` among the inputs and the first carry."""
    step, length, reverse = _parsed(rest[0]), *rest[1:]
    plain, again = kernels.forward(step), kernels.forward(step, False, True)
    count, ys, lanes = len(plain.inputs), len(plain.outputs), plain.lanes
    known = tuple(each is not None for each in gradients[: ys + len(saved)])
    kernel = kernels.backward(step, tuple(wanted[:count]), known, given[0].is_cpu)
    timed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is not None]
    closed = [k for k, port in enumerate(plain.inputs) if wanted[k] and port.time is None]
    floats = [k for k, port in enumerate(plain.carry) if not inference.is_exact(port.dtype)]

    zero, ends = given[0].new_zeros((), dtype=torch.float32), [*plain.outputs, *plain.carry]
    seeds = [zero if g is None else _shared_out(g, p, lanes) for g, p in zip(gradients, ends)]
    carry, pieces = [seeds[ys + k] for k in floats] + [zero] * len(closed), []
    # Parts of a gradient would outweigh the states, unless neighbours have added theirs up.
    xs = [(plain.inputs[k], port.is_shared) for k, port in zip(timed, kernel.outputs)]
    for number, chunk in reversed([*enumerate(_chunks(plain, length, reverse))]):
        inputs, states = _narrowed(given, plain.inputs, chunk), saved
        if _chunk_length(plain):
            starts = [each[number - 1] for each in saved] if number else given[count:]
            states = launch(again, inputs, starts, chunk[1], reverse, None)[: len(saved)]
        inputs += [
            *states,
            *_narrowed(compress(seeds, known[:ys]), kernel.inputs[len(given) :], chunk),
        ]
        results = launch(kernel, inputs, carry, chunk[1], not reverse, None)
        pieces.append([g if late else _gathered(g, p, lanes) for g, (p, late) in zip(results, xs)])
        carry = results[len(timed) :]
    joined = _joined(pieces, [0 if late else port.time for port, late in xs], not reverse)
    of_xs = [_gathered(g, port, lanes) if late else g for g, (port, late) in zip(joined, xs)]
    found = dict(zip(timed + [count + k for k in floats] + closed, [*of_xs, *carry]))
    return [like(given[k], found[k]).contiguous() for k in compress(range(len(given)), wanted)]


def _shared_out(gradient: Array, port: Port, lanes: Any) -> Array:
    """Each lane that a result lacks has worked it out, and they add up what they make of this."""
    copies = math.prod(lanes[lane] for lane in port.lacked(lanes))
    wide = torch.promote_types(gradient.dtype, torch.float32)
    return gradient if copies == 1 else gradient.to(wide) / copies


def _gathered(gradient: Array, port: Port, lanes: Any) -> Array:
    """That of an input, from the kernel's: in which every lane has a part, if it lacks some."""
    if not (lacked := [1 + lane for lane in port.lacked(lanes)]):
        return gradient
    inner = iter(range(1 + len(lanes), gradient.ndim))
    order = [next(inner) if lane is None else 1 + lane for lane in port.axes]
    order.insert(port.time or 0, 0)
    return gradient.sum(lacked, keepdim=True).permute(lacked + order)[(0,) * len(lacked)]


def _fake_backward(given: list[Array], saved: Any, gradients: Any, wanted: Any, *_: Any) -> Any:
    return [each.new_empty(each.shape) for each in compress(given, wanted)]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    given, step, _, length, reverse, _ = inputs
    ctx.options = [each.requires_grad for each in given], step, length, reverse
    ctx.save_for_backward(*given, *output[len(output) - len(_parsed(step)[3]) :])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, gradients: list[Array]) -> tuple[Any, ...]:
    if torch.is_grad_enabled():
        raise RuntimeError("a Python step or operator has no second derivative")
    tensors, wanted = [*ctx.saved_tensors], ctx.options[0]
    given, saved = tensors[: len(wanted)], tensors[len(wanted) :]
    found = iter(torch.ops.akscan.loop_backward(given, saved, gradients, *ctx.options))
    return [next(found) if is_wanted else None for is_wanted in wanted], *[None] * 5


_FORWARD = "Tensor[] given, str step, bool saves, SymInt length, bool reverse, str? algorithm"
_BACKWARD = "Tensor[] given, Tensor[] saved, Tensor?[] gradients, bool[] wanted, str step"
_BACKWARD += ", SymInt length, bool reverse"
define("loop", f"({_FORWARD}) -> Tensor[]", _loop, _fake_loop)
define("loop_backward", f"({_BACKWARD}) -> Tensor[]", _loop_backward, _fake_backward)
torch.library.register_autograd("akscan::loop", _backward, setup_context=_save)
