"""`by`: the library is given numbered groups, unless the call must be composed of a sort."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _operations
from ._columns import Column, Values, columns_of, library_of, read
from ._frameworks.numpy import as_array
from ._replay import Function, Given, public, replayed
from ._traced.operators import elementwise
from ._types import Array
from ._view import normalize_axis

_SAMPLE = 1 << 16  # Rows among which most calls have all their groups.
_replayed = functools.cache(replayed)


@dataclass(frozen=True)
class Groups:
    numbers: Values  # They rise with the keys. Some may be unused.
    count: int
    keys: list[Column]
    are_several: bool


def _can_be_sorted(value: object) -> bool:
    """Whether it is an array of PyTorch, JAX or CuPy, which can be indexed where it lies."""
    has_both = hasattr(type(value), "__dlpack__") and hasattr(value, "reshape")
    return has_both and not isinstance(value, np.ndarray)


def grouping(by: Any) -> Any:
    """Its `Groups`. A single key of another framework stays as it is."""
    if isinstance(by, Groups) or _can_be_sorted(by):
        return by
    is_list = isinstance(by, (list, tuple)) and by and np.ndim(by[0])
    several = by if is_list else [column for _, column in columns_of(by) or ()]
    keys = [read(key if library_of(key) else as_array(key, "by"), "by") for key in several or [by]]
    if len(shapes := {key.missing.shape for key in keys}) > 1 or () in shapes:
        raise ValueError(f"by has the shapes {[*shapes]}; give a column, or a list of like columns")
    numbers, count = numbered(keys[0])
    for own, distinct in map(numbered, keys[1:]):
        numbers, count = numbered(Column(numbers.astype("int64") * distinct + own.astype("int64")))
    return Groups(numbers, count, keys, bool(several))


def numbered(key: Column) -> tuple[Values, int]:
    """Numbers that rise with a key, and a bound on them. Missing values have the last."""
    most, has_gaps = max(key.missing.size, 256), key.missing.any()
    if key.kind in "biu" and not has_gaps:
        values = key.values().astype("uint8") if key.kind == "b" else key.values()
        # Negative numbers become the greatest, so one pass will often do.
        if (high := int(public.reduce(values, "max", dtype="uint64", acctype="uint64"))) < most:
            return values, high + 1
        low, high = public.reduce(values, "min"), int(public.reduce(values, "max"))
        if high - int(low) < most:
            return (values - low).view(f"u{values.itemsize}"), high - int(low) + 1
    count = int((ranks := key.ranks()).max(initial=0)) + 1
    return np.where(key.missing, count, ranks) if has_gaps else ranks, count + int(has_gaps)


def run(function: Function, given: Given) -> Any:
    by, reduces = grouping(given["by"]), function.__name__ == "reduce_by_group"
    if rivals := [key for key in ("keys", "heads", "offsets") if given.get(key) is not None]:
        raise ValueError(f"by does not go with {rivals[0]}; make that one more key")
    if not isinstance(given["initial"], tuple) and np.ndim(given["initial"]):
        raise ValueError("to begin each group, initial must be one value")
    is_foreign = any(_can_be_sorted(given.get(key)) for key in ("by", *("" if reduces else "xab")))
    if is_foreign and all(given.get(key) is None for key in ("map", "store", "out")):
        return _through_a_sort(function, given, by.numbers if isinstance(by, Groups) else by)
    texts = (given.get(key) for key in ("op", "map", "store"))
    if any(callable(text) and not isinstance(text, np.ufunc) for text in texts):
        return elementwise(lambda *values: function(**dict(zip(given, values))), given)
    by = by if isinstance(by, Groups) else grouping(np.from_dlpack(by))
    results = directly(function.__name__, given, groups=by.numbers, group_count=by.count)
    return _with_keys(by, results) if reduces else results


def directly(name: str, given: Given, **more: Any) -> Any:
    """The call as the library makes it: with no gradient, and with options that only it has."""
    options = {key: given[key] for key in given if key not in ("by", "limit", "return_indices")}
    decide = getattr(_operations, name, _operations.cumulative)
    options = {"name": name, "skipna": name == "ffill"} | options | more
    return _replayed(decide, tuple(options))(*options.values())


def _with_keys(by: Groups, totals: Array) -> tuple[Any, Array]:
    """Finds a row of each group, and drops the numbers that have none."""
    rows, sample = np.full(by.count, -1), by.numbers[:_SAMPLE]
    rows[sample] = np.arange(len(sample))
    if len(by.numbers) > _SAMPLE and rows.min() < 0 and rows[by.numbers.min() :].min() < 0:
        rows[by.numbers] = np.arange(len(by.numbers))
    keys = tuple(key.labelled(key.take(rows[rows >= 0])) for key in by.keys)
    return keys if by.are_several else keys[0], public.select(rows >= 0, totals)[0]


def _through_a_sort(function: Function, given: Given, by: Array) -> Any:
    """Sorted, groups are runs. Indexing keeps gradients, and arrays stay on their device."""
    arrays = {key: given[key] for key in "xab" if np.ndim(given.get(key, 0))}
    rank, order = max(map(np.ndim, [by, *arrays.values()])), public.argsort(by)
    if by.ndim != 1 or (rank > 1 and given.get("axis") is None):
        raise ValueError(f"here by must be a vector along an axis, but its shape is {by.shape}")
    after = rank - 1 - normalize_axis(given.get("axis") or 0, rank)
    plain = {key: given[key] for key in given if key != "by"} | {"keys": by[order]}
    for key, array in arrays.items():
        array = array if _can_be_sorted(array) else as_array(array, key)
        if (extent := array.shape[::-1][after : after + 1]) == order.shape:
            plain[key] = array[(..., order, *[slice(None)] * after)]
        elif extent not in ((), (1,)):
            raise ValueError(f"by has {len(order)} rows, but {key} has {extent[0]}")
    if function.__name__ == "reduce_by_group":
        return public.reduce_by_key(**plain)
    return function(**plain)[(..., public.argsort(order), *[slice(None)] * after)]
