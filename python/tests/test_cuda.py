"""The CUDA path, on the simulator."""

import runpy
import sys
import types
import weakref
from ctypes import byref, c_ulonglong, c_void_p
from pathlib import Path

import numpy as np
import pytest
from oracle import equal, run_script
from simulator import (
    Producer,
    captured,
    created,
    cuda,
    cupy,
    download,
    driver,
    new_stream,
    tensor_in,
)

import akscan
from akscan._transforms.scans import Sweep


@pytest.fixture(autouse=True)
def no_findings(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    yield
    assert driver.ptxsim_take_finding() == b""


def test_a_strided_array_is_scanned_on_its_device(rng):
    values = rng.integers(0, 9, (4, 60), "int32")
    x, launches = Producer(values, lambda whole: whole[1:, ::-2]), driver.ptxsim_launches()
    result = akscan.cumsum(x, 1, initial=[1, 2, 3])
    assert driver.ptxsim_launches() > launches
    assert (result.__dlpack_device__(), result.shape, result.dtype) == ((2, 0), (3, 30), "int64")
    equal(result.to_numpy(), np.cumsum(values[1:, ::-2], 1) + [[1], [2], [3]])
    equal(akscan.reduce(result, "max").to_numpy(), np.array(result.to_numpy().max()))


def test_the_producer_is_told_a_real_stream():
    x = Producer([1, 2])
    akscan.cumsum(x, out=x)
    equal(x.get(), np.array([1, 3]))
    (stream,) = set(x.streams)
    assert stream > 2
    cuda("cuStreamGetId", c_void_p(stream), byref(c_ulonglong()))


def test_a_result_is_ready_for_any_stream():
    """The simulator runs work at once, so what shows the order is a wait after the launch."""
    ones = Producer(np.ones(2**24, "int32"))
    akscan.cumsum(Producer(np.int32([1])), dtype="int32")
    waits, stream = driver.ptxsim_waits(), new_stream()
    result = akscan.cumsum(ones, dtype="int32")
    capsule = result.__dlpack__(stream=stream)
    assert driver.ptxsim_waits() > waits
    assert download(tensor_in(capsule).data, 2**24, "int32", stream)[-1] == 2**24


def test_memory_lasts_as_long_as_a_consumer_holds_it():
    x = Producer([1, 2])
    akscan.cumsum(x)
    before = driver.ptxsim_live_objects()
    capsule = akscan.cumsum(x).__dlpack__()
    assert driver.ptxsim_live_objects() == before + 1
    del capsule
    assert driver.ptxsim_live_objects() == before


def test_filters_groups_and_an_overlapping_out():
    x = Producer([0.0, 2, 0, 0, 3])
    equal(akscan.findall(x).to_numpy(), np.array([1, 4]))
    keys, sums = akscan.reduce_by_key([7, 7, 8, 8, 8], x)
    assert (keys.to_numpy().tolist(), sums.to_numpy().tolist()) == ([7, 8], [2, 3])
    flipped = Producer(x.whole, np.flip)
    flipped.memory = x.memory
    akscan.cumsum(x, out=flipped)
    equal(x.get(), np.array([5.0, 2, 2, 2, 0]))


def test_a_result_may_be_kept_until_python_exits():
    script = """
        import simulator, akscan
        kept = akscan.cumsum(simulator.Producer([1, 2]))
        simulator.kept = kept.__dlpack__()
        print(kept.to_numpy())
        """
    assert run_script(script, cwd=Path(__file__).parent) == "[1 3]"


def test_cupy_arrays_give_cupy_arrays():
    x = cupy.asarray([[1.0, 2], [3, 4]])
    equal(akscan.cumsum(x, 0, keys=[1, 1]).get(), np.array([[1.0, 2], [4, 6]]))
    equal(
        akscan.recurrence(0.5, x, initial=cupy.asarray([2, 4])).get(),
        np.array([[2.0, 3], [5, 6.5]]),
    )
    equal(akscan.select([[0, 1], [0, 0]], x)[0].get(), np.array([2.0]))


def test_a_state_for_each_slice_goes_with_segments():
    x = cupy.asarray(np.ones((2, 3), "int32"))
    result = akscan.cumsum(x, 1, initial=cupy.asarray([10, 20]), keys=[1, 2, 2], reverse=True)
    equal(result.get(), np.array([[1, 12, 11], [1, 22, 21]]))


def test_cupy_calls_go_to_its_stream_with_its_scratch_and_do_not_wait(monkeypatch):
    """A capture holds only the work of its own stream, and fails if anyone waits."""
    x, out = cupy.asarray(np.ones(50_000, "int32")), cupy.asarray(np.zeros(50_000, "int32"))
    stream, scratch, empty = new_stream(), [], cupy.empty
    ready = empty(2**16, "uint8")
    monkeypatch.setattr(cupy.stream, "ptr", stream)
    monkeypatch.setattr(cupy, "empty", lambda shape, dtype: scratch.append(shape) or ready)

    cuda("cuStreamBeginCapture_v2", c_void_p(stream), 0)
    akscan.cumsum(x, out=out)
    graph = c_void_p()
    cuda("cuStreamEndCapture", c_void_p(stream), byref(graph))
    assert len(scratch) == 1 and not out.get().any()
    cuda(
        "cuGraphLaunch",
        created("cuGraphInstantiateWithFlags", graph, c_ulonglong()),
        c_void_p(stream),
    )
    equal(out.get(), np.arange(1, 50_001, dtype="int32"))
    with pytest.raises(ValueError, match="another stream"):
        akscan.cumsum(x, out=Producer(out.get()))


def test_a_graph_of_cupys_keeps_its_scratch(monkeypatch):
    x, made, empty = cupy.asarray(np.ones(50_000, "int32")), [], cupy.empty

    def watched(shape, dtype):
        made.append(weakref.ref(array := empty(shape, dtype)))
        return array

    monkeypatch.setattr(cupy, "empty", watched)
    for is_capturing in (False, True):
        monkeypatch.setattr(cupy.stream, "is_capturing", lambda answer=is_capturing: answer)
        akscan.cumsum(x, out=x)
        assert (made[-1]() is not None) == is_capturing


@pytest.mark.calls_once
def test_a_result_lies_as_a_transposed_input_does(rng):
    values = rng.integers(0, 9, (64, 2, 256)).astype("float32")
    x = cupy.asarray(values).transpose((2, 0, 1))
    driver.ptxsim_take_counts()
    result = akscan.cumsum(x, 0)
    assert driver.ptxsim_take_counts().sectors * 32 <= 1.3 * 2 * values.nbytes
    assert result.strides == x.strides
    equal(result.get(), x.get().cumsum(0))


def test_jax_gets_a_result_in_its_own_memory_before_ours_is_freed(monkeypatch):
    class Array(Producer):
        device = types.SimpleNamespace(platform="gpu")
        from_dlpack = staticmethod(lambda result: result)

        def devices(self):
            return {0}

    def device_put(result, device, may_alias=True):
        assert not may_alias
        return types.SimpleNamespace(block_until_ready=result.to_numpy)

    dtypes = types.SimpleNamespace(canonicalize_dtype=np.dtype)
    core = types.SimpleNamespace(Tracer=())
    jax = types.SimpleNamespace(Array=Array, core=core, dtypes=dtypes, device_put=device_put)
    monkeypatch.setitem(sys.modules, "jax", jax)
    equal(akscan.cumsum(Array([1, 2])), np.array([1, 3]))


@pytest.mark.calls_once
@pytest.mark.parametrize("axis", [-1, -2])
def test_a_backward_pass_is_one_launch_that_a_graph_can_hold(axis, rng, monkeypatch):
    """PyTorch cannot run here, so this makes the call that its backward pass does."""
    g, a, states = rng.integers(-1, 2, (3, 256, 256)).astype("float16")
    dtypes = "float16", "float16", "float32"
    sweep = Sweep("adjoints", axis, True, "recurrence", False, False, False, "float32", dtypes)
    arrays = *map(cupy.asarray, (g, a, states)), None, np.array(2.0), None
    monkeypatch.setattr(cupy.stream, "ptr", new_stream())
    pool = [*(cupy.empty(g.shape, "float16") for _ in "ab"), cupy.empty(256, "float32")]
    pool.append(cupy.empty(2**20, "uint8"))
    monkeypatch.setattr(cupy, "empty", lambda shape, dtype: pool.pop(0))
    with captured(cupy.stream.ptr) as replay:
        of_a, of_b, of_initial = sweep.run(None, *arrays)
    driver.ptxsim_take_counts()
    replay()
    counts = driver.ptxsim_take_counts()
    assert counts.launches == 1
    assert counts.bytes <= 1.3 * 5 * g.nbytes

    back, (g, a, states, of_a, of_b) = (
        0,
        (x.swapaxes(0, axis) for x in (g, a, states, of_a.get(), of_b.get())),
    )
    for k in reversed(range(256)):
        equal(of_b[k], g[k] + back)
        equal(of_a[k], of_b[k] * (states[k - 1] if k else 2))
        back = a[k] * of_b[k]
    equal(of_initial.get(), back.astype("float32"))


@pytest.mark.calls_once
@pytest.mark.parametrize(
    ("name", "dtype", "length", "most_bytes"),
    [
        ("cumprod", "complex64", 256, 32),
        ("cummax", "float16", 8192, 8),
        ("logcumsumexp", "float16", 256, 20),
    ],
)
def test_other_backward_passes_are_the_hosts(name, dtype, length, most_bytes, rng):
    g, x = (1 + rng.standard_normal((2, 4, length)) / 64).astype(dtype)
    states, working = getattr(akscan, name)(x, 1), np.promote_types(dtype, "float32").name
    options = name, False, False, False, working

    def backward(g, x, states):
        first = Sweep("totals", -1, False, *options, (working,))
        (totals,) = first.run(None, x, states, None, None) if name == "logcumsumexp" else [None]
        sweep = Sweep("adjoints", -1, True, *options, (dtype, None, None))
        return sweep.run(None, g, x, states, totals, None, None)[0]

    driver.ptxsim_take_counts()
    of_x = backward(*map(cupy.asarray, (g, x, states)))
    counts = driver.ptxsim_take_counts()
    assert counts.launches == (2 if name == "logcumsumexp" else 1)
    assert counts.bytes <= 1.3 * most_bytes * x.size
    np.testing.assert_allclose(of_x.get(), backward(g, x, states), rtol=2e-3, atol=1e-6)


def test_the_gpu_bundles_script_on_the_simulator():
    script = runpy.run_path(Path(__file__).parents[2] / "tests/bench/cuda/frameworks.py")
    assert script["main"](["cupy", "--rehearse"]) == 0
