"""PyTorch's tensors: on the CPU, or on CUDA's current stream with PyTorch's allocator."""

from typing import Any

import torch
from torch import _C
from torch.autograd import forward_ad
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from .. import _core, _types
from .._recipe import Extent, Slot, Steps
from .._types import SIGNED_SUMS, Array, DType, Kind, Type
from .._view import Refusal, Shape, View, dense_strides
from .base import (
    LEGACY_STREAM,
    PLAIN,
    Framework,
    Operand,
    Traits,
    cuda_device,
    is_worth_copying,
    readers,
)
from .numpy import as_array

_DTYPES = {name: getattr(torch, name) for name in _types.BY_NAME}
_TYPES = {dtype: _types.BY_NAME[name] for name, dtype in _DTYPES.items()}

_AUTOCAST_SUM_TYPES = SIGNED_SUMS | dict.fromkeys((_core.F16, _core.BF16), _types.FLOAT32)

#: Where the dispatch modes are from that are known to replay nothing without our call.
_ONLOOKERS = ("torch.utils.checkpoint", "torch.utils.flop_counter")
_PRE_DISPATCH = _C.DispatchKey.PreDispatch
_WHAT_TRACES = "only the cumulative functions and recurrence are PyTorch operators, without out"
_TRANSFORMED = f"{{}} is under a torch.func transform; {_WHAT_TRACES}"
_NO_TANGENT = NotImplementedError, "{} has a tangent, but this call has no forward-mode derivative"
_NO_GRADIENT = (
    RuntimeError,
    "{} requires a gradient, which this call does not have; detach it, or use torch.no_grad()",
)
_RECORDED = Traits(derivative=_NO_GRADIENT)
CPU = torch.device("cpu")
_guards: Any = _C._dynamo.guards
_empty_on_cpu = _guards._empty_strided_cpu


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


def has_tangent(tensor: Array) -> bool:
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


def is_transformed(tensor: Array) -> bool:
    """Whether it has a tangent, or is under `torch.func`'s `grad`, `jvp` or `vmap`."""
    return not torch._is_functional_tensor(tensor) if _is_wrapped(tensor) else has_tangent(tensor)


def _is_wrapped(tensor: Array) -> bool:
    return torch.func.debug_unwrap(tensor, recurse=False) is not tensor


def as_tensor(value: Array, leader: Array, device: Any = CPU) -> Array:
    """Numbers go to that `device`, and lose no bits."""
    if isinstance(value, (float, int, complex)):
        whole = torch.int64 if value.real < 2**63 else torch.uint64
        inexact = torch.float64 if isinstance(value, float) else torch.complex128
        dtype = whole if isinstance(value, int) else inexact
        return torch.scalar_tensor(value, dtype=dtype, device=device)
    if isinstance(value, torch.Tensor):
        return value
    if torch.compiler.is_compiling():
        return torch.as_tensor(value, device=leader.device)
    array = as_array(value, "an argument")  # Dates may be keys.
    array = array.astype("int64" if array.dtype.kind in "mM" else _types.of(array.dtype).layout)
    return torch.from_numpy(array).to(leader.device if array.ndim else device)


# ---- Reading a tensor


def is_watched() -> bool:
    """Whether anything traces or transforms what this thread does with tensors."""
    return bool(
        _C._len_torch_dispatch_stack()
        or torch.jit.is_tracing()
        or _C._are_functorch_transforms_active()
        or _C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH)
    )


def is_plain(tensor: Array) -> bool:
    """Whether kernels can read its values where they lie."""
    if type(tensor) not in readers or torch._is_functional_tensor(tensor):
        return False
    is_dense = _C._has_storage(tensor) and not (tensor.is_nested or tensor.is_meta)
    return is_dense and not (tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor())


def _read_ordinary(tensor: Array, name: str, is_first: bool) -> tuple[Any, ...]:
    """Nearly every tensor comes this way, so it asks as little as will do.

    One tensor that tells of a tracer is enough to refuse the call, or to take it to an operator.
    """
    if is_first and is_watched():
        return read(tensor, name)
    if forward_ad._current_level >= 0 or tensor.is_neg() or tensor.is_conj():
        return read(tensor, name)
    try:
        address, shape, strides = tensor.data_ptr(), tensor.shape, tensor.stride()
    except RuntimeError:  # It is sparse, nested or a wrapper.
        address = 0
    if not address:
        return read(tensor, name)
    traits = _RECORDED if tensor.requires_grad and torch.is_grad_enabled() else PLAIN
    dtype, size = tensor.dtype, tensor.itemsize
    kind = Torch, None if tensor.is_cpu else _place_of(tensor), dtype, traits
    return tensor, address, kind, shape, strides, size, size


readers[torch.Tensor] = readers[torch.nn.Parameter] = _read_ordinary


def read(tensor: Array, name: str) -> tuple[Any, ...]:
    if refusal := _refusal_of(tensor):
        traits = Traits(refusal, is_unusual=True, is_transformed=is_transformed(tensor))
        return tensor, 0, (Torch, None, None, traits), (), (), 0, 1
    derivative = _NO_TANGENT if has_tangent(tensor) else None
    traits = Traits(
        derivative=_NO_GRADIENT if tensor.requires_grad and torch.is_grad_enabled() else derivative,
        is_unusual=True,
        has_memory=not (tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor()),
    )
    return _record(tensor, (Torch, _place_of(tensor), tensor.dtype, traits))


def _record(tensor: Array, kind: object) -> tuple[Any, ...]:
    size = tensor.itemsize
    return tensor, tensor.data_ptr(), kind, tensor.shape, tensor.stride(), size, size


def _place_of(tensor: Array) -> tuple[Any, bool] | None:
    return None if tensor.is_cpu else (tensor.device, torch.is_autocast_enabled("cuda"))


def _refusal_of(tensor: Array) -> Refusal | None:
    if tracer := _tracer():
        return RuntimeError, f"this call cannot be traced by {tracer}; {_WHAT_TRACES}"
    if _is_wrapped(tensor):
        return RuntimeError, _TRANSFORMED
    if tensor.layout != torch.strided or tensor.is_nested:
        layout = "nested" if tensor.is_nested else tensor.layout
        return TypeError, f"{{}} is a {layout} tensor; give a dense one"
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return TypeError, f"{{}} is a {type(tensor).__name__}; give a plain tensor"
    if not _C._has_storage(tensor):
        return RuntimeError, _TRANSFORMED
    return None if tensor.is_cpu else _refusal_of_device(tensor.device)


def _refusal_of_device(device: Any) -> Refusal | None:
    if device.type == "cuda" and not torch.version.hip:
        return None
    place = "ROCm" if device.type == "cuda" else device.type
    return TypeError, f"akscan takes tensors on cpu or cuda, not on {place}"


def _tracer() -> str:
    """A tracer sees the result allocated but not written, and would replay just that."""
    if torch.jit.is_tracing():
        return "torch.jit.trace"
    if _C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        return "torch.export or make_fx"
    modes = (type(mode) for mode in _get_current_dispatch_mode_stack())
    return next((mode.__name__ for mode in modes if mode.__module__ not in _ONLOOKERS), "")


class Torch(Framework):
    keeps_rank_0 = True
    sum_types = SIGNED_SUMS

    def __init__(self, steps: Steps, model: Slot, place: tuple[Any, bool] | None) -> None:
        super().__init__(steps, model, place[0] if place else CPU)
        if not place:
            return
        if refusal := _refusal_of_device(self.place):
            raise refusal[0](refusal[1])
        self.device = cuda_device(self.place.index)
        self.sum_types = _AUTOCAST_SUM_TYPES if place[1] else SIGNED_SUMS

    type_of = staticmethod(type_of)

    @staticmethod
    def say(kind: Kind, rank: int, is_number: bool) -> int:
        """Integers have none, and a single value less than several."""
        return 0 if is_number or kind < Kind.FLOAT else 2 if rank else 1

    def queue(self) -> Extent:
        return 0 if self.place is CPU else self.steps.apply(_stream, self.place.index).whole

    def view(self, array: Operand) -> View:
        type, is_ready = array.type, array.traits.has_memory and array.is_aligned
        return array.view(type, None if is_ready else self.steps.array(_clone, array.slot))

    def write_back(self, out: Operand, view: View) -> None:
        if view.slot == out.slot:
            # A backward pass that saved this tensor must learn that it has changed.
            self.steps.apply(torch.autograd.graph.increment_version, out.slot)
        else:
            self.steps.apply(torch.Tensor.copy_, out.slot, view.slot)

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        if self.place is not CPU:
            return self.made_like(shape, type, like, _allocate, self.place)
        return self.made(
            shape, type, _allocate_on_cpu, shape, dense_strides(shape, 1), dtype_of(type)
        )

    def upload(self, view: View) -> View:
        return self.made(view.shape, view.type, _upload, view.slot, self.place)

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        return self.steps.apply(_first, vector.slot, length, vector.size)


def _allocate_on_cpu(shape: Shape, strides: Shape, dtype: DType) -> tuple[Array, int]:
    """As torch.compile's own code does: in a third of the time of `empty`, and past any mode."""
    tensor = _empty_on_cpu(shape, strides, dtype)
    address, size = tensor.data_ptr(), tensor.nbytes
    if size >= 1 << 21:
        _core.prefer_huge_pages(address, size)
    return tensor, address


def _allocate(device: Any, shape: Shape, order: list[int], type: Type) -> tuple[Any, ...]:
    with _C.DisableTorchFunction():  # A mode could give other memory than is asked for.
        tensor = torch.empty_permuted(shape, order, dtype=dtype_of(type), device=device)
    if _is_wrapped(tensor):
        raise RuntimeError(_TRANSFORMED.format("the result"))
    return _record(tensor, None)


def _stream(index: int) -> int:
    return _C._cuda_getCurrentRawStream(index) or LEGACY_STREAM


def _clone(tensor: Array) -> tuple[Any, ...]:
    return _record(tensor.clone(), None)


def _upload(values: Array, device: Any) -> tuple[Array, int]:
    """Zeros, which some calls need for themselves, are not copied: a capture would refuse that."""
    raw = torch.from_numpy(values.flatten().view("uint8"))
    raw = raw.to(device) if raw.any() else torch.zeros_like(raw, device=device)
    return raw, raw.data_ptr()


def _first(vector: Array, length: int, capacity: int) -> Array:
    return vector[:length].clone() if is_worth_copying(length, capacity) else vector.resize_(length)
