"""Takes an operation to autograd and `torch.func`, to its custom operator, or straight to its kernel.

The way through PyTorch's dispatcher and back into Python costs several times what a small scan does.
"""

import functools
from collections.abc import Iterable
from itertools import compress
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.autograd.forward_ad import unpack_dual

from .._frameworks.torch import is_plain, is_transformed, is_watched
from .._replay import Function
from .._transforms import Arrays, Flags, Operation, Side, batch
from .._transforms.loops import Loop
from .._transforms.scans import Sweep, has_compiler
from .._types import Array

#: On the CPU, a backward pass over fewer elements is not worth waiting for the compiler.
_FEWEST_FUSED = 1 << 16

#: For each kind of operation that has a custom operator, what calls that.
operators: dict[type, Function] = {}


def apply(operation: Any, *arrays: Array) -> Any:
    tensors = [each for each in arrays if each is not None]
    if any(map(is_transformed, tensors)):
        function = _Composed if isinstance(operation, Loop) else _Transformed
        return function.apply(operation, *arrays)
    is_seen, is_recorded, first = not is_eager(tensors), records(tensors), arrays[0]
    # Array code has derivatives already, and only it takes the batches of `is_grads_batched`.
    is_sweep = isinstance(operation, Sweep) and type(first) is torch.Tensor
    if is_sweep and (is_recorded or is_seen and not is_plain(first)):
        return operation.formula(SIDE, *arrays, may_look=first.is_cpu and not is_seen)
    if is_seen and type(operation) in operators:
        return operators[type(operation)](operation, *arrays)
    if not is_recorded:
        return run(operation, *arrays)
    with torch.no_grad():
        results = run(operation, *arrays)
    return record((operation, results), *arrays)


def run(operation: Any, *arrays: Array) -> Any:
    is_sweep = isinstance(operation, Sweep) and arrays[0].is_cpu
    if not is_sweep or arrays[0].numel() >= _FEWEST_FUSED and has_compiler():
        return operation.run(SIDE, *arrays)
    # On few elements, NumPy takes a fraction of PyTorch's time.
    wide = [x.float() if x is not None and x.dtype is torch.bfloat16 else x for x in arrays]
    given = [x if x is None else x.numpy(force=True) for x in wide]
    with np.errstate(all="ignore"):
        found = operation.formula(_NUMPY, *given, may_look=True)
    pairs = zip(found, filter(None, operation.dtypes))
    return [torch.from_numpy(x).to(getattr(torch, name)).contiguous() for x, name in pairs]


def is_eager(tensors: Iterable[Array]) -> bool:
    """Whether these hold plain values, and nothing traces or transforms what is done to them."""
    return not (torch.compiler.is_compiling() or is_watched()) and all(map(is_plain, tensors))


def records(tensors: Iterable[Array]) -> bool:
    return bool(torch.is_grad_enabled() and any(each.requires_grad for each in tensors))


def _like(operand: Array, gradient: Array) -> Array:
    if gradient.is_complex() and not operand.dtype.is_complex:
        gradient = gradient.real
    return gradient.sum_to_size(operand.shape).to(operand.device, operand.dtype)


SIDE = Side(
    xp=torch,
    apply=apply,
    cast=torch.Tensor.to,
    move_axes=torch.movedim,
    detach=torch.Tensor.detach,
    like=_like,
    device_of=lambda x: x.device,
    is_cpu=lambda x: x.is_cpu,
    vjp=torch.func.vjp,
    for_each=lambda function, count: [*map(torch.stack, zip(*map(function, range(count))))],
)
#: What some version of NumPy lacks, or is slow at.
_IN_NUMPY = {"bool": np.bool_, "bfloat16": np.float32, "arange": lambda n, device: np.arange(n)}
_IN_NUMPY["roll"] = lambda x, by, axis: x.take(np.arange(x.shape[axis]) - by, axis, mode="wrap")
_NUMPY = SIDE._replace(
    xp=SimpleNamespace(**vars(np) | _IN_NUMPY),
    apply=lambda scan, *arrays: scan.run(SIDE, *arrays),
    cast=np.asarray,
    device_of=lambda x: None,
)


# ---- Autograd


def _outline(x: Array) -> Any:
    """All that is kept of a tensor whose values no gradient needs."""
    return SimpleNamespace(shape=x.shape, dtype=x.dtype, device=x.device)


def save(ctx: Any, operation: Operation, wanted: Flags, kept: Arrays) -> Arrays:
    needs = operation.needs(wanted) or [True] * len(kept)
    ctx.outlines = [None if n else _outline(x) for x, n in zip(kept, needs)]
    ctx.operation, saved = operation, [x if n else None for x, n in zip(kept, needs)]
    ctx.save_for_backward(*saved)
    ctx.set_materialize_grads(False)
    return saved


def backward(ctx: Any, wanted: Flags, gradients: Arrays, saved: Arrays = ()) -> Any:
    if all(each is None for each in gradients):
        return [None] * len(wanted)
    kept = [outline or x for x, outline in zip(saved or ctx.saved_tensors, ctx.outlines)]
    return ctx.operation.backward(SIDE, wanted, kept, gradients)


class _Transformed(torch.autograd.Function):
    """For `torch.func` and forward mode."""

    @staticmethod
    def forward(operation: Operation, *arrays: Array) -> Any:
        return tuple(apply(operation, *arrays))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, outputs: Any) -> None:
        operation, *arrays = inputs
        ctx.save_for_forward(*save(ctx, operation, [True] * len(arrays), (*arrays, *outputs)))
        ctx.results = [*map(_outline, outputs)]

    @staticmethod
    def backward(ctx: Any, *gradients: Array) -> Any:
        return None, *backward(ctx, ctx.needs_input_grad[1:], gradients)

    @staticmethod
    def vmap(info: Any, axes: Any, operation: Operation, *arrays: Array) -> Any:
        return tuple(batch(SIDE, operation, info.batch_size, arrays, axes[1:])), 0

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Array) -> Any:
        """The backward pass is linear in its gradients, so its own backward pass is the tangent."""
        if isinstance(ctx.operation, Loop):
            raise NotImplementedError("a Python step or operator has no forward-mode derivative")
        wanted, is_recording = [each is not None for each in tangents], torch.is_grad_enabled()
        ones = [torch.ones(y.shape, dtype=y.dtype, device=y.device) for y in ctx.results]
        # PyTorch has turned forward mode off, so that an outer `jvp` would get zeros.
        with torch.inference_mode(False), torch.set_grad_enabled(is_recording):
            saved = [x if x is None else unpack_dual(x, level=0)[0] for x in ctx.saved_tensors]
            pull = functools.partial(backward, ctx, wanted, saved=saved)
            push = torch.func.vjp(lambda *gradients: [*compress(pull(gradients), wanted)], *ones)[1]
            return push([*compress(tangents, wanted)])


class _Composed(_Transformed):
    """For an operation that is batched as its parts are."""

    generate_vmap_rule, vmap = True, staticmethod(torch.autograd.Function.vmap)
    forward = staticmethod(lambda operation, *arrays: tuple(operation.run(SIDE, *arrays)))


class Akscan(torch.autograd.Function):
    """Gives an operation's results, which are there already, their place in autograd's graph."""

    @staticmethod
    def forward(ctx: Any, done: tuple[Operation, Arrays], *arrays: Array) -> Any:
        save(ctx, done[0], ctx.needs_input_grad[1:], (*arrays, *done[1]))
        return tuple(done[1])

    backward = staticmethod(_Transformed.backward)


# Function.apply spends longer on torch.func than a small scan takes, and here there is none.
record: Function = super(torch.autograd.Function, Akscan).apply
