"""Generalised advantage estimation: back through time, in many environments at once."""

from typing import Any

import numpy as np

import akscan

DISCOUNT, SMOOTHING = 0.99, 0.95


def step(later: Any, x: Any) -> Any:
    goes_on = np.where(x["done"], 0, DISCOUNT)
    error = x["reward"] + goes_on * later["value"] - x["value"]
    advantage = error + goes_on * SMOOTHING * later["advantage"]
    return {"advantage": advantage, "value": x["value"]}, advantage


rng = np.random.default_rng(0)
rewards, values = rng.random((128, 64)), rng.random((129, 64))  # (time, environment)
rollout = {"reward": rewards, "value": values[:-1], "done": rng.random((128, 64)) < 0.05}
end = {"advantage": 0.0, "value": values[-1]}
result, _ = akscan.loop(rollout, step, axis=0, initial=end, reverse=True)
print("the mean advantage is", result.mean())
