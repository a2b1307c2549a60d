"""Columns and frames, against their libraries' own methods."""

import subprocess
import sys
from itertools import accumulate

import numpy as np
import pytest

import akscan

pd, pl, pa, xr = map(pytest.importorskip, ("pandas", "polars", "pyarrow", "xarray"))
pc = pytest.importorskip("pyarrow.compute")
polars_testing = pytest.importorskip("polars.testing")

nan = np.nan
same = np.testing.assert_array_equal
LENGTH = 60
SEEDS = pytest.mark.parametrize("seed", range(3))


def drawn(seed, low=0, high=6):
    """Small whole numbers, of which seed 0 has none missing, and seed 2 most."""
    rng = np.random.default_rng(seed + 10 * high)
    gaps = rng.random(LENGTH + 5) < (0, 0.2, 0.7)[seed]
    return [None if gap else int(n) for gap, n in zip(gaps, rng.integers(low, high, len(gaps)))]


# ---- pandas

ORDERED = pd.CategoricalDtype([5, 3, 1, 0, 2, 4, 9], ordered=True)
NUMBERS = ["float64", "float32", "Int8", "UInt64", "Int64", "Float64", "int32[pyarrow]"]
DURATIONS = ["timedelta64[s]", "duration[ms][pyarrow]"]
DATES = ["datetime64[ms]", "datetime64[us, Asia/Tokyo]", "timestamp[ns][pyarrow]"]
LABELS = ["str", "string[pyarrow]", "object", "category"]
ORDERS = [*NUMBERS, *DURATIONS, *DATES, "boolean", ORDERED]


def series(dtype, seed, high=6):
    """A slice, with an index that is out of order and repeats itself."""
    values = drawn(seed, high=high)
    if dtype is not ORDERED and dtype in LABELS:
        values = [None if n is None else "fedcbaz"[n] for n in values]
    if dtype == "boolean":
        values = [None if n is None else n > 2 for n in values]
    if dtype in DURATIONS + DATES and "pyarrow" not in dtype:
        values = np.array([-(2**63) if n is None else n for n in values])
    index = np.arange(LENGTH + 5)[::-1] // 2
    return pd.Series(pd.array(values, dtype), index, dtype, "v").iloc[3:-2]


def agree(ours, theirs, **options):
    pd.testing.assert_series_equal(ours, theirs, check_exact=True, **options)


@SEEDS
@pytest.mark.parametrize("dtype", NUMBERS + DURATIONS)
def test_pandas_sums(dtype, seed):
    s, key = series(dtype, seed), series("str", 1, high=4)
    is_wide = dtype not in ("Int8", "int32[pyarrow]")
    agree(
        akscan.cumsum(s),
        s.astype("Int64").cumsum() if dtype == "Int8" else s.cumsum(),
        check_dtype=is_wide,
    )
    agree(
        akscan.cumsum(s, skipna=False), s.cumsum(skipna=False), check_dtype=is_wide
    ) if dtype != "Int8" else None
    agree(akscan.cumsum(s, by=key), s.groupby(key, dropna=False).cumsum(), check_dtype=is_wide)
    assert akscan.reduce(s, "add") == s.sum()
    keys, sums = akscan.reduce_by_group(key, s)
    theirs = s.groupby(key, dropna=False).sum()
    agree(sums.set_axis(keys), theirs, check_dtype=is_wide)


@SEEDS
@pytest.mark.parametrize("dtype", ORDERS)
@pytest.mark.parametrize("name", ["max", "min"])
def test_pandas_extremes(name, dtype, seed):
    s, key, ours = series(dtype, seed), series("Int8", 1, high=30), getattr(akscan, f"cum{name}")
    agree(ours(s), getattr(s, f"cum{name}")())
    agree(ours(s, skipna=True), getattr(s, f"cum{name}")().ffill())
    agree(ours(s, reverse=True), getattr(s[::-1], f"cum{name}")()[::-1])
    assert akscan.reduce(s, name) == getattr(s, name)()
    keys, extremes = akscan.reduce_by_group(key, s, name)
    agree(extremes.set_axis(keys), getattr(s.groupby(key, dropna=False), name)())
    values, indices = ours(s, return_indices=True)
    there = s.notna().to_numpy()
    firsts = [
        s.tolist().index(v) if not s.hasnans else s[there].tolist().index(v) for v in values[there]
    ]
    same(indices[there], np.flatnonzero(there)[firsts])


@SEEDS
@pytest.mark.parametrize("dtype", ORDERS + LABELS)
def test_pandas_rows_move_with_their_types(dtype, seed):
    s, key, mask = series(dtype, seed), series(ORDERED, 1), series("boolean", 1, high=7)
    agree(akscan.ffill(s), s.ffill()) if dtype != "object" else None
    assert akscan.ffill(s).dtype == s.dtype
    if dtype != "object":
        agree(akscan.ffill(s, reverse=True, limit=2), s.bfill(limit=2))
        agree(akscan.ffill(s, by=key, limit=1), s.groupby(key, dropna=False).ffill(limit=1))
    agree(akscan.sort(s), s.sort_values(kind="stable"))
    agree(akscan.sort(s, descending=True), s.sort_values(kind="stable", ascending=False))
    agree(s.iloc[akscan.argsort(s)], akscan.sort(s, return_indices=True)[0])
    agree(akscan.select(mask, s)[0], s[mask.fillna(False).to_numpy(bool)])


@SEEDS
@pytest.mark.parametrize("dtype", ORDERS + LABELS)
def test_pandas_keys(dtype, seed):
    key, other = series(dtype, seed), series("boolean", 0, high=7)
    s = pd.Series(np.arange(LENGTH), key.index)
    agree(akscan.cumsum(s, by=key), s.groupby(key, dropna=False).cumsum())
    agree(akscan.cumsum(s, by=[other, key]), s.groupby([other, key], dropna=False).cumsum())
    keys, sums = akscan.reduce_by_group(key, s)
    agree(keys, key.drop_duplicates().sort_values().reset_index(drop=True))
    same(sums, s.groupby(key, dropna=False).sum())
    runs = np.cumsum(np.diff(pd.factorize(key)[0], prepend=-2) != 0)
    agree(akscan.cumsum(s, keys=key), s.groupby(runs).cumsum())
    keys, sums = akscan.reduce_by_key(key, s)
    agree(keys, key.groupby(runs).head(1).reset_index(drop=True))
    same(sums, s.groupby(runs).sum())


def test_a_pandas_frame_goes_down_each_column():
    df = pd.concat([series(t, 1) for t in ("float32", "Int64", DURATIONS[0])], axis=1)
    key, equal = series("str", 1, high=4), pd.testing.assert_frame_equal
    equal(akscan.cumsum(df), df.cumsum())
    equal(akscan.ffill(df, axis=0), df.ffill())
    df.columns = [*"abc"]
    equal(akscan.cummax(df, by=key), df.groupby(key, dropna=False).cummax())
    equal(
        akscan.reduce_by_group(key, df)[1],
        df.groupby(key, dropna=False).sum().reset_index(drop=True),
    )
    equal(akscan.select(df.a > 2, df)[0], df[df.a > 2])
    agree(akscan.reduce(df[["a", "b"]], "max"), df[["a", "b"]].max())
    floats = df[["a"]].fillna(0)
    equal(akscan.recurrence(1, floats), floats.cumsum())


# ---- Polars

ZONED = pl.Datetime("us", "Europe/Paris")
POLARS_NUMBERS = [pl.Int16, pl.UInt8, pl.Int64, pl.UInt64, pl.Float32, pl.Float64]
POLARS_ORDERS = [*POLARS_NUMBERS, pl.Boolean, pl.Duration("ms"), pl.Date, ZONED, pl.Time]
POLARS_LABELS = [
    pl.String,
    pl.Categorical,
    pl.Enum([*"3141592607".replace("1", "", 1)]),
    pl.Decimal(9, 2),
]


def column(dtype, seed, high=6):
    """Two chunks of slices. Floats have a NaN beside their nulls."""
    whole = pl.Series("v", drawn(seed, high=high), pl.Int64)
    whole = (whole.cast(pl.String) if dtype in POLARS_LABELS else whole).cast(dtype)
    if whole.dtype.is_float():
        whole[50] = nan
    return pl.concat([whole[3:20], whole[22:]], rechunk=False)


def match(ours, theirs, **options):
    polars_testing.assert_series_equal(ours, theirs, check_exact=True, **options)


def over(key, s, expression):
    return pl.DataFrame({"k": key, "v": s}).select(expression(pl.col("v")).over("k"))["v"]


@SEEDS
@pytest.mark.parametrize("dtype", [*POLARS_NUMBERS, pl.Duration("ms")])
def test_polars_sums(dtype, seed):
    s, key, is_wide = column(dtype, seed), column(pl.String, 1, high=4), dtype != pl.UInt8
    match(akscan.cumsum(s), s.cum_sum(), check_dtypes=is_wide)
    match(akscan.cumsum(s, reverse=True), s.cum_sum(reverse=True), check_dtypes=is_wide)
    match(akscan.cumsum(s, by=key), over(key, s, pl.Expr.cum_sum), check_dtypes=is_wide)
    theirs = pl.DataFrame({"k": key, "v": s}).group_by("k").sum().sort("k", nulls_last=True)
    keys, sums = akscan.reduce_by_group(key, s)
    match(keys, theirs["k"], check_names=False)
    match(sums, theirs["v"], check_dtypes=is_wide)


@SEEDS
@pytest.mark.parametrize("dtype", POLARS_ORDERS)
def test_polars_extremes(dtype, seed):
    s, key = column(dtype, seed), column(pl.Int16, 1, high=9)
    match(akscan.cummax(s), s.cum_max())
    match(akscan.cummin(s, by=key), over(key, s, pl.Expr.cum_min))
    assert (akscan.reduce(s, "min"), akscan.reduce(s, "max")) == (s.min(), s.max())
    assert akscan.reduce(s.clear(3), "max") is None


@SEEDS
@pytest.mark.parametrize("dtype", POLARS_ORDERS + POLARS_LABELS)
def test_polars_rows_and_keys(dtype, seed):
    s, mask = column(dtype, seed), column(pl.Boolean, 1, high=2)
    match(akscan.ffill(s), s.forward_fill())
    match(akscan.ffill(s, reverse=True, limit=1), s.backward_fill(1))
    match(akscan.sort(s), s.sort(nulls_last=True))
    match(akscan.select(mask, s)[0], s.filter(mask))
    numbers = pl.Series("v", np.arange(len(s)))
    match(akscan.cumsum(numbers, by=s), over(s, numbers, pl.Expr.cum_sum))
    match(akscan.reduce_by_group(s, numbers)[0], s.unique().sort(nulls_last=True))


def test_a_polars_frame_goes_down_each_column():
    df = pl.DataFrame({"a": column(pl.Int64, 1), "b": column(pl.Float32, 2)})
    equal = polars_testing.assert_frame_equal
    equal(akscan.cumsum(df), df.select(pl.all().cum_sum()))
    equal(akscan.reduce(df, "max"), df.max())
    equal(akscan.select(df["a"] > 2, df)[0], df.filter(pl.col("a") > 2))
    keys, _ = akscan.reduce_by_group(df.select("a"), 1)
    match(keys[0], df["a"].unique().sort(nulls_last=True))


# ---- Arrow


def chunks(dtype, seed):
    whole = pa.array(drawn(seed), "int32" if dtype == pa.date32() else "int64")
    is_coded = pa.types.is_dictionary(dtype)
    pieces = [
        piece.cast("string").dictionary_encode() if is_coded else piece.cast(dtype)
        for piece in (whole[3:20], whole[22:])
    ]
    return pa.chunked_array(pieces)


@SEEDS
@pytest.mark.parametrize("dtype", [pa.int64(), pa.uint64(), pa.float32()])
def test_arrow_numbers(dtype, seed):
    for array in (chunks(dtype, seed), chunks(dtype, seed).chunk(1)):
        assert akscan.cumsum(array).equals(pc.cumulative_sum(array, skip_nulls=True))
        assert akscan.cumsum(array, skipna=False).equals(pc.cumulative_sum(array))
        assert akscan.cummin(array).equals(pc.cumulative_min(array, skip_nulls=True))
        assert akscan.reduce(array, "add") == pc.sum(array).as_py()


@SEEDS
@pytest.mark.parametrize(
    "dtype",
    [
        pa.bool_(),
        pa.int8(),
        pa.date32(),
        pa.timestamp("s", "UTC"),
        pa.duration("ns"),
        pa.string(),
        pa.dictionary(pa.int32(), pa.string()),
    ],
)
def test_arrow_rows_and_keys(dtype, seed):
    array = chunks(dtype, seed)
    plain = array.cast("string") if pa.types.is_dictionary(dtype) else array
    filled, order = akscan.ffill(array), pc.sort_indices(plain)
    assert filled.type == dtype
    assert filled.to_pylist() == [
        *accumulate(plain.to_pylist(), lambda a, b: a if b is None else b)
    ]
    assert akscan.argsort(array).to_pylist() == order.to_pylist()
    keys, counts = akscan.reduce_by_group(array, 1)
    assert keys.to_pylist() == plain.take(order).unique().to_pylist()
    same(counts, pc.value_counts(plain.take(order)).field("counts"))


def test_arrow_tables_and_ordered_dictionaries():
    table = pa.table({"a": [1, None, 2], "b": [1.0, 2.0, None]})
    sums = pa.table({"a": [1, None, 3], "b": [1.0, 3.0, None]})
    assert akscan.cumsum(table).equals(sums)
    assert akscan.cumsum(table.to_batches()[0]).equals(sums.to_batches()[0])
    sizes = pa.DictionaryArray.from_arrays([1, 0, None, 2], ["low", "mid", "high"], ordered=True)
    assert akscan.cummax(sizes).to_pylist() == ["mid", "mid", None, "high"]


# ---- xarray


@pytest.fixture
def grid(rng):
    coords = {"time": [3, 5, 8, 9], "place": [*"ab"]}
    return xr.DataArray(rng.integers(0, 9, (4, 2)) / 2, coords, name="rain", attrs={"unit": "mm"})


def test_a_data_array_keeps_its_labels(grid):
    identical = xr.testing.assert_identical
    identical(akscan.cumsum(grid, dim="time"), grid.copy(data=grid.data.cumsum(0)))
    identical(akscan.reduce(grid, "max", dim="place"), grid.max("place", keep_attrs=True))
    identical(akscan.reduce(grid, "add"), grid.sum(keep_attrs=True))
    same(akscan.cumsum(grid, 0, by=grid.time % 2), akscan.cumsum(grid.data, 0, by=[1, 1, 0, 1]))
    same(akscan.cumsum(grid, 0, initial=grid[0]), grid.data.cumsum(0) + grid.data[0])
    same(akscan.recurrence(grid.T, grid, dim="time"), akscan.recurrence(grid.data, grid.data, 0))
    assert [*akscan.sort(grid, dim="time").coords] == ["place"]
    same(akscan.findall(grid), np.flatnonzero(grid.data))
    identical(
        akscan.reduce(grid, "min", 1, keepdims=True),
        grid.min("place", keepdims=True, keep_attrs=True),
    )


def test_a_lazy_data_array_stays_lazy(grid):
    lazy = akscan.cumsum(grid.chunk(time=2), dim="time")
    assert isinstance(lazy.data, pytest.importorskip("dask.array").Array)
    same(lazy, grid.data.cumsum(0))


# ---- Cases that are easy to get wrong


def test_a_frame_is_not_flattened():
    filled = akscan.ffill(pd.DataFrame({"a": [1, 2], "b": [10, nan]}))
    assert filled.to_dict("list") == {"a": [1, 2], "b": [10, 10]}


def test_a_null_makes_no_floats():
    assert akscan.reduce(pl.Series([30001] * 1001 + [None], dtype=pl.Int16), "add") == 30031001
    for make in (pl.Series, pa.array, lambda values: pd.Series(values, dtype="Int64")):
        key = make([2**53, 2**53 + 1, None])
        same(akscan.cumsum([1, 1, 1], keys=key), [1, 1, 1])
        same(akscan.reduce_by_group(key, 1)[1], [1, 1, 1])
        same(akscan.findall(make([0, None, 3])), [2])
        assert np.asarray(akscan.ffill(key))[2] == 2**53 + 1
        assert np.asarray(akscan.cumsum(key, skipna=True))[2] == 2**54 + 1


def test_ordered_categories_sort_by_their_order():
    grades = pd.Categorical([1, 2, 3], [3, 2, 1], ordered=True)
    for each in (grades, pd.Series(grades), pd.Index(grades)):
        same(akscan.argsort(each), [2, 1, 0])


def test_numpy_dates_and_durations():
    days, spans = np.array([5, "NaT", 3], "M8[D]"), np.array([2, "NaT", 3], "m8[s]")
    same(akscan.ffill(days), np.array([5, 5, 3], "M8[D]"), strict=True)
    same(akscan.cumsum(spans, skipna=True), np.array([2, 2, 5], "m8[s]"), strict=True)
    same(akscan.cumsum(spans), np.cumsum(spans), strict=True)
    both = np.stack([days, days[::-1]])
    same(akscan.cummin(both, 0), np.minimum.accumulate(both), strict=True)
    same(akscan.ffill(both, 1, limit=1), np.array([[5, 5, 3], [3, 3, 5]], "M8[D]"), strict=True)
    assert akscan.reduce(days, np.fmin) == days[2]


def test_a_gap_in_a_moving_average():
    b = pl.Series([0.5, None, 0.25, nan, 1])
    assert akscan.recurrence(0.5, b, initial=1)[:3].to_list() == [1, None, 0.75]
    assert akscan.recurrence(0.5, b, initial=1)[3:].is_nan().all()
    assert akscan.recurrence(0.5, b, initial=1, skipna=True).to_list() == [1, 1, 0.75, 0.75, 1.375]
    assert akscan.recurrence(0.5, b, skipna=False).null_count() == 4


def test_arrow_arrays_as_values_and_masks():
    assert akscan.reduce(pa.array([3, 1, 2]), "add") == 6
    same(akscan.select(pa.array([True, None, True]), [1, 2, 3])[0], [1, 3])


def test_functions_and_text_take_columns():
    s = pd.Series([1.0, 2.0, 3.0], [*"xyz"])
    agree(akscan.scan(s, lambda a, b: a + b), s.cumsum())
    agree(akscan.scan(s, "add", map="x * x1", extra=[s]), (s * s).cumsum())
    ys, last = akscan.loop(s, lambda h, x: (h + x, h + x), initial=0.0)
    agree(ys, s.cumsum())
    assert last == akscan.loop((s, s), lambda h, x: (h + x[1], None), initial=0.0)[1] == 6
    same(akscan.scan(s.where(s != 2), "add", map="-x", skipna=True), [-1, -1, -4])


def test_a_column_is_neither_copied_nor_changed():
    from akscan._columns import read

    values = np.arange(9)
    for each in (pd.Series(values, copy=False), pl.Series(values), pa.array(values)):
        assert np.shares_memory(read(each, "x").values(), values)


GAPS, FRAME = pd.Series([1, None], dtype="Int64"), pd.DataFrame({"a": [1, 2]})


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: akscan.cumsum(GAPS, keys=GAPS[::-1]), "indexes differ"),
        (lambda: akscan.cumsum([1, 2], by=[GAPS, GAPS[::-1]]), "indexes differ"),
        (lambda: akscan.cumsum(pd.Series(["a"])), "no meaning"),
        (lambda: akscan.cumsum(np.zeros(2, "M8[D]")), "no meaning"),
        (lambda: akscan.cummax(pd.Series(["a"], dtype="category")), "no meaning"),
        (lambda: akscan.cumsum(pl.Series([1], dtype=pl.Int128)), "no meaning"),
        (lambda: akscan.cumsum(pd.Series([1], dtype="m8[s]"), initial=1), "initial"),
        (lambda: akscan.scan(GAPS, "add", map="x"), "missing values"),
        (lambda: akscan.scan(pd.Series([nan]), akscan.Operator("a")), "skipna"),
        (lambda: akscan.cumsum([1, 2], offsets=GAPS), "offsets has missing values"),
        (lambda: akscan.cumsum(FRAME, axis=1), "axis=1"),
        (lambda: akscan.sort(FRAME), "not a frame"),
        (lambda: akscan.recurrence(FRAME, FRAME.add_suffix("b")), "different columns"),
        (lambda: akscan.recurrence(np.ones((2, 2)), pl.Series([1, 2])), "shape"),
        (lambda: akscan.select([True], GAPS), "2 rows"),
        (lambda: akscan.cumsum([1, 2], out=FRAME.a), "out"),
        (lambda: akscan.cumsum([GAPS, GAPS]), "missing values|sequence of"),
        (lambda: akscan.cumsum(pl.LazyFrame({"a": [1]})), "LazyFrame"),
        (lambda: akscan.cumsum(xr.DataArray(np.eye(2))), "give dim"),
        (lambda: akscan.cumsum(xr.Dataset({"a": ("x", [1])})), "Dataset"),
        (lambda: akscan.cumsum(pytest.importorskip("dask.dataframe").from_pandas(GAPS)), "dask"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_importing_akscan_imports_no_table_library():
    program = "import akscan, sys; akscan.cumsum([1], by=['a']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pandas", "polars", "pyarrow", "xarray"} & set(modules)


@pytest.mark.parametrize(
    "make",
    [
        pl.Series,
        pa.array,
        lambda v: pd.Series(v, dtype="Int8"),
        lambda v: pd.Series(v, dtype=float),
    ],
    ids=["polars", "arrow", "masked", "floats"],
)
def test_options_mean_the_same_in_every_library(make):
    def check(result, expected):
        same(pd.Series(pa.array(result).to_pylist(), dtype=float), np.array(expected, float))

    x = make([None, 2, None, 0, 3])
    check(akscan.cumsum(x, exclusive=True, initial=5), [None, 5, None, 7, 7])
    check(akscan.cummax(x, exclusive=True), [None, None, None, 2, 2])
    check(akscan.cumprod(x, heads=make([0, 0, 1, None, 1]), skipna=True), [1, 2, 1, 0, 3])
    check(akscan.cummin(x, reverse=True, skipna=False), [None, None, None, 0, 3])
    check(akscan.cummin(x, initial=1000, dtype="float32", skipna=True), [1000, 2, 2, 0, 0])
    check(akscan.reduce(x, "max", offsets=[0, 1, 1, 5]), [None, None, 3])
    check(akscan.reduce_by_key([1, 1, 1, 2, 2], x, "last")[1], [2, 3])
    check(akscan.scan(x, np.logical_and), [None, 1, None, 0, 0])
    assert pa.array(akscan.logcumsumexp(x)).null_count == 2
    empty = x[:0]
    for function in (akscan.cumsum, akscan.cummax, akscan.ffill, akscan.sort, akscan.findall):
        assert len(function(empty)) == 0
    assert [*map(len, akscan.reduce_by_group(empty, empty))] == [0, 0]


def test_strings_have_extremes_even_if_there_are_none():
    for make in (pl.Series, pa.array, pd.Series):
        words = make(["b", None, "c", "a"])
        assert pa.array(akscan.cummax(words, skipna=True)).to_pylist() == [*"bbcc"]
        assert pd.isna(akscan.reduce(words[1:2], "min"))
        assert pd.isna(akscan.reduce(words[:0], "min"))
        assert len(akscan.reduce_by_group(words[:0], 1)[0]) == 0


def test_a_tensor_takes_a_column_for_its_keys():
    x = pytest.importorskip("torch").ones(3, requires_grad=True)
    for options in ({"by": pl.Series([*"aba"])}, {"keys": pd.Series([*"aab"])}):
        akscan.cumsum(x, **options).sum().backward()
    same(x.grad, [4, 2, 2])


def test_a_null_stands_for_the_identity_of_the_running_type():
    x = pl.Series([-5, None, -3])
    assert akscan.cummax(x, dtype="int8").to_list() == [-5, None, -3]
    assert akscan.scan(-x, "min", dtype="int8", skipna=True).to_list() == [5, 5, 3]
    assert akscan.scan(x, "max", dtype="int8", acctype="int32").to_list() == [-5, None, -3]
    assert akscan.scan(x[1:], "max", dtype=float, initial=-1e30, skipna=True)[0] == -1e30


def test_a_sort_counts_the_missing_rows_too():
    x = pl.Series([None, 7, 8, 9])
    assert akscan.argsort(x, map="i == 2 ? 0 : x").to_list() == [2, 1, 3, 0]
    assert akscan.argsort(x, map="x1", extra=[[0, 3, 2, 1]]).to_list() == [3, 2, 1, 0]
    with pytest.raises(ValueError, match="i8"):
        akscan.argsort(pl.Series([None] * 200 + [1]), dtype="int8")


def test_an_ordered_dictionary_may_use_every_index():
    codes = pa.array([0, 127, None, 0], "int8")
    key = pa.DictionaryArray.from_arrays(codes, np.arange(128), ordered=True)
    same(akscan.reduce_by_group(key, 1)[1], [2, 1, 1])
    assert akscan.cummax(key).to_pylist() == [0, 127, None, 127]
