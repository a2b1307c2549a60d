"""sort and argsort give the answers of NumPy's stable sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import REALS, arrays, axes, equal

import akscan


@given(arrays(REALS, min_dims=1, nan=True), st.data())
def test_sorts_are_numpys(x, data):
    axis = data.draw(axes(x))
    expected = np.sort(x, axis, kind="stable").astype(x.dtype.newbyteorder("="))
    equal(akscan.sort(x, axis), expected)
    equal(akscan.argsort(x, axis), np.argsort(x, axis, kind="stable"))


@pytest.mark.parametrize("dtype", ["int32", "float32", "int64"])
def test_long_rows_in_both_directions(dtype, rng):
    x = (rng.standard_normal((2, 100_000)) * 1000).astype(dtype)
    equal(akscan.sort(x, stable=False), np.sort(x))
    equal(akscan.argsort(x, descending=True), np.argsort(-x, kind="stable"))


def test_zeros_tie_and_nan_goes_last():
    equal(akscan.argsort([0.0, -0.0, 0.0, -1]), np.array([3, 0, 1, 2]))
    equal(akscan.argsort([-np.nan, 2, np.nan, -np.inf]), np.array([3, 1, 0, 2]))


def test_out_may_overlap_and_indices_may_be_narrow():
    x = np.array([3, 1, 2])
    equal(akscan.argsort(x, dtype="int8"), np.int8([1, 2, 0]))
    equal(akscan.sort(x, out=x), np.array([1, 2, 3]))
    equal(akscan.sort(x, out=x[::-1]), np.array([1, 2, 3]))
    equal(akscan.argsort(x, out=x), np.array([2, 1, 0]))


def test_sorting_by_a_computed_key():
    equal(akscan.sort([-3.0, 1, 3, -2], map="fabs(x)"), np.array([1.0, -2, -3, 3]))
    equal(akscan.sort(np.uint8([1, 0, 2]), map="-x"), np.uint8([2, 1, 0]))
    with pytest.raises(TypeError, match="gives floats"):
        akscan.sort([1, 2, 3], map="x * 0.1")


def test_sorting_structs_in_ones_own_order(rng):
    x = np.zeros(500, [("day", "i2"), ("price", "f8")])
    x["day"], x["price"] = rng.integers(0, 9, 500), rng.random(500)
    equal(akscan.sort(x, less="a.day != b.day ? a.day < b.day : a.price < b.price"), np.sort(x))


@pytest.mark.parametrize("dtype", ["M8[s]", ">m8[D]"])
def test_dates_sort_as_in_numpy(dtype):
    for x in (np.array([3, -1, 2], dtype), np.array([3, "NaT", -1, 2], dtype)):
        equal(akscan.sort(x), np.sort(x).astype(x.dtype.newbyteorder("=")))
    equal(akscan.argsort(x, descending=True), np.array([0, 3, 2, 1]))


def test_complex_numbers_sort_as_in_numpy(rng):
    x = rng.choice([-1, 0, 2, np.nan], (200, 2)).view(complex)[:, 0]
    equal(akscan.argsort(x), np.argsort(x, kind="stable"))
    equal(akscan.argsort(x, descending=True), np.argsort(-x, kind="stable"))
