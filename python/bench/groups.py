"""Times calls on tables beside pandas and NumPy, in turn, and prints how many times as fast they are.

usage: python groups.py [WORD...]    Only the rows whose names hold one of the words.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import akscan

ROWS, ROUNDS = 10**7, 9
rng = np.random.default_rng(1)
df = pd.DataFrame({"key": rng.integers(0, 1000, ROWS), "v": rng.random(ROWS)})
df["id"], df["many"] = df.key * 1_000_003, rng.integers(0, 10**6, ROWS)
df["gaps"] = df.v.where(rng.random(ROWS) < 0.9)
df["nullable"] = df.key.astype("Int64").where(df.gaps.notna())
key, v = df.key.to_numpy(), df.v.to_numpy()

#: The name, ours, the peer's and any target.
CALLS: list[tuple[str, Callable[[], Any], Callable[[], Any], float | None]] = [
    (
        "cumsum, 1000 groups / pandas",
        lambda: akscan.cumsum(df.v, by=df.key),
        lambda: df.groupby("key").v.cumsum(),
        3,
    ),
    (
        "sums, 1000 groups / np.bincount",
        lambda: akscan.reduce_by_group(key, v)[1],
        lambda: np.bincount(key, v),
        1,
    ),
    (
        "cumsum, 1000 sparse ids / pandas",
        lambda: akscan.cumsum(df.v, by=df.id),
        lambda: df.groupby("id").v.cumsum(),
        None,
    ),
    (
        "cumsum, 10^6 groups / pandas",
        lambda: akscan.cumsum(df.v, by=df.many),
        lambda: df.groupby("many").v.cumsum(),
        None,
    ),
    ("ffill of float64 / pandas", lambda: akscan.ffill(df.gaps), df.gaps.ffill, None),
    ("ffill of Int64 / pandas", lambda: akscan.ffill(df.nullable), df.nullable.ffill, None),
    ("cumsum of Int64 / pandas", lambda: akscan.cumsum(df.nullable), df.nullable.cumsum, None),
]


def seconds(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


for name, ours, peer, target in CALLS:
    if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
        continue
    np.testing.assert_allclose(*(pd.Series(call()).astype(float) for call in (ours, peer)))
    ratio = statistics.median(seconds(peer) / seconds(ours) for _ in range(ROUNDS))
    print(f"{name:36} {ratio:5.2f}x" + (f"   target {target}x" if target else ""), flush=True)
