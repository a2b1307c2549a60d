"""Prints the seconds that NumPy or PyTorch takes: numpy_peer.py FUNCTION INTEGER..."""

import sys
import timeit

import numpy

dice = numpy.random.default_rng(1)


def cumsum(axis: int, *shape: int) -> float:
    src = dice.random(shape, dtype=numpy.float32)
    repeats = max(1, 100_000 // src.size)
    names = {"cumsum": src.cumsum, "axis": axis, "dst": numpy.ones_like(src)}
    return (
        timeit.timeit("cumsum(axis, None, dst)", number=repeats, globals=names)
        / repeats
    )


def sums_by_key(length: int, run: int) -> float:
    keys, values = numpy.cumsum(dice.random(length) < 1 / run), dice.random(length)

    def work() -> object:
        starts = numpy.flatnonzero(numpy.concatenate(([True], keys[1:] != keys[:-1])))
        return keys[starts], numpy.add.reduceat(values, starts)

    return min(timeit.repeat(work, number=1, repeat=2))


def select(length: int) -> float:
    mask = dice.random(length) < 0.5
    columns = [numpy.ones(length, dtype) for dtype in ("i8", "f8", "f4")]
    return min(
        timeit.repeat(lambda: [each[mask] for each in columns], number=1, repeat=2)
    )


def logcumsumexp(*shape: int) -> float:
    import torch

    src, dst = torch.randn(shape), torch.ones(shape)
    return timeit.timeit(lambda: torch.logcumsumexp(src, -1, out=dst), number=1)


print(globals()[sys.argv[1]](*map(int, sys.argv[2:])))
