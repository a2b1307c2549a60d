"""Prints the seconds of one sort: sort_peer.py FUNCTION FILE DTYPE ROW_LENGTH"""

import sys
import timeit

import numpy


def numpy_sort(keys: numpy.ndarray) -> float:
    if int(numpy.__version__.split(".")[0]) < 2:
        sys.exit(f"NumPy {numpy.__version__} lacks the SIMD sort; install NumPy 2")
    work = numpy.empty_like(keys)
    repeats = max(1, min(50, 2**22 // keys.size))
    times = timeit.repeat(
        work.sort, lambda: numpy.copyto(work, keys), number=1, repeat=repeats
    )
    return float(numpy.median(times))


def torch_indices(keys: numpy.ndarray) -> float:
    import torch

    tensor = torch.from_numpy(keys).squeeze(0)
    out = torch.ones_like(tensor), torch.ones_like(tensor, dtype=torch.int64)
    return timeit.timeit(lambda: torch.sort(tensor, stable=True, out=out), number=1)


def polars_indices(keys: numpy.ndarray) -> float:
    import polars

    series = polars.Series(keys.ravel())
    series.head(2**16).arg_sort()  # Starts its threads.
    return timeit.timeit(series.arg_sort, number=1)


function, path, dtype, row_length = sys.argv[1:]
print(globals()[function](numpy.fromfile(path, dtype).reshape(-1, int(row_length))))
