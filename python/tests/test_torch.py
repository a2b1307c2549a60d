"""Tensors on the CPU, gradients, and torch.compile."""

import functools
import re
import runpy
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from oracle import run_script

import akscan

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
pytest.importorskip("akscan.torch")
same = functools.partial(torch.testing.assert_close, equal_nan=True)

NAMES = ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"]
MARKS = torch.tensor([[0, 0, 1, 1, 0], [1, 0, 0, 0, 1]])
OPTIONS = [
    {"axis": None},
    {"axis": 0, "reverse": True},
    {"axis": 1, "keys": MARKS},
    {"axis": -1, "heads": MARKS[0], "reverse": True},
    {"axis": None, "heads": MARKS},
    {"axis": 1, "heads": MARKS},
    {"axis": 1, "offsets": torch.tensor([0, 2, 2, 5])},
    {"axis": 1, "offsets": [1, 3], "reverse": True},
]


@pytest.fixture(params=["array code", "one kernel"])
def either_way(request, monkeypatch):
    """On the CPU, only a long backward pass is fused."""
    fewest = 0 if request.param == "one kernel" else inf
    monkeypatch.setattr("akscan.torch._dispatch._FEWEST_FUSED", fewest)


def numbers(*shape, dtype=torch.float64):
    generator = torch.Generator().manual_seed(len(shape) + sum(shape))
    return torch.randn(shape, dtype=dtype, generator=generator).requires_grad_()


def initials(options):
    each_slice = [] if options["axis"] is None else [numbers(2 if options["axis"] else 5)]
    return [None, numbers(), *each_slice]


def gradient(function, values, weights=1.0, **options):
    x = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    y = function(x, **options)
    return torch.autograd.grad(y, x, torch.tensor(weights).double().expand_as(y))[0].tolist()


# ---- Tensors


@pytest.mark.parametrize(
    "dtype",
    [torch.bool, torch.int16, torch.bfloat16, torch.float16, torch.float32, torch.complex64],
)
def test_results_are_tensors_like_pytorchs(dtype):
    x = (torch.arange(24).reshape(2, 3, 4) % 3).to(dtype).permute(2, 0, 1)[::2]
    same(akscan.cumsum(x, -1), torch.cumsum(x, -1))
    same(akscan.reduce(x, "add", 0), x.sum(0))
    same(akscan.findall(x), x.flatten().nonzero()[:, 0])
    same(akscan.select(x, x), (x[x != 0],))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.uint32])
def test_unsigned_sums_and_products_are_int64(dtype):
    x = torch.tensor([200, 100]).to(dtype)
    same(akscan.cumsum(x, 0), x.cumsum(0))
    same(akscan.cumprod(x, 0), x.cumprod(0))
    same(akscan.scan(x, "add"), x.cumsum(0))
    same(akscan.reduce(x, "mul"), torch.tensor(20_000))
    same(akscan.reduce_by_key([1, 1], x)[1], torch.tensor([300]))
    assert akscan.cumsum(x.to("meta"), 0).dtype == torch.int64
    assert akscan.cummax(x, 0).dtype == dtype


def test_a_tensor_of_rank_0_keeps_it_along_an_axis():
    x = torch.tensor(3.0)
    for name in NAMES:
        same(getattr(akscan, name)(x, 0), x)
    for result in (akscan.sort(x), akscan.recurrence(2, x), akscan.scan(x, "add", -1)):
        same(result, x)
    same(akscan.argsort(x), x.argsort())
    same(akscan.cumsum(x, 0, out=torch.empty(())), x)
    same(akscan.cumsum(x), x[None])
    assert akscan.cumsum(x.to("meta"), 0).shape == ()


def test_tensors_are_not_stacked_into_numpy():
    x = torch.ones(2)
    for call in (
        lambda: akscan.cumsum((x, x), 0),
        lambda: akscan.sort([[x], [x]]),
        lambda: akscan.recurrence((x, x), x),
        lambda: akscan.cumsum(np.ones((1, 2, 2)), 1, initial=[x]),
    ):
        with pytest.raises(TypeError, match="sequence of torch.Tensor; stack them"):
            call()
    same(akscan.cumsum(x, offsets=[0, torch.tensor(1)]), x)


def test_what_gets_no_gradient_may_require_one():
    x, plain = torch.tensor([3.0, 0, 2], requires_grad=True), torch.tensor([1.0, 2, 3])
    same(akscan.argsort(x), x.argsort())
    same(akscan.findall(x), torch.tensor([0, 2]))
    same(akscan.select(x, plain), (torch.tensor([1.0, 3]),))
    same(akscan.sort(plain, map="x1", extra=(x,)), torch.tensor([2.0, 3, 1]))
    same(akscan.reduce(x, np.logical_or), torch.tensor(True))
    same(akscan.scan(plain, "add", heads=x), torch.tensor([1.0, 3, 3]))
    same(akscan.reduce_by_key(x, plain)[1], plain)
    assert not akscan.cumsum(plain, keys=x).requires_grad
    for call in (
        lambda: akscan.findall(x, store="x"),
        lambda: akscan.select(plain, x),
        lambda: akscan.scan(plain, "add", map="x * x1", extra=(x,)),
        lambda: akscan.cumsum(plain, out=x),
    ):
        with pytest.raises(RuntimeError, match="requires a gradient"):
            call()


def test_other_operations_give_tensors():
    x = torch.tensor([3.0, 1, 2])
    same(akscan.sort(x), x.sort().values)
    same(akscan.argsort(x), x.argsort())
    same(akscan.reduce_by_key([1, 1, 2], x), (torch.tensor([1, 2]), torch.tensor([4.0, 2])))
    same(akscan.loop(x, "y = carry; carry = x;", initial=0), (torch.tensor([0.0, 3, 1]), x[2]))
    same(akscan.cumsum(x, dtype="int8", initial=1), torch.tensor([4, 5, 7], dtype=torch.int8))
    same(akscan.cumsum(x, keys=np.array([1, 1, 2], "M8[s]")), torch.tensor([3.0, 4, 2]))
    same(akscan.recurrence(0.5, x, initial=2), torch.tensor([4.0, 3, 3.5]))
    same(akscan.recurrence(torch.tensor(0.5).double(), x), torch.tensor([3, 2.5, 3.25]))
    same(akscan.recurrence(x, 1j), torch.tensor([1j, 2j, 5j]))


def test_an_initial_value_is_kept_whole_or_refused():
    largest = torch.tensor([2**64 - 1, 1], dtype=torch.uint64)
    assert akscan.cummin(largest, initial=2**63).tolist() == [2**63, 1]
    with pytest.raises(ValueError, match="does not fit int8"):
        akscan.cummax(torch.ones(1, 2, dtype=torch.int8), 1, initial=[300])


def test_lazy_conjugates_and_negations_are_resolved():
    z = numbers(6, dtype=torch.complex128).detach()
    for lazy in (z.conj(), z.conj().imag):
        same(akscan.cumsum(lazy), lazy.cumsum(0))
        same(akscan.scan(lazy, "add"), lazy.cumsum(0))
    same(akscan.cumsum(z, out=torch.empty_like(z).conj()), z.cumsum(0))


def test_out_is_written_in_place_and_autograd_hears_of_it():
    x, w = torch.ones(4), numbers(4, dtype=torch.float32)
    product = (w * x).sum()
    akscan.cumsum(x[:-1], out=x[1:])
    assert x.tolist() == [1, 1, 2, 3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_what_would_lose_its_meaning_is_refused():
    with pytest.raises(RuntimeError, match="x requires a gradient"):
        akscan.scan(numbers(3), "add", map="x")
    with pytest.raises(RuntimeError, match="x requires a gradient"):
        akscan.cumsum(numbers(3), out=torch.empty(3))
    with pytest.raises(RuntimeError, match="initial requires a gradient"):
        akscan.cumsum(np.ones(3), initial=numbers())
    with pytest.raises(TypeError, match="sparse_coo"):
        akscan.scan(torch.ones(3).to_sparse(), "add")
    with pytest.raises(TypeError, match="meta"):
        akscan.scan(torch.ones(3, device="meta"), "add")
    with pytest.raises(TypeError, match="float8"):
        akscan.cumsum(torch.ones(3).to(torch.float8_e5m2))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="forward"):
        akscan.scan(
            torch.autograd.forward_ad.make_dual(torch.ones(3), torch.ones(3)), "add", map="x"
        )
    with torch.no_grad():
        same(akscan.scan(numbers(3), "add"), numbers(3).cumsum(0))


# ---- Gradients


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_gradcheck(name, exclusive, options):
    def function(x, initial):
        y = getattr(akscan, name)(x, exclusive=exclusive, initial=initial, **options)
        return y.clamp(-99, 99)

    for initial in initials(options):
        assert torch.autograd.gradcheck(function, (numbers(2, 5), initial))
    assert torch.autograd.gradgradcheck(function, (numbers(2, 5), initial), fast_mode=True)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(("a", "b"), [((2, 5), (2, 5)), ((), (2, 5)), ((5,), (2, 1))])
def test_gradcheck_of_recurrence(a, b, options):
    def function(a, b, initial):
        return akscan.recurrence(a, b, initial=initial, **options)

    for initial in initials(options):
        assert torch.autograd.gradcheck(function, (numbers(*a), numbers(*b), initial))
    assert torch.autograd.gradgradcheck(
        function, (numbers(*a), numbers(*b), initial), fast_mode=True
    )


def test_gradcheck_of_complex_numbers():
    z, initial = numbers(4, dtype=torch.complex128), numbers(dtype=torch.complex128)
    assert torch.autograd.gradcheck(lambda z, h: akscan.cumprod(z, initial=h), (z, initial))
    assert torch.autograd.gradcheck(
        lambda a, b, h: akscan.recurrence(a, b, initial=h), (z, numbers(4), initial)
    )


@pytest.mark.parametrize("name", [*NAMES, "ffill"])
def test_gradcheck_past_nan(name):
    holes = torch.tensor([nan, 0, nan, 0, 0, nan])
    options = {} if name == "ffill" else {"skipna": True}

    def function(x, initial):
        return getattr(akscan, name)(x + holes, initial=initial, **options).nan_to_num(0, 0, 0)

    for initial in (None, numbers()):
        assert torch.autograd.gradcheck(function, (numbers(6), initial))


@pytest.mark.parametrize("name", NAMES)
def test_gradients_in_batches(name):
    def function(x, h):
        return getattr(akscan, name)(x, initial=h) + akscan.recurrence(x, x, keys=[1, 1, 2, 2])

    assert torch.autograd.gradcheck(function, (numbers(4), numbers()), check_batched_grad=True)


def test_gradients_at_zeros(either_way):
    assert gradient(akscan.cumprod, [3, 0, 2, 0]) == [1, 9, 0, 0]
    x = torch.tensor([3.0, 0, 2, 0], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradgradcheck(akscan.cumprod, x)


def test_gradients_at_infinities(either_way):
    assert gradient(akscan.cumprod, [2, inf, 3]) == [inf, 8, inf]
    assert gradient(akscan.cumprod, [2, inf, 3], [1, 0, 0]) == [1, 0, 0]
    assert gradient(akscan.cumsum, [inf, -inf]) == [2, 1]
    assert gradient(akscan.logcumsumexp, [-inf, -inf, 0, -inf, 0]) == [0, 0, 2.5, 0, 0.5]
    assert gradient(akscan.logcumsumexp, [0, inf, 1, inf]) == [1, 3, 0, 0]
    assert gradient(akscan.cummax, [-inf, -inf, 1, inf, inf]) == [2, 0, 1, 2, 0]
    assert gradient(akscan.cummin, [2, 1, 3], [1, inf, 1]) == [1, inf, 0]
    b = torch.tensor([0, 1, 1.0]).double()
    assert gradient(lambda a: akscan.recurrence(a, b), [1, 2, inf], [1, 1, 0]) == [0, 0, 0]


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("length", [2, 200_000])
def test_a_zero_stops_a_gradient_that_has_overflowed(length, create_graph):
    a = torch.tensor([2, 3, 0, 1e30, 1e30, *[0.5] * length], requires_grad=True)
    b = torch.ones_like(a, requires_grad=True)
    (of_a,) = torch.autograd.grad(akscan.cumprod(a[:5]).sum(), a, create_graph=create_graph)
    (of_b,) = torch.autograd.grad(akscan.recurrence(a, b).sum(), b, create_graph=create_graph)
    assert of_a[:5].tolist() == [4, 2, inf, 0, 0]
    assert of_b[:3].tolist() == [4, 1, inf]


@pytest.mark.parametrize("tie", [-1e9, 3e6, 1e30])
def test_large_ties_share_the_gradient(tie, either_way):
    x = torch.full((4,), tie, requires_grad=True)

    def of(position, **options):
        return torch.autograd.grad(akscan.logcumsumexp(x, **options)[position], x)[0].tolist()

    assert of(-1) == pytest.approx([0.25] * 4)
    assert of(0, reverse=True, initial=tie) == pytest.approx([0.2] * 4)
    assert of(2, exclusive=True) == pytest.approx([0.5, 0.5, 0, 0])
    assert of(-1, keys=[1, 1, 2, 2]) == pytest.approx([0, 0, 0.5, 0.5])


@pytest.mark.parametrize("name", [*NAMES, "recurrence"])
def test_a_state_may_be_updated_in_place_before_the_backward_pass(name):
    x, state = numbers(2, 5), torch.tensor([0.5, -2]).double()
    arguments = (x, x, 1) if name == "recurrence" else (x, 1)
    y, again = (getattr(akscan, name)(*arguments, initial=h) for h in (state, state.clone()))
    state.copy_(y.detach()[:, -1])
    same(*(torch.autograd.grad(each.sum(), x) for each in (y, again)))


def test_a_gradient_that_is_zero_without_memory():
    assert gradient(lambda x: akscan.cumprod(x).sgn(), [1, 2]) == [0, 0]


def test_the_first_of_equal_extremes_gets_the_gradient(either_way):
    assert gradient(akscan.cummax, [1, 1, 0, nan, nan, 5]) == [3, 0, 0, 3, 0, 0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", NAMES)
def test_long_narrow_gradients_are_accurate(name, dtype, either_way):
    x = (1 + numbers(2, 3000).detach() / 100).to(dtype).requires_grad_()
    wide = x.detach().double().requires_grad_()
    for each in (x, wide):
        getattr(akscan, name)(each, 1).sum().backward()
    same(x.grad, wide.grad.to(dtype), rtol=max(1e-3, torch.finfo(dtype).eps), atol=1e-3)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0)])
def test_gradients_of_numbers_and_of_nothing(shape, either_way):
    x = numbers(*shape)
    (akscan.cumprod(x, -1) + akscan.recurrence(x, x)).sum().backward()
    same(x.grad, torch.full_like(x, 2))


@pytest.mark.parametrize("name", NAMES)
def test_gradcheck_of_a_number(name):
    assert torch.autograd.gradcheck(
        lambda x, h: getattr(akscan, name)(x, -1, initial=h - 1), (numbers(), numbers())
    )


# ---- Custom operators


def test_an_eager_call_skips_the_dispatcher(monkeypatch):
    monkeypatch.setattr(torch.ops.akscan, "cumsum", None)
    assert gradient(akscan.cumsum, [1, 2]) == [2, 1]


def test_tracers_and_transforms_see_the_operators():
    def function(x):
        return akscan.cumsum(x, -1)

    x = numbers(2, 5).detach()
    for traced in (make_fx(function)(x), torch.jit.trace(function, x)):
        same(traced(x + 1), (x + 1).cumsum(1))
    same(torch.vmap(function)(x), x.cumsum(1))
    assert function(x.to("meta")).shape == x.shape


def test_an_exported_program_loads_in_another_process(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, x):
            return akscan.recurrence(0.5, x)

    torch.export.save(torch.export.export(Model(), (torch.ones(2),)), tmp_path / "model.pt2")
    script = """
        import akscan.torch, torch
        print(torch.export.load("model.pt2").module()(torch.tensor([4.0, 1])).tolist())
        """
    assert run_script(script, cwd=tmp_path) == "[4.0, 3.0]"


@pytest.mark.parametrize("name", [*NAMES, "ffill"])
def test_opcheck(name):
    operator = getattr(torch.ops.akscan, name).default
    plain = (False, False, None, None, None, None, name == "ffill", None)
    torch.library.opcheck(operator, (numbers(5, 2).T.detach().requires_grad_(), 1, None, *plain))
    torch.library.opcheck(operator, (MARKS.int(), None, None, *plain), test_utils="test_faketensor")
    full = (True, True, numbers(), MARKS, None, None, True, None)
    torch.library.opcheck(operator, (numbers(2, 5), 1, torch.float32, *full))
    assert torch.autograd.gradcheck(operator, (numbers(2, 5), 1, None, *full))


def test_opcheck_of_recurrence():
    operator, a, b = torch.ops.akscan.recurrence.default, numbers(5), numbers(2, 5)
    torch.library.opcheck(operator, (a, b, 1, b.dtype, False, numbers(2), None, None, None, None))
    assert torch.autograd.gradcheck(operator, (a, b, 1, b.dtype, True, numbers(2), *[None] * 4))
    torch.library.opcheck(
        operator, (a, b, None, b.dtype, True, None, None, None, torch.tensor([3]), None)
    )


def model(x):
    y = akscan.recurrence(x.sigmoid(), x, 1, initial=x[:, 0]) + akscan.recurrence(
        0.9, x, reverse=True
    )
    y = akscan.cumsum(y, 1, heads=x > 1, initial=0.5) + akscan.cumprod(x, -1, exclusive=True)
    return (
        akscan.logcumsumexp(y, 0) + akscan.cummax(y, 1) - akscan.cummin(y, 1, dtype=torch.float32)
    )


@pytest.mark.parametrize(("backend", "lengths"), [("inductor", [5]), ("aot_eager", [5, 7, 9])])
def test_torch_compile_takes_the_whole_graph(backend, lengths):
    compiled = torch.compile(model, fullgraph=True, backend=backend)
    for length in lengths:
        x = numbers(3, length)
        same(compiled(x), model(x))
        same(*(torch.autograd.grad(function(x).sum(), x) for function in (compiled, model)))


def test_other_functions_run_between_compiled_graphs():
    def function(x):
        y = akscan.scan(akscan.sort(x + 1), "add", initial=1) * 2
        return akscan.cumsum(y, out=torch.empty_like(y)) + akscan.reduce(x, "max")

    compiled = torch.compile(function, backend="aot_eager")
    for length in (4, 4, 6):
        x = torch.rand(length)
        same(compiled(x), function(x))


def test_the_first_call_may_be_compiled_and_results_may_outlive_python():
    printed = run_script(
        """
        import akscan, torch
        print(torch.compile(lambda x: akscan.cumsum(x), fullgraph=True, backend="eager")(torch.ones(2)))

        class Producer:
            data = torch.ones(2)
            __dlpack__, __dlpack_device__ = data.__dlpack__, data.__dlpack_device__
            from_dlpack = staticmethod(torch.from_dlpack)

        torch.kept = kept = akscan.cumsum(Producer())
        print(kept)
        """
    )
    assert printed.splitlines() == ["tensor([1., 2.])"] * 2


def test_the_example_learns_as_its_loop_does(capsys):
    example = runpy.run_path(Path(__file__).parents[1] / "examples/gated_rnn.py")
    for recur in ("by_scan", "by_loop"):
        example["train"](example[recur], 60, 64)
    scan, loop = (float(text) for text in re.findall(r"loss ([.\d]+)", capsys.readouterr().out))
    assert scan < 0.05 and scan == pytest.approx(loop, abs=0.005)


def test_the_gpu_bundles_script_on_the_cpu():
    script = runpy.run_path(Path(__file__).parents[2] / "tests/bench/cuda/frameworks.py")
    assert script["main"](["torch", "--rehearse"]) == 0
