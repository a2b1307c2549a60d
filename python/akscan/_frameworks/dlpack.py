"""Arrays that are known only by DLPack, JAX's among them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _types
from .._types import Array, Kind, Type
from .._view import HOST, Shape, View, dense_view
from .base import Framework, cuda_device
from .numpy import view_as

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_CODE_AND_BITS = {
    type.id: (_CODES[name.rstrip("0123456789")], 8 * type.layout.itemsize)
    for name, type in _types.BY_NAME.items()
}
_TYPES = {_CODE_AND_BITS[type.id]: type for type in _types.BY_NAME.values()}


class DeviceArray:
    """A result on a GPU, for an input whose framework has no `from_dlpack`.

    Give it to any framework's `from_dlpack`, or to akscan again. Its values are
    ready, so it can be read on any stream.
    """

    def __init__(self, view: View, place: tuple[int, int]) -> None:
        if view.type.id not in _CODE_AND_BITS:
            raise TypeError(f"DLPack cannot hold {view.type.name}; give a dtype and a store")
        self._view = view
        self._lent = _core.lend(
            view.owner, view.address, view.shape, _CODE_AND_BITS[view.type.id], place
        )

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._view.type.dtype

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        copy = np.empty(self.shape, self.dtype)
        _core.copy(view_as(copy, self._view.type).to_core(), self._view.to_core())
        return copy

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        return self._lent.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._lent.__dlpack_device__()  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self._view.type.name})"


class DLPack(Framework):
    def __init__(self, array: Array) -> None:
        self.model = array
        kind, index = array.__dlpack_device__()
        if kind in (_CUDA, _CUDA_MANAGED):
            self.device, self.place = cuda_device(index), (_CUDA, index)
        elif kind in (_CPU, _CUDA_HOST):
            self.place = (_CPU, 0)
        else:
            raise TypeError(
                f"akscan takes DLPack arrays on the CPU or CUDA, not on device type {kind}"
            )

    def view(self, array: Array, name: str) -> View:
        view = self._borrow(array, name)
        if self.device is HOST and view.address % view.type.layout.alignment:
            return view_as(np.from_dlpack(array), view.type)
        return view

    def _borrow(self, array: Array, name: str, **demands: bool) -> View:
        stream = self.device.queue or None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0), **demands)
        except TypeError:  # The producer is older than that version.
            capsule = array.__dlpack__(stream=stream)
        tensor = _core.Borrowed(capsule)
        if tensor.code_and_bits not in _TYPES:
            raise TypeError(
                f"akscan does not support the dtype of {name}, {getattr(array, 'dtype', '')}"
            )
        type = _TYPES[tensor.code_and_bits]
        strides = tuple(type.layout.itemsize * stride for stride in tensor.strides)
        return View(tensor, self.device, tensor.address, type, tuple(tensor.shape), strides)

    def writable_view(self, out: Array) -> View:
        try:
            # Not every producer heeds `copy`, but two copies cannot lie at one address.
            view, again = (self._borrow(out, "out", copy=False) for _ in range(2))
        except BufferError as error:
            raise ValueError(f"out cannot be written in place: {error}") from error
        if view.size and view.address != again.address:
            raise ValueError("out exports a copy of its memory, so it cannot be written")
        if not view.owner.is_writable:
            raise ValueError("out is read-only")
        return view

    def empty(self, shape: Shape, type: Type, like: View | None = None) -> View:
        memory = _core.Memory(self.device, math.prod(shape) * type.layout.itemsize)
        return dense_view(memory, self.device, memory.address, type, shape)

    def upload(self, view: View) -> View:
        if self.device is HOST:
            return view
        return self._copy(view_as(view.owner.copy(), view.type))

    def shortened(self, vector: View, length: int) -> View:
        start = vector._replace(shape=(length,))
        return start if 2 * length >= vector.shape[0] else self._copy(start)

    def _copy(self, dense: View) -> View:
        copy = self.empty(dense.shape, dense.type)
        _core.copy(copy.to_core(), dense.to_core())
        return copy

    def finish(self, outputs: Sequence[View]) -> None:
        # DLPack cannot tell a producer when its memory is free, or its `out` ready.
        self.device.sync()

    def deliver(self, view: View) -> Array:
        result = DeviceArray(view, self.place)
        if hasattr(self.model, "__array_namespace__"):
            return self.model.__array_namespace__().from_dlpack(result)
        package = sys.modules.get(type(self.model).__module__.partition(".")[0])
        for maker in (type(self.model), package):
            if hasattr(maker, "from_dlpack"):
                return maker.from_dlpack(result)  # type: ignore[union-attr]
        return np.from_dlpack(result) if self.device is HOST else result


class Jax(DLPack):
    def __init__(self, array: Array) -> None:
        self.jax = sys.modules["jax"]
        if isinstance(array, self.jax.core.Tracer):
            raise TypeError("akscan cannot run on a JAX tracer; call it outside jit, grad and vmap")
        super().__init__(array)

    def writable_view(self, out: Array) -> View:
        raise TypeError("out is a JAX array, which cannot be changed")

    def available(self, type: Type) -> Type:
        """JAX has no 64-bit types unless they are switched on."""
        if type.layout.kind == "V":
            return type
        return _types.of(self.jax.dtypes.canonicalize_dtype(type.dtype))

    def deliver(self, view: View) -> Array:
        """DLPack does not tell JAX's CPU devices apart, and JAX would cut 64 bits to 32."""
        allowed = self.available(view.type)
        if allowed.id == view.type.id:
            return self.jax.device_put(super().deliver(view), self.model.device)
        whole = DeviceArray(view, self.place).to_numpy()
        with np.errstate(over="ignore"):
            narrow = whole.astype(allowed.dtype)
        # Floats may round, as they do in `jax.numpy.asarray`.
        is_lost = (
            narrow != whole if allowed.kind == Kind.INTEGER else np.isinf(narrow) > np.isinf(whole)
        )
        if is_lost.any():
            raise ValueError(
                f"the result has {whole[is_lost][0]}, which does not fit JAX's "
                f"{allowed.name}; switch on jax_enable_x64"
            )
        return self.jax.device_put(narrow, self.model.device)
