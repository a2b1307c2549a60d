"""scan, reduce, recurrence, the filters and loop, on NumPy arrays."""

import functools
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import INTEGERS, NUMBERS, REALS, arrays, axes, equal, layouts, native, same, serial

import akscan

pytestmark = pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")

LOGICAL = [np.logical_and, np.logical_or, np.logical_xor]
BITWISE = [np.bitwise_and, np.bitwise_or, np.bitwise_xor]
ORDERED = [np.minimum, np.maximum, np.fmin, np.fmax]
ufuncs_and_arrays = st.one_of(
    st.tuples(st.sampled_from(ufuncs), arrays(dtypes, min_dims=1, min_side=1, nan=nan))
    for ufuncs, dtypes, nan in [
        ([np.add, np.multiply], NUMBERS, False),
        (ORDERED + LOGICAL, REALS, True),
        (BITWISE, ["bool", *INTEGERS], False),
    ]
)


@given(ufuncs_and_arrays, st.data())
def test_scan_is_a_ufuncs_accumulate(pair, data):
    ufunc, x = pair
    axis = data.draw(axes(x, none=False))
    equal(akscan.scan(x, ufunc, axis), ufunc.accumulate(native(x), axis))


@given(ufuncs_and_arrays, st.booleans(), st.data())
def test_reduce_is_a_ufuncs_reduce(pair, keepdims, data):
    ufunc, x = pair
    axis = data.draw(axes(x) | st.sets(st.integers(0, x.ndim - 1)).map(tuple))
    expected = ufunc.reduce(native(x), axis, keepdims=keepdims)
    actual = akscan.reduce(x, ufunc, axis, keepdims=keepdims)
    assert type(actual) is type(expected)
    equal(actual, expected)


def test_reduce_of_nothing_and_of_a_number():
    equal(akscan.reduce(np.empty((0, 2)), "max", 0), np.full(2, -np.inf))
    equal(akscan.reduce([], "add", initial=3), np.float64(3))
    equal(akscan.reduce(np.int8(7), "add"), np.int64(7))


def test_no_offsets_make_no_cuts_and_no_segments():
    equal(akscan.cumsum([1, 2], offsets=[]), np.array([1, 3]))
    equal(akscan.recurrence(2, [1.0, 2], offsets=(), reverse=True), np.array([5.0, 2]))
    equal(akscan.reduce(np.ones((2, 3)), "add", 1, offsets=[]), np.empty((2, 0)))


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_float_heads_are_tested_against_zero(dtype):
    heads = np.array([0, 0.5, -0.0, np.nan], dtype)
    equal(akscan.cumsum([[1, 2, 3, 4]], 1, heads=heads), np.array([[1, 2, 5, 4]]))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "uint64"])
@pytest.mark.parametrize("op", ["add", "mul", "min", "max", "and", "or", "xor"])
def test_nan_is_skipped_on_the_way_to_an_integer(op, dtype):
    for first in (0.0, 3.5):
        expected = akscan.scan(np.array([first, 2.5]).astype(dtype), op, acctype=dtype)[[0, 0, 1]]
        x = np.float32([first, np.nan, 2.5])
        equal(akscan.scan(x, op, acctype=dtype, skipna=True), expected)
        equal(akscan.reduce(x[:2], op, acctype=dtype, skipna=True), expected[0])
    equal(akscan.cumsum([1.5, np.nan], dtype=int, skipna=True), np.array([1, 1]))


def test_reduce_between_offsets_and_into_out():
    x, out = np.arange(8).reshape(2, 4), np.empty((2, 3))
    assert akscan.reduce(x, "add", 1, offsets=[0, 1, 1, 4], out=out) is out
    equal(out, np.array([[0.0, 0, 6], [4, 0, 18]]))
    equal(akscan.reduce(x, "add", 1, initial=[10, 20], out=x[:, 0]), np.array([16, 42]))


# ---- Source text


def test_a_map_runs_in_a_type_that_holds_the_input():
    result = akscan.scan([0.5, 1.5], "add", map="x*x", store="y*100", dtype="int32")
    equal(result, np.array([25, 250], "int32"))
    equal(akscan.scan([0.5, 1.5], "add", map="x*x", dtype="int32"), np.array([0, 2], "int32"))
    equal(akscan.scan(np.uint8([1, 200]), "min", map="-2 * x"), np.array([-2, -400]))


@pytest.mark.parametrize("map", ["x * 0.5 // halves", "if (x < 0) return 0; return x * 0.5;"])
def test_a_map_from_integers_to_floats_needs_a_float_type(map):
    with pytest.raises(TypeError, match="gives floats.*acctype"):
        akscan.scan([1, 2], "add", map=map)
    equal(akscan.scan([1, 2], "add", map=map, dtype=float), np.array([0.5, 1.5]))
    equal(akscan.scan([1, 2], "add", map=map, acctype=int), np.array([0, 1]))


def test_a_store_of_floats_needs_a_dtype():
    with pytest.raises(TypeError, match="store=.*gives floats.*give dtype"):
        akscan.scan([1, 2], "add", map="x * x", store="y * 0.5")
    with pytest.raises(TypeError, match="store=.*gives floats.*give dtype"):
        akscan.findall([1, 2], store="x * 0.5")
    with pytest.raises(TypeError, match="map=.*gives floats.*give acctype"):
        akscan.scan([1, 2], "add", map="x * 0.5", store="y * 2")
    equal(akscan.scan([1, 2], "add", store="y * 0.5", dtype=float), np.array([0.5, 1.5]))
    equal(akscan.scan([1, 2], "add", store="y * 0.5", dtype=int), np.array([0, 1]))


def test_extras_are_numbers_or_broadcast(rng):
    x, weights = rng.random((3, 50), "float32"), rng.random(50, "float32")
    actual = akscan.scan(x, "add", 1, map="x * x1 + x2", extra=[weights, 0.1])
    same(actual, np.cumsum(x * weights + 0.1, 1), 1e-5)


def test_an_operator_keeps_its_operands_in_order(rng):
    latest = akscan.Operator(
        "pick(a, b)", helpers="int pick(int a, int b) { return b ? b : a; }", identity=0, exact=True
    )
    x = rng.integers(0, 9, 100_000, "int32") * (rng.random(100_000) < 0.01)
    expected = list(itertools.accumulate(x, lambda a, b: b or a, initial=0))
    equal(
        akscan.scan(x, pickle.loads(pickle.dumps(latest)), exclusive=True), np.int32(expected[:-1])
    )


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_structured_dtypes_are_structs(align, order, rng):
    inner = [("flag", "?"), ("z", f"{order}c8")]
    dtype = np.dtype([("low", "i1"), ("sums", f"{order}f8", 2), ("inner", inner)], align=align)
    x = np.zeros(1000, dtype)
    x["low"], x["sums"] = rng.integers(-99, 99, 1000), rng.integers(0, 9, (1000, 2))
    x["inner"]["z"] = 1j
    op = akscan.Operator(
        "b.low = min(a.low, b.low); b.sums[1] += a.sums[1]; b.inner.z.im += a.inner.z.im; return b;"
    )
    expected = x.astype(dtype.newbyteorder("="))
    expected["low"] = np.minimum.accumulate(x["low"])
    expected["sums"][:, 1] = np.cumsum(x["sums"][:, 1])
    expected["inner"]["z"] = np.cumsum(x["inner"]["z"])
    equal(akscan.scan(x, op), expected)
    equal(akscan.scan(x, op, out=x[::-1]).astype(expected.dtype), expected)


def test_a_struct_may_live_only_between_map_and_store():
    change = np.dtype([("shift", "i4"), ("floor", "i4")])
    then = akscan.Operator(
        "T both = {a.shift + b.shift, max(a.floor + b.shift, b.floor)}; return both;"
    )
    queue = akscan.scan(
        [9, 0, 0, 7],
        then,
        acctype=change,
        dtype="int32",
        initial=(1, 0),
        map="T step = {x - x1, 0}; return step;",
        store="max(y.shift, y.floor)",
        extra=(5,),
    )
    equal(queue, np.int32([5, 0, 0, 2]))


def test_a_field_of_a_struct_can_be_summed():
    x = np.array([(1, 0.5), (2, 0.25)], [("n", "i4"), ("w", "f4")])
    equal(akscan.scan(x, "add", map="x.n * x.w", dtype=float), np.array([0.5, 1]))


# ---- Recurrences


@given(arrays(["float32", "float64", "complex64", "int8"], min_dims=1), st.booleans(), st.data())
def test_recurrence_is_its_loop(b, reverse, data):
    axis, rng = data.draw(axes(b, none=False)), np.random.default_rng(b.size)
    shape = data.draw(st.sampled_from([b.shape, b.shape[-1:], (*b.shape[:-1], 1), ()]))
    a = data.draw(st.sampled_from([0.5, 2, data.draw(layouts)(rng.random(shape, "float32"))]))
    slices = tuple(np.delete(b.shape, axis))
    marks = data.draw(st.sampled_from([{}, {"heads": rng.random(b.shape) < 0.3}]))
    initial = data.draw(st.sampled_from([None, 3, 3 if marks else rng.random(slices)]))
    dtype = np.result_type(a, b)
    dtype = dtype if dtype.kind in "fc" else np.dtype(float)
    first, factors = (
        np.broadcast_to(0 if initial is None else initial, slices),
        np.broadcast_to(a, b.shape),
    )
    options = {"axis": axis, "reverse": reverse, **marks}
    expected = serial(
        lambda h, k: factors[k] * h + b[k], lambda k: float(first[k]), b.shape, dtype, **options
    )
    same(akscan.recurrence(a, b, initial=initial, **options), expected, 1e-4)


@pytest.mark.parametrize(
    ("marks", "column"),
    [
        ({"heads": [0, 1, 0]}, [1.5, 1, 1.5]),
        ({"heads": [1, 0, 0]}, [1, 1.5, 1.75]),
        ({"keys": [4, 5, 5]}, [1.5, 1, 1.5]),
        ({"offsets": [0, 1, 3]}, [1.5, 1, 1.5]),
        ({"offsets": [0, 1, 3], "reverse": True}, [1, 1.75, 1.5]),
    ],
)
def test_the_state_of_each_slice_lasts_until_a_reset(marks, column):
    h = akscan.recurrence(0.5, np.ones((3, 2)), 0, initial=np.ones(2), **marks)
    equal(h, np.array([column, column]).T)


def test_recurrence_broadcasts_b_too_and_works_in_place():
    a = np.float32([[1, 2, 3]])
    equal(akscan.recurrence(a, 1), np.float32([[1, 3, 10]]))
    equal(akscan.recurrence(a, [[1], [2]], dtype="float32"), np.float32([[1, 3, 10], [2, 6, 20]]))
    equal(akscan.recurrence(a, a, out=a), np.float32([[1, 4, 15]]))


# ---- Groups and filters


@given(
    st.lists(st.integers(0, 2)),
    st.sampled_from(["i1", "f8", "M8[D]"]),
    st.sampled_from([np.add, np.maximum]),
)
def test_reduce_by_key_is_groupby(keys, dtype, ufunc):
    x = np.arange(len(keys), dtype="float32") % 7
    runs = [
        (key, [v for _, v in run]) for key, run in itertools.groupby(zip(keys, x), lambda p: p[0])
    ]
    distinct, values = akscan.reduce_by_key(np.array(keys, int).astype(dtype), x, ufunc)
    equal(distinct, np.array([key for key, _ in runs], int).astype(dtype))
    equal(values, np.float32([functools.reduce(ufunc, run) for _, run in runs]))


def test_each_run_begins_from_initial():
    _, values = akscan.reduce_by_key([1, 1, 2], [1.0, np.nan, 3], initial=10, skipna=True)
    equal(values, np.array([11.0, 13]))


@given(arrays(nan=True))
def test_findall_is_flatnonzero(x):
    equal(akscan.findall(x), np.flatnonzero(x))


@given(
    arrays(["bool", "float32"]),
    st.lists(st.sampled_from([*NUMBERS, "M8[s]", "U3", "S5", "i1,f8", "g"]), max_size=10),
    layouts,
)
def test_select_is_a_mask_on_each_column(mask, dtypes, layout):
    columns = [layout(np.arange(mask.size).reshape(mask.shape).astype(dtype)) for dtype in dtypes]
    selected = akscan.select(mask, *columns)
    assert len(selected) == len(columns)
    for actual, column in zip(selected, columns):
        equal(native(actual), native(column[mask != 0]))


def test_select_by_a_computed_mask_keeps_no_spare_memory(rng):
    x = rng.random(100_000)
    (kept,) = akscan.select(x, x, map="x > x1", extra=(0.99,))
    equal(kept, x[x > 0.99])
    assert kept.base is None


# ---- Loops


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("reverse", [False, True])
def test_loop_is_its_loop(axis, reverse, rng):
    x = rng.standard_normal((6, 6))
    initial = rng.random(6)
    ys, last = akscan.loop(
        x, "y = carry = tanh(x1 * carry + x);", axis, initial=initial, reverse=reverse, extra=(0.5,)
    )
    expected = serial(
        lambda h, k: np.tanh(0.5 * h + x[k]), lambda k: initial[k], x.shape, float, axis, reverse
    )
    same(ys, expected, 1e-12)
    same(last, expected.take(0 if reverse else -1, axis), 1e-12)


def test_a_loop_may_carry_a_struct():
    pair = np.dtype([("a", "i8"), ("b", "i8")])
    step = "y = carry.a; carry.a = carry.b; carry.b += y;"
    ys, last = akscan.loop(np.zeros(6), step, initial=(0, 1), acctype=pair, dtype=int)
    equal(ys, np.array([0, 1, 1, 2, 3, 5]))
    assert last.tolist() == (8, 13)


@pytest.mark.parametrize("initial", [1, [1], np.int8(1)])
def test_a_loops_carry_holds_the_input(initial):
    ys, _ = akscan.loop([[0.5, 0.25]], "y = carry += x;", initial=initial)
    equal(ys, np.array([[1.5, 1.75]]))
