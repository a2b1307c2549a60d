"""PyTorch's tensors: on the CPU, or on CUDA's current stream with PyTorch's allocator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from .. import _core, _types
from .._types import Array, DType, Type
from .._view import Shape, View, dense_view
from .base import LEGACY_STREAM, Framework, cuda_device

_DTYPES = {name: getattr(torch, name) for name in _types.BY_NAME}
_TYPES = {dtype: _types.BY_NAME[name] for name, dtype in _DTYPES.items()}

SUM_TYPES = dict.fromkeys((_core.U8, _core.U16, _core.U32, _core.U64), _types.INT64)
_AUTOCAST_SUM_TYPES = SUM_TYPES | dict.fromkeys((_core.F16, _core.BF16), _types.FLOAT32)

#: Where the dispatch modes are from that are known to replay nothing without our call.
_ONLOOKERS = ("torch.utils.checkpoint", "torch.utils.flop_counter")
_PRE_DISPATCH = torch._C.DispatchKey.PreDispatch
_WHAT_TRACES = "only the cumulative functions and recurrence are PyTorch operators, without out"


def type_of(dtype: DType) -> Type:
    if isinstance(dtype, torch.dtype):
        return _TYPES.get(dtype) or _types.named(str(dtype).removeprefix("torch."))
    return Framework.type_of(dtype)


def dtype_of(type: Type) -> DType:
    if type.name not in _DTYPES:
        raise TypeError(
            f"a tensor cannot hold {type.name}; give a dtype, and a store that makes it"
        )
    return _DTYPES[type.name]


def new_tensor(shape: Shape, dtype: DType, device: Any) -> Array:
    with torch._C.DisableTorchFunction():  # A mode could give other memory than is asked for.
        tensor = torch.empty(shape, dtype=dtype, device=device)
    _refuse_transformed(tensor, "the result")
    if tensor.is_cpu:
        _core.prefer_huge_pages(tensor.data_ptr(), tensor.nbytes)
    return tensor


def refuse_tangent(tensor: Array) -> None:
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise NotImplementedError("akscan has no forward-mode derivatives")


def autocasts_sums(device: Any) -> bool:
    return bool(torch.is_autocast_enabled("cuda") and device.type == "cuda")


def _refuse_tracing() -> None:
    """A tracer sees the result allocated but not written, and would replay just that."""
    if torch._C._is_tracing():
        tracer = "torch.jit.trace"
    elif torch._C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        tracer = "torch.export or make_fx"
    elif not torch._C._len_torch_dispatch_stack():
        return
    else:
        modes = (type(mode) for mode in _get_current_dispatch_mode_stack())
        tracer = next((mode.__name__ for mode in modes if mode.__module__ not in _ONLOOKERS), "")
    if tracer:
        raise RuntimeError(f"this call cannot be traced by {tracer}; {_WHAT_TRACES}")


def _refuse_transformed(tensor: Array, name: str) -> None:
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        raise RuntimeError(f"{name} is under a torch.func transform; {_WHAT_TRACES}")


class Torch(Framework):
    keeps_rank_0 = True

    def __init__(self, tensor: Array) -> None:
        self.place = tensor.device
        if tensor.is_cpu:
            return
        if not tensor.is_cuda or torch.version.hip:
            place = "ROCm" if tensor.is_cuda else self.place.type
            raise TypeError(f"akscan takes tensors on cpu or cuda, not on {place}")
        self.device = cuda_device(self.place.index)
        self.queue = torch.cuda.current_stream(self.place).cuda_stream or LEGACY_STREAM

    @property
    def sum_types(self) -> Mapping[int, Type]:
        return _AUTOCAST_SUM_TYPES if autocasts_sums(self.place) else SUM_TYPES

    def refuse_derivative(self, array: Array, name: str) -> None:
        if array.requires_grad and torch.is_grad_enabled():
            raise RuntimeError(
                f"{name} requires a gradient, which this call does not have; "
                "detach it, or use torch.no_grad()"
            )
        refuse_tangent(array)

    def view(self, array: Array, name: str) -> View:
        _refuse_tracing()
        _refuse_transformed(array, name)
        if array.layout != torch.strided or array.is_nested:
            layout = "nested" if array.is_nested else array.layout
            raise TypeError(f"{name} is a {layout} tensor; give a dense one")
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {type(array).__name__}; give a plain tensor")
        element = type_of(array.dtype)
        is_lazy = array.is_conj() or array.is_neg() or array._is_zerotensor()
        if is_lazy or array.data_ptr() % element.layout.alignment:
            array = array.clone()
        return self._view(array, element)

    def _view(self, tensor: Array, type: Type) -> View:
        size = type.layout.itemsize
        strides = tuple([size * stride for stride in tensor.stride()])
        return View(tensor, self.device, tensor.data_ptr(), type, tuple(tensor.shape), strides)

    def writable_view(self, out: Array) -> View:
        self.refuse_derivative(out, "out")
        return self.view(out, "out")

    def write_back(self, out: Array, view: View) -> None:
        if view.owner is out:
            # A backward pass that saved this tensor must learn that it has changed.
            torch.autograd.graph.increment_version(out)
        else:
            out.copy_(view.owner)

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        return self._view(new_tensor(shape, dtype_of(type), self.place), type)

    def upload(self, view: View) -> View:
        if view.device is self.device:
            return view
        raw = torch.from_numpy(view.owner.flatten().view("uint8")).to(self.place)
        return dense_view(raw, self.device, raw.data_ptr(), view.type, view.shape)

    def shortened(self, vector: View, length: int) -> View:
        start = vector.owner[:length]
        return self._view(start if 2 * length >= vector.shape[0] else start.clone(), vector.type)

    type_of = staticmethod(type_of)
