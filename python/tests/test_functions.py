"""Python functions as steps and operators, on NumPy arrays, against the plain loop."""

import collections
import itertools
import operator

import numpy as np
import plain_loop
import pytest
from plain_loop import assert_same

import akscan


def check_loop(xs, step, axis, initial, **options):
    ours = akscan.loop(xs, step, axis, initial=initial, **options)
    with np.errstate(all="ignore"):
        assert_same(ours, plain_loop.loop(xs, step, axis, initial, **options))
    return ours


def check_elementwise(function, *xs):
    check_loop(tuple(x[None] for x in xs), lambda c, x: (c, function(*x)), 0, None)


@pytest.mark.parametrize(("axis", "reverse"), [(0, False), (1, True), (-1, False)])
def test_carries_inputs_and_outputs_may_be_nested(rng, axis, reverse):
    x, counts = rng.random((9, 9, 9), np.float32), rng.integers(0, 9, (9, 9, 9), np.int16)
    weights = rng.random(9)

    def step(carry, given):
        level = np.tanh(carry["level"] * weights + given[0])
        total = carry["both"][0] + given[1]["n"]
        return {"both": (total, total > 20), "level": level}, [level, {"sum": total}]

    initial = {"level": np.ones((9, 9)), "both": (np.zeros((9, 9), "i2"), np.zeros((9, 9), bool))}
    ys, last = check_loop((x, {"n": counts}), step, axis, initial, reverse=reverse)
    assert type(ys) is list
    assert [*last] == ["level", "both"]


def test_a_named_tuple_comes_back_as_one():
    State = collections.namedtuple("State", "low high")

    def step(state, x):
        return State(np.minimum(state.low, x), np.maximum(state.high, x)), None

    assert akscan.loop([3, 1, 4], step, initial=State(9, 0)) == (None, State(1, 4))


def test_a_counted_loop_has_no_inputs():
    ys, last = check_loop(None, lambda c, _: ((c[1], c[0] + c[1]), c[0]), 0, (0, 1), length=50)
    assert (ys[-1], last[0]) == (7778742049, 12586269025)


def test_no_step_runs_at_length_0_or_with_no_lanes():
    def step(c, x):
        return c + x, c * x

    ys, last = akscan.loop(np.ones((0, 3), "f4"), step, 0, initial=2)
    assert_same((ys, last), (np.ones((0, 3), "f4"), np.full(3, 2, "f4")))
    assert_same(akscan.loop(np.ones((4, 0)), step, 0, initial=2), (np.ones((4, 0)), np.ones(0)))


def test_a_python_number_stays_weak_until_the_step_widens_it(rng):
    def step(carry, x):
        count, mean, older = carry
        return (count + 1, mean + (x - mean) / (count + 1), mean), older * x

    ys, _ = akscan.loop(x := rng.random((20, 3), np.float32), step, 0, initial=(0, 0, 0))
    assert ys.dtype == np.float32
    check_loop(x, step, 0, (0, 0, 0))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("role", ["keys", "heads", "offsets"])
def test_segments_reset_the_carry(rng, role, reverse):
    x, initial = rng.random((7, 3)), rng.random((3, 2))
    marks = {
        "keys": [0, 0, np.nan, np.nan, np.nan, 2, 2],
        "heads": np.isin(np.arange(7), [1, 4] if reverse else [2, 5]),
        "offsets": [0, 2, 2, 5, 7],
    }

    def step(h, x):
        return h * 0.5 + x[:, None], h.sum(-1)

    ours = akscan.loop(x, step, 0, initial=initial, reverse=reverse, **{role: marks[role]})
    heads = (1, 4) if reverse else (2, 5)
    assert_same(ours, plain_loop.loop(x, step, 0, initial, reverse=reverse, heads=heads))


def test_each_row_may_have_heads_of_its_own(rng):
    x, heads = rng.integers(0, 9, (30, 4, 4)), rng.random((30, 4, 1)) < 0.3
    ys, _ = akscan.loop(x, lambda c, x: (c + x, c + x), 0, initial=0, heads=heads)
    assert_same(ys, akscan.cumsum(x, 0, heads=heads))


EDGES = [0, 1, -1, 2, -7, 31, 64, 127, -128]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "u8", "i8"])
def test_integers_mean_what_they_do_in_numpy(dtype):
    values = np.append(np.array(EDGES).astype(dtype), np.array([np.iinfo(dtype).min], dtype))
    a, b = np.array([*itertools.product(values, repeat=2)]).T

    def first(a, b):
        return a + b, a - b, a * b, a // b, a % b, a / b, a << b, a >> b, np.fmod(a, b)

    def second(a, b):
        return -a, abs(a), ~a ^ b | 3, a**3, a > -1, np.sign(a), a * 0.5, np.clip(a, 1, b)

    check_elementwise(first, a, b)
    check_elementwise(second, a, b)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats_mean_what_they_do_in_numpy(dtype):
    values = np.array([0, 1, -1, 0.1, 2.5, -7.25, 300, 1e-7, np.inf, -np.inf, np.nan], dtype)
    a, b = np.array([*itertools.product(values, repeat=2)]).T

    def first(a, b):
        return a * b + a, a / b, a % b, np.maximum(a, b), np.fmin(a, b), np.logaddexp(a, b), a < b

    def second(a, b):
        return np.sign(a), np.rint(a), np.isfinite(a), np.where(b, a, 2), a**2, np.power(a, b)

    check_elementwise(first, a, b)
    check_elementwise(second, a, b)
    check_elementwise(
        operator.floordiv, *(x[np.isfinite(a) & np.isfinite(b) & (abs(b) > 0.2)] for x in (a, b))
    )


def test_half_floats_are_rounded_after_every_operation(rng):
    x = (rng.standard_normal((50, 40)) * 10.0 ** rng.integers(-7, 3, (50, 40))).astype("f2")

    def step(h, x):
        return h * x + x, h

    with np.errstate(all="ignore"):
        right = plain_loop.loop(x, step, 0, x[0])
    assert_same(akscan.loop(x, step, 0, initial=x[0]), right, tolerance=0)


def test_bools_and_complex_numbers(rng):
    a, b = rng.random((2, 50)) < 0.5
    check_elementwise(lambda a, b: (a + b, a * b, ~a, a ^ b, np.logical_or(a, 0.0), a + 1), a, b)
    z, w = (rng.standard_normal((2, 50)) + 1j * rng.standard_normal((2, 50))).astype("c8")
    check_elementwise(lambda z, w: (z * w + 2j, z / w, abs(z), np.exp(z).conj(), z.imag), z, w)
    check_loop(
        z.reshape(5, 5, 2), lambda h, x: (h * 0.5j + x[:, ::-1], h.sum(1)), 0, z[:10].reshape(5, 2)
    )


def test_short_axes_may_be_indexed_joined_and_reduced(rng):
    x, matrix = rng.standard_normal((6, 3, 5)), rng.standard_normal((3, 3)) / 3

    def step(h, x):
        first, _, third = h
        mixed = matrix @ h + np.stack([third, first, x[1]])
        return np.concatenate([mixed[1:], x[:1]]), (mixed.max(0), mixed.T, x.mean(0, keepdims=True))

    check_loop(x, step, 0, x[0])
    check_loop(x.transpose(1, 0, 2), step, 1, np.asfortranarray(x[0]))


def test_64_values_fit_inside_a_lane(rng):
    x = rng.standard_normal((4, 3, 8, 8)) / 3
    check_loop(x, lambda h, x: (h @ x, (h * h).sum((1, 2))), 0, x[0])


def test_an_axis_that_meets_itself_is_inside_a_lane(rng):
    x = rng.random((5, 3))
    check_loop(x, lambda c, x: (c + x[:, None] * x, None), 0, 0.0)


def test_results_may_lack_lanes_that_others_have(rng):
    xs = rng.random((5, 4, 1)), rng.random((5, 6)), rng.random(5)

    def step(c, x):
        return (c[0] + x[0] * x[1], c[1] + x[2]), (x[1] * c[1], c[1], 7)

    check_loop(xs, step, 0, (np.zeros((4, 6)), np.float64(1)))


def test_numpys_functions_give_numpys_types_even_for_python_numbers():
    def step(carry, x):
        count, total = carry
        total = np.where(x > 0, total, 0) + x
        return (count + 1, total), (total, x.astype("f4") * np.sin(count), np.stack([x, 2]))

    check_loop(np.ones(300, "u1"), step, 0, (0, 0))


def test_an_in_place_operator_keeps_the_type_and_is_seen_by_aliases(rng):
    def step(h, x):
        y = alias = h * 1
        y += x
        y *= np.float64(0.5)
        return alias, []

    check_loop(rng.random((5, 3)), step, 0, np.ones(3, "f4"))


def test_sums_inside_a_function_do_not_round_or_wrap_on_the_way():
    a, b = np.float16([[300, 300]]), np.float16([[300, -299]])
    check_elementwise(lambda a, b: (a[0] @ b[0], (a * 200).mean(-1)), a, b)
    check_elementwise(
        lambda n: (n.mean(-1), n.argmax(-1), n.argmin(-1)), np.array([[1, 2**62, 2**62]])
    )


def test_a_single_value_is_reduced_as_a_vector_is():
    def step(carry, x):
        return carry, (x.argmax(), (x > 0).sum() + (x > 1).sum(), x.max(0))

    check_loop(np.array([3.0, 1, -2]), step, 0, None)


def test_a_function_sees_the_shapes_that_it_would_in_a_plain_loop(rng):
    x, weights = rng.random((1000, 2)), rng.random(2)

    def op(p, q):
        return np.stack([p[0] * q[0], q[0] * p[1] + q[1]])

    assert_same(akscan.scan(x, op, 0), plain_loop.scan(x, op, 0))
    assert_same(akscan.reduce(x, "add", 0, store=lambda y: y / len(y)), x.sum(0) / 2)
    assert_same(akscan.reduce(x, "add", 0, store=lambda y: y * weights), x.sum(0) * weights)
    assert_same(akscan.scan(x, "add", 0, map=lambda x: x / x[-1]), np.cumsum(x / x[-1], 0))
    assert_same(
        akscan.reduce(x[:, :1], "add", 0, map=lambda x: x * weights), x[:, 0].sum() * weights
    )


def test_what_would_give_a_wrong_carry_is_refused():
    with pytest.raises(ValueError, match="initial=nan does not fit int64"):
        akscan.loop([3, 5], lambda before, x: (x, x - before), initial=np.nan)
    with pytest.raises(ValueError, match="an axis is empty"):
        akscan.loop(np.ones((4, 0)), lambda count, x: (count + 1, None), 0, initial=0)
    heads = np.ones((2, 3, 1), bool)
    with pytest.raises(TypeError, match=r"heads.*initial must stay int of shape \(\)"):
        akscan.loop(np.ones((2, 3, 2)), lambda n, x: (n + 1, x / n), 1, initial=1, heads=heads)


def affine(p, q):
    return q[0] * p[0], q[0] * p[1] + q[1]


@pytest.mark.parametrize("shape", [(100_000,), (300, 7)])
@pytest.mark.parametrize("reverse", [False, True])
def test_an_operator_over_nested_arrays_keeps_their_order(rng, shape, reverse):
    xs = rng.integers(0, 2**32, (2, *shape), np.uint32) | 1
    with np.errstate(over="ignore"):
        right = plain_loop.scan(tuple(xs), affine, 0, reverse=reverse)
    assert_same(akscan.scan(tuple(xs), affine, 0, reverse=reverse), right)
    total = tuple(each[0 if reverse else -1] for each in right)
    assert_same(akscan.reduce(tuple(xs), affine, 0, reverse=reverse), total)


def test_an_operator_takes_the_options_of_any_scan(rng):
    xs, initial = tuple(rng.random((2, 4, 9))), tuple(rng.random((2, 4)))
    ours = akscan.scan(xs, affine, 1, initial=initial, exclusive=True)
    assert_same(ours, plain_loop.scan(xs, affine, 1, initial, exclusive=True))
    keys = [0, 0, 0, 1, 1, 1, 1, 2, 2]
    assert_same(akscan.scan(xs, affine, 1, keys=keys), plain_loop.scan(xs, affine, 1, heads=(3, 7)))
    ours = akscan.scan(xs, affine, 1, initial=(1, 5.0), offsets=[3, 7])
    assert_same(ours, plain_loop.scan(xs, affine, 1, (1, 5.0), heads=(3, 7)))


def test_an_operator_may_multiply_matrices_and_close_over_arrays(rng):
    x, modulus = rng.integers(0, 5, (500, 3, 2, 2)), np.array([7, 11, 13])[:, None, None]

    def op(p, q):
        return q @ p % modulus

    assert_same(akscan.scan(x, op, 0), plain_loop.scan(x, op, 0))


def test_elementwise_functions_are_fused_with_every_option(rng):
    x, weights, out = (
        rng.random((5, 30), np.float32),
        rng.random((5, 1), np.float32),
        np.empty(150, "f4"),
    )
    akscan.scan(x, "add", map=lambda x: np.exp(-x * weights), store=np.log, out=out)
    assert_same(out, np.log(np.cumsum(np.exp(-x * weights))), 1e-5)
    assert_same(akscan.reduce(x, "add", 1, map=lambda x: x > 0.5), (x > 0.5).sum(1))
    assert_same(akscan.scan([3, 9, 4], lambda a, b: np.where(b > a, b, a)), np.array([3, 9, 9]))
    assert_same(akscan.scan(x * 1j, "add", 0, map=lambda z: z * z), np.cumsum(-(x * x), 0) + 0j)
    assert akscan.findall([1, 4, 6, 7], map=lambda x: x % 2 == 0).tolist() == [1, 2]
    assert akscan.select([1, 4], [5, 6], map=lambda x: x > 2)[0].tolist() == [6]
    assert akscan.sort([3, -4, 1], less=lambda a, b: abs(a) > abs(b)).tolist() == [-4, 3, 1]
    assert akscan.argsort([3, -4, 1], map=lambda x: 1 / x).tolist() == [1, 0, 2]
    sums = akscan.scan(x[0], affine, map=lambda x: (x, x * x), store=lambda y: y[1])
    assert_same(sums, plain_loop.scan((x[0], x[0] ** 2), affine, 0)[1])


def test_a_fresh_function_and_new_weights_compile_nothing(rng, monkeypatch):
    def run(x):
        weights = rng.random(x.shape[1])
        return check_loop(x, lambda h, x: (np.sin(h) * weights + x, h), 0, x[0])

    run(rng.random((40, 200)))
    monkeypatch.setattr("akscan._traced.kernels._Writer", None)
    run(rng.random((41, 200)))


def test_explain_sees_a_python_step():
    x = np.ones((64, 32), "f4")
    table = akscan.explain(lambda: akscan.loop(x, lambda c, x: (c + x, c), 0, initial=x[0]))
    assert "carry_loop" in str(table)


def branches(h, x):
    return (h if x > 0 else x), None


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (branches, r"a branch on a value; use where.*\n.*test_functions.py:\d+: return \(h if"),
        (lambda h, x: (np.round(x, 2), None), "rint with 2 operands"),
        (lambda h, x: (h, 2 ** x.astype(int)), "this power of integers"),
        (lambda h, x: (h, x.astype("u8") < x.astype("i8")), "uint64 with a signed integer"),
        (lambda h, x: (np.sort(x), None), "cannot trace sort"),
        (lambda h, x: (x.cumsum(), None), "cannot trace cumsum"),
        (lambda h, x: (np.exp(x, out=np.ones(600)), None), "exp with out"),
        (lambda h, x: (h, np.array([x[0], x[1]])), "an axis of 600"),
        (lambda h, x: (h, np.array([x, x])), "use stack"),
        (lambda h, x: (h, h[x > 0]), "no constant integer"),
        (lambda h, x: (h, float(x)), "do not use math"),
        (lambda h, x: h + x, "must return a pair"),
        (lambda h, x: ((h, h), None), r"\['initial\[0\]', 'initial\[1\]'\] are not nested as"),
        (lambda h, x: (h + x, None), r"initial must stay float32 of shape \(600,\), .* float64"),
    ],
)
def test_what_cannot_be_traced_is_refused_by_name(step, message):
    with pytest.raises(TypeError, match=message):
        akscan.loop(np.ones((2, 600)), step, 0, initial=np.ones(600, "f4"))


def test_bad_arguments_are_named():
    def step(c, x):
        return c, None

    with pytest.raises(ValueError, match=r"x\['b'\] has 4 steps, but x\['a'\] gives 3"):
        akscan.loop({"a": np.ones(3), "b": np.ones(4)}, step, initial=0)
    with pytest.raises(ValueError, match="x has 3 steps, but length gives 5"):
        akscan.loop(np.ones(3), step, initial=0, length=5)
    with pytest.raises(ValueError, match="give the number of steps"):
        akscan.loop(None, step, initial=0)
    with pytest.raises(ValueError, match="offsets must never fall"):
        akscan.loop(np.ones(3), step, initial=0, offsets=[2, 1])
    with pytest.raises(TypeError, match="out does not go with a Python step"):
        akscan.loop(np.ones(3), step, initial=0, out=np.ones(3))
    with pytest.raises(TypeError, match="need a step that is a Python function"):
        akscan.loop(np.ones(3), "y = carry;", initial=0, heads=[1, 0, 0])
    with pytest.raises(TypeError, match="a slice of x must stay int64 .* float64"):
        akscan.scan([1, 2], lambda a, b: a / b)
    with pytest.raises(TypeError, match="each element alone"):
        akscan.sort(np.ones(3), less=lambda a, b: a < b.sum())
