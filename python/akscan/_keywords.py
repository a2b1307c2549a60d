"""The keywords that public functions share. `_declare.py` makes a parameter of each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from ._replay import Function
from ._types import Array, DType


class Select(TypedDict, total=False):
    map: str | Function | None
    extra: Sequence[Array]
    algorithm: str | None


class Findall(Select, total=False):
    dtype: DType
    store: str | Function | None


class Reduce(Findall, total=False):
    acctype: DType
    initial: Array
    skipna: bool | None


class Sort(Select, total=False):
    dim: int | None
    acctype: DType
    out: Array
    descending: bool
    stable: bool
    less: str | Function | None
    helpers: str


class Loop(TypedDict, total=False):
    dim: int | None
    out: Array
    reverse: bool
    keys: Array
    heads: Array
    offsets: Array
    algorithm: str | None


class Fill(Loop, total=False):
    initial: Array
    by: Array


class Recurrence(Fill, total=False):
    dtype: DType
    skipna: bool | None


class Cumulative(Recurrence, total=False):
    exclusive: bool
    return_indices: bool


class Scan(Recurrence, Reduce, total=False):
    exclusive: bool
