"""What calls mean for tables: down each column, past missing values, and with their labels."""

import sys
from typing import Any

import numpy as np

from . import _composed, _core, _types
from ._columns import Column, Table, Values, columns_of, first_row, frame_like, library_of, read
from ._frameworks.numpy import NumPy
from ._operators import CUMULATIVE, resolve
from ._replay import Function, Given, public
from ._traced.loops import mapped, refuse_options

_ORDERS = (_core.MIN, _core.MAX, _core.LAST)
#: The operators that have a meaning for each kind of column that holds no numbers.
_MEANINGFUL = {"m": (_core.ADD, *_ORDERS), "M": _ORDERS, "O": _ORDERS, "U": (_core.LAST,)}


def _tables(given: Given, *but: str) -> list[Table]:
    found: list[Table] = []
    for value in (given[key] for key in given if key not in but and given[key] is not None):
        is_nest = type(value) is tuple or (type(value) is list and len(value) <= 64)
        found += value if is_nest else value.values() if type(value) is dict else [value]
    return [*filter(library_of, found)]


def applies(function: Function, given: Given) -> bool:
    """NumPy's dates are combined here too, since NaT is a missing value."""
    x, combines = given.get("x"), "op" in given or function.__name__ in CUMULATIVE
    return (combines and type(x) is np.ndarray and x.dtype.kind in "mM") or bool(_tables(given))


def run(function: Function, given: Given) -> Any:
    name, keys, paired = function.__name__, given.get("keys"), _tables(given, "initial", "offsets")
    if any(library_of(given.get(key)) for key in ("x", "a", "b", "out")):
        refuse_options(given, "out", "a table; give x.to_numpy()")
    if "xarray" in map(library_of, _tables(given)):
        return _of_xarray(function, given)
    indexes = [each.index for each in paired if hasattr(each, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise ValueError("the indexes differ; align them, or pair rows by position: .to_numpy()")
    given = {key: _prepared(key, value, given) for key, value in given.items()}
    if name == "select":
        return tuple(_selected(table, given) for table in given["columns"])
    if name == "reduce_by_key" and library_of(keys):
        column, rows = read(keys, "keys"), np.arange(len(given["keys"]))
        firsts = column.take(function(given["keys"], rows, "min")[1])
        return column.labelled(firsts), function(**given)[1]
    if not applies(function, given):
        return function(**given)
    leader = next((given[key] for key in "xba" if library_of(given.get(key))), given.get("x"))
    is_total = name == "reduce" and not given["keepdims"] and given["offsets"] is None
    if is_total and library_of(leader):
        return first_row(function(**given | {"keepdims": True}))
    if columns_of(leader) is not None and name not in ("loop", "sort", "argsort", "findall"):
        return _by_column(function, given, leader)
    column, op = read(leader, "x"), given.get("op", CUMULATIVE.get(name))
    if "sort" in name:
        return _sorted(given, column, gives_values=name == "sort")
    if isinstance(op, (str, np.ufunc)) and given.get("map") is None and given.get("store") is None:
        return _combined(function, given, column, op)
    return (_recurred if name == "recurrence" else _of_numbers)(function, given, column)


def _prepared(key: str, value: Any, given: Given) -> Any:
    """An argument that only steers the call, in NumPy's terms."""
    if key == "by" and value is not None:
        return _composed.grouping(value)
    if key == "columns" or (key in "xab" and library_of(value)):
        return value
    if key == "keys" and library_of(value):
        needs_ranks = (column := read(value, key)).kind in "OU" or column.missing.any()
        return _composed.numbered(column)[0] if needs_ranks else column.values()
    gaps = "false" if key == "heads" or (key == "mask" and given["map"] is None) else "refused"
    return mapped(lambda at, v: _numbers(read(v, at), at, gaps) if library_of(v) else v, value, key)


def _numbers(column: Column, name: str, gaps: str) -> Values:
    """Missing values are "false", "ignored", or "refused" unless they are NaN."""
    if column.kind in _MEANINGFUL:
        raise TypeError(f"here {name} must be numbers, not {column.type}")
    if gaps == "refused" and column.missing.any() and not _has_nans(column):
        raise ValueError(f"{name} has missing values, which this call cannot pass over; fill them")
    return np.logical_and(column.values(), ~column.missing) if gaps == "false" else column.values()


def _has_nans(column: Column) -> bool:
    """Whether NaN is how it marks a missing value."""
    return column.kind in "fc" and isinstance(column.type, np.dtype)


def _made(like: Column, values: Values, gone: Any, is_scan: bool, is_time: bool = False) -> Table:
    if values.ndim != 1 and library_of(like.data):
        raise ValueError(f"the result has the shape {values.shape}, which is not a column's")
    made = like.make(values, np.broadcast_to(gone, values.shape), is_time=is_time)
    return like.labelled(made, has_same_rows=is_scan)


def _by_column(function: Function, given: Given, model: Table) -> Any:
    if (axis := given.get("axis")) not in (None, 0, -1 if "a" in given else 0):
        raise ValueError(f"axis={axis}, but a frame goes down its columns; give x.to_numpy()")
    frames = {key: each for key in "xab" if (each := columns_of(given.get(key))) is not None}
    if len({tuple(name for name, _ in columns) for columns in frames.values()}) > 1:
        raise ValueError("a and b have different columns")
    calls = ({key: each[1] for key, each in zip(frames, row)} for row in zip(*frames.values()))
    results = [function(**given | columns) for columns in calls]
    if not (results and isinstance(results[0], tuple)):
        return frame_like(model, results)
    firsts, seconds = map(list, zip(*results))
    return frame_like(model, firsts) if "axis" in given else firsts[0], frame_like(model, seconds)


def _of_xarray(function: Function, given: Given) -> Any:
    """Each is its own array, with its axes in the order of the largest one's."""
    name, arrays = function.__name__, [t for t in _tables(given) if library_of(t) == "xarray"]
    sys.modules["xarray"].align(*arrays, join="exact", copy=False)
    leaders = [given[key] for key in "xba" if library_of(given.get(key)) == "xarray"]
    if not leaders or "axis" not in given or (name == "reduce" and given["offsets"] is not None):
        return run(function, mapped(lambda _, v: v.data if library_of(v) == "xarray" else v, given))
    model, axis = max(leaders, key=np.ndim), given["axis"]
    axis = model.get_axis_num(axis) if np.asarray(axis).dtype.kind == "U" else axis
    along = model.dims if axis is None else np.take(model.dims, [axis])

    def bare(path: str, leaf: Any) -> Any:
        kept = [dim for dim in model.dims if "initial" not in path or dim not in along]
        is_aligned = library_of(leaf) == "xarray" and "offsets" not in path
        return leaf.variable.set_dims(kept).data if is_aligned else leaf

    result = function(**mapped(bare, given) | {"axis": axis})
    if name == "reduce":
        totals = result.squeeze(axis) if (keepdims := given["keepdims"]) else result
        return model.reduce(lambda *_, **__: totals, axis=axis, keepdims=keepdims, keep_attrs=True)
    if axis is None and model.ndim != 1:
        raise ValueError(f"flattened, x would lose its labels; give dim, one of {model.dims}")
    if "sort" in name:
        model = model.drop_vars([key for key in model.coords if along[0] in model[key].dims])
    return mapped(lambda _, y: model.copy(False, y) if y.shape == model.shape else y, result)


def _selected(table: Table, given: Given) -> Table:
    mask, options = given["mask"], {key: given[key] for key in ("map", "extra", "algorithm")}
    if not library_of(table):
        return public.select(mask, table, **options)[0]
    if np.shape(mask) != (len(table),):
        raise ValueError(f"mask has shape {np.shape(mask)}, but a table has {len(table)} rows")
    rows, columns = public.findall(mask, **options), columns_of(table)
    kept = [read(each, "columns").take(rows) for _, each in columns or [("", table)]]
    return frame_like(table, kept) if columns else kept[0]


def _sorted(given: Given, column: Column, *, gives_values: bool) -> Any:
    """Missing values go last."""
    missing, values = column.missing, column.ranks() if column.kind in "OU" else column.values()
    refuse_options(given, "map less" * (column.kind in _MEANINGFUL), f"a column of {column.type}")
    options = {key: given[key] for key in given if key not in ("x", "return_indices")}
    if missing.any():  # An order of the user's must not see what stands in a gap.
        values = np.where(missing, values[missing.argmin()], values)
    order = public.argsort(values, **options)
    if missing.any():
        order = np.concatenate([order[~missing[order]], missing.nonzero()[0].astype(order.dtype)])
    if not gives_values:
        return _made(column, order, False, True)
    made = column.take(order)
    return (made, _made(read(made, "x"), order, False, True)) if given["return_indices"] else made


def _any_so_far(function: Function, given: Given, flags: Values) -> Values:
    """For each result, whether an element that went into it has its flag set."""
    combine = function if "op" in given else public.scan
    result = combine(x=flags, op="or", **_composed.along(given))
    return np.asarray(result[1] if isinstance(result, tuple) else result)


def _recurred(function: Function, given: Given, column: Column) -> Table:
    pair = {key: read(given[key], key) for key in "ab" if library_of(given[key])}
    gaps, skipna = np.any([each.missing for each in pair.values()], axis=0), given["skipna"]
    given |= {key: _numbers(each, key, "ignored") for key, each in pair.items()}
    states = _composed.over_gaps(function, given, gaps) if gaps.any() else function(**given)
    gone = gaps if skipna is None else not skipna and _any_so_far(function, given, gaps)
    return _made(column, states, gone, True)


def _of_numbers(function: Function, given: Given, column: Column) -> Any:
    """With no identity at hand, only the library's own `skipna` can pass over a gap."""
    is_test = function.__name__ == "findall" and given["map"] is given["store"] is None
    x = _numbers(column, "x", "false" if is_test else "refused")
    if given.get("skipna", False) is None and column.missing.any():
        raise ValueError("x has NaNs; with a function or source text, give skipna=True or False")
    result = function(**given | {"x": x})
    if "step" in given:
        ys = mapped(lambda _, y: _made(column, y, False, True) if y.ndim == 1 else y, result[0])
        return ys, result[1]
    is_pair = isinstance(result, tuple)
    made = _made(column, result[1] if is_pair else result, False, "exclusive" in given)
    return (result[0], made) if is_pair else made


def _with_identity(x: Values, missing: Values, op: Any, skipna: bool, given: Given) -> Values:
    """It is that of the running type, which may be wider or narrower than the result's."""
    own, dtype = _types.of(x.dtype), given.get("dtype")
    nothing = np.empty(0, _types.holding(own, NumPy.type_of(own if dtype is None else dtype)).dtype)
    identity = public.reduce(nothing, op, skipna=skipna, acctype=given.get("acctype", dtype))
    x = x.astype(_types.holding(own, _types.of(identity.dtype)).dtype)
    np.copyto(x, identity, where=missing)
    return x


def _combined(function: Function, given: Given, column: Column, op: Any) -> Any:
    """The identity of a built-in operator stands for each missing value. "last" has none, so it
    runs on the numbers of the rows."""
    kind, missing, id, has_nans = column.kind, column.missing, resolve(op).id, _has_nans(column)
    is_scan, by_row = "reduce" not in function.__name__, id == _core.LAST and not has_nans
    skipna = resolve(op).skips_nan or given.get("skipna", True)
    skipna = None if skipna is None and library_of(column.data) else bool(skipna)
    has_gaps = bool(missing.any())
    skips = (has_nans and has_gaps) or id in _ORDERS if skipna is None else skipna
    if id not in _MEANINGFUL.get(kind, [id]):
        raise TypeError(f"{op!r} has no meaning for a column of {column.type}")
    if kind in _MEANINGFUL or by_row:
        refuse_options(given, "dtype acctype initial out", f"{op!r} on a column of {column.type}")
    if by_row:
        skips_nan = kind == "f" and given.get("skipna")
        missing = missing | np.isnan(column.values()) if skips_nan else missing
        x = np.where(missing, np.nan, np.arange(missing.size).reshape(missing.shape))
    else:
        x = column.ranks() if kind == "O" else column.values()
    if has_gaps and not (has_nans or by_row):
        x = _with_identity(x, missing, op, skips, given)
    outputs = function(**given | {"x": x} | ({"skipna": skips} if "skipna" in given else {}))
    result = np.asarray(outputs[0 if is_scan else 1] if isinstance(outputs, tuple) else outputs)

    gone = missing.reshape(result.shape) if is_scan and skipna is None and has_gaps else np.False_
    if skipna is False and id != _core.LAST and has_gaps:
        gone = _any_so_far(function, given, missing)
    may_see_none = given["initial"] is None and (skipna or not is_scan or given["exclusive"])
    if may_see_none and id in (_core.MIN, _core.MAX):
        gone = gone | ~_any_so_far(function, given, ~missing)
    if by_row or kind == "O":
        rows = np.where(gone | np.isnan(result), -1, result).astype("int64")
        if not by_row:  # Any row with that rank will do.
            of_rank = np.full(x[~missing].max(initial=0) + 2, -1)
            of_rank[x[~missing]] = np.flatnonzero(~missing)
            rows = of_rank[rows]
        made = column.labelled(column.take(rows), has_same_rows=is_scan)
    else:
        made = _made(column, result, gone, is_scan, is_time=kind in "mM")
    if not (is_scan and isinstance(outputs, tuple)):
        return (outputs[0], made) if isinstance(outputs, tuple) else made
    # An identity wins only against its equals, of which the first element is then one.
    is_stand_in = np.take_along_axis(missing, outputs[1], given["axis"]) & (outputs[1] >= 0)
    firsts = public.cummax(~missing, return_indices=True, **_composed.along(given))[1]
    return made, _made(column, np.where(is_stand_in, firsts, outputs[1]), gone, True)
