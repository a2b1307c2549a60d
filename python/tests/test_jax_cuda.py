"""JAX's handler for CUDA, on the simulator. XLA cannot run there, so a stand-in calls it."""

import types

import numpy as np
import pytest
from oracle import equal
from simulator import Producer, captured, driver, new_stream

import akscan
from akscan._frameworks.dlpack import CUDA
from akscan._transforms.scans import Scan

jax = pytest.importorskip("jax")
calls = pytest.importorskip("akscan.jax._calls")
pytestmark = pytest.mark.calls_once


def compiled(monkeypatch, operation, *arrays):
    """The handler as a function of the stream, its results, and all its outputs."""
    found = []

    def buffer_callback(handler, kinds):
        outputs = [Producer(np.full(kind.shape, 77, kind.dtype)) for kind in kinds]
        found.extend([handler, outputs])
        return lambda *_: outputs

    monkeypatch.setattr(calls, "buffer_callback", buffer_callback)
    inputs = [Producer(each) for each in arrays if each is not None]
    present = tuple(each is not None for each in arrays)
    results = calls.lowered(CUDA, *inputs, operation=operation, present=present)
    assert driver.ptxsim_take_finding() == b""
    handler, outputs = found
    return lambda s: handler(types.SimpleNamespace(stream=s), outputs, *inputs), results, outputs


def test_the_handler_has_xlas_stream_and_scratch(monkeypatch):
    x, stream = np.ones(50_000, "int32"), new_stream()
    run, (result,), outputs = compiled(
        monkeypatch, Scan("cumsum", 0, x.dtype, False), x, *[None] * 5
    )
    run(stream)
    assert len(outputs) == 2 and (outputs[1].get() != 77).any()

    run, (result,), _ = compiled(monkeypatch, Scan("cumsum", 0, x.dtype, False), x, *[None] * 5)
    with captured(stream) as replay:
        run(stream)
    assert (result.get() == 77).all()
    replay()
    equal(result.get(), x.cumsum(dtype="int32"))


@pytest.mark.parametrize("initial", [np.array(2, "float32"), np.float32([2, 3])])
def test_the_handler_has_segments_and_initial_values(monkeypatch, initial):
    a, b, keys = np.array(0.5, "float32"), np.ones((2, 4), "float32"), np.int32([1, 1, 2, 2])
    scan = Scan("recurrence", 1, b.dtype, False)
    run, (result,), _ = compiled(monkeypatch, scan, b, a, initial, keys, None, None)
    run(new_stream())
    equal(result.get(), akscan.recurrence(a, b, initial=initial, keys=keys))


def test_a_training_step_is_lowered_for_cuda():
    step = jax.jit(jax.grad(lambda x: akscan.recurrence(x, x).sum()))
    text = (
        step.trace(jax.numpy.ones((8, 300), "bfloat16"))
        .lower(lowering_platforms=("cuda",))
        .as_text()
    )
    assert text.count("python_gpu_callback") == 2
