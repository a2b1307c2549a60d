"""A Kalman filter for each of many tracks, with a position and a speed, from noisy positions."""

from typing import Any

import numpy as np

import akscan

MOVE, DRIFT, NOISE = np.array([[1.0, 1.0], [0.0, 1.0]]), 1e-4 * np.eye(2), 4.0


def step(belief: Any, seen: Any) -> Any:
    mean, covariance = belief
    mean, covariance = mean @ MOVE.T, MOVE @ covariance @ MOVE.T + DRIFT
    gain = covariance[:, 0] / (covariance[:, 0, :1] + NOISE)
    gain = np.where(np.isnan(seen)[:, None], 0, gain)  # A missing reading changes nothing.
    mean = mean + gain * np.where(np.isnan(seen), 0, seen - mean[:, 0])[:, None]
    return (mean, covariance - gain[:, :, None] * covariance[:, :1]), mean[:, 0]


rng = np.random.default_rng(0)
truth = np.arange(200)[:, None] * rng.standard_normal(500)  # (time, track)
readings = np.where(rng.random(truth.shape) < 0.1, np.nan, rng.normal(truth, NOISE**0.5))
prior = np.zeros((500, 2)), np.tile(100 * np.eye(2), (500, 1, 1))
result, _ = akscan.loop(readings, step, axis=0, initial=prior)
print("the error falls from", np.nanstd(readings - truth), "to", np.std(result - truth))
