"""Registers custom operators, and calls them: directly, unless a call is traced or transformed.

The way through PyTorch's dispatcher and back into Python costs several times what a small scan does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import torch

from .._types import Array


class Backward(Protocol):
    def save(self, ctx: Any, inputs: tuple[Any, ...], output: Array) -> None: ...
    def apply(self, ctx: Any, gradient: Array) -> tuple[Array, ...]: ...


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


def register(name: str, schema: str, run: Kernel, fake: Kernel, backward: Backward) -> None:
    define(name, schema, run, fake)
    torch.library.register_autograd(f"akscan::{name}", backward.apply, setup_context=backward.save)

    def forward(ctx: Any, *inputs: Any) -> Array:
        (output,) = inputs[-1]
        backward.save(ctx, inputs[:-1], output)
        return output

    def back(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        return *backward.apply(ctx, gradient), None

    passes = {"forward": staticmethod(forward), "backward": staticmethod(back)}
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


def _ordinary_keys() -> int:
    """The dispatch keys that leave a call to autograd and our kernel, as bits."""
    names = [kind + place for kind in ("", "Autograd", "Autocast") for place in ("CPU", "CUDA")]
    bits = 0
    for name in [*names, "ADInplaceOrView", "BackendSelect"]:
        bits |= torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, name)).raw_repr()
    return bits


try:
    _ORDINARY_KEYS = _ordinary_keys()
    _keys_of, _keys_of_thread = torch._C._dispatch_keys, torch._C._dispatch_tls_local_include_set
except AttributeError:  # These are not public. Without them, every call is dispatched.
    _ORDINARY_KEYS = 0


def is_eager(tensors: Iterable[Array]) -> bool:
    """Whether these hold plain values, and nothing traces or transforms what is done to them."""
    if torch.compiler.is_compiling() or not _ORDINARY_KEYS:
        return False
    keys = _keys_of_thread().raw_repr()
    for tensor in tensors:
        if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
            return False
        keys |= _keys_of(tensor).raw_repr()
    return not keys & ~_ORDINARY_KEYS
