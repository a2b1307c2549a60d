"""Times `recurrence` under `jax.jit` beside `lax.scan`, and `torch.vmap` beside a direct call.

usage: python transforms.py [WORD...]    Only the rows whose names hold one of the words.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import torch
from peers import Row, main, rng

import akscan


def by_lax(a: Any, b: Any) -> Any:
    def step(h: Any, x: Any) -> tuple[Any, Any]:
        h = x[0] * h + x[1]
        return h, h

    return jax.lax.scan(step, jax.numpy.zeros_like(b[0]), (a, b))[1]


def under_jit(shape: tuple[int, ...], axis: int, has_gradients: bool) -> Row:
    arrays = [jax.numpy.asarray(rng.random(shape, "float32")) for _ in range(3)]

    def peer(*pair: Any) -> Any:
        return by_lax(*(each.swapaxes(0, axis) for each in pair)).swapaxes(0, axis)

    def compiled(function: Any) -> Any:
        def passes(a: Any, b: Any, upstream: Any) -> Any:
            states, pull = jax.vjp(function, a, b)
            return (*pull(upstream), states) if has_gradients else (states,)

        run = jax.jit(passes)
        return lambda: jax.block_until_ready(run(*arrays))[0]

    name = f"jit{' and grad' * has_gradients}, {' x '.join(map(str, shape))}, axis {axis} / lax"
    ours = compiled(partial(akscan.recurrence, axis=axis))
    return Row(name, ours, compiled(peer), 2 if has_gradients else 4, repeats=3)


def under_vmap(shape: tuple[int, ...]) -> Row:
    a, b = (torch.from_numpy(rng.random(shape, "float32")) for _ in range(2))
    ours, direct = (partial(f, a, b) for f in (torch.vmap(akscan.recurrence), akscan.recurrence))
    return Row(f"vmap, {' x '.join(map(str, shape))} / a direct call", ours, direct, 0.5, 8)


def rows() -> Iterator[Row]:
    for shape, axis in (((8, 4096, 512), 1), ((4096, 4096), 1), ((4096, 4096), 0), ((2**22,), 0)):
        yield under_jit(shape, axis, False)
        yield under_jit(shape, axis, True)
    yield under_vmap((4096, 1024))
    yield under_vmap((1024, 256))


if __name__ == "__main__":
    main(rows())
