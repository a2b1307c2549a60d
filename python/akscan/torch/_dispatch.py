"""Registers custom operators, and calls them: directly, unless a call is traced or transformed.

The way through PyTorch's dispatcher and back into Python costs several times what a small scan does.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch

from .._frameworks.torch import is_plain, is_watched
from .._types import Array

Kernel = Callable[..., Array]

_kernels: dict[str, Kernel] = {}

#: Each takes an operator's ordinary inputs, and last a list of its output. It gives that output,
#: with its place in autograd's graph.
recorders: dict[str, Kernel] = {}


def define(name: str, schema: str, run: Kernel, fake: Kernel) -> None:
    qualified = f"akscan::{name}"
    torch.library.define(qualified, schema, tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(qualified, "default", run)
    torch.library.register_fake(qualified, fake)


def register(name: str, schema: str, run: Kernel, fake: Kernel, save: Kernel, back: Kernel) -> None:
    """`save` and `back` are autograd's `setup_context` and `backward`."""
    define(name, schema, run, fake)
    torch.library.register_autograd(f"akscan::{name}", back, setup_context=save)

    def forward(ctx: Any, *inputs: Any) -> Array:
        (output,) = inputs[-1]
        save(ctx, inputs[:-1], output)
        return output

    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        return *back(ctx, gradient), None

    passes = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(f"Akscan{name.title()}", (torch.autograd.Function,), passes)
    # Function.apply spends longer on torch.func than a small scan takes, and here there is none.
    base: Any = super(torch.autograd.Function, function)
    _kernels[name], recorders[name] = run, base.apply


def call(name: str, *inputs: Any) -> Array:
    """Does what `torch.ops.akscan.<name>` does."""
    tensors = [value for value in inputs if isinstance(value, torch.Tensor)]
    if not is_eager(tensors):
        return getattr(torch.ops.akscan, name)(*inputs)
    if not (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)):
        return _kernels[name](*inputs)
    with torch.no_grad():
        output = _kernels[name](*inputs)
    return recorders[name](*inputs, [output])


def is_eager(tensors: Iterable[Array]) -> bool:
    """Whether these hold plain values, and nothing traces or transforms what is done to them."""
    return not (torch.compiler.is_compiling() or is_watched()) and all(map(is_plain, tensors))
