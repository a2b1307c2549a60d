"""Times Python steps beside what they replace, in turn, and prints how many times as fast they are.

The selective scan's peer is selective_scan.c, which needs `cc` with OpenMP and a CPU with AVX2.
"""

import ctypes
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import akscan

Work = Callable[[], Any]


def race(name: str, ours: Work, theirs: Work) -> None:
    for mine, right in zip(ours(), theirs(), strict=True):
        torch.testing.assert_close(mine, right, rtol=1e-3, atol=1e-4 * right.abs().max().item())

    def seconds(work: Work) -> float:
        time.sleep(0.02)  # For the other's threads to stop spinning.
        return min(timeit.repeat(work, number=1, repeat=3))

    rounds = [(seconds(ours), seconds(theirs)) for _ in range(9)]
    ratio = statistics.median(b / a for a, b in rounds)
    print(f"{name:52} {ratio:5.2f}x  {statistics.median(a for a, _ in rounds) * 1e3:6.2f} ms")


def min_gru() -> None:
    gates, candidates = (torch.randn(1024, 4, 512, requires_grad=True) for _ in range(2))
    seed = torch.randn(1024, 4, 512)

    def step(h: Any, x: Any) -> Any:
        z = torch.sigmoid(x[0])
        h = (1 - z) * h + z * x[1]
        return h, h

    def fused() -> Any:
        h, _ = akscan.loop((gates, candidates), step, 0, initial=0.0)
        return torch.autograd.grad(h, (gates, candidates), seed)

    def in_pieces() -> Any:
        z = torch.sigmoid(gates)
        h = akscan.recurrence(1 - z, z * candidates, 0)
        return torch.autograd.grad(h, (gates, candidates), seed)

    race("minGRU, both passes / recurrence and PyTorch", fused, in_pieces)


def selective_scan(library: ctypes.CDLL) -> None:
    length, width, size = 512, 1536, 16
    u, dt, seed = torch.randn(length, width), torch.rand(length, width), torch.randn(length, width)
    b, c, a = torch.randn(length, size), torch.randn(length, size), -torch.rand(width, size)
    given = [each.requires_grad_() for each in (u, dt, a, b, c)]
    by_hand = [u, dt, a.T.contiguous(), b, c]
    y, saved = torch.empty(length, width), torch.empty(length // 32, size, width)

    def call(function: Any, *tensors: Any) -> None:
        function(length, width, *(ctypes.c_void_p(each.data_ptr()) for each in tensors))

    def step(h: Any, x: Any) -> Any:
        u, dt, b, c = x
        h = torch.exp(dt[:, None] * a) * h + (dt * u)[:, None] * b
        return h, (h * c).sum(-1)

    def forward() -> Any:
        return akscan.loop((u, dt, b, c), step, 0, initial=0.0)[:1]

    def their_forward() -> Any:
        call(library.forward, *by_hand, y, saved)
        return [y]

    def their_backward() -> Any:
        found = [torch.empty_like(u), torch.empty_like(u), *map(torch.zeros_like, by_hand[2:])]
        call(library.backward, *by_hand, seed, saved, *found, torch.zeros(size, width))
        return *found[:2], found[2].T, *found[3:]

    race("selective scan, forward / by hand", forward, their_forward)
    ys = forward()
    race(
        "selective scan, backward / by hand",
        lambda: torch.autograd.grad(ys, given, seed, retain_graph=True),
        their_backward,
    )


def overheads() -> None:
    weights = torch.rand(4)
    for name, x in (("arrays", torch.rand(4, 4).numpy()), ("tensors", torch.rand(4, 4))):
        closed = weights if name == "tensors" else weights.numpy()
        small_loop(name, x, closed)
    small_loop("tensors that record a gradient", torch.rand(4, 4, requires_grad=True), weights)


def small_loop(name: str, x: Any, weights: Any) -> None:
    def call() -> Any:
        return akscan.loop(x, lambda h, x: (h * weights + x * x, h * 2), 0, initial=x[0])

    first = timeit.timeit(call, number=1)
    later = min(timeit.repeat(call, number=100, repeat=9)) / 100
    print(f"a fresh lambda on 16 {name:31} first {first:.2f} s, then {later * 1e3:.2f} ms")


def main() -> None:
    overheads()
    min_gru()
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("selective_scan.c"), f"{folder}/peer.so"
        options = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["cc", *options, source, "-o", built], check=True)
        selective_scan(ctypes.CDLL(built))


if __name__ == "__main__":
    main()
