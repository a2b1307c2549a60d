"""Times akscan beside NumPy and PyTorch, in turn, and prints how many times as fast it is.

usage: python peers.py [WORD...]    Only the rows whose names hold one of the words.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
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
    expected: Callable[[], Any] | None = None  # Where the peer computes something else.


def sums(length: int, with_out: bool, peer: Any, target: float | None = None) -> Row:
    x: Any = rng.random(length, "float32")
    x = torch.from_numpy(x) if peer is torch else x
    options = {"out": peer.empty_like(x)} if with_out else {}
    name = f"cumsum of {length} f32{', out' * with_out} / {peer.__name__}"
    ours, theirs = (partial(module.cumsum, x, 0, **options) for module in (akscan, peer))
    return Row(name, ours, theirs, target, repeats=max(50_000 // length, 1))


def gradient(name: str, peer: Callable[..., Any]) -> Row:
    x = torch.from_numpy(1 + rng.standard_normal((256, 4096), "float32") / 100).requires_grad_()
    weights = torch.rand(x.shape)

    def both_passes(function: Callable[..., Any]) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(function(x, 1), x, weights)[0]

    ours, theirs = both_passes(getattr(akscan, name)), both_passes(peer)
    return Row(f"{name} and gradient, 256 x 4096 / torch", ours, theirs, repeats=4)


def recurrence(shape: tuple[int, ...], axis: int, target: float) -> Row:
    """Beside the cheapest call that reads and writes as many bytes."""
    a, b, out, sums = (torch.from_numpy(rng.random(shape, "float32")) for _ in range(4))

    def solves_its_equation() -> torch.Tensor:
        before = out.roll(1, axis)
        before.select(axis, 0).zero_()
        return a * before + b

    name = f"recurrence, {' x '.join(map(str, shape))} / torch.add"
    ours = partial(akscan.recurrence, a, b, axis, out=out)
    return Row(name, ours, partial(torch.add, a, b, out=sums), target, 2, solves_its_equation)


def recurrence_backward(shape: tuple[int, ...], axis: int) -> Row:
    """Beside the backward pass of a product, which reads and writes as many bytes."""
    a, b, weights = (torch.from_numpy(rng.random(shape, "float32")) for _ in range(3))
    pair = a.requires_grad_(), b.requires_grad_()
    states, products = akscan.recurrence(*pair, axis), a * b

    def backward(result: torch.Tensor) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(result, pair, weights, retain_graph=True)[1]

    def adjoints() -> Any:
        return akscan.recurrence(a.detach().roll(-1, axis), weights, axis, reverse=True)

    name = f"gradients of recurrence, {' x '.join(map(str, shape))} / a * b"
    return Row(name, backward(states), backward(products), None, 2, adjoints)


def rows() -> Iterator[Row]:
    yield sums(2**24, True, np, target=3)
    yield sums(2**24, True, torch, target=1.7)
    yield sums(2**24, False, np)
    yield sums(2**24, False, torch)
    yield sums(16, True, np, target=1)
    yield sums(16, False, np, target=1)
    yield sums(16, False, torch)
    for name in ("cumsum", "cumprod", "logcumsumexp"):
        yield gradient(name, getattr(torch, name))
    yield gradient("cummax", lambda x, axis: torch.cummax(x, axis).values)
    yield recurrence((8, 4096, 512), 1, target=0.8)
    yield recurrence((4096, 4096), 1, target=0.8)
    yield recurrence((2**24,), 0, target=0.7)
    for shape, axis in (((8, 4096, 512), 1), ((4096, 4096), 1), ((2**24,), 0)):
        yield recurrence_backward(shape, axis)


def seconds(function: Callable[[], Any], repeats: int) -> float:
    time.sleep(0.02)  # The last contestant's idle threads spin for a while.
    started = time.perf_counter()
    for _ in range(repeats):
        function()
    return (time.perf_counter() - started) / repeats


def race(row: Row) -> str:
    ours, peer = (
        np.asarray(function()).copy() for function in (row.ours, row.expected or row.peer)
    )
    # NumPy's own sum drifts, and PyTorch gives the gradient to the last of equal maxima.
    if np.mean(~np.isclose(ours, peer, rtol=1e-2)) > 1e-4:
        sys.exit(f"{row.name}: the results differ")
    times = [[seconds(f, row.repeats) for f in (row.ours, row.peer)] for _ in range(ROUNDS)]
    ratios = sorted(theirs / mine for mine, theirs in times)
    ratio, mine = statistics.median(ratios), statistics.median(mine for mine, _ in times)
    line = f"{row.name:46} {mine * 1e6:9.1f} us {ratio:6.2f}x ({ratios[1]:.2f}-{ratios[-2]:.2f})"
    if row.target:
        line += f"  target {row.target}x: {'met' if ratio >= row.target else 'MISSED'}"
    return line


def main(rows: Iterator[Row]) -> None:
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    for row in rows:
        if any(word in row.name for word in sys.argv[1:] or [""]):
            print(race(row), flush=True)


if __name__ == "__main__":
    main(rows())
