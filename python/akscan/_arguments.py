"""What a deciding function is told of a call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._frameworks.base import Operand
from ._operators import OperatorLike
from ._types import DType

_UNUSED: Any = None  # Only the functions that require such a parameter look at it.


@dataclass(frozen=True)
class Arguments:
    """Those of any function. One that it does not have keeps its default, which does nothing."""

    name: str = _UNUSED  # Of a cumulative function.
    x: Operand = _UNUSED
    a: Operand = _UNUSED
    b: Operand = _UNUSED
    mask: Operand = _UNUSED
    columns: Sequence[Operand] = ()
    op: OperatorLike = _UNUSED
    step: str = _UNUSED
    axis: Any = None
    dtype: DType = None
    acctype: DType = None
    out: Operand | None = None
    keepdims: bool = False
    reverse: bool = False
    exclusive: bool = False
    initial: Operand | None = None
    keys: Operand | None = None
    heads: Operand | None = None
    offsets: Operand | None = None
    groups: Operand | None = None  # Their numbers, in place of `by`.
    group_count: Operand = _UNUSED
    only_indices: bool = False
    skipna: bool | None = None
    map: str | None = None
    store: str | None = None
    extra: Sequence[Operand] = ()
    descending: bool = False
    stable: bool = True
    less: str | None = None
    helpers: str = ""
    algorithm: str | None = None
    length: int | None = None
    kernel: Any = _UNUSED  # Of a traced function.
    dense: Sequence[int] = ()  # Which of that kernel's arrays need no copy.
