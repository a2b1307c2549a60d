"""The maximum of the last few values in each column. The carry is the window."""

from typing import Any

import numpy as np

import akscan


def step(window: Any, x: Any) -> Any:
    window = np.concatenate([window[1:], x[None]])
    return window, window.max(0)


prices = np.random.default_rng(0).random((1000, 50))  # (day, stock)
result, _ = akscan.loop(prices, step, axis=0, initial=np.full((5, 50), -np.inf))
print("the highest prices of the last five days are", result[-1, :3], "...")
