"""Parallel scans, reductions, filters and sorts for NumPy, PyTorch and DLPack arrays.

Arrays are used where they lie, and a result is of its input's kind and device.

>>> import akscan
>>> akscan.cumsum([1, 2, 3, 4], keys=[5, 5, 8, 8])
array([1, 3, 3, 7])
"""

from ._core import VERSION as _VERSION
from ._core import CompileError
from ._cumulative import cummax, cummin, cumprod, cumsum, ffill, logcumsumexp, loop, recurrence
from ._frameworks.dlpack import DeviceArray
from ._functions import argsort, findall, reduce, reduce_by_group, reduce_by_key, scan, select, sort
from ._operators import Operator
from ._tuning import Table, bench, devices, explain, tune

__version__ = f"{_VERSION // 10000}.{_VERSION // 100 % 100}.{_VERSION % 100}"

__all__ = [
    "CompileError",
    "DeviceArray",
    "Operator",
    "Table",
    "argsort",
    "bench",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "devices",
    "explain",
    "ffill",
    "findall",
    "logcumsumexp",
    "loop",
    "recurrence",
    "reduce",
    "reduce_by_group",
    "reduce_by_key",
    "scan",
    "select",
    "sort",
    "tune",
]
