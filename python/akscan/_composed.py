"""Options that are composed of plain calls and array code, and so keep gradients and laziness."""

import functools
import operator
import sys
from typing import Any

import numpy as np

from . import _groups
from ._frameworks import is_tensor
from ._frameworks.numpy import as_array, name_of
from ._replay import Function, Given, public
from ._types import NUMBERS, Array

_ALONG = ("axis", "reverse", "exclusive", "keys", "heads", "offsets", "by", "keepdims")


def run(function: Function, given: Given) -> Any:
    """Each way takes one option out of the call, and makes it again."""
    if given.get("by") is not None:
        given = {**given, "by": _groups.grouping(given["by"])}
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
    return _groups.run(function, given)


def along(given: Given) -> Given:
    """The options that say which elements go into each result."""
    return {key: given[key] for key in _ALONG if key in given}


def _indices(name: str, given: Given) -> Array:
    if name == "sort":
        return public.argsort(**{key: given[key] for key in given if key != "return_indices"})
    if name not in ("cummax", "cummin") or given["by"] is not None:
        raise TypeError("return_indices goes with cummax, cummin and sort, and not with by")
    return _groups.directly(name, given, only_indices=True)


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
