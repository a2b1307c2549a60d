"""Trains a gated linear RNN with `akscan.recurrence`, and again with a PyTorch loop.

The task is to recall, at every step, the latest symbol that was marked. Marks are
rare, so the gates must learn to hold a value for a long time.
"""

import argparse
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

import akscan

SYMBOLS, WIDTH, BATCH = 8, 32, 8


def by_scan(keep: Tensor, new: Tensor) -> Tensor:
    return akscan.recurrence(keep, new, axis=1)


def by_loop(keep: Tensor, new: Tensor) -> Tensor:
    state, states = torch.zeros_like(new[:, 0]), []
    for a, b in zip(keep.unbind(1), new.unbind(1)):
        state = torch.addcmul(b, a, state)
        states.append(state)
    return torch.stack(states, 1)


class GatedRNN(nn.Module):
    """h[t] = keep(x[t]) * h[t - 1] + (1 - keep(x[t])) * value(x[t])"""

    def __init__(self, recur: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.recur = recur
        self.gate = nn.Linear(SYMBOLS + 1, WIDTH)
        self.value = nn.Linear(SYMBOLS + 1, WIDTH)
        self.read = nn.Linear(WIDTH, SYMBOLS)

    def forward(self, x: Tensor) -> Tensor:
        keep = self.gate(x).sigmoid()
        return self.read(self.recur(keep, (1 - keep) * self.value(x)))


def draw_batch(length: int) -> tuple[Tensor, Tensor]:
    symbols = torch.randint(SYMBOLS, (BATCH, length))
    marks = torch.rand(BATCH, length) < 0.05
    marks[:, 0] = True
    inputs = torch.cat([nn.functional.one_hot(symbols, SYMBOLS), marks[..., None]], 2)
    answers = akscan.ffill(torch.where(marks, symbols, torch.nan), axis=1)
    return inputs.float(), answers.long()


def train(recur: Callable[[Tensor, Tensor], Tensor], steps: int, length: int) -> float:
    """Prints how well the model learns, and returns the seconds that it took."""
    torch.manual_seed(0)
    model = GatedRNN(recur)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    batches = [draw_batch(length) for _ in range(steps + 1)]
    started = time.perf_counter()
    for inputs, answers in batches[1:]:
        loss = nn.functional.cross_entropy(model(inputs).flatten(0, 1), answers.flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    seconds = time.perf_counter() - started
    inputs, answers = batches[0]
    right = (model(inputs).argmax(2) == answers).float().mean()
    print(f"{recur.__name__}: loss {loss.item():.3f}, {right:.1%} right, {seconds:.2f} s")
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--length", type=int, default=1024)
    options = parser.parse_args()
    scan, loop = (train(recur, options.steps, options.length) for recur in (by_scan, by_loop))
    print(f"With akscan.recurrence, training is {loop / scan:.1f} times as fast.")
