"""Times calls on 16 elements, on NumPy arrays, on tensors, and with a gradient.

Each is timed in turn with `numpy.cumsum`, and shown in microseconds and as a multiple of that.
"""

import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import akscan

X, Y = np.random.default_rng(1).random((2, 16), "float32")
KEYS = np.arange(16) // 4
GREATER = akscan.Operator("max(a, b)")

#: Each takes two float32 vectors and one of integers. The first is a peer's, for scale.
CALLS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "the framework's own cumsum": lambda x, y, k: np.cumsum(x) if x is X else torch.cumsum(x, 0),
    "cumsum": lambda x, y, k: akscan.cumsum(x),
    "cumsum, dtype": lambda x, y, k: akscan.cumsum(x, dtype="float64"),
    "cumsum, initial": lambda x, y, k: akscan.cumsum(x, initial=1.5),
    "cumsum, keys": lambda x, y, k: akscan.cumsum(x, keys=k),
    "cummax, reverse": lambda x, y, k: akscan.cummax(x, 0, reverse=True),
    "recurrence": lambda x, y, k: akscan.recurrence(y, x),
    "recurrence, number": lambda x, y, k: akscan.recurrence(0.5, x),
    "cumsum, out": lambda x, y, k: akscan.cumsum(x, out=y),
    "scan, map": lambda x, y, k: akscan.scan(x, "add", map="x * x1", extra=(2.0,)),
    "scan, Operator": lambda x, y, k: akscan.scan(x, GREATER),
    "loop": lambda x, y, k: akscan.loop(x, "y = carry += x;", initial=0.0),
    "reduce": lambda x, y, k: akscan.reduce(x, "add"),
    "reduce_by_key": lambda x, y, k: akscan.reduce_by_key(k, x),
    "findall": lambda x, y, k: akscan.findall(k),
    "select": lambda x, y, k: akscan.select(k, x),
    "sort": lambda x, y, k: akscan.sort(x),
    "argsort": lambda x, y, k: akscan.argsort(x),
}
WITH_GRADIENTS = 8


def race(call: Callable[..., Any], *arrays: Any) -> str:
    call(*arrays)
    ours = timeit.Timer("call(x, y, k)", globals=dict(zip("xyk", arrays), call=call))
    peer = timeit.Timer("call(x)", globals={"call": lambda x: np.cumsum(x), "x": X})
    times = [(ours.timeit(300), peer.timeit(300)) for _ in range(15)]
    ratio = statistics.median(mine / theirs for mine, theirs in times)
    return f"{min(times)[0] / 300 * 1e6:10.2f}{ratio:6.2f}x"


if __name__ == "__main__":
    x, y, k = map(torch.tensor, (X, Y, KEYS))
    recorded = x.clone().requires_grad_()
    print(f"{'':28}{'NumPy':>17}{'tensors':>17}{'gradient':>17}")
    for row, (name, call) in enumerate(CALLS.items()):
        kinds = [(X, Y, KEYS), (x, y, k), *[(recorded, y, k)] * (row < WITH_GRADIENTS)]
        print(f"{name:28}" + "".join(race(call, *arrays) for arrays in kinds))
