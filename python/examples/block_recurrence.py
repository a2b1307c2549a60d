"""h = A @ h + b with 2 x 2 blocks, as a parallel scan: a driven oscillator whose stiffness varies."""

from typing import Any

import numpy as np

import akscan


def then(first: Any, second: Any) -> Any:
    """Each is a pair (A, b). The result does what one does after the other."""
    return second[0] @ first[0], second[0] @ first[1] + second[1]


times, dt = np.arange(5000) * 0.01, 0.01
blocks = np.tile([[1.0, dt], [0.0, 0.99]], (len(times), 1, 1))
blocks[:, 1, 0] = -dt * (2 + np.sin(times))
pushes = np.stack([0 * times, dt * np.cos(times)], 1)
_, result = akscan.scan((blocks, pushes), then, axis=0)
print("the last position and speed are", result[-1])
