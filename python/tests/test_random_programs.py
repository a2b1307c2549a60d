"""Steps drawn from a seed, against the plain loop: on the host, OpenCL and the CUDA simulator."""

import random
import runpy
import sys
from pathlib import Path

import numpy as np
import plain_loop
import pytest
from plain_loop import assert_same, leaves, mapped

import akscan

#: Each keeps values small, and has no kink where they are likely to be.
UNARY = [
    lambda xp, a: xp.sin(a) * 2,
    lambda xp, a: xp.exp(-a * a),
    lambda xp, a: xp.log1p(a * a) - xp.sqrt(2 + xp.cos(a)),
    lambda xp, a: xp.clip(a, -0.7, 0.9) + abs(a) / 3,
    lambda xp, a: a % 1.25 + xp.floor(a / 7),
    lambda xp, a: (a * a + 1) ** 0.3 - xp.arctan(a) ** 2,
]
BINARY = [
    lambda xp, a, b: a + b,
    lambda xp, a, b: a * b - 1,
    lambda xp, a, b: a / (1.5 + xp.tanh(b)),
    lambda xp, a, b: xp.maximum(a, b + 0.01),
    lambda xp, a, b: xp.where((a > 0.123) | (b < -0.5), a, -b),
    lambda xp, a, b: xp.logaddexp(a, b) - xp.hypot(a, b + 3),
]
#: These take the last axis apart.
INNER = [
    lambda xp, a, b: (a * b).sum(-1)[..., None] / 4,
    lambda xp, a, b: xp.amax(a, -1)[..., None] - b[..., -1:],
    lambda xp, a, b: xp.concatenate([a[..., 1:], a[..., :1]], -1) * b,
    lambda xp, a, b: xp.stack([a[..., 0], a[..., -1] * 2], -1).mean(-1)[..., None] + b,
    lambda xp, a, b: (a[..., :, None] * xp.cos(a[..., None, :2] * a[..., :1, None])).sum(-1),
]


class Program:
    def __init__(self, seed, xp):
        dice, rng = random.Random(seed), np.random.default_rng(seed)
        length, batch = dice.choice([1, 7, 40]), dice.choice([1, 3, 20])
        size, pool = dice.choice([2, 3, 8, 20]), UNARY + BINARY + INNER * (seed % 3 > 0)
        self.axis, self.reverse, self.xp = dice.choice([0, 1, -1]), dice.random() < 0.5, xp
        shapes = [(batch, size), (batch, size), (batch, 1), (1, size)]

        def array(shape):
            values = rng.standard_normal(shape)
            return values if xp is np else xp.from_numpy(values).requires_grad_()

        def timed(shape):
            at = self.axis % 3
            return array((*shape[:at], length, *shape[at:]))

        self.xs = tuple(
            timed(shape) for shape in shapes[:1] + dice.sample(shapes, dice.randrange(3))
        )
        self.initial = tuple(array(shapes[0]) for _ in range(dice.randint(1, 3)))
        self.closed = [array(dice.choice([*shapes, (size,)])) for _ in range(dice.randrange(3))]
        self.lines = [(dice.choice(pool), dice.random(), dice.random()) for _ in range(8)]
        self.seed = seed

    def step(self, carry, x):
        xp, values = self.xp, [*x, *carry]
        values += [x[0] * 0.1 + each for each in self.closed]
        for function, *picks in self.lines:
            operands = [values[int(len(values) * pick**0.5)] for pick in picks]
            if function in INNER:
                operands = [each + carry[0] for each in operands]
            values.append(function(xp, *operands[: 1 if function in UNARY else 2]))
        carry = tuple(xp.tanh(old * 0.5 + new) for old, new in zip(carry, values[::-1]))
        return carry, (values[-2], values[-4] * values[-1])[: self.seed % 4]

    def run(self, loop, move=lambda x: x):
        xs, initial = mapped(move, (self.xs, self.initial))
        return loop(xs, self.step, self.axis, initial=initial, reverse=self.reverse)


def check_gradients(seed):
    torch = pytest.importorskip("torch")
    from test_functions_torch import check

    program = Program(seed, torch)
    sources = leaves((program.xs, program.initial, program.closed))
    check(program.run(akscan.loop), program.run(plain_loop.loop), sources)


@pytest.mark.parametrize("seed", range(16))
def test_values_and_gradients_on_the_host(seed, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("akscan._transforms.loops._CHUNK_BYTES", 0)
    check_gradients(seed)


@pytest.mark.calls_once
@pytest.mark.parametrize("seed", range(100, 106))
def test_values_and_gradients_on_cuda(seed, monkeypatch):
    """The tensors of each kernel go to the simulator as CuPy's arrays, and come back."""
    torch = pytest.importorskip("torch")
    from simulator import cupy, driver

    from akscan._traced.launch import Launch

    def run(launch, side, *tensors, run=Launch.run):
        there = [cupy.asarray(x.detach().numpy()) for x in tensors]
        return [torch.from_numpy(y.get().copy()) for y in run(launch, side, *there)]

    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(Launch, "run", run)
    launches = driver.ptxsim_launches()
    check_gradients(seed)
    assert driver.ptxsim_launches() >= launches + 2
    assert driver.ptxsim_take_finding() == b""


@pytest.mark.calls_once
def test_an_operator_on_cuda(rng, monkeypatch):
    from simulator import cupy
    from test_functions import affine

    monkeypatch.setitem(sys.modules, "cupy", cupy)
    xs = tuple(rng.random((2, 3000), np.float32))
    ours = akscan.scan(mapped(cupy.asarray, xs), affine, 0)
    assert_same(mapped(lambda y: y.get(), ours), plain_loop.scan(xs, affine, 0))


@pytest.mark.calls_once
@pytest.mark.parametrize("seed", range(200, 203))
def test_values_on_opencl(seed):
    arrays = pytest.importorskip("pyopencl.array")
    import pyopencl

    queue, program = pyopencl.CommandQueue(pyopencl.create_some_context(False)), Program(seed, np)
    ours = program.run(akscan.loop, lambda x: arrays.to_device(queue, x))
    assert_same(mapped(lambda y: y.get(), ours), program.run(plain_loop.loop), 1e-9)


@pytest.mark.parametrize(
    "name", ["mamba", "min_gru", "block_recurrence", "advantages", "kalman", "rolling_maximum"]
)
def test_an_example_gives_what_the_plain_loop_does(name, monkeypatch):
    if name in ("mamba", "min_gru"):
        pytest.importorskip("torch")
    path = str(Path(__file__).parents[1] / f"examples/{name}.py")
    ours = runpy.run_path(path)["result"]
    monkeypatch.setattr(akscan, "loop", plain_loop.loop)
    monkeypatch.setattr(akscan, "scan", plain_loop.scan)
    assert_same(ours, runpy.run_path(path)["result"], 1e-4)
