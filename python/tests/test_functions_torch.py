"""Python functions as steps and operators on tensors: values and gradients, against the plain loop."""

import numpy as np
import plain_loop
import pytest
from plain_loop import assert_same, leaves

import akscan

torch = pytest.importorskip("torch")
F = torch.nn.functional


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


def weights(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype).requires_grad_()


def gradients(results, sources):
    """Of a loss that gives each result a weight of its own."""
    generator = torch.Generator().manual_seed(2)
    loss = sum(
        (each * torch.randn(each.shape, dtype=each.dtype, generator=generator)).real.sum()
        for each in leaves(results)
        if torch.is_tensor(each) and each.requires_grad
    )
    return torch.autograd.grad(loss, sources, materialize_grads=True)


def check(ours, right, sources, tolerance=None):
    assert_same(ours, right, tolerance)
    assert_same(gradients(ours, sources), gradients(right, sources), tolerance)


def check_loop(xs, step, axis, initial, closed=(), tolerance=None, **options):
    sources = [x for x in leaves((xs, initial, closed)) if getattr(x, "requires_grad", False)]
    ours = akscan.loop(xs, step, axis, initial=initial, **options)
    check(ours, plain_loop.loop(xs, step, axis, initial, **options), sources, tolerance)


def selective_step(A):
    def step(h, x):
        u, dt, B, C = x
        h = torch.exp(F.softplus(dt)[..., None] * -A.abs()) * h + (dt * u)[..., None] * B[:, None]
        return h, (h * C[:, None]).sum(-1)

    return step


@pytest.mark.parametrize(("axis", "reverse"), [(0, False), (1, True)])
def test_a_selective_scan_has_every_gradient_and_keeps_few_states(axis, reverse, monkeypatch):
    monkeypatch.setattr("akscan._transforms.loops._CHUNK_BYTES", 0)
    outer = (100, 2) if axis == 0 else (2, 100)
    xs = tuple(weights(*outer, width) for width in (70, 70, 16, 16))
    A, initial, kept = weights(70, 16), weights(2, 70, 16), []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda x: kept.append(x.numel()) or x, lambda x: x
    ):
        akscan.loop(xs, selective_step(A), axis, initial=initial)
    assert max(kept) < 100 * initial.numel() / 10
    check_loop(xs, selective_step(A), axis, initial, A, reverse=reverse)


def test_a_loop_that_was_exported_without_gradients_has_them():
    class Model(torch.nn.Module):
        def forward(self, x):
            return akscan.loop(x, lambda h, x: (h * x + 1, h), initial=0.5)

    x = weights(2, 3)
    check(torch.export.export(Model(), (x.detach(),)).module()(x), Model()(x), [x])


def gated_step(h, x):
    h = torch.lerp(h, x["candidate"].tanh(), torch.sigmoid(x["gate"]))
    return h, h


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_gated_cell_has_gradients_in_its_own_type(dtype):
    xs = {name: weights(20, 3, 50, dtype=dtype) for name in ("gate", "candidate")}
    check_loop(
        xs, gated_step, 0, weights(3, 50, dtype=dtype), (), 1e-5 if dtype.itemsize == 4 else 0.05
    )


def test_gradients_reach_what_is_broadcast_or_lacks_lanes():
    gain, xs = weights(), (weights(6, 4, 1), weights(6, 5), weights(6))

    def step(carry, x):
        count, wide, narrow = carry
        narrow = narrow * gain + x[2]
        return (count + 1, wide * x[1] + x[0] * narrow, narrow), (x[1] / (count + 1), narrow)

    ys, (_, *last) = akscan.loop(xs, step, 0, initial=(0, 1.0, gain))
    right, (_, *right_last) = plain_loop.loop(xs, step, 0, (0, 1.0, gain))
    check((ys, last), (right, right_last), [gain, *xs])


def test_a_loss_may_use_only_some_results():
    x = weights(9, 4)
    for use in (lambda ys, last: last, lambda ys, last: ys[1]):
        ours, right = (
            use(*loop(x, lambda c, x: (c * x.sin() + 1, (c, x * c)), 0, initial=x[0]))
            for loop in (akscan.loop, plain_loop.loop)
        )
        check(ours, right, [x])


def test_a_layer_and_complex_numbers_have_gradients():
    layer, x = torch.nn.Linear(4, 4).double(), weights(10, 3, 4)
    check_loop(
        x, lambda h, x: (layer(h).relu() + x, h.max(-1).values), 0, x[0], [*layer.parameters()]
    )
    z, pole = weights(10, 3, dtype=torch.complex128), weights(3, dtype=torch.complex128)
    check_loop(z, lambda h, z: (h * pole.exp() / 4 + z.conj() / pole, h.abs()), 0, z[0], pole)


def test_segments_send_gradients_to_the_initial_carry():
    x, initial = weights(8, 3), weights(3)

    def step(h, x):
        return h * x + 1, h

    right = plain_loop.loop(x, step, 0, initial, heads=(3, 5))
    for marks in ({"offsets": torch.tensor([3, 5])}, {"keys": [0, 0, 0, 1, 1, 2, 2, 2]}):
        ours = akscan.loop(x, step, 0, initial=initial, **marks)
        check(ours, plain_loop.loop(x, step, 0, initial, heads=(3, 5)), [x, initial])
    assert not torch.equal(right[1], plain_loop.loop(x, step, 0, initial)[1])


def test_types_follow_pytorch():
    n, half = torch.arange(-4, 4, dtype=torch.int32)[None], torch.ones(1, 8).half()
    wide = torch.tensor(3.0, dtype=torch.float64)

    def step(c, x):
        n, half = x
        return c, (n / 2, n * 1.5, n // -3, n % 3, half * wide, half + n, n.sum(), torch.exp(n))

    assert_same(
        akscan.loop((n, half), step, 0, initial=None), plain_loop.loop((n, half), step, 0, None)
    )


def test_integer_division_by_zero_raises_as_in_pytorch():
    def step(c, x):
        return c + 12 // x, None

    assert akscan.loop(torch.tensor([1, 5, -5]), step, initial=0)[1] == 11
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        akscan.loop(torch.tensor([1, 0]), step, initial=0)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        akscan.scan(torch.tensor([1, 0]), lambda a, b: a % b)


def test_methods_keywords_and_numbers_mean_what_they_do_in_pytorch():
    x, layer = weights(5, 3, dtype=torch.float32), torch.nn.Linear(3, 3)

    def step(spikes, x):
        with torch.no_grad():
            rounding = x.round() - x
        ys = x.where(x > 0, -x), x + rounding, torch.nn.Softplus()(x), x * np.exp(-0.1)
        more = F.linear(x, weight=layer.weight, bias=layer.bias), torch.lerp(x * 1e8, x, 1.0)
        return torch.where(x + spikes > 1, 1.0, 0.0), (*ys, *more, x / x.size(0), x.log().sign())

    check_loop(x, step, 0, torch.zeros(3), layer.weight)
    with pytest.raises(TypeError, match="cannot trace equal"):
        akscan.loop(x, lambda c, x: (c, torch.equal(x, x)), 0, initial=None)
    with pytest.raises(TypeError, match="softplus with 3 operands"):
        akscan.loop(x, lambda c, x: (c, torch.nn.Softplus(beta=5)(x)), 0, initial=None)


def test_equal_maxima_have_pytorchs_gradients_and_positions():
    x = torch.tensor([[[1.0, 1, 0, 1, 1]], [[0, 2, 2, 2, 1]]], requires_grad=True)
    check_loop(x, lambda c, x: (c, (x.amax(-1), *x.max(-1), *x.min(dim=-1))), 0, None)


def test_what_has_no_say_in_the_loss_sends_back_no_nan():
    x = torch.tensor([0.0, 3.0, 4.0], requires_grad=True)

    def step(c, x):
        return (c[0] + x, c[1] + x.log()), c[0] + x.atan2(x)

    def norm(a, b):
        return (a * a + b * b).sqrt()

    zeros = torch.zeros(2).unbind()
    check(akscan.loop(x, step, initial=zeros)[0], plain_loop.loop(x, step, 0, zeros)[0], [x])
    check(akscan.scan(x, norm, 0), plain_loop.scan(x, norm, 0), [x])


def test_an_operator_has_gradients_in_segments_of_each_row():
    x, heads = weights(4, 6), torch.rand(4, 6) < 0.4
    ours = akscan.scan(x, lambda a, b: a + b, 1, heads=heads)
    check(ours, akscan.cumsum(x, 1, heads=heads), [x])


def block_affine(p, q):
    return torch.matmul(q[0], p[0]), (q[0] * p[1][..., None, :]).sum(-1) + q[1]


@pytest.mark.parametrize("options", [{}, {"reverse": True}, {"exclusive": True}])
def test_an_operator_has_gradients(options):
    xs = weights(3, 12, 2, 2), weights(3, 12, 2)
    initial = (weights(3, 2, 2), weights(3, 2)) if "exclusive" in options else None
    ours = akscan.scan(xs, block_affine, 1, initial=initial, **options)
    right = plain_loop.scan(xs, block_affine, 1, initial, **options)
    check(ours, right, leaves((xs, initial)))
    with torch.no_grad():
        assert_same(akscan.scan(xs, block_affine, 1, initial=initial, **options), right)


def test_reductions_maps_and_stores_have_gradients():
    x, gain = weights(10, 3), weights(3)

    def op(a, b):
        return a + b + a * b * gain

    check(akscan.reduce(x, op, 0), plain_loop.scan(x, op, 0)[-1], [x, gain])
    ours = akscan.scan(x.detach(), "add", 0, map=lambda x: (x * gain).exp(), store=torch.log)
    check(ours, (x.detach() * gain).logcumsumexp(0), [gain])


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_torch_compile_takes_it_in_one_graph(backend):
    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.A = torch.nn.Parameter(weights(70, 16))

        def forward(self, xs, blocks):
            ys, last = akscan.loop(xs, selective_step(self.A * 2), 0, initial=0.0)
            gated, _ = akscan.loop({"gate": ys, "candidate": xs[0]}, gated_step, 0, initial=ys[0])
            return gated + 1, last, akscan.scan(blocks, block_affine, 0)

    layer = Layer()
    compiled = torch.compile(layer, fullgraph=True, backend=backend)
    for length in (100, 40) if backend == "aot_eager" else (100,):
        xs = tuple(weights(length, 2, width) for width in (70, 70, 16, 16))
        blocks = weights(9, 2, 2), weights(9, 2)
        check(compiled(xs, blocks), layer(xs, blocks), [*xs, *blocks, layer.A])
