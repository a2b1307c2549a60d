"""PyTorch's tensors: on the CPU, or on CUDA's current stream with PyTorch's allocator."""

from __future__ import annotations

from typing import Any

import torch

from .. import _core, _types
from .._types import Array, DType, Type
from .._view import Shape, View, dense_view
from .base import LEGACY_STREAM, Framework, cuda_device

_DTYPES = {name: getattr(torch, name) for name in _types.BY_NAME}
_TYPES = {dtype: _types.BY_NAME[name] for name, dtype in _DTYPES.items()}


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
    tensor = torch.empty(shape, dtype=dtype, device=device)
    if tensor.is_cpu:
        _core.prefer_huge_pages(tensor.data_ptr(), tensor.nbytes)
    return tensor


def refuse_tangent(tensor: Array) -> None:
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise NotImplementedError("akscan has no forward-mode derivatives")


class Torch(Framework):
    def __init__(self, tensor: Array) -> None:
        self.place = tensor.device
        if tensor.is_cpu:
            return
        if not tensor.is_cuda or torch.version.hip:
            place = "ROCm" if tensor.is_cuda else self.place.type
            raise TypeError(f"akscan takes tensors on cpu or cuda, not on {place}")
        self.device = cuda_device(self.place.index)
        self.queue = torch.cuda.current_stream(self.place).cuda_stream or LEGACY_STREAM

    def view(self, array: Array, name: str) -> View:
        if array.requires_grad and torch.is_grad_enabled():
            raise RuntimeError(
                f"{name} requires a gradient, which this call does not have; "
                "detach it, or use torch.no_grad()"
            )
        refuse_tangent(array)
        if array.layout != torch.strided or array.is_nested:
            layout = "nested" if array.is_nested else array.layout
            raise TypeError(f"{name} is a {layout} tensor; give a dense one")
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {type(array).__name__}; give a plain tensor")
        element = type_of(array.dtype)
        if array.is_conj() or array.is_neg() or array.data_ptr() % element.layout.alignment:
            array = array.clone()
        return self._view(array, element)

    def _view(self, tensor: Array, type: Type) -> View:
        size = type.layout.itemsize
        strides = tuple([size * stride for stride in tensor.stride()])
        return View(tensor, self.device, tensor.data_ptr(), type, tuple(tensor.shape), strides)

    def writable_view(self, out: Array) -> View:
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
