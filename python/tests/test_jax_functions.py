"""Steps and operators in `jax.numpy`, against `lax.scan` and `lax.associative_scan`."""

import functools

import numpy as np
import pytest
from test_jax import TRANSFORMS, check, jax, jnp, lax, loss, numbers, same

import akscan

pytestmark = pytest.mark.calls_once


def our_scan(step, initial, xs, **options):
    return akscan.loop(xs, step, 0, initial=initial, **options)[::-1]


def with_step(scan, x):
    def step(carry, v):
        h = jnp.tanh(carry["h"] * jax.nn.softplus(x[0, 0]) + v[:, None] * x[1, :2])
        return {"h": h, "count": carry["count"] + 1}, h.sum(-1) / (carry["count"] + 1)

    last, ys = scan(step, {"h": x[:2].T, "count": 0}, x)
    return last["h"], ys


def affine(p, q):
    return jnp.multiply(q[0], p[0]), q[0] * p[1] + q[1]


WITH_FUNCTIONS = {
    "loop": [functools.partial(with_step, scan) for scan in (our_scan, lax.scan)],
    "scan": [
        lambda x: akscan.scan((jnp.cos(x), x), affine, 0),
        lambda x: lax.associative_scan(affine, (jnp.cos(x), x)),
    ],
}


@pytest.mark.parametrize("transform", [*TRANSFORMS, "none"])
@pytest.mark.parametrize("name", WITH_FUNCTIONS)
def test_a_function_is_jaxs_under_each_transform(name, transform):
    way = TRANSFORMS.get(transform, lambda f: lambda x: f(x[0]))
    ours, right = map(way, WITH_FUNCTIONS[name])
    same(ours(numbers(2, 3, 4)), jax.jit(right)(numbers(2, 3, 4)))


def test_an_operator_with_no_gradient_runs_along_its_axis_in_parallel():
    function = jax.jit(lambda x: akscan.scan(x, lambda a, b: jnp.maximum(a, b), store=jnp.exp))
    rows = akscan.explain(lambda: function(numbers(5000)).block_until_ready())
    assert [row["problem"] for row in rows] == ["scan float32 5000 axis 0"]
    same(function(numbers(5000)), jnp.exp(lax.cummax(numbers(5000))))


def test_a_selective_scan_is_worked_out_again_in_chunks(monkeypatch):
    monkeypatch.setattr("akscan._transforms.loops._CHUNK_BYTES", 0)

    def layer(scan, A, u, B):
        @jax.checkpoint
        def step(h, x):
            h = jnp.exp(-jnp.abs(A)) * h + x[0][..., None] * x[1][:, None]
            return h, jnp.einsum("bdn,bn->bd", h, x[1])

        return scan(step, jnp.zeros((2, 600, 8)), (u, B), reverse=True)

    operands = numbers(600, 8), numbers(70, 2, 600) / 9, numbers(70, 2, 8) / 9
    check(*(functools.partial(layer, scan) for scan in (our_scan, lax.scan)), *operands)


WEIGHTS = np.arange(9.0).reshape(3, 3) / 9
VOCABULARY = {
    "floats": lambda x: (
        jax.nn.relu(x) + jax.nn.silu(x) + jax.nn.gelu(x) + jax.nn.log_sigmoid(x) + jnp.abs(x),
        jnp.where(x > 0, x**3, 0.0) + jnp.clip(x, -0.5, 1) + jnp.round(x * 3) + x % 0.3,
        lax.rsqrt(x * x + 1) + jnp.arctan2(x, 2) + jnp.expm1(x) * lax.stop_gradient(x),
    ),
    "axes": lambda x: (
        x[:, -1:] + x[:, ::-1] + x @ WEIGHTS + x.mean(-1, keepdims=True) + jax.nn.softmax(x),
        jnp.stack([x, jnp.zeros_like(x)], -1).swapaxes(1, 2)[:, 0] + sum(jnp.split(x, 3, 1)),
        jnp.concatenate([x[:, 1:], x.max(1)[:, None]], 1) + x.argmin(1).reshape(-1, 1),
        jnp.ones_like(x) * (x > 0).any(1, keepdims=True) + jnp.eye(3)[1] * x.prod(1)[:, None],
    ),
    "other types": lambda x: (
        1.0 * ((n := (x * 9).astype(int)) // 2 + n % 3 + (n >> 1 ^ ~n) + lax.div(n, 4)),
        jnp.abs(jnp.exp(x * 1j) + 2) + lax.complex(x, x).conj().imag,
        (x.astype("bfloat16") * 3 + 1).astype("float32"),
    ),
}


@pytest.mark.parametrize("name", VOCABULARY)
def test_jaxs_functions_have_jaxs_values_and_gradients(name):
    def mapped(scan, x):
        return scan(lambda carry, x: (carry, VOCABULARY[name](x)), None, x)[1]

    x, tolerance = numbers(2, 5, 3).at[0, 0, 0].set(0), 0.05 if name == "other types" else 1e-4
    check(*(functools.partial(mapped, s) for s in (our_scan, lax.scan)), x, tolerance=tolerance)


def test_a_product_has_its_preferred_type_and_a_reshape_its_order():
    def step(carry, x):
        wide = jnp.matmul(x, x.T, preferred_element_type="int32")
        return carry, (wide, lax.reshape(x, (3, 3), dimensions=(1, 0)))

    x = (numbers(2, 3, 3) * 40).astype("int8")
    same(our_scan(step, None, x)[1], lax.scan(step, None, x)[1])


def test_traced_offsets_of_a_step_must_not_fall():
    def call(offsets):
        return our_scan(lambda h, x: (h + x, h), 0.0, numbers(4), offsets=offsets)[1]

    with pytest.raises(jax.errors.JaxRuntimeError, match="offsets must never fall"):
        jax.jit(call)(jnp.array([3, 1])).block_until_ready()


def test_segments_initial_values_and_reductions():
    def ours(x, offsets):
        sums = akscan.loop(x, lambda h, x: (jnp.add(h, x),) * 2, initial=1.0, offsets=offsets)[0]
        products = akscan.scan(x, lambda a, b: a * b, 1, keys=np.array([2**40, 0, 0, 0]))
        return sums, products, akscan.reduce(x, jnp.logaddexp, 1, initial=0.5)

    def right(x, offsets):
        sums = akscan.cumsum(x, 1, initial=1, offsets=offsets)
        products = akscan.cumprod(x, 1, offsets=[1])
        return sums, products, jnp.logaddexp(jax.nn.logsumexp(x, 1), 0.5)

    check(*(lambda x, f=f: f(x, jnp.array([2])) for f in (ours, right)), numbers(2, 4))


def test_a_step_in_numpy_still_takes_jaxs_arrays():
    def call(x):
        return akscan.loop(x, lambda h, x: (np.maximum(h, x),) * 2, initial=0.0)[0]

    for function in (call, jax.jit(call)):
        same(function(numbers(5)), lax.cummax(numbers(5)).clip(0))


def test_a_step_sees_what_it_closes_over_now():
    def step(h, x):
        return h, jnp.multiply(x, gain)

    for gain in (jnp.ones(2), jnp.zeros(2)):
        same(akscan.loop(numbers(2, 3), step, initial=None)[0], numbers(2, 3) * gain[:, None])


def test_what_would_get_a_wrong_gradient_is_refused():
    @jax.custom_jvp
    def relu(x):
        return jnp.maximum(x, 0)

    relu.defjvp(lambda values, tangents: (relu(*values), *tangents))
    for function, name in ((relu, "custom_jvp"), (jnp.sort, "sort"), (jnp.ravel, "reshape")):
        with pytest.raises(TypeError, match=f"cannot trace.* {name}"):
            our_scan(lambda h, x, f=function: (h, f(x)), None, numbers(2, 2, 2))
    with pytest.raises(NotImplementedError, match="no second derivative"):
        jax.grad(loss(jax.grad(loss(WITH_FUNCTIONS["loop"][0]))))(numbers(3, 4))


def test_only_what_a_step_closes_over_may_be_traced():
    def call(gain):
        return akscan.loop(np.ones(3), lambda h, x: (h * gain + x,) * 2, initial=0.0)[0]

    check(call, lambda gain: jnp.stack([1, gain + 1, gain * gain + gain + 1]), numbers())


def test_an_operator_on_bfloat16_takes_a_number_as_initial():
    x = numbers(5, dtype="bfloat16")
    check(lambda x: akscan.scan(x, jnp.maximum, initial=0.0), lambda x: lax.cummax(x).clip(0), x)
