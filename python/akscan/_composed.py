"""Options that are composed of plain calls and array code, and so keep gradients and laziness."""

import functools
import operator
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _operations
from ._columns import Column, Values, columns_of, library_of, read
from ._frameworks import is_tensor
from ._frameworks.numpy import as_array, name_of
from ._replay import Function, Given, public, replayed
from ._traced.operators import elementwise
from ._types import NUMBERS, Array
from ._view import normalize_axis

_ALONG = ("axis", "reverse", "exclusive", "keys", "heads", "offsets", "by", "keepdims")
_SAMPLE = 1 << 16  # Rows among which most calls have all their groups.
_replayed = functools.cache(replayed)


def run(function: Function, given: Given) -> Any:
    """Each way takes one option out of the call, and makes it again."""
    if given.get("by") is not None:
        given = {**given, "by": grouping(given["by"])}
    if given.get("limit") is not None:
        return _limited(function, given)
    if function.__name__ == "recurrence" and given["skipna"] is not None:
        plain = {**given, "skipna": None}
        return over_gaps(function, plain) if given["skipna"] else function(**plain)
    if given.get("return_indices", False) is not False:
        plain = {**given, "return_indices": False}
        if not given["return_indices"]:
            return function(**plain)
        indices = _indices(function.__name__, {**plain, "out": None})  # `out` may be `x`.
        return function(**plain), indices
    return _by_group(function, given)


def along(given: Given) -> Given:
    """The options that say which elements go into each result."""
    return {key: given[key] for key in _ALONG if key in given}


def _indices(name: str, given: Given) -> Array:
    if name == "sort":
        return public.argsort(**{key: given[key] for key in given if key != "return_indices"})
    if name not in ("cummax", "cummin") or given["by"] is not None:
        raise TypeError("return_indices goes with cummax, cummin and sort, and not with by")
    return _directly(name, given, only_indices=True)


def _in_one_framework(option: str, *values: Array) -> tuple[Any, list[Array]]:
    """The module that has `where` for these, and each of them as one of its arrays."""
    is_plain = [isinstance(v, (np.ndarray, np.generic, list, tuple, *NUMBERS)) for v in values]
    arrays = [as_array(v, "an argument") if plain else v for v, plain in zip(values, is_plain)]
    leader = arrays[is_plain.index(False) if False in is_plain else 0]
    if is_tensor(leader):
        module = sys.modules["torch"]
        convert = functools.partial(module.as_tensor, device=leader.device)
    elif hasattr(leader, "__array_function__"):
        module, convert = np, functools.partial(np.asarray, like=leader)
    elif hasattr(leader, "__array_namespace__"):
        module = leader.__array_namespace__()
        convert = module.asarray
    else:
        raise TypeError(f"{option} is not supported with a {name_of(type(leader))}")
    return module, [convert(v) if plain else v for v, plain in zip(arrays, is_plain)]


def _is_nan(x: Array) -> Array:
    return x != x  # noqa: PLR0124


def _limited(function: Function, given: Given) -> Array:
    """A gap's age is the count of gaps so far, less that count at the latest number."""
    if (limit := operator.index(given["limit"])) < 0:
        raise ValueError(f"limit={limit}; it must not be negative")
    module, (x,) = _in_one_framework("limit", given["x"])
    options, gaps = along(given), _is_nan(x)
    count = public.cumsum(gaps, **options).reshape(x.shape)
    age = count - public.cummax(count * ~gaps, **options).reshape(x.shape)
    filled = function(**{**given, "limit": None, "out": None})
    result = module.where(age <= limit, filled.reshape(x.shape), x).reshape(filled.shape)
    if given["out"] is None:
        return result
    # Each element is a segment, so this is a copy.
    return public.cummax(result, given["axis"], heads=True, out=given["out"])


def over_gaps(function: Function, given: Given, gaps: Array = None) -> Array:
    """A recurrence keeps its state under a factor of 1 and a term of 0."""
    pair = given["a"], given["b"]
    module, (a, b) = _in_one_framework("skipna", *pair)
    # As an array, a number would widen the result.
    weak = [old if type(old) in NUMBERS else new for old, new in zip(pair, (a, b))]
    names = [str(getattr(each, "dtype", "")) for each in weak]
    if given["dtype"] is None and any("float" in name or "complex" in name for name in names):
        given["dtype"] = module.result_type(*weak)
    gaps = _is_nan(a) | _is_nan(b) if gaps is None else gaps
    return function(**{**given, "a": module.where(gaps, 1, a), "b": module.where(gaps, 0, b)})


# ---- `by`: the library is given numbered groups, unless the call must be composed of a sort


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


def _by_group(function: Function, given: Given) -> Any:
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
    results = _directly(function.__name__, given, groups=by.numbers, group_count=by.count)
    return _with_keys(by, results) if reduces else results


def _directly(name: str, given: Given, **more: Any) -> Any:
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
