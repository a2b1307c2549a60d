"""A built-in backward pass as one kernel: its values, its accuracy, and what it does on a GPU."""

import functools
from math import nan

import pytest
from oracle import run_script

import akscan

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
FakeTensorMode = pytest.importorskip("torch._subclasses.fake_tensor").FakeTensorMode
pytest.importorskip("akscan.torch")
same = functools.partial(torch.testing.assert_close, equal_nan=True)

MARKS = torch.tensor([[0, 0, 1, 1, 0], [1, 0, 0, 0, 1]])
HOLES = torch.tensor([nan, 0, nan, 0, 0])


def numbers(*shape, dtype=torch.float64):
    generator = torch.Generator().manual_seed(len(shape) + sum(shape))
    return torch.randn(shape, dtype=dtype, generator=generator).requires_grad_()


@pytest.mark.parametrize(
    "call",
    [
        lambda x, h: akscan.recurrence(x, x.sin(), initial=h),
        lambda x, h: akscan.recurrence(h[0], x, 0, reverse=True),
        lambda x, h: akscan.recurrence(0.5, MARKS.double(), None, initial=h[0]),
        lambda x, h: akscan.recurrence(x[0], x, initial=h[0], keys=MARKS),
        lambda x, h: akscan.recurrence(x * 1j, x, initial=h * (1 + 2j), heads=MARKS),
        lambda x, h: akscan.cumsum(x, 1, initial=h, heads=MARKS, exclusive=True),
        lambda x, h: akscan.cumsum(x + HOLES, 1, skipna=True, reverse=True),
        lambda x, h: akscan.cumprod(x + HOLES, 1, initial=h[0], skipna=True, exclusive=True),
        lambda x, h: akscan.cumprod(x, 1, initial=h, offsets=[1, 3], reverse=True),
        lambda x, h: akscan.cummax(x + HOLES, 1, initial=h, heads=[0, 0, 0, 1, 0], skipna=True),
        lambda x, h: akscan.cummin(x, 1, initial=h[1], keys=MARKS[0], exclusive=True),
        lambda x, h: akscan.ffill(x + HOLES, 1, initial=h),
        lambda x, h: akscan.logcumsumexp(x + HOLES, 1, initial=h, skipna=True, reverse=True),
        lambda x, h: akscan.logcumsumexp(x, 1, initial=h[0], heads=MARKS, exclusive=True),
    ],
)
def test_gradcheck_of_the_fused_kernels(call, monkeypatch):
    monkeypatch.setattr("akscan.torch._dispatch._FEWEST_FUSED", 0)
    assert torch.autograd.gradcheck(call, (numbers(2, 5), numbers(2)))


CALLS = {
    "recurrence": lambda x: akscan.recurrence(x, x, 1),
    **{
        name: functools.partial(getattr(akscan, name), axis=1)
        for name in ("cumsum", "cumprod", "cummax", "ffill", "logcumsumexp")
    },
}


@pytest.mark.calls_once
@pytest.mark.parametrize("name", CALLS)
def test_a_long_pass_is_one_kernel_and_a_short_one_needs_no_compiler(name):
    def sources(length):
        x = numbers(64, length, dtype=torch.bfloat16)
        y = CALLS[name](x)
        rows = akscan.explain(torch.autograd.grad, y, x, torch.ones_like(y))
        return [row["source"] for row in rows for _ in range(row["calls"])]

    assert not any(sources(16))
    assert len(sources(1024)) == (2 if name == "logcumsumexp" else 1)


@pytest.mark.calls_once
@pytest.mark.parametrize("name", CALLS)
def test_on_a_gpu_a_pass_calls_nothing_else_and_copies_nothing(name):
    def step(x, upstream):
        return torch.autograd.grad(CALLS[name](x), x, upstream)

    x = torch.empty(8, 9, dtype=torch.bfloat16, device="meta", requires_grad=True)
    nodes = make_fx(step, tracing_mode="fake")(x, x.detach()).graph.nodes
    called = [str(node.target).rpartition(".")[0] for node in nodes if node.op == "call_function"]
    passes = {"cumsum": ["akscan.cumsum"], "logcumsumexp": ["akscan.sweep"] * 2}
    adds = ["aten.add"] * (name == "recurrence")  # Both of its operands are x.
    work = [each for each in called if each not in ("", "aten.detach", "aten.alias")]
    assert work == [f"akscan.{name}", *passes.get(name, ["akscan.sweep"]), *adds]


def test_on_a_gpu_results_lie_as_their_input_does():
    with FakeTensorMode():
        for device, strides in (("cuda", (1, 12, 3)), ("cpu", (8, 4, 1))):
            x = torch.empty_strided((3, 2, 4), (1, 24, 6), device=device)
            assert akscan.cumsum(x, 1).stride() == akscan.recurrence(0.5, x).stride() == strides
            assert akscan.cumsum(x).stride() == (1,)


def test_the_operator_of_a_pass_is_true_to_its_fake():
    fields = "adjoints", -1, True, "recurrence", False, False, False, "float64", ("float64",) * 3
    x = numbers(5, 2).detach().T
    arguments = repr(fields), [x + 1, x, x + 2, None, x[:, :1], None]
    torch.library.opcheck(torch.ops.akscan.sweep, arguments, test_utils="test_faketensor")


@pytest.mark.calls_once
@pytest.mark.parametrize("name", ["cummax", "ffill", "logcumsumexp"])
def test_a_long_sum_of_gradients_does_not_drift(name):
    length = 2**21
    x = torch.full((length,), nan if name == "ffill" else -200.0)
    x[0] = 0
    getattr(akscan, name)(x.requires_grad_()).backward(torch.full_like(x, 0.1))
    assert x.grad[0].item() == pytest.approx(0.1 * length, rel=1e-6)


def test_a_narrow_logcumsumexp_keeps_the_share_of_its_initial_value(monkeypatch):
    monkeypatch.setattr("akscan.torch._dispatch._FEWEST_FUSED", 0)
    x = torch.tensor([100.0], dtype=torch.bfloat16, requires_grad=True)
    akscan.logcumsumexp(x, initial=100.25).backward()
    same(x.grad, torch.tensor([-0.25]).sigmoid().bfloat16())


def test_gradients_need_no_compiler():
    script = """
        import os
        os.environ.update(PATH="", CC="/nonexistent", OCL_ICD_VENDORS="/nonexistent")
        import akscan, torch
        x = torch.ones(2, 100_000, requires_grad=True)
        (akscan.recurrence(x, x * 0, initial=1) + akscan.cummax(x, 1)).sum().backward()
        print(x.grad[0, [0, -1]].tolist())
        """
    assert run_script(script) == "[200000.0, 1.0]"
