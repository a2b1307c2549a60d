"""`torch.func`, `vmap` and forward mode, and the gradients of `scan`, `reduce` and `sort`."""

import functools
import itertools
import math

import numpy as np
import plain_loop
import pytest

import akscan

torch = pytest.importorskip("torch")
func, forward_ad = torch.func, torch.autograd.forward_ad
pytestmark = pytest.mark.filterwarnings("error:There is a performance drop")
same = functools.partial(torch.testing.assert_close, equal_nan=True)


def numbers(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


def plain_recurrence(a, b, h=0.0):
    return torch.stack([h := x * h + y for x, y in zip(a.unbind(-1), b.unbind(-1))], -1)


def running(op, x):
    return torch.stack([*itertools.accumulate(x.unbind(1), op)], 1)


def loss(function):
    return lambda *xs: function(*xs).sin().sum()


def along_ones(function):
    return lambda x: func.jvp(function, (x,), (x.cos(),))[1]


def by_autograd(function):
    def gradient(x):
        x = x.clone().requires_grad_()
        return torch.autograd.grad(loss(function)(x), x)[0]

    return gradient


def by_dual(function):
    def tangent(x):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x.cos()))).tangent

    return tangent


# Each takes a function of a matrix, and gives one of an array of such.
BACKWARD = {
    "vmap": lambda f: func.vmap(f, 1, 1),
    "vmap of vmap": lambda f: lambda x: func.vmap(func.vmap(f))(torch.stack([x, -x], 1)),
    "grad": lambda f: lambda x: func.grad(loss(f))(x[0]),
    "vmap of grad": lambda f: func.vmap(func.grad(loss(f))),
    "grad of vmap": lambda f: func.grad(loss(func.vmap(f))),
    "autograd of vmap": lambda f: by_autograd(func.vmap(f)),
    "jacrev": lambda f: lambda x: func.jacrev(f)(x[0]),
}
HIGHER = {
    "jvp": lambda f: lambda x: along_ones(f)(x[0]),
    "dual": lambda f: lambda x: by_dual(f)(x[0]),
    "jvp of vmap": lambda f: along_ones(func.vmap(f)),
    "jacfwd": lambda f: lambda x: func.jacfwd(f)(x[0]),
    "hessian": lambda f: lambda x: func.hessian(loss(f))(x[0]),
    "jvp of jvp": lambda f: lambda x: along_ones(along_ones(f))(x[0]),
    "grad of jvp": lambda f: lambda x: func.grad(loss(along_ones(f)))(x[0]),
    "grad of grad": lambda f: lambda x: func.grad(loss(func.grad(loss(f))))(x[0]),
}

BUILT_IN = {
    "cumsum": (lambda x: akscan.cumsum(x), lambda x: x.flatten().cumsum(0)),
    "cumprod": (lambda x: akscan.cumprod(x, 0), lambda x: running(torch.mul, x.T).T),
    "cummax": (lambda x: akscan.cummax(x, 1), lambda x: running(torch.maximum, x)),
    "logcumsumexp": (lambda x: akscan.logcumsumexp(x, 1), lambda x: x.exp().cumsum(1).log()),
    "recurrence": (
        lambda x: akscan.recurrence(x[0].cos(), x, initial=x[:, 0]),
        lambda x: plain_recurrence(x[0].cos(), x, x[:, 0]),
    ),
    "scan": (lambda x: akscan.scan(x, "min", 1), lambda x: running(torch.minimum, x)),
    "reduce": (lambda x: akscan.reduce(x, np.logaddexp, 1), lambda x: x.exp().sum(1).log()),
}


@pytest.mark.parametrize("transform", BACKWARD | HIGHER)
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_function_is_pytorchs_under_each_transform(name, transform):
    same(*((BACKWARD | HIGHER)[transform](f)(numbers(3, 2, 4)) for f in BUILT_IN[name]))


def with_step(loop, x):
    def step(carry, v):
        carry = (carry * x[0, 0] + v[:, None] * x[1, :3]).tanh()
        return carry, carry.sum(-1)

    ys, last = loop(x, step, 1, initial=x[:, 1:])
    return ys + last[:, :1]


def with_operator(scan, x):
    return scan((x.cos(), x), lambda p, q: (q[0] * p[0], q[0] * p[1] + q[1]), 1)[1]


WITH_FUNCTIONS = {
    "loop": [functools.partial(with_step, module.loop) for module in (akscan, plain_loop)],
    "scan": [functools.partial(with_operator, module.scan) for module in (akscan, plain_loop)],
}


@pytest.mark.parametrize("transform", BACKWARD)
@pytest.mark.parametrize("name", WITH_FUNCTIONS)
def test_a_python_function_is_the_plain_loop_under_each_transform(name, transform):
    same(*(BACKWARD[transform](f)(numbers(2, 2, 4)) for f in WITH_FUNCTIONS[name]))


@pytest.mark.parametrize("transform", ["jvp", "dual", "grad of grad"])
def test_derivatives_that_a_step_lacks_are_refused(transform):
    with pytest.raises(NotImplementedError, match="step or operator has no (second|forward)"):
        HIGHER[transform](WITH_FUNCTIONS["loop"][0])(numbers(2, 2, 4))


MARKS = torch.tensor([[0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 1, 1]])


@pytest.mark.parametrize(
    ("call", "batch"),
    [
        (lambda x, v: akscan.cumsum(x, 0, initial=v), numbers(3)),
        (lambda x, v: akscan.cumsum(x, 0, initial=v, keys=MARKS[0]), numbers(3)),
        (lambda x, v: akscan.cumprod(x, 0, initial=v, heads=MARKS[1]), numbers(3, 4)),
        (lambda x, v: akscan.cumprod(x, 0, keys=v, reverse=True), MARKS),
        (lambda x, v: akscan.cummax(x, None, heads=v[:, None], exclusive=True).clamp(-9), MARKS),
        (lambda x, v: akscan.cumsum(x, 1, offsets=v), MARKS.cumsum(1)),
        (lambda x, v: akscan.recurrence(v, x, 0), numbers(3)),
        (lambda x, v: akscan.recurrence(x, v, None), numbers(3, 4)),
        (lambda x, v: akscan.recurrence(v, x[0, 0], 0), numbers(3)),
        (lambda x, v: akscan.reduce(x, "add", 1, offsets=v), MARKS.cumsum(1)),
        (lambda x, v: akscan.scan(x, lambda p, q: p * q, 1, offsets=v), MARKS.cumsum(1)),
    ],
)
@pytest.mark.parametrize("x_axis", [None, 2])
def test_any_argument_may_have_the_batch(call, batch, x_axis):
    xs = numbers(4, 4) if x_axis is None else numbers(4, 4, 3)
    for function in (call, func.grad(loss(call))):
        each = [function(xs if x_axis is None else xs[..., k], v) for k, v in enumerate(batch)]
        same(func.vmap(function, (x_axis, 0))(xs, batch), torch.stack(each))


@pytest.mark.calls_once
def test_a_batch_is_one_call():
    for function in (BUILT_IN["recurrence"][0], WITH_FUNCTIONS["loop"][0]):
        rows = akscan.explain(func.vmap(function), numbers(50, 2, 4))
        assert [row["calls"] for row in rows if not row["problem"].startswith("scan")] == [1]
    operator = func.vmap(
        lambda x: torch.ops.akscan.cumsum(x, 0, *[None, False, False, *[None] * 4, False, None])
    )
    same(operator(numbers(5, 3)), numbers(5, 3).cumsum(1))


def test_forward_mode_has_every_option_and_complex_numbers():
    z, h = (numbers(*shape, dtype=torch.complex128).requires_grad_() for shape in [(2, 4), (2,)])
    for function in (
        lambda z, h: akscan.recurrence(z, z.real, initial=h, keys=MARKS[0], reverse=True),
        lambda z, h: akscan.cumprod(z, 1, initial=h[0], heads=MARKS[:2], exclusive=True),
    ):
        assert torch.autograd.gradcheck(function, (z, h), check_forward_ad=True, fast_mode=True)


@pytest.mark.parametrize("transform", [BACKWARD["vmap"], BACKWARD["vmap of grad"]])
def test_transforms_are_right_under_torch_compile(transform):
    ours, right = (transform(f) for f in BUILT_IN["logcumsumexp"])
    compiled = torch.compile(ours, backend="aot_eager", fullgraph=True)
    same(compiled(numbers(3, 2, 4)), right(numbers(3, 2, 4)))


def test_forward_mode_under_torch_compile_is_refused():
    x = numbers(4)
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="no forward-mode deriv"):

        def tangent(x):
            return forward_ad.unpack_dual(akscan.cumsum(forward_ad.make_dual(x, x + 1))).tangent

        torch.compile(tangent, fullgraph=True, backend="eager")(x)


def test_a_step_under_a_compiled_transform_is_refused():
    compiled = torch.compile(func.vmap(WITH_FUNCTIONS["loop"][0]), fullgraph=True, backend="eager")
    with pytest.raises(RuntimeError, match="cannot be traced by"):
        compiled(numbers(2, 2, 4))


# ---- scan, reduce and sort

HOLES = torch.tensor([0, math.nan, 0, 0])


@pytest.mark.parametrize(
    "call",
    [
        lambda x, h: akscan.scan(x, np.multiply, 1, initial=h, keys=MARKS[0], reverse=True),
        lambda x, h: akscan.scan(x + HOLES, np.fmax, 2),
        lambda x, h: akscan.scan(x, "last", 1, initial=h, exclusive=True),
        lambda x, h: akscan.scan(x.float(), "add", dtype="float64"),
        lambda x, h: akscan.reduce(x, "mul"),
        lambda x, h: akscan.reduce(x, "max", (2, 0), keepdims=True, initial=h),
        lambda x, h: akscan.reduce(x, "last", 1, reverse=True),
        lambda x, h: akscan.reduce(x + HOLES, "add", -1, skipna=True, initial=x[..., 0]),
        lambda x, h: akscan.reduce(x, "logaddexp", 1, offsets=[1, 1, 3, 3], initial=h),
        lambda x, h: akscan.reduce(x, "mul", 1, offsets=[0, 0, 3, 4], reverse=True),
        lambda x, h: akscan.reduce(x[:, :0], "add", 1, initial=h),
        lambda x, h: akscan.reduce(h, "add"),
        lambda x, h: akscan.sort(x, 1, descending=True),
        lambda x, h: akscan.sort(x.mT, None, map="fabs(x)"),
    ],
)
def test_scans_reductions_and_sorts_have_gradients(call):
    sources = numbers(2, 4, 4).requires_grad_(), numbers().requires_grad_()
    same(call(*sources), call(*(each.detach() for each in sources)))
    assert torch.autograd.gradcheck(
        call, sources, eps=1e-4, atol=1e-2, check_forward_ad=True, fast_mode=True
    )


def test_segments_of_a_reduction_begin_from_one_value():
    x = numbers(2, 4).requires_grad_()
    with pytest.raises(ValueError, match="one initial value"):
        akscan.reduce(x, "add", 1, offsets=[0, 2], initial=x[:, 0])
