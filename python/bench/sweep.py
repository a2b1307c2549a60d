"""Times ordinary calls beside NumPy's, in turn, and prints how many times as fast akscan is.

usage: python sweep.py [--all] [--sample N] [WORD...]

Only the calls whose names match each WORD, a regular expression, are made. Those that are under
0.8 are listed, and with --all the others too.
"""

import argparse
import functools
import itertools
import math
import random
import re
import statistics
import timeit
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import akscan

Function = Callable[[Any, int | None], Any]

#: Ours and NumPy's. Its default sort is its fastest, but only its stable argsort gives our result.
FUNCTIONS: dict[str, tuple[Function, Function]] = {
    "cumsum": (lambda x, k: akscan.cumsum(x, k), lambda x, k: np.cumsum(x, k)),
    "cummax": (
        lambda x, k: akscan.cummax(x, k),
        lambda x, k: np.maximum.accumulate(x.ravel() if k is None else x, k or 0),
    ),
    "sum": (lambda x, k: akscan.reduce(x, "add", k), lambda x, k: np.sum(x, k)),
    "max": (lambda x, k: akscan.reduce(x, "max", k), lambda x, k: np.max(x, k)),
    "findall": (lambda x, k: akscan.findall(x), lambda x, k: np.flatnonzero(x)),
    "sort": (lambda x, k: akscan.sort(x, k), lambda x, k: np.sort(x, k)),
    "argsort": (lambda x, k: akscan.argsort(x, k), lambda x, k: np.argsort(x, k, stable=True)),
}
TYPES = ("bool", "uint8", "int16", "int32", "int64", "float32", "float64")
SIZES = [10**power for power in range(1, 8)]
LAYOUTS = [("vector", 0), *itertools.product("CF", (0, 1, None))]
KEYS = ("random", "sorted", "few", "clustered")


class Case(NamedTuple):
    size: int
    dtype: str
    values: str
    order: str
    axis: int | None
    function: str

    def __str__(self) -> str:
        axis = "" if self.order == "vector" else f" axis={self.axis}"
        size = f"1e{round(math.log10(self.size))}"
        return f"{self.function} {self.dtype} {size} {self.order}{axis} {self.values}"


def cases() -> Iterator[Case]:
    for size, dtype, (order, axis), name in itertools.product(SIZES, TYPES, LAYOUTS, FUNCTIONS):
        kinds: tuple[str, ...] = ("random",)
        if name == "findall":
            kinds = ("half", "sparse") if order == "vector" else ("half",) if axis is None else ()
        elif name.endswith("sort") and order == "vector":
            kinds = KEYS[:2] if dtype == "bool" else KEYS
        yield from (Case(size, dtype, values, order, axis, name) for values in kinds)


@functools.lru_cache(maxsize=1)
def numbers(size: int, dtype: str, values: str) -> Any:
    rng, kind = np.random.default_rng(1), np.dtype(dtype).kind
    if values in ("half", "sparse") or kind == "b":
        x = (rng.random(size) < (0.01 if values == "sparse" else 0.5)).astype(dtype)
    elif kind == "f":
        x = rng.standard_normal(size).astype(dtype)
    else:
        x = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, size, np.dtype(dtype))
    if values in ("few", "clustered"):
        x = rng.choice(x[:10], size)
    if values == "clustered":  # Ten narrow groups, far apart.
        noise = rng.standard_normal(size) / 1e4 if kind == "f" else rng.integers(0, 1000, size)
        x += (noise % 8 if dtype == "uint8" else noise).astype(dtype)
    return np.sort(x) if values == "sorted" else x


def array_for(case: Case) -> Any:
    x = numbers(case.size, case.dtype, case.values)
    rows = 2 if case.size == 10 else 10 ** (round(math.log10(case.size)) // 2)
    return x if case.order == "vector" else x.reshape(rows, -1, order=case.order)


def race(case: Case) -> tuple[float, float]:
    """Our seconds, and the median ratio of rounds of a millisecond or more."""
    x = array_for(case)
    ours, theirs = (functools.partial(f, x, case.axis) for f in FUNCTIONS[case.function])
    mine, right = ours(), theirs()
    # NumPy's own float sums drift.
    slack = 1e-6 * case.size if case.function.endswith("sum") and x.dtype.kind == "f" else 0
    if not (np.allclose(mine, right, atol=slack) if slack else np.array_equal(mine, right)):
        raise SystemExit(f"{case}: the results differ")
    del mine, right
    times = [[timeit.timeit(f, number=1) for f in (ours, theirs)]]
    repeats, rounds = math.ceil(1e-3 / max(times[0])), 5 if max(times[0]) < 0.01 else 3
    if max(times[0]) < 0.1:
        times = [
            [timeit.timeit(f, number=repeats) / repeats for f in (ours, theirs)]
            for _ in range(rounds)
        ]
    return min(a for a, _ in times), statistics.median(b / a for a, b in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--sample", type=int, help="only so many, drawn at random")
    options = parser.parse_args()
    chosen = [case for case in cases() if all(re.search(w, str(case)) for w in options.words)]
    if options.sample:
        chosen = random.Random(1).sample(chosen, options.sample)
    ratios = []
    for case in sorted(chosen, key=lambda case: case[:3]):
        seconds, ratio = race(case)
        ratios.append(ratio)
        if options.all or ratio < 0.8:
            print(f"{case!s:44} {seconds * 1e6:10.1f} us {ratio:6.2f}x", flush=True)
    slow, slowest = (sum(ratio < limit for ratio in ratios) for limit in (0.8, 0.5))
    print(
        f"{len(ratios)} calls beside NumPy {np.__version__}: median {statistics.median(ratios):.2f}x,"
        f" least {min(ratios):.2f}x; {slow} under 0.8, {slowest} under 0.5"
    )


if __name__ == "__main__":
    main()
