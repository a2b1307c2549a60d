"""Under PyTorch's tracers, modes and default devices, a call is right or refused."""

import numpy as np
import pytest

import akscan

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
FakeTensorMode = pytest.importorskip("torch._subclasses.fake_tensor").FakeTensorMode
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode
FlopCounterMode = pytest.importorskip("torch.utils.flop_counter").FlopCounterMode
pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
same = torch.testing.assert_close

X = torch.tensor([3.0, 1, 2])

NOT_OPERATORS = {
    "sort": akscan.sort,
    "argsort": akscan.argsort,
    "scan": lambda x: akscan.scan(x, "add", map="x"),
    "reduce": lambda x: akscan.reduce(x, "add", map="x"),
    "reduce_by_key": lambda x: akscan.reduce_by_key(x, 1.0)[1],
    "findall": akscan.findall,
    "select": lambda x: akscan.select([1, 0, 1], x)[0],
    "loop": lambda x: akscan.loop(x, "y = carry += x;", initial=0.0)[0],
    "cumsum into out": lambda x: akscan.cumsum(x, out=torch.empty_like(x)),
    "a list into out": lambda x: akscan.cumsum([1.0, 2, 3], out=torch.empty_like(x)),
    "recurrence into out": lambda x: akscan.recurrence(0.5, x, out=torch.empty_like(x)),
}


class Recorder(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        return function(*arguments, **options or {})


def under(mode, function):
    with mode:
        return function(X)


TRACERS = {
    "jit.trace": lambda function: torch.jit.trace(function, X, check_trace=False),
    "make_fx": lambda function: make_fx(lambda x: function(x))(X),
    "make_fx before dispatch": lambda f: make_fx(lambda x: f(x), pre_dispatch=True)(X),
    "make_fx with fakes": lambda f: make_fx(lambda x: f(x), tracing_mode="fake")(X),
}
MODES = {
    "fake mode": lambda function: under(FakeTensorMode(allow_non_fake_inputs=True), function),
    "a user's mode": lambda function: under(Recorder(), function),
    "functionalize": lambda function: torch.func.functionalize(function)(X),
    "vmap": lambda function: torch.vmap(function)(X[None]),
}


@pytest.mark.parametrize("name", NOT_OPERATORS)
@pytest.mark.parametrize("tracer", TRACERS | MODES)
def test_what_a_tracer_cannot_see_is_refused(tracer, name):
    with pytest.raises(RuntimeError, match="are PyTorch operators"):
        (TRACERS | MODES)[tracer](NOT_OPERATORS[name])


def test_a_transform_must_not_wrap_the_result_of_plain_tensors():
    same(torch.func.functionalize(lambda y: y + akscan.sort(X))(X), X + X.sort().values)


def operators(x):
    y = akscan.recurrence(0.5, x, initial=2, heads=[0, 1, 0])
    return akscan.logcumsumexp(y, 0, initial=x[0]) + akscan.cumsum(x, keys=x > 1, initial=1)


@pytest.mark.parametrize("tracer", TRACERS)
def test_operators_are_traced(tracer):
    same(TRACERS[tracer](operators)(X * 5), operators(X * 5))


def test_operators_run_in_any_mode():
    same(under(Recorder(), operators), operators(X))
    same(torch.func.functionalize(operators)(X), operators(X))


class Shrinker(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        return result.to("meta") if function is torch.empty else result


@pytest.mark.parametrize("name", [*NOT_OPERATORS, "operators"])
def test_modes_that_replay_nothing_change_no_result(name):
    function = NOT_OPERATORS.get(name, operators)
    for mode in (torch.device("meta"), FlopCounterMode(display=False), Shrinker()):
        same(under(mode, function), function(X))


def test_the_default_device_changes_no_result_and_no_gradient():
    b = torch.tensor([4.0, 6, 9], requires_grad=True)
    (expected,) = torch.autograd.grad(operators(b).sum(), b)
    with torch.device("meta"):
        assert akscan.recurrence(0.5, b).tolist() == [4, 8, 13]
        assert akscan.cumsum(b, initial=1).tolist() == [5, 11, 20]
        same(torch.autograd.grad(operators(b).sum(), b)[0], expected)


@pytest.mark.parametrize("name", ["initial", "keys", "heads", "offsets"])
def test_a_meta_argument_of_a_real_call_is_refused(name):
    options = {name: torch.zeros(() if name == "initial" else 3, dtype=int, device="meta")}
    with pytest.raises(ValueError, match="another device"):
        akscan.cumsum(X, **options)
    with pytest.raises(ValueError, match="another device"):
        akscan.recurrence(0.5, X, **options)
    with pytest.raises(TypeError, match="meta"):
        akscan.cumsum(np.ones(3), **options)


def test_a_meta_factor_of_a_real_call_is_refused():
    with pytest.raises(ValueError, match="another device"):
        akscan.recurrence(torch.ones((), device="meta"), X)


def test_a_tensor_of_zeros_without_memory():
    same(akscan.sort(torch._efficientzerotensor(3)), torch.zeros(3))


@pytest.fixture
def cuda_autocast():
    """`torch.autocast` would turn itself off where there is no GPU."""
    torch.set_autocast_enabled("cuda", True)
    yield
    torch.set_autocast_enabled("cuda", False)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "logcumsumexp"])
@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_autocast_gives_pytorchs_types(cuda_autocast, device, name, dtype):
    with FakeTensorMode():
        x = torch.empty(3, dtype=dtype, device=device)
        assert getattr(akscan, name)(x, 0).dtype == getattr(torch, name)(x, 0).dtype
        assert getattr(akscan, name)(x, 0, dtype=dtype).dtype == dtype
