"""The simulated CUDA driver, with a DLPack producer and a stand-in for CuPy on it."""

import contextlib
import copy
import ctypes
import os
import re
import types
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("AKSCAN_BUILD", Path(__file__).parents[2] / "build"))
LIBRARY = BUILD / "ptxsim/libcuda.so.1"
HEADER = (Path(__file__).parents[2] / "tests/ptxsim/ptxsim.h").read_text()
if not LIBRARY.exists():
    reason = f"no {LIBRARY}; ./quickstart test builds it if there is a CUDA 13 toolkit"
    pytest.skip(reason, allow_module_level=True)

# Once it is loaded, akscan gets it under the driver's name.
driver = ctypes.CDLL(LIBRARY)
driver.ptxsim_take_finding.restype = ctypes.c_char_p


def cuda(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def created(name, *arguments):
    handle = c_void_p()
    cuda(name, byref(handle), *arguments)
    return handle


cuda("cuInit", 0)
cuda("cuCtxPushCurrent_v2", created("cuDevicePrimaryCtxRetain", 0))


def new_stream():
    return created("cuStreamCreate", 1).value


@contextlib.contextmanager
def captured(stream):
    """Gives a function that replays the work. A capture fails if anyone waits for the stream."""
    graph, stream = c_void_p(), c_void_p(stream)
    cuda("cuStreamBeginCapture_v2", stream, 0)
    yield lambda: cuda(
        "cuGraphLaunch", created("cuGraphInstantiateWithFlags", graph, ctypes.c_ulonglong()), stream
    )
    cuda("cuStreamEndCapture", stream, byref(graph))


class Counts(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_long)
        for name in re.findall(
            r"(\w+)[,;]",
            re.sub(r"(?s)/\*.*?\*/", "", re.search(r"(?s)struct {(.*?)} ptxsim_counts", HEADER)[1]),
        )
    )


driver.ptxsim_take_counts.restype = Counts


def download(address, shape, dtype, stream=None):
    values = np.empty(shape, dtype)
    if values.size:
        source, size = c_void_p(address), c_size_t(values.nbytes)
        cuda("cuMemcpyDtoHAsync_v2", c_void_p(values.ctypes.data), source, size, c_void_p(stream))
    return values


class Allocation:
    def __init__(self, values):
        self.ptr = created("cuMemAlloc_v2", c_size_t(max(values.nbytes, 1))).value
        if values.size:
            source, size = c_void_p(values.ctypes.data), c_size_t(values.nbytes)
            cuda("cuMemcpyHtoDAsync_v2", c_void_p(self.ptr), source, size, None)


# ---- DLPack


class Tensor(ctypes.Structure):
    """The start of a DLManagedTensor."""

    _fields_ = (("data", c_void_p), ("device_type", ctypes.c_int32))


def tensor_in(capsule):
    pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
    return Tensor.from_address(
        pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    )


class Producer:
    """Lends `view(values)` from a copy on the device, by readdressing NumPy's capsule."""

    def __init__(self, values, view=lambda whole: whole):
        self.whole = np.array(values)
        self.memory, self.part, self.streams = Allocation(self.whole), view(self.whole), []
        self.shape, self.dtype = self.part.shape, self.part.dtype

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.part.__dlpack__()
        tensor = tensor_in(capsule)
        tensor.data += self.memory.ptr - self.whole.ctypes.data
        tensor.device_type = 2
        return capsule

    def get(self):
        return download(self.memory.ptr, self.whole.shape, self.whole.dtype)


# ---- As much of CuPy as akscan and the GPU bundle use


class Device(contextlib.nullcontext):
    id = 0

    def use(self):
        pass

    def synchronize(self):
        cuda("cuCtxSynchronize")


class CuPyArray:
    device = Device()

    def __init__(self, values, data=None):
        values = np.array(values, order="C")
        self.shape, self.strides, self.dtype = values.shape, values.strides, values.dtype
        self.data = data or Allocation(values)

    def __getitem__(self, start):
        return CuPyArray(self.get()[start], self.data)

    def copy(self):
        return CuPyArray(self.get())

    def reshape(self, *shape):
        return CuPyArray(self.get().reshape(shape), self.data)

    def transpose(self, order):
        view = copy.copy(self)
        view.shape = tuple(self.shape[axis] for axis in order)
        view.strides = tuple(self.strides[axis] for axis in order)
        return view

    @property
    def T(self):
        return self.transpose(range(len(self.shape))[::-1])

    def get(self):
        dense = download(self.data.ptr, self.shape, self.dtype)
        return np.lib.stride_tricks.as_strided(dense, strides=self.strides)


@contextlib.contextmanager
def on_new_stream(non_blocking):
    cupy.stream.ptr = new_stream()
    yield
    cupy.stream.ptr = 0


cupy = types.ModuleType("cupy")
cupy.ndarray = cupy.asarray = CuPyArray
cupy.empty = lambda shape, dtype: CuPyArray(np.full(shape, 123).astype(dtype))
cupy.cumsum = lambda x, axis: CuPyArray(x.get().cumsum(axis))
cupy.sort = lambda x: CuPyArray(np.sort(x.get()))
cupy.stream = types.SimpleNamespace(ptr=0, is_capturing=lambda: False)
cupy.cuda = types.SimpleNamespace(
    get_current_stream=lambda: cupy.stream, Stream=on_new_stream, Device=Device
)
