"""Columns of pandas, Polars and Arrow, and NumPy's own, to and from plain NumPy arrays."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Table: TypeAlias = Any  # A library's own column or frame.
Values: TypeAlias = NDArray[Any]

_NAT = -(2**63)
_CLASSES = {
    "pandas": ("Series", "DataFrame", "Index"),
    "pandas.api.extensions": ("ExtensionArray",),
    "polars": ("Series", "DataFrame"),
    "pyarrow": ("Array", "ChunkedArray", "Table", "RecordBatch"),
    "xarray": ("DataArray",),
}


def library_of(value: object) -> str:
    """Its name; empty for whatever is no table. Nothing is imported."""
    for name, classes in _CLASSES.items():
        module = sys.modules.get(name)
        if module and any(isinstance(value, getattr(module, each, ())) for each in classes):
            return name.partition(".")[0]
    return ""


def columns_of(table: Table) -> list[tuple[Any, Table]] | None:
    """Those of a frame, with their names. None for anything else."""
    if not (library := library_of(table)) or not hasattr(type(table), "columns"):
        return None
    if library == "pandas":
        return [*table.items()]
    return [(name, table[name]) for name in getattr(table, "column_names", table.columns)]


def frame_like(model: Table, columns: list[Table]) -> Table:
    if library_of(model) == "pandas":
        return type(model)(dict(enumerate(columns)), copy=False).set_axis(model.columns, axis=1)
    is_arrow = library_of(model) == "pyarrow"
    return model.from_arrays(columns, model.column_names) if is_arrow else type(model)(columns)


def first_row(table: Table) -> Any:
    """A column's one value. Only pandas has something better than a frame for a row."""
    if library_of(table) == "pandas":
        return table.iloc[0] if table.ndim == 1 else table.iloc[0].rename(None)
    if columns_of(table) is not None:
        return table
    return table[0].as_py() if library_of(table) == "pyarrow" else table[0]


class Column:
    """Of NumPy, at any rank. `kind` is NumPy's letter; "O" for all else, or "U" if it has no order."""

    def __init__(self, data: Table) -> None:
        self.data, self.type = data, data.dtype
        self.kind = data.dtype.kind if data.dtype.kind in "biufcmM" else "O"
        self.missing = np.isnat(data) if self.kind in "mM" else np.zeros(data.shape, bool)

    def values(self) -> Values:
        """Numbers, or counts of time. What is missing is NaN or any number."""
        return np.asarray(self.data.astype("int64") if self.kind in "mM" else self.data)

    def ranks(self) -> Values:
        """From 0, among the distinct values. Those of missing ones mean nothing."""
        return np.unique(self.data, return_inverse=True)[1].reshape(self.data.shape)

    def make(self, values: Values, missing: Values, *, is_time: bool = False) -> Table:
        """With this one's name, and for a time its type."""
        return np.where(missing, _NAT, values).astype(self.type)[()] if is_time else values

    def take(self, rows: Values) -> Table:
        """With their labels. Row -1 is missing."""
        data = np.append(self.data, self.type.type("NaT")) if self.kind in "mM" else self.data
        return data[rows]

    def labelled(self, result: Table, *, has_same_rows: bool = False) -> Table:
        return result


class Arrow(Column):
    _KINDS = ("b bool", "i int", "u uint", "f halffloat float double", "m duration", "M date time")

    def __init__(self, data: Table) -> None:
        self.data, self.type, self.missing = data, data.type, np.asarray(data.is_null())
        kinds, name = map(str.split, self._KINDS), str(self.type)
        other = "O" if getattr(self.type, "ordered", True) else "U"
        self.kind = next((kind for kind, *starts in kinds if name.startswith((*starts,))), other)

    def values(self) -> Values:
        data = self.data.cast(f"int{self.type.bit_width}") if self.kind in "mM" else self.data
        zero = False if self.kind == "b" else 0
        return np.asarray(data.fill_null(zero) if data.null_count else data)

    def ranks(self) -> Values:
        data = self.data.combine_chunks() if hasattr(self.data, "chunks") else self.data
        if getattr(self.type, "ordered", False):
            return np.asarray(data.indices.fill_null(0), "int64")
        data = data.dictionary_decode() if self.kind == "U" else data
        distinct = data.unique().sort()  # This imports pyarrow.compute.
        return np.asarray(sys.modules["pyarrow.compute"].index_in(data, distinct))

    def make(self, values: Values, missing: Values, *, is_time: bool = False) -> Table:
        arrow = sys.modules["pyarrow"]
        array = arrow.array(values, self.type if is_time else None, mask=missing)
        return arrow.chunked_array([array]) if hasattr(self.data, "chunks") else array

    def take(self, rows: Values) -> Table:
        return self.data.take(self.make(rows, rows < 0))


class Polars(Column):
    def __init__(self, data: Table) -> None:
        self.data, self.type, self.missing = data, data.dtype, np.asarray(data.is_null())
        name = str(self.type.base_type())
        is_number = name.startswith(("Bool", "Int", "UInt", "Float")) and "128" not in name
        other = "m" if name == "Duration" else "M" if self.type.is_temporal() else "O"
        self.kind = name[0].lower() if is_number else other

    def values(self) -> Values:
        return np.asarray(self.data.to_physical().fill_null(strategy="zero"))

    def ranks(self) -> Values:
        distinct = self.data.unique().sort(nulls_last=True)
        return np.asarray(self.data.replace_strict(distinct, np.arange(len(distinct))), "int64")

    def make(self, values: Values, missing: Values, *, is_time: bool = False) -> Table:
        column = type(self.data)(self.data.name, values).scatter(np.flatnonzero(missing), None)
        return column.cast(self.type) if is_time else column

    def take(self, rows: Values) -> Table:
        return self.data.gather(self.make(rows, rows < 0))


class Pandas(Column):
    def __init__(self, data: Table) -> None:
        data = data if hasattr(data, "iloc") else sys.modules["pandas"].Series(data)
        self.data, self.type, self.missing = data, data.dtype, np.asarray(data.isna())
        other = "O" if getattr(self.type, "ordered", True) else "U"
        self.kind = self.type.kind if self.type.kind in "biufcmM" else other
        is_arrow = hasattr(self.type, "pyarrow_dtype")
        self._arrow = Arrow(data.array.__arrow_array__()) if is_arrow else None

    def values(self) -> Values:
        if self._arrow or not hasattr(self.type, "numpy_dtype"):
            return self._arrow.values() if self._arrow else super().values()
        return np.asarray(self.data.to_numpy(self.type.numpy_dtype, na_value=0))

    def ranks(self) -> Values:
        return self._arrow.ranks() if self._arrow else self.data.factorize(sort=True)[0]

    def make(self, values: Values, missing: Values, *, is_time: bool = False) -> Table:
        pandas, array = sys.modules["pandas"], values
        is_whole = values.dtype.kind in "biu"
        is_masked = hasattr(self.type, "numpy_dtype") or (is_whole and missing.any())
        if self._arrow:
            array = type(self.data.array)(self._arrow.make(values, missing, is_time=is_time))
        elif is_time:
            array = pandas.array(np.where(missing, _NAT, values), self.type)
        elif is_masked and values.dtype.name not in ("float16", "complex64", "complex128"):
            array = type(pandas.array(values[:0]))(values, missing.copy())
        elif missing.any():
            array[missing] = np.nan
        return pandas.Series(array, name=self.data.name, copy=False)

    def take(self, rows: Values) -> Table:
        has_all = not (rows < 0).any()
        return self.data.take(rows) if has_all else self.data.reset_index(drop=True).reindex(rows)

    def labelled(self, result: Table, *, has_same_rows: bool = False) -> Table:
        return result.set_axis(self.data.index if has_same_rows else range(len(result)))


def read(data: Table, name: str) -> Column:
    if columns_of(data) is not None:
        raise TypeError(f"here {name} must be one column, not a frame")
    classes = {"pandas": Pandas, "polars": Polars, "pyarrow": Arrow}
    return classes.get(library_of(data), Column)(data)
