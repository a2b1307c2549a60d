"""Times `torch.vmap` beside a direct call.

usage: python transforms.py [WORD...]    Only the rows whose names hold one of the words.
"""

from collections.abc import Iterator
from functools import partial

import torch
from peers import Row, main, rng

import akscan


def under_vmap(shape: tuple[int, ...]) -> Row:
    a, b = (torch.from_numpy(rng.random(shape, "float32")) for _ in range(2))
    ours, direct = (partial(f, a, b) for f in (torch.vmap(akscan.recurrence), akscan.recurrence))
    return Row(f"vmap, {' x '.join(map(str, shape))} / a direct call", ours, direct, 0.5, 8)


def rows() -> Iterator[Row]:
    yield under_vmap((4096, 1024))
    yield under_vmap((1024, 256))


if __name__ == "__main__":
    main(rows())
