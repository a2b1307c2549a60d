"""cumsum and its kin give NumPy's answers."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import NUMBERS, REALS, arrays, axes, equal, layouts, misaligned, native, same, serial

import akscan

pytestmark = pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")


def accumulate(ufunc, x, axis):
    return ufunc.accumulate(
        native(x).ravel() if axis is None or not x.ndim else native(x), axis or 0
    )


@given(arrays(), st.sampled_from(["cumsum", "cumprod"]), st.data())
def test_sums_and_products_are_numpys(x, name, data):
    axis = data.draw(axes(x))
    equal(getattr(akscan, name)(x, axis), getattr(np, name)(native(x), axis))


@given(arrays(REALS, nan=True), st.booleans(), st.data())
def test_extremes_are_numpys(x, skipna, data):
    axis = data.draw(axes(x))
    largest, least = (np.fmax, np.fmin) if skipna else (np.maximum, np.minimum)
    equal(akscan.cummax(x, axis, skipna=skipna), accumulate(largest, x, axis))
    equal(akscan.cummin(x, axis, skipna=skipna), accumulate(least, x, axis))


@given(arrays(["float32", "float64", "complex64"], nan=True), st.data())
def test_skipna_is_nancumsum(x, data):
    axis = data.draw(axes(x))
    equal(akscan.cumsum(x, axis, skipna=True), np.nancumsum(native(x), axis))
    equal(akscan.cumprod(x, axis, skipna=True), np.nancumprod(native(x), axis))


@given(arrays(["bool", "int8", "int16", "int32", "float32", "float64"]), st.data())
def test_logcumsumexp_is_logaddexp_accumulated(x, data):
    axis = data.draw(axes(x))
    expected = accumulate(np.logaddexp, x, axis)
    same(akscan.logcumsumexp(x, axis), expected, 20 * np.finfo(expected.dtype).eps)


@given(arrays(["float16", "float64"], min_dims=1, nan=True), st.booleans(), st.data())
def test_ffill_keeps_the_latest_number(x, reverse, data):
    axis = data.draw(axes(x, none=False))

    def step(state, index):
        return state if np.isnan(x[index]) else x[index]

    expected = serial(step, lambda _: np.nan, x.shape, native(x).dtype, axis, reverse)
    equal(akscan.ffill(x, axis, reverse=reverse), expected)


@given(st.sampled_from(REALS), st.sampled_from(NUMBERS), st.sampled_from(["cumsum", "cumprod"]))
def test_dtype_converts_each_element_first(source, dtype, name):
    x = np.array([1.5, 2.5, 0.5, 3, 0]).astype(source)
    equal(getattr(akscan, name)(x, dtype=dtype), getattr(np, name)(x, dtype=dtype))


@given(st.sampled_from(REALS), st.sampled_from(NUMBERS), layouts)
def test_out_may_have_any_type_and_layout(source, dtype, layout):
    x = np.array([[1.5, 2.5, 0.5], [3, 0, 7]]).astype(source)
    for axis, shape in ((None, 6), (0, x.shape), (1, x.shape)):
        out = layout(np.zeros(shape, dtype))
        assert akscan.cumsum(x, axis, out=out) is out
        equal(native(out), np.cumsum(x, axis, out=np.zeros(shape, dtype)))


@given(arrays(["int32", "float64"], min_dims=1), st.booleans(), st.booleans(), st.data())
def test_directions_segments_and_initial_values(x, reverse, exclusive, data):
    axis = data.draw(axes(x, none=False))
    rng, length = np.random.default_rng(x.size), x.shape[axis]
    slices = tuple(np.delete(x.shape, axis))
    marks = data.draw(
        st.sampled_from(
            [
                {},
                {"keys": rng.integers(0, 2, x.shape)},
                {"keys": rng.integers(0, 2, length).astype("datetime64[s]")},
                {"heads": rng.random(x.shape) < 0.3},
                {"heads": (rng.random(length) < 0.3).astype(">i2")},
                {"offsets": np.sort(rng.integers(0, length + 1, 3))},
            ]
        )
    )
    initial = data.draw(st.sampled_from([None, 5, rng.integers(0, 9, slices)]))
    first = np.broadcast_to(initial or 0 if np.ndim(initial) == 0 else initial, slices)
    dtype = np.cumsum(native(x)).dtype
    options = {"axis": axis, "reverse": reverse, "exclusive": exclusive, **marks}
    begun = set()

    def opening(lane):
        """A slice's own value is used once, unless a head comes first."""
        edge = (*lane[: axis % x.ndim], -1 if reverse else 0, *lane[axis % x.ndim :])
        heads = marks.get("heads", np.zeros(length))
        is_spent = lane in begun or heads[edge if heads.ndim > 1 else edge[axis]]
        begun.add(lane)
        return 0 if is_spent and np.ndim(initial) else int(first[lane])

    expected = serial(lambda s, k: s + dtype.type(x[k]), opening, x.shape, dtype, **options)
    equal(akscan.cumsum(x, initial=initial, **options), expected)


@pytest.mark.parametrize("length", [7, 300_001])
@pytest.mark.parametrize(
    "views",
    [
        lambda m: (m, m),
        lambda m: (m[:-1], m[1:]),
        lambda m: (m[1:], m[:-1]),
        lambda m: (m, m[::-1]),
        lambda m: (m[:-1:2], m[1::2]),
        lambda m: (m, m.view("float64")),
    ],
)
def test_out_may_overlap_the_input(views, length, rng):
    x, out = views(rng.integers(0, 9, length))
    expected = np.cumsum(x).astype(out.dtype)
    equal(akscan.cumsum(x, out=out), expected)


def test_out_may_be_the_keys():
    keys = np.array([5, 5, 8, 8])
    equal(akscan.cumsum([1, 2, 3, 4], keys=keys, out=keys), np.array([1, 3, 3, 7]))


def test_negative_strides():
    equal(akscan.cumsum(np.array([1, 2, 3])[::-1]), np.array([3, 5, 6]))


def test_a_read_only_array_is_an_input_but_no_out():
    x = np.array([1, 2])
    x.flags.writeable = False
    equal(akscan.cumsum(x), np.array([1, 3]))
    with pytest.raises(ValueError, match="out is read-only"):
        akscan.cumsum([3, 4], out=x)
    with pytest.raises(ValueError, match="out is read-only"):
        akscan.cumsum(x, out=x)
    equal(x, np.array([1, 2]))


@pytest.mark.parametrize(
    "x", [3, 2.5, True, [], [[1, 2], [3, 4]], (1.5, 2j), range(4), bytearray(b"ab")]
)
def test_what_numpy_makes_an_array_of(x):
    equal(akscan.cumsum(x), np.cumsum(x))


@pytest.mark.calls_once
def test_a_strided_array_is_not_copied():
    x = np.broadcast_to(np.arange(2000.0)[::-2], (1000, 1000)).T
    out = np.empty((1000, 2000))[:, ::2]
    tracemalloc.start()
    akscan.cumsum(x, 0, out=out, reverse=True, keys=np.arange(1000) // 7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 10


def test_the_result_is_laid_out_as_the_input():
    x = np.ones((30, 20), order="F")
    assert akscan.cumsum(x, 0).flags.f_contiguous
    assert akscan.cumsum(x, 0, reverse=True).flags.f_contiguous


def test_a_long_float32_sum_does_not_stall():
    ones = np.broadcast_to(np.float32(1), 20_000_000)
    assert akscan.cumsum(ones)[-1] == pytest.approx(20_000_000, rel=1e-4)


def test_a_misaligned_array_in_place():
    x = misaligned(np.arange(5.0))
    equal(akscan.cumsum(x, out=x), np.array([0.0, 1, 3, 6, 10]))


def test_a_file_in_memory(tmp_path):
    x = np.memmap(tmp_path / "numbers", "int64", "w+", shape=4)
    x[:] = 2
    assert akscan.cumsum(x, out=x).tolist() == [2, 4, 6, 8]
