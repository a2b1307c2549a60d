"""`by`, `reduce_by_group` and `return_indices` on arrays, against a call for each group."""

import numpy as np
import pytest

import akscan

nan = np.nan
same = np.testing.assert_array_equal


def each_group(function, labels, *arrays, **options):
    """Along the last axis."""
    result = np.array(function(*arrays, axis=-1, **options))
    for label in set(labels):
        rows = [k for k, other in enumerate(labels) if other == label]
        result[..., rows] = function(*(array[..., rows] for array in arrays), axis=-1, **options)
    return result


KEYS = {
    "dense": lambda k: k,
    "from a million": lambda k: k + 10**6,
    "both signs": lambda k: (k * 40 - 120).astype("int8"),
    "sparse": lambda k: k.astype("uint64") * np.uint64(2**60) + np.uint64(1),
    "near 2^53": lambda k: k + 2**53,
    "floats": lambda k: np.where(k == 6, nan, k / 2),
    "strings": lambda k: np.array([*"abcdefg"])[k],
    "objects": lambda k: np.array([*"abcdefg"], object)[k],
    "dates": lambda k: np.where(k == 6, np.datetime64("NaT", "D"), k.astype("M8[D]")),
    "big-endian": lambda k: (k - 3).astype(">i4"),
}


@pytest.mark.parametrize("kind", KEYS)
def test_any_key_makes_groups_in_its_own_order(kind, rng):
    labels, x = rng.choice([0, 1, 3, 4, 6], 300), rng.integers(-9, 9, 300)
    key = KEYS[kind](labels)
    same(akscan.cumsum(x, by=key), each_group(np.cumsum, labels, x), strict=True)
    distinct, sums = akscan.reduce_by_group(key, x)
    same(distinct, KEYS[kind](np.unique(labels)), strict=True)
    same(sums, [x[labels == label].sum() for label in np.unique(labels)])


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"])
@pytest.mark.parametrize(
    "options", [{}, {"reverse": True, "skipna": True}, {"exclusive": True, "initial": 2}]
)
def test_each_group_is_scanned_alone(name, options, rng):
    function, labels = getattr(akscan, name), rng.integers(0, 5, 60)
    x = rng.choice([-1, 0.5, 1, 2, nan], (3, 60), p=[0.24, 0.24, 0.24, 0.24, 0.04])
    expected = each_group(function, labels, x, **options)
    np.testing.assert_allclose(function(x, 1, by=labels, **options), expected)
    np.testing.assert_allclose(function(x.T, 0, by=labels, **options), expected.T)


def test_other_scans_take_groups_too(rng):
    labels, x = rng.integers(0, 5, 90), np.where(rng.random(90) < 0.5, nan, rng.random(90))
    a, n = rng.choice([0.5, -1], 90), rng.integers(0, 9, 90)
    same(akscan.ffill(x, by=labels, limit=1), each_group(akscan.ffill, labels, x, limit=1))
    expected = each_group(akscan.recurrence, labels, a, x, skipna=True, initial=1)
    np.testing.assert_allclose(akscan.recurrence(a, x, by=labels, skipna=True, initial=1), expected)
    expected = each_group(np.cumsum, labels, n * n)
    same(akscan.scan(n, "add", by=labels, map="x * x"), expected)
    same(akscan.scan(n, lambda p, q: p + q, by=labels, map=lambda v: v * v), expected)
    assert akscan.cumsum(n, by=labels, out=n) is n


def test_several_keys_are_one(rng):
    first, second = rng.integers(0, 4, 200), rng.choice([*"xyz"], 200)
    pairs, ones = [*zip(first, second)], np.ones(200, int)
    same(akscan.cumsum(ones, by=[first, second]), each_group(np.cumsum, pairs, ones))
    keys, counts = akscan.reduce_by_group([first, second], 1)
    assert [*zip(*keys)] == sorted(set(pairs))
    same(counts, [pairs.count(pair) for pair in sorted(set(pairs))])


def test_a_group_that_begins_late_and_numbers_that_nobody_has():
    key = np.full(100_000, 3)
    key[-1], key[5] = 8, 1
    same(akscan.reduce_by_group(key, 1), ([1, 3, 8], [1, 99_998, 1]))
    first = akscan.Operator("a")
    same(akscan.reduce_by_group(key, np.arange(100_000), first)[1], [5, 0, 99_999])
    narrow = akscan.reduce_by_group(key, np.full(100_000, 0.5), first, dtype="float32")[1]
    same(narrow, np.float32([0.5] * 3), strict=True)
    same(akscan.reduce_by_group(key == 3, 1), ([False, True], [2, 99_998]))
    same(akscan.reduce_by_group(np.zeros(0, int), np.zeros(0)), ([], []))


def test_a_million_groups(rng):
    key = rng.permutation(2_000_000) // 2
    assert akscan.cumsum(np.ones(len(key), "int8"), by=key).sum() == 3_000_000
    same(akscan.reduce_by_group(key, key)[1], 2 * np.arange(1_000_000))


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: akscan.cumsum([1, 2], by=[0, 1], keys=[0, 1]), "by does not go with keys"),
        (lambda: akscan.cumsum([1, 2], by=[0, 1, 2]), "by has shape"),
        (lambda: akscan.cumsum([1, 2], by="key"), "give a column"),
        (lambda: akscan.cumsum([1, 2], by=[[0, 1], [0]]), "by has the shapes"),
        (lambda: akscan.cumsum([[1, 2]], 1, by=[0, 1], initial=[5]), "initial must be one value"),
        (lambda: akscan.reduce_by_group(np.eye(2, dtype=int), 1), "must be a vector"),
        (lambda: akscan.reduce_by_group(None, 1), "by"),
        (lambda: akscan.cumsum([1], return_indices=True), "return_indices goes with"),
        (lambda: akscan.cummax([1], by=[0], return_indices=True), "not with by"),
    ],
)
def test_mistakes_are_refused_by_name(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_indices_tell_where_each_value_came_from():
    x = np.array([[3.0, 1, 3, 4], [nan, 2, 5, 0]])
    values, indices = akscan.cummax(x, 1, skipna=True, return_indices=True)
    same(values, [[3, 3, 3, 4], [nan, 2, 5, 5]])
    same(indices, [[0, 0, 0, 3], [-1, 1, 2, 2]])
    same(akscan.cummin([2, 1, 5], reverse=True, return_indices=True), ([1, 1, 5], [1, 1, 2]))
    same(akscan.cummin(x, return_indices=0), akscan.cummin(x))
    row = x[0]
    same(akscan.sort(row, out=row, return_indices=True), ([1, 3, 3, 4], [1, 0, 2, 3]))


@pytest.mark.parametrize("as_key", ["numpy", "tensor"])
def test_tensors_keep_their_gradients(as_key, rng):
    torch = pytest.importorskip("torch")
    labels = rng.integers(0, 3, 12)
    by = torch.tensor(labels) if as_key == "tensor" else labels
    a, b = (torch.tensor(rng.random(shape), requires_grad=True) for shape in ((2, 1), (2, 12)))
    expected = each_group(np.cumsum, labels, b.detach().numpy())
    np.testing.assert_allclose(akscan.cumsum(b.T, 0, by=by).T.detach(), expected)
    assert torch.autograd.gradcheck(lambda a, b: akscan.recurrence(a, b, by=by), (a, b))
    assert torch.autograd.gradcheck(lambda b: akscan.cummax(b, 1, return_indices=True)[0], b)
    keys, counts = akscan.reduce_by_group(by, torch.ones(12))
    same(keys, [0, 1, 2])
    same(counts, np.bincount(labels))
    with pytest.raises(Exception, match="gradient"):
        akscan.scan(b[0], "add", by=by, map="x")


def test_jax_arrays_are_sorted_where_they_lie():
    jnp = pytest.importorskip("jax.numpy")
    same(akscan.cumsum(jnp.arange(4.0), by=jnp.array([7, 2, 7, 2])), [0, 1, 2, 4])


def test_dask_arrays_are_refused():
    with pytest.raises(TypeError, match="dask"):
        akscan.cumsum(pytest.importorskip("dask.array").arange(2), by=[0, 1])


def test_a_grouped_call_is_explained_recorded_and_tuned(rng):
    x, key = rng.random(5000), rng.integers(0, 300, 5000)
    rows = akscan.tune(akscan.cumsum, x, by=key, budget=4, allow_busy=True)
    assert "f64 add 5000 groups" in [row["problem"] for row in rows]
    row = akscan.explain(akscan.cumsum, x, by=key)[-1]
    assert row["origin"] == "tuned"
    assert "strategy=groups" in row["algorithm"] or "group_tables" in row["algorithm"]
    assert akscan.explain(akscan.cumsum, x, by=key % 3)[-1]["origin"] == "default"


def test_a_device_is_given_the_numbers_that_the_host_has_made():
    arrays = pytest.importorskip("pyopencl.array")
    cl = pytest.importorskip("pyopencl")
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    x, key = arrays.to_device(queue, np.arange(4, dtype="int32")), [*"baba"]
    same(akscan.cumsum(x, by=key).get(), [0, 1, 2, 4])
    same(akscan.reduce_by_group([0, 5, 0, 5], x)[1].get(), [2, 4])
