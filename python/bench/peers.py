"""Times akscan beside NumPy and PyTorch, in turn, and prints how many times as fast it is.

usage: python peers.py [WORD...]    Only the rows whose names hold one of the words.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

import akscan

ROUNDS = 9
rng = np.random.default_rng(1)


class Row(NamedTuple):
    name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    target: float | None = None
    repeats: int = 1


def large() -> Iterator[Row]:
    x = rng.random(2**24, "float32")
    out = np.empty_like(x)
    tx, tout = torch.from_numpy(x), torch.from_numpy(out)
    name = "cumsum, 2^24 f32"
    yield Row(
        f"{name}, out / NumPy", lambda: akscan.cumsum(x, out=out), lambda: np.cumsum(x, out=out), 3
    )
    yield Row(
        f"{name}, out / PyTorch",
        lambda: akscan.cumsum(tx, 0, out=tout),
        lambda: torch.cumsum(tx, 0, out=tout),
        1.7,
    )
    yield Row(f"{name} / NumPy", lambda: akscan.cumsum(x), lambda: np.cumsum(x))
    yield Row(f"{name} / PyTorch", lambda: akscan.cumsum(tx, 0), lambda: torch.cumsum(tx, 0))


def small() -> Iterator[Row]:
    x = rng.random(16, "float32")
    out, tx = np.empty_like(x), torch.from_numpy(x)
    name = "cumsum, 16 f32"
    yield Row(
        f"{name}, out / NumPy",
        lambda: akscan.cumsum(x, out=out),
        lambda: np.cumsum(x, out=out),
        1,
        5000,
    )
    yield Row(f"{name} / NumPy", lambda: akscan.cumsum(x), lambda: np.cumsum(x), 1, 5000)
    yield Row(
        f"{name}, reverse / NumPy",
        lambda: akscan.cumsum(x, reverse=True),
        lambda: np.cumsum(x[::-1])[::-1],
        None,
        500,
    )
    yield Row(
        f"{name} / PyTorch", lambda: akscan.cumsum(tx, 0), lambda: torch.cumsum(tx, 0), None, 500
    )


def gradients() -> Iterator[Row]:
    x = torch.from_numpy(1 + rng.standard_normal((256, 4096), "float32") / 100)
    weights = torch.rand(x.shape)
    x.requires_grad_()

    def both_passes(function: Callable[..., Any]) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(function(x, 1), x, weights)[0]

    peers = {"cumsum": torch.cumsum, "cumprod": torch.cumprod, "logcumsumexp": torch.logcumsumexp}
    peers["cummax"] = lambda x, axis: torch.cummax(x, axis).values
    for name, peer in peers.items():
        ours = both_passes(getattr(akscan, name))
        yield Row(f"{name} and gradient, 256 x 4096 / PyTorch", ours, both_passes(peer))


def seconds(function: Callable[[], Any], repeats: int) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        function()
    return (time.perf_counter() - started) / repeats


def race(row: Row) -> str:
    ours, peer = (np.asarray(function()).copy() for function in (row.ours, row.peer))
    # NumPy's own sum drifts, and PyTorch gives the gradient to the last of equal maxima.
    if np.mean(~np.isclose(ours, peer, rtol=1e-2)) > 1e-4:
        sys.exit(f"{row.name}: the results differ")
    times = []
    for _ in range(ROUNDS):
        # PyTorch's idle threads spin for a while, which must not slow the next contestant.
        pair = [time.sleep(0.02) or seconds(f, row.repeats) for f in (row.ours, row.peer)]
        times.append(pair)
    ratios = sorted(theirs / mine for mine, theirs in times)
    ratio, mine = (statistics.median(ratios), statistics.median(mine for mine, _ in times))
    verdict = (
        f"target {row.target}x: {'met' if ratio >= row.target else 'MISSED'}" if row.target else ""
    )
    return f"{row.name:50} {mine * 1e6:9.1f} us {ratio:6.2f}x ({ratios[1]:.2f}-{ratios[-2]:.2f})  {verdict}"


if __name__ == "__main__":
    print(
        f"NumPy {np.__version__}, PyTorch {torch.__version__} with {torch.get_num_threads()} threads"
    )
    for group in (large, small, gradients):
        for row in group():
            if any(word in row.name for word in sys.argv[1:] or [""]):
                print(race(row).rstrip(), flush=True)
