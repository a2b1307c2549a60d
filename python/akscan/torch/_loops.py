"""A traced loop on tensors, and the custom operators of its two passes."""

import ast
import functools
from collections.abc import Sequence
from itertools import compress
from typing import Any

import torch

from .._frameworks.torch import as_tensor, is_transformed
from .._traced import kernels
from .._traced.kernels import Step
from .._transforms import placed
from .._transforms.loops import Loop
from .._types import Array
from ._dispatch import SIDE, define, is_eager, operators, records
from ._operators import applied

_parsed = functools.lru_cache(256)(ast.literal_eval)


def is_watched(values: Sequence[Array]) -> bool:
    """Whether autograd or a tracer must see what is done with these."""
    tensors = [each for each in values if isinstance(each, torch.Tensor)]
    return not is_eager(tensors) or records(tensors) or any(map(is_transformed, tensors))


def run(step: Step, given: list[Array], divisions: int, *options: Any) -> Any:
    """As `launch` of the forward kernel. The last `divisions` carries tell of a zero divisor."""
    tensors = [each for each in given if isinstance(each, torch.Tensor)]
    leader = ([each for each in tensors if not each.is_cpu] or tensors)[0]
    given = [as_tensor(each, leader, leader.device) for each in given]
    given = [each if each.ndim else each.to(leader.device) for each in given]
    # A batch hides whether what is in it requires a gradient.
    is_hidden = not torch.compiler.is_dynamo_compiling() and any(map(is_transformed, given))
    saves = records(given) or is_hidden and torch.is_grad_enabled()
    results = applied(Loop(step, saves, *options), *given)[: len(step[2]) + len(step[3])]
    for flags in results[len(results) - divisions :] if leader.is_cpu else ():
        torch._assert_async(~flags.any(), "ZeroDivisionError")  # On a GPU, PyTorch does not look.
    return results


def _call(loop: Loop, *given: Array) -> Any:
    options = loop.saves, loop.length, loop.reverse, loop.algorithm
    return torch.ops.akscan.loop([*given], repr(loop.step), *options)


def _loop(given: list[Array], step: str, *options: Any) -> Any:
    return Loop(_parsed(step), *options).run(SIDE, *given)


def _fake_loop(given: list[Array], step: str, saves: bool, length: int, *rest: Any) -> Any:
    kernel = kernels.forward(_parsed(step))
    saved = kernels.forward(_parsed(step), False, saves).outputs
    if saves and (size := Loop(_parsed(step), saves, length, *rest).chunk_length):
        count = torch.sym_max((length + size - 1) // size, 1)
        saved = [port._replace(shape=(count, *port.shape)) for port in kernel.carry]
    ports = [*kernel.outputs, *kernel.carry, *saved]
    return [given[0].new_empty(p.shape_for(length), dtype=getattr(torch, p.dtype)) for p in ports]


def _loop_backward(given: list[Array], saved: Any, gradients: Any, wanted: Any, *rest: Any) -> Any:
    """Gives the gradients of what is `wanted` among the inputs and the first carry."""
    found = Loop(_parsed(rest[0]), True, *rest[1:]).backward(SIDE, wanted, given + saved, gradients)
    return [each.contiguous() for each in compress(found, wanted)]


def _fake_backward(given: list[Array], saved: Any, gradients: Any, wanted: Any, *_: Any) -> Any:
    return [each.new_empty(each.shape) for each in compress(given, wanted)]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    given, step, saves, length, reverse, algorithm = inputs
    if not saves:  # A program may be traced without gradients, and then run with them.
        output = torch.ops.akscan.loop(given, step, True, length, reverse, algorithm)
    ctx.options = [each.requires_grad for each in given], step, length, reverse
    ctx.save_for_backward(*given, *output[len(output) - len(_parsed(step)[3]) :])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, gradients: list[Array]) -> tuple[Any, ...]:
    if torch.is_grad_enabled():
        raise RuntimeError("a Python step or operator has no second derivative")
    tensors, wanted = [*ctx.saved_tensors], ctx.options[0]
    given, saved = tensors[: len(wanted)], tensors[len(wanted) :]
    found = torch.ops.akscan.loop_backward(given, saved, gradients, *ctx.options)
    return placed(found, wanted), *[None] * 5


_FORWARD = "Tensor[] given, str step, bool saves, SymInt length, bool reverse, str? algorithm"
_BACKWARD = "Tensor[] given, Tensor[] saved, Tensor?[] gradients, bool[] wanted, str step"
_BACKWARD += ", SymInt length, bool reverse"
define("loop", f"({_FORWARD}) -> Tensor[]", _loop, _fake_loop)
define("loop_backward", f"({_BACKWARD}) -> Tensor[]", _loop_backward, _fake_backward)
torch.library.register_autograd("akscan::loop", _backward, setup_context=_save)
operators[Loop] = _call
