"""Dask arrays are scanned lazily through carries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import arrays, axes, equal, same

import akscan

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")


def chunked(x, data):
    """In uneven chunks, some of them empty."""
    cuts = (sorted(data.draw(st.lists(st.integers(0, n), max_size=3))) for n in x.shape)
    return da.from_array(
        x, tuple(tuple(np.diff([0, *c, n]).tolist()) for c, n in zip(cuts, x.shape))
    )


def computed(lazy):
    assert isinstance(lazy, da.Array)
    result = lazy.compute(scheduler="synchronous")
    assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
    return result


def some_initial(x, axis, data):
    return data.draw(
        st.sampled_from(
            [None, 2, np.arange(x.size // x.shape[axis]).reshape(np.delete(x.shape, axis)) % 3]
        )
    )


@settings(max_examples=100)
@given(arrays(["int8", "float16", "float64"], min_dims=1, min_side=1, nan=True), st.data())
def test_chunks_do_not_change_a_scan(x, data):
    function = data.draw(
        st.sampled_from([akscan.cumsum, akscan.cumprod, akscan.cummax, akscan.logcumsumexp])
    )
    axis = data.draw(axes(x, none=False))
    options = {name: data.draw(st.booleans()) for name in ("reverse", "exclusive", "skipna")}
    options["initial"] = some_initial(x, axis, data)
    same(computed(function(chunked(x, data), axis, **options)), function(x, axis, **options), 1e-3)


@settings(max_examples=60)
@given(arrays(["float16", "complex64"], min_dims=1, min_side=1), st.booleans(), st.data())
def test_chunks_do_not_change_a_recurrence(b, reverse, data):
    axis = data.draw(axes(b, none=False))
    a = data.draw(st.sampled_from([0.5, b, np.arange(b.shape[-1]) / 4]))
    options = {"reverse": reverse, "initial": some_initial(b, axis, data)}
    lazy = akscan.recurrence(chunked(a, data) if a is b else a, chunked(b, data), axis, **options)
    same(computed(lazy), akscan.recurrence(a, b, axis, **options), 1e-3)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("exclusive", [False, True])
def test_a_float_scan_moves_only_as_its_terms_do(rng, dtype, reverse, exclusive):
    terms = (rng.normal(size=(3000, 3)) * (rng.random((3000, 3)) < 0.5)).astype(dtype)
    order = slice(None, None, -1 if reverse else 1)
    for function, x, neutral in ((akscan.cumsum, terms, 0), (akscan.cumprod, 1 + terms / 99, 1)):
        lazy = function(da.from_array(x, (37, 2)), 0, reverse=reverse, exclusive=exclusive)
        moves = np.diff(computed(lazy)[order], axis=0)
        leads = x[order][:-1] if exclusive else x[order][1:]
        assert not (moves[leads >= neutral] < 0).any()
        assert not (moves[leads <= neutral] > 0).any()


def test_thousands_of_chunks_lose_no_small_terms():
    x = np.full(2500, 0.9 * 2.0**-24, "float32")
    x[0] = 1
    sums = computed(akscan.cumsum(da.from_array(x, 1)))
    np.testing.assert_allclose(sums, np.cumsum(x, dtype=float), rtol=1e-6)


def test_a_sum_keeps_its_infinities_and_negative_zeros():
    x = np.array([-0.0, -0.0, -0.0, 0.1, 0.2, np.inf, 1, 1, -np.inf, 1])
    sums = computed(akscan.cumsum(da.from_array(x, 2)))
    equal(sums, np.array([-0.0, -0.0, -0.0, 0.1, 0.1 + 0.2, *[np.inf] * 3, np.nan, np.nan]))
    assert np.signbit(sums[:3]).all()


@pytest.mark.parametrize(
    "x", [[1, 0, 1e30, 1e30, 2, 2], [1, 1e30, 1e-30, 1e-30, 2, 2], [1, np.inf, 1e-30, 1e-30, 2, 2]]
)
def test_the_product_of_one_chunk_may_leave_the_range(x):
    x = np.array(x, "float32")
    lazy = da.from_array(x, 2)
    np.testing.assert_allclose(computed(akscan.cumprod(lazy)), np.cumprod(x), rtol=1e-6)
    states = akscan.recurrence(lazy, np.zeros_like(x), initial=1)
    np.testing.assert_allclose(computed(states), np.cumprod(x), rtol=1e-6)


def test_a_recurrence_goes_on_from_its_true_state():
    payments = da.full(5000, -1000.0, chunks=700)
    equal(computed(akscan.recurrence(1.0625, payments, initial=16000)), np.full(5000, 16000.0))
    gates = da.from_array(np.array([0.5, np.nan, 0.5]), 1)
    equal(computed(akscan.recurrence(gates, [0, 0, 1])), np.array([0, np.nan, np.nan]))


def test_flat_scans_and_chunks_of_unknown_size():
    x = np.arange(12).reshape(3, 4)
    equal(computed(akscan.cumsum(da.from_array(x, 2))), np.cumsum(x))
    line = da.arange(12, chunks=3)
    equal(akscan.cumsum(line[line % 7 == 1]).compute(), np.array([1, 9]))


def test_a_recurrence_and_a_state_go_with_filtered_arrays():
    x = np.arange(24.0).reshape(12, 2)
    lazy, keep = da.from_array(x, (3, 1)), x[:, 0] % 14 < 5
    kept, rows = x[keep], lazy[da.from_array(keep, 3)]
    for axis in (0, 1):
        for a, factors in ((0.5, 0.5), (rows / 9, kept / 9), (x[1], x[1])):
            expected = akscan.recurrence(factors, kept, axis, initial=1)
            same(akscan.recurrence(a, rows, axis, initial=1).compute(), expected, 1e-12)
    same(akscan.recurrence(rows, 1.0, 0).compute(), akscan.recurrence(kept, 1.0, 0), 1e-12)
    equal(akscan.cumsum(rows, 1, initial=rows[:, 0]).compute(), kept.cumsum(1) + kept[:, :1])


def test_a_chunk_needs_only_those_before_it():
    seen = []

    def note(block):
        seen.append(block[0])
        return block

    lazy = akscan.cumsum(da.arange(40, chunks=10).map_blocks(note, meta=np.empty(0, int)))
    assert not seen
    equal(lazy[15:20].compute(), np.cumsum(np.arange(20))[15:])
    assert sorted(seen) == [0, 10]


def test_what_is_not_lazy_is_refused():
    x = da.ones(4, chunks=2)
    with pytest.raises(TypeError, match="keys is not supported with a Dask array"):
        akscan.cumsum(x, keys=x)
    with pytest.raises(TypeError, match="x is a dask"):
        akscan.sort(x)


def test_on_a_cluster(rng):
    x = rng.integers(0, 9, (10_000, 4)) * (rng.random((10_000, 4)) < 0.001)
    latest = akscan.Operator("b ? b : a")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        lazy = da.from_array(x, (1500, 2))
        equal(akscan.cumsum(lazy, 0).compute(), np.cumsum(x, 0))
        equal(akscan.scan(lazy, latest, 0).compute(), akscan.scan(x, latest, 0))
        same(akscan.recurrence(0.999, lazy, 0).compute(), akscan.recurrence(0.999, x, 0), 1e-9)
