"""The built-in functions under JAX's transforms, against `lax.scan` and `lax.associative_scan`."""

import numpy as np
import pytest
from oracle import run_script

import akscan

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax
pytestmark = pytest.mark.calls_once  # A handler has memory for one call.


def numbers(*shape, dtype="float32"):
    values = np.random.default_rng(sum(shape)).standard_normal((2, *shape))
    return jnp.asarray(values[0] + 1j * values[1] if "complex" in dtype else values[0], dtype)


def same(actual, expected, tolerance=1e-4):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for ours, right in zip(jax.tree.leaves(actual), jax.tree.leaves(expected)):
        assert isinstance(ours, jax.Array)
        assert (ours.shape, ours.dtype) == (right.shape, right.dtype)
        ours, right = (np.asarray(each).astype(complex) for each in (ours, right))
        np.testing.assert_allclose(ours, right, tolerance, tolerance)


def loss(function):
    return lambda *xs: sum(jnp.sin(y).real.sum() for y in jax.tree.leaves(function(*xs)))


def plain_recurrence(a, b, h):
    return lax.scan(lambda h, x: (x[0] * h + x[1],) * 2, h, (a, b))[1]


# Each takes a function of a matrix, and gives one of an array of such.
TRANSFORMS = {
    "jit": lambda f: lambda x: jax.jit(f)(x[0]),
    "grad": lambda f: lambda x: jax.grad(loss(f))(x[0]),
    "vmap": jax.vmap,
    "jit of vmap of grad": lambda f: jax.jit(jax.vmap(jax.grad(loss(f)))),
    "grad of vmap of jit": lambda f: jax.grad(loss(jax.vmap(jax.jit(f)))),
}
BUILT_IN = {
    "cumsum": (akscan.cumsum, jnp.cumsum),
    "cumprod": (
        lambda x: akscan.cumprod(x, 0, reverse=True),
        lambda x: lax.associative_scan(jnp.multiply, x, reverse=True),
    ),
    "cummax": (lambda x: akscan.cummax(x, 1), lambda x: lax.cummax(x, 1)),
    "logcumsumexp": (lambda x: akscan.logcumsumexp(x, 1), lambda x: lax.cumlogsumexp(x, 1)),
    "recurrence": (
        lambda x: akscan.recurrence(jnp.cos(x[:, :1]), x, 0, initial=x[0]),
        lambda x: plain_recurrence(jnp.cos(x[:, :1]), x, x[0]),
    ),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_function_is_jaxs_under_each_transform(name, transform):
    ours, right = (TRANSFORMS[transform](f) for f in BUILT_IN[name])
    same(ours(numbers(2, 3, 4)), jax.jit(right)(numbers(2, 3, 4)))


def check(ours, right, *arguments, tolerance=1e-4):
    def both(function):
        gradient = jax.grad(loss(function), range(len(arguments)))
        return jax.jit(lambda *xs: (function(*xs), gradient(*xs)))(*arguments)

    same(both(ours), both(right), tolerance)


@pytest.mark.parametrize("name", ["logcumsumexp", "recurrence"])
def test_gradients_have_gradients(name):
    check(*(jax.grad(loss(f)) for f in BUILT_IN[name]), numbers(3, 4))


@pytest.mark.parametrize("dtype", ["complex64", "bfloat16"])
def test_gradients_have_their_operands_types(dtype):
    check(
        lambda a, b, h: akscan.recurrence(a, b, 0, initial=h),
        plain_recurrence,
        numbers(3, 1, dtype=dtype).real,
        numbers(3, 4, dtype=dtype),
        numbers(4, dtype=dtype),
        tolerance=0.05 if dtype == "bfloat16" else 1e-4,
    )


def test_scan_and_reduce_with_built_in_operators():
    check(
        lambda x: (akscan.scan(x, "min", 0), akscan.reduce(x, np.add, 1, offsets=[0, 0, 3])),
        lambda x: (lax.cummin(x, 0), jnp.stack([0 * x[:, 0], x[:, :3].sum(1)], 1)),
        numbers(3, 4),
    )


def test_segments_and_initial_values_may_be_traced_and_batched():
    xs, marks = numbers(2, 4), jnp.asarray([[0, 1, 1, 3], [1, 1, 2, 2]])
    for role in ("keys", "heads", "offsets"):

        def call(x, mark, role=role):
            return akscan.cumsum(x, initial=x[0], **{role: mark})

        same(jax.jit(jax.vmap(call))(xs, marks), jnp.stack([*map(call, xs, marks)]))
    check(
        lambda x: akscan.cumsum(x, initial=x[0], keys=np.array([2**40, 2**40, 0, 0])),
        lambda x: x[0] + x.reshape(2, 2).cumsum(1).ravel(),
        xs[0],
    )


@pytest.mark.parametrize("has_64_bits", [False, True])
def test_types_are_those_of_a_direct_call(has_64_bits):
    previous = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", has_64_bits)
    try:
        x = jnp.arange(6, dtype="int8").reshape(2, 3)
        for call in (
            lambda x: akscan.cumsum(x, 1, initial=[1, 2], keys=[1, 1, 2]),
            lambda x: akscan.cummax(x > 2),
            lambda x: akscan.recurrence(2, x),
            lambda x: akscan.recurrence(0.5, x.astype("float16"), initial=1),
            lambda x: akscan.cumprod(x[0, 0], 0).ravel(),
            lambda x: akscan.cumsum(x[:, :0], 1, dtype=float),
        ):
            same(jax.jit(call)(x), call(x))
    finally:
        jax.config.update("jax_enable_x64", previous)


def test_it_runs_inside_jaxs_own_control_flow():
    def layers(function, x):
        return lax.scan(jax.checkpoint(lambda x, _: (function(x), None)), x, length=2)[0]

    check(*(lambda x, f=f: layers(f, x) for f in BUILT_IN["recurrence"]), numbers(3, 4) / 2)


def test_a_result_that_the_loss_does_not_use_has_no_gradient():
    def function(x):
        return jax.jit(lambda x: (x, akscan.cumprod(x), akscan.cumsum(x, dtype=int)))(x)[0]

    for each in (function, lambda x: (akscan.cumprod(x), x)[1]):
        same(jax.grad(loss(each))(numbers(3)), jnp.cos(numbers(3)))


def test_errors_reach_the_caller():
    x = numbers(4)
    with pytest.raises(ValueError, match="does not broadcast"):
        jax.jit(lambda x: akscan.recurrence(x[:3], x))(x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="offsets"):
        jax.jit(lambda x, at: akscan.cumsum(x, offsets=at))(
            x, jnp.array([3, 1])
        ).block_until_ready()
    for call in (akscan.sort, lambda x: akscan.scan(x, "add", map="x")):
        with pytest.raises(TypeError, match="x is a JAX tracer"):
            jax.jit(call)(x)
    with pytest.raises(TypeError, match="forward-mode"):
        jax.jvp(akscan.cumsum, (x,), (x,))


def test_sharded_inputs_and_gradients_without_a_compiler():
    script = """
        import os
        os.environ.update(CC="/nonexistent", OCL_ICD_VENDORS="/nonexistent")
        import akscan, jax, numpy as np, pytest
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P
        jax.config.update("jax_num_cpu_devices", 2)
        values = np.arange(1.0, 9.0, dtype="float32").reshape(4, 2)

        def both(module):
            return lambda x: module.cumprod(x, 0) + jax.grad(lambda x: module.cumprod(x, 0).sum())(x)

        right = both(jax.numpy)(values)
        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh = jax.make_mesh((2,), ("k",), axis_types=(kind,))
            for spec in (P("k"), P(None, "k")):
                x = jax.device_put(values, NamedSharding(mesh, spec))
                assert (akscan.cumsum(x, 0) == values.cumsum(0)).all()
                assert (jax.jit(both(akscan))(x) == right).all()
            local = jax.shard_map(both(akscan), mesh=mesh, in_specs=spec, out_specs=spec)
            assert (jax.jit(local)(x) == right).all()

            def decayed(a, x):
                return akscan.recurrence(a, x, 0)

            local = jax.shard_map(decayed, mesh=mesh, in_specs=(P(), spec), out_specs=spec)
            of_a = jax.grad(lambda a, f, x: f(a, x).sum())
            with (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(mesh):
                assert jax.jit(of_a, static_argnums=1)(0.5, local, x) == of_a(0.5, decayed, values)
        pytest.raises(TypeError, akscan.sort, x).match("is sharded")
        print("right")
        """
    assert run_script(script) == "right"
