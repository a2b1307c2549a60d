"""Arrays that are known only by DLPack, JAX's among them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _types
from .._recipe import Extent, Slot
from .._types import Array, Kind, Type
from .._view import HOST, Shape, View
from .base import PLAIN, Framework, Operand, Traits, cuda_device, is_worth_copying
from .numpy import laid_out

CPU, CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_CODE_AND_BITS = {
    type.id: (_CODES[name.rstrip("0123456789")], 8 * type.layout.itemsize)
    for name, type in _types.BY_NAME.items()
}
_TYPES = {_CODE_AND_BITS[type.id]: type for type in _types.BY_NAME.values()}

#: DLPack's kind of device, and its number.
Place = tuple[int, int]


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """A result on a GPU, for an input whose framework has no `from_dlpack`.

    Give it to any framework's `from_dlpack`, or to akscan again. Its values are
    ready, so it can be read on any stream.
    """

    _memory: _core.Memory
    _type: Type
    shape: tuple[int, ...]
    _place: Place

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._type.dtype

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        copy, device = np.empty(self.shape, self.dtype), _device_at(self._place)
        _core.copy_bytes(HOST, copy.ctypes.data, device, self._memory.address, copy.nbytes)
        return copy

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        layout = self._memory.address, self.shape, _CODE_AND_BITS[self._type.id]
        return _core.lend(self._memory, *layout, self._place).__dlpack__(**options)

    def __dlpack_device__(self) -> Place:
        return self._place

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self._type.name})"


def _device_at(place: Place) -> _core.Device:
    return HOST if place[0] == CPU else cuda_device(place[1])


def read(array: Array, name: str, framework: type[DLPack] | None = None) -> tuple[Any, ...]:
    kind, index = array.__dlpack_device__()
    if kind not in (CPU, _CUDA_HOST, CUDA, _CUDA_MANAGED):
        raise TypeError(f"akscan takes DLPack arrays on the CPU or CUDA, not on device type {kind}")
    place = (CPU, 0) if kind in (CPU, _CUDA_HOST) else (CUDA, index)
    tensor = (_borrow_writable if name == "out" else _borrow)(array, place)
    if (type := _TYPES.get(tensor.code_and_bits)) is None:
        raise TypeError(
            f"akscan does not support the dtype of {name}, {getattr(array, 'dtype', '')}"
        )
    layout = tuple(tensor.shape), tuple(tensor.strides), *[type.layout.itemsize] * 2
    return tensor, tensor.address, (framework or DLPack, place, type, PLAIN), *layout


def _borrow(array: Array, place: Place, **demands: bool) -> _core.Borrowed:
    stream = _device_at(place).queue or None
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0), **demands)
    except TypeError:  # The producer is older than that version.
        capsule = array.__dlpack__(stream=stream)
    return _core.Borrowed(capsule)


def _borrow_writable(out: Array, place: Place) -> _core.Borrowed:
    try:
        # Not every producer heeds `copy`, but two copies cannot lie at one address.
        tensor, again = (_borrow(out, place, copy=False) for _ in range(2))
    except BufferError as error:
        raise ValueError(f"out cannot be written in place: {error}") from error
    if math.prod(tensor.shape) and tensor.address != again.address:
        raise ValueError("out exports a copy of its memory, so it cannot be written")
    if not tensor.is_writable:
        raise ValueError("out is read-only")
    return tensor


class DLPack(Framework):
    device_at = staticmethod(_device_at)

    def view(self, array: Operand) -> View:
        if array.is_aligned or self.device is not HOST or array.name == "out":
            return array.view(array.type)
        there = self.steps.apply(np.from_dlpack, array.slot.given)
        return array.view(array.type, self.steps.array(laid_out, there, array.type.layout))

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        return self.made(shape, type, _allocate, self.device, shape, type.layout.itemsize)

    def upload(self, view: View) -> View:
        copy = self.empty(view.shape, view.type)
        self.steps.apply(_fill, self.device, copy.slot, view.slot)
        return copy

    def finish(self, outputs: Sequence[View]) -> None:
        # DLPack cannot tell a producer when its memory is free, or its `out` ready.
        if self.device is not HOST:
            self.steps.apply(self.device.sync)

    def deliver_first(self, vector: View, length: Extent) -> Slot:
        sizes = length, vector.size, vector.type.layout.itemsize
        start = self.steps.apply(_first, self.device, vector.slot, *sizes)
        return self.deliver(vector._replace(slot=start, shape=(length,)))

    def deliver(self, view: View) -> Slot:
        if view.type.id not in _CODE_AND_BITS:
            raise TypeError(f"DLPack cannot hold {view.type.name}; give a dtype and a store")
        result = self.steps.apply(DeviceArray, view.slot, view.type, view.shape, self.place)
        return self.steps.apply(self.adopt, self.model, result, self.available(view.type))

    @staticmethod
    def adopt(model: Array, result: DeviceArray, allowed: Type) -> Array:
        if hasattr(model, "__array_namespace__"):
            return model.__array_namespace__().from_dlpack(result)
        for maker in (type(model), sys.modules.get(type(model).__module__.partition(".")[0])):
            if hasattr(maker, "from_dlpack"):
                return maker.from_dlpack(result)  # type: ignore[union-attr]
        return np.from_dlpack(result) if result.__dlpack_device__()[0] == CPU else result


def _allocate(device: _core.Device, shape: tuple[int, ...], size: int) -> tuple[_core.Memory, int]:
    memory = _core.Memory(device, math.prod(shape) * size)
    return memory, memory.address


def _fill(device: _core.Device, memory: _core.Memory, values: NDArray[Any]) -> None:
    dense = values.copy()
    _core.copy_bytes(device, memory.address, HOST, dense.ctypes.data, dense.nbytes)


def _first(
    device: _core.Device, vector: _core.Memory, length: int, capacity: int, size: int
) -> _core.Memory:
    if not is_worth_copying(length, capacity):
        return vector
    copy = _core.Memory(device, length * size)
    _core.copy_bytes(device, copy.address, device, vector.address, length * size)
    return copy


# ---- JAX


_WHAT_TRACES = (
    "{} is a JAX tracer or is sharded; only the cumulative functions, recurrence, and scan, reduce "
    "and loop without source text take those, and none has out"
)
_TRACED = Traits((TypeError, _WHAT_TRACES), is_transformed=True)


def is_jax(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))


def needs_xla(value: Array) -> bool:
    """Whether it is a JAX array that has no memory to lend."""
    jax: Any = sys.modules.get("jax")
    return is_jax(value) and (isinstance(value, jax.core.Tracer) or len(value.devices()) > 1)


def read_jax(array: Array, name: str) -> tuple[Any, ...]:
    jax = sys.modules["jax"]
    if needs_xla(array):
        return array, 0, (DLPack, (CPU, 0), None, _TRACED), (), (), 0, 1
    if name == "out":
        raise TypeError("out is a JAX array, which cannot be changed")
    return read(array, name, Jax if jax.dtypes.canonicalize_dtype(float).itemsize == 8 else Jax32)


class Jax(DLPack):
    @staticmethod
    def adopt(model: Array, result: DeviceArray, allowed: Type) -> Array:
        """DLPack does not tell JAX's CPU devices apart, and JAX would cut 64 bits to 32."""
        jax, fits = sys.modules["jax"], allowed.id == result._type.id
        array = DLPack.adopt(model, result, allowed) if fits else _narrow(result, allowed)
        if model.device.platform == "cpu":
            return jax.device_put(array, model.device)
        # JAX frees what it borrows while a GPU may still read it, so it gets a copy of its own.
        return jax.device_put(array, model.device, may_alias=False).block_until_ready()


class Jax32(Jax):
    """JAX has no 64-bit types unless they are switched on."""

    def available(self, type: Type) -> Type:
        halves = {"int64": "int32", "uint64": "uint32", "float64": "float32"}
        narrow = {**halves, "complex128": "complex64"}.get(type.dtype.name)
        return _types.named(narrow) if narrow else type


def _narrow(result: DeviceArray, allowed: Type) -> NDArray[Any]:
    whole = result.to_numpy()
    with np.errstate(over="ignore"):
        narrow = whole.astype(allowed.dtype)
    # Floats may round, as they do in `jax.numpy.asarray`.
    is_integer = allowed.kind == Kind.INTEGER
    is_lost = narrow != whole if is_integer else np.isinf(narrow) > np.isinf(whole)
    if is_lost.any():
        raise ValueError(
            f"the result has {whole[is_lost][0]}, which does not fit JAX's "
            f"{allowed.name}; switch on jax_enable_x64"
        )
    return narrow
