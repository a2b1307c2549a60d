"""JAX, PyOpenCL, and DLPack on the CPU."""

import numpy as np
import pytest
from oracle import equal, misaligned, run_script

import akscan


class Producer:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_dlpack_array_is_used_in_place():
    x = np.arange(6).reshape(2, 3)[:, ::-1]
    expected = np.cumsum(x, 1)
    result = akscan.cumsum(Producer(x), 1)
    equal(result, expected)
    assert result.flags.writeable
    akscan.cumsum(Producer(x), 1, out=Producer(x))
    equal(x, expected)


def test_a_misaligned_dlpack_array_is_copied():
    equal(akscan.cumsum(Producer(misaligned(np.arange(3.0)))), np.array([0.0, 1, 3]))


def test_a_read_only_dlpack_array_is_no_out():
    x = np.broadcast_to(np.int8(1), 2)
    equal(akscan.cumsum(Producer(x)), np.array([1, 2]))
    with pytest.raises(ValueError, match="read-only"):
        akscan.cumsum([1, 2], out=Producer(x))


@pytest.mark.parametrize("knows", ["all options", "no copy option", "no options", "it cannot"])
def test_an_out_that_exports_a_copy_is_refused(knows):
    data = np.zeros(2, int)

    def cannot():
        raise BufferError("it takes a copy")

    out = Producer(data)
    out.__dlpack__ = {
        "all options": lambda **options: data.copy().__dlpack__(**options),
        "no copy option": lambda stream, max_version=None: data.copy().__dlpack__(),
        "no options": lambda stream: data.copy().__dlpack__(),
        "it cannot": lambda copy=None, **options: (
            cannot() if copy is False else data.__dlpack__(copy=True, **options)
        ),
    }[knows]
    with pytest.raises(ValueError, match="out .* a copy"):
        akscan.cumsum([1, 2], out=out)


def test_other_dlpack_devices_are_refused():
    x = Producer(np.ones(2))
    x.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(TypeError, match="device type 10"):
        akscan.cumsum(x)


# ---- JAX


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


@pytest.mark.parametrize("dtype", ["int32", "bfloat16", "float32", "complex64"])
def test_jax_arrays_give_jax_arrays(jax, dtype):
    x = jax.numpy.asarray(np.arange(6).reshape(2, 3).astype(dtype))
    pairs = [
        (akscan.cumsum(x, 1), x.cumsum(1)),
        (akscan.reduce(x, "add"), x.sum()),
        (akscan.findall(x), np.arange(1, 6, dtype="int32")),
        (akscan.cumsum(x[:0]), np.empty(0, dtype)),
    ]
    for actual, expected in pairs:
        assert isinstance(actual, jax.Array)
        equal(np.asarray(actual), np.asarray(expected))


def test_numpy_arrays_of_bfloat16(jax):
    x = np.ones(1000, jax.numpy.bfloat16)
    equal(akscan.cumsum(x), np.arange(1, 1001).astype(x.dtype))


def test_jax_tracers_and_outs_are_refused(jax):
    x = jax.numpy.ones(2)
    with pytest.raises(TypeError, match="tracer"):
        jax.jit(akscan.findall)(x)
    with pytest.raises(TypeError, match="cannot be changed"):
        akscan.cumsum(x, out=x)


def test_a_result_is_on_the_jax_device_of_the_input(jax):
    script = """
        import akscan, jax
        jax.config.update("jax_num_cpu_devices", 2)
        x = jax.device_put(jax.numpy.ones(3), jax.devices("cpu")[1])
        results = akscan.cumsum(x), akscan.findall(x), *akscan.reduce_by_key([1, 1, 2], x)
        print([result.device.id for result in results], results[0] + x)
        """
    assert run_script(script) == "[1, 1, 1, 1] [2. 3. 4.]"


def test_numbers_that_jax_cannot_hold_are_refused(jax):
    x, large = jax.numpy.ones(2, "int32"), np.array([2**40, 1])
    for call in (
        lambda: akscan.reduce_by_key(large, x),
        lambda: akscan.reduce_by_key(x, large),
        lambda: akscan.select(x, large),
        lambda: akscan.cumsum(x, initial=2**40),
    ):
        with pytest.raises(ValueError, match="109951162777[67].* not fit .*int32"):
            call()
    with pytest.raises(ValueError, match="not fit JAX's float32"):
        akscan.select(x, np.array([1e300, 1]))
    equal(np.asarray(akscan.reduce_by_key([5, 6], x)[0]), np.int32([5, 6]))
    equal(np.asarray(akscan.cumsum(x, keys=large)), np.int32([1, 1]))
    with jax.enable_x64():
        equal(np.asarray(akscan.reduce_by_key(large, x)[0]), large)


def test_a_result_may_be_kept_until_python_exits(jax):
    script = """
        import akscan, jax
        jax.kept = kept = akscan.cumsum(jax.numpy.ones(100_000))
        later = kept + 1
        print(int(kept[-1]))
        """
    assert run_script(script) == "100000"


# ---- PyOpenCL


@pytest.fixture(scope="module")
def cl():
    pytest.importorskip("pyopencl.array")
    return pytest.importorskip("pyopencl")


@pytest.fixture(scope="module")
def queue(cl):
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def test_pyopencl_arrays_stay_on_their_queue(cl, queue, rng):
    x = rng.integers(0, 9, (5, 40), "int32")
    there = cl.array.to_device(queue, x)
    result = akscan.cumsum(there[1:, ::-2], 1, initial=[1, 2, 3, 4])
    assert result.queue is queue
    equal(result.get(), np.cumsum(x[1:, ::-2], 1) + [[1], [2], [3], [4]])
    equal(akscan.select(x > 6, there)[0].get(), x[x > 6])
    equal(akscan.reduce(there, "max").get(), np.array(x.max()))
    equal(akscan.cummax(there[0][:0]).get(), x[0, :0])


def test_pyopencl_states_and_float_heads(cl, queue):
    there = cl.array.to_device(queue, np.ones((2, 3), "int32"))
    result = akscan.cumsum(there, 1, initial=[10, 20], keys=[1, 2, 2], reverse=True)
    equal(result.get(), np.array([[1, 12, 11], [1, 22, 21]]))
    equal(akscan.cumsum(there, 1, heads=[0.0, 0.5, 0]).get(), np.array([[1, 1, 2]] * 2))


def test_pyopencl_events_order_the_queues(cl, queue):
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    x, ones = cl.array.to_device(queue, np.zeros(4, "int32")), np.ones(4, "int32")
    akscan.cumsum(x, out=x)
    x.finish()
    x.add_event(cl.enqueue_copy(other, x.data, ones, wait_for=[gate], is_blocking=False))
    akscan.cumsum(x, out=x)
    gate.set_status(cl.command_execution_status.COMPLETE)
    equal(x.get(other), np.int32([1, 2, 3, 4]))


def test_devices_do_not_mix(cl, queue):
    there = cl.array.to_device(queue, np.ones(2, "int32"))
    with pytest.raises(ValueError, match="keys is on another device"):
        akscan.cumsum([1, 2], keys=there)
    with pytest.raises(ValueError, match="out is on another device"):
        akscan.cumsum(there, out=np.empty(2))
    with pytest.raises(ValueError, match="no queue"):
        akscan.cumsum(there.with_queue(None))
