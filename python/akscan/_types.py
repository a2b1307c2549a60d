"""Element types: the library's own, and structured dtypes as C structs."""

from __future__ import annotations

import enum
import functools
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

#: An array of any supported framework, or what `numpy.asarray` takes.
Array: TypeAlias = Any
#: A dtype of the array's own framework, or what `numpy.dtype` takes.
DType: TypeAlias = Any


class Kind(enum.IntEnum):
    """Each holds the values of those before it, but for CUSTOM."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3
    CUSTOM = 4


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    id: int
    name: str
    kind: Kind
    layout: np.dtype[Any]  # How kernels see an element in memory.
    dtype: np.dtype[Any]  # What NumPy results have: a packed struct stays packed.

    @property
    def running(self) -> Type:
        """The type that values of this one are combined in."""
        return FLOAT32 if self.id in (_core.F16, _core.BF16) else self


def _built_in(name: str, id: int, kind: Kind) -> Type:
    dtype = np.dtype("V2" if name == "bfloat16" else name)
    return Type(id, name, kind, dtype, dtype)


BY_NAME = {"bool": _built_in("bool", _core.BOOL, Kind.BOOL)} | {
    f"{family}{bits}": _built_in(f"{family}{bits}", getattr(_core, f"{letters}{bits}"), kind)
    for family, letters, kind, widths in (
        ("int", "I", Kind.INTEGER, (8, 16, 32, 64)),
        ("uint", "U", Kind.INTEGER, (8, 16, 32, 64)),
        ("float", "F", Kind.FLOAT, (16, 32, 64)),
        ("bfloat", "BF", Kind.FLOAT, (16,)),
        ("complex", "C", Kind.COMPLEX, (64, 128)),
    )
    for bits in widths
}
BOOL, UINT8 = BY_NAME["bool"], BY_NAME["uint8"]
INT64, UINT64 = BY_NAME["int64"], BY_NAME["uint64"]
FLOAT32, FLOAT64 = BY_NAME["float32"], BY_NAME["float64"]

#: What PyTorch sums unsigned integers in.
SIGNED_SUMS = dict.fromkeys((_core.U8, _core.U16, _core.U32, _core.U64), INT64)


def named(name: str) -> Type:
    if name not in BY_NAME:
        raise TypeError(
            f"akscan does not support the dtype {name}; it takes bool, integers, "
            "floats and complex numbers of up to 64 bits a part, and structs of them"
        )
    return BY_NAME[name]


@functools.cache
def of(dtype: np.dtype[Any]) -> Type:
    """The type for a NumPy dtype of either byte order."""
    if dtype.names:
        layout = _c_layout(dtype)
        return _custom(_declare(layout, "{name}"), layout, dtype.newbyteorder("="))
    type = named(dtype.name if dtype.name in BY_NAME else str(dtype))
    is_foreign = type.id == _core.BF16  # NumPy gets it from another package.
    return replace(type, layout=dtype, dtype=dtype) if is_foreign else type


@functools.cache
def opaque(dtype: np.dtype[Any]) -> Type:
    """A type for elements that are only moved, such as dates and strings."""
    if dtype.hasobject or not dtype.itemsize:
        raise TypeError(f"elements of dtype {dtype} cannot be moved as plain bytes")
    if dtype.name in BY_NAME:
        return of(dtype)
    word = BY_NAME[f"uint{8 * math.gcd(dtype.alignment, 8)}"]
    count = dtype.itemsize // word.layout.itemsize
    if count == 1:
        return replace(word, layout=dtype, dtype=dtype)
    return _custom(f"struct {{ {word.name}_t words[{count}]; }} {{name}}", dtype, dtype)


def of_dates(dtype: np.dtype[Any]) -> Type:
    """A type for dates and durations, which are ordered as their int64s are."""
    return replace(INT64, layout=dtype.newbyteorder("="), dtype=dtype.newbyteorder("="))


def _custom(declaration: str, layout: np.dtype[Any], dtype: np.dtype[Any]) -> Type:
    name = f"record_{zlib.crc32(declaration.encode()):08x}"
    source = f"typedef {declaration.replace('{name}', name)};"
    id = _core.define_type(name, source, layout.itemsize, min(layout.alignment, 8))
    return Type(id, str(dtype), Kind.CUSTOM, layout, dtype)


def _c_layout(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same fields in native byte order, padded as a C compiler would."""
    if dtype.subdtype:
        return np.dtype((_c_layout(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(n, _c_layout(dtype[n])) for n in dtype.names], align=True)
    return dtype.newbyteorder("=")


_C_NAMES = {
    "bool": "uint8_t",
    "float32": "float",
    "float64": "double",
    "complex64": "struct { float re, im; }",
    "complex128": "struct { double re, im; }",
} | {name: f"{name}_t" for name in BY_NAME if "int" in name}


def _declare(dtype: np.dtype[Any], name: str) -> str:
    if dtype.subdtype:
        return _declare(dtype.base, name + "".join(f"[{n}]" for n in dtype.shape))
    if not dtype.names:
        if dtype.name not in _C_NAMES:
            raise TypeError(f"the field {name} is {dtype}, which a C struct cannot hold")
        return f"{_C_NAMES[dtype.name]} {name}"
    for field in dtype.names:
        if not (field.isascii() and field.isidentifier()):
            raise TypeError(f"the field {field!r} needs a name that C accepts")
    members = " ".join(f"{_declare(dtype[field], field)};" for field in dtype.names)
    return f"struct {{ {members} }} {name}"


def promote(a: Type, b: Type) -> Type:
    """NumPy's common type. A struct goes before any number."""
    if a.id == b.id or a.kind == Kind.CUSTOM:
        return a
    if b.kind == Kind.CUSTOM:
        return b
    return of(np.promote_types(*(_in_numpy(type) for type in (a, b))))


def _in_numpy(type: Type) -> np.dtype[Any]:
    return (FLOAT32 if type.id == _core.BF16 else type).dtype


def holding(a: Type, b: Type) -> Type:
    """As `promote`, but two integer types never give a float."""
    common = promote(a, b)
    return common if common.kind == max(a.kind, b.kind) else b


def widened(type: Type) -> Type:
    """Integers as 64 bits, for what source text computes from them."""
    return INT64 if type.kind <= Kind.INTEGER and type.id != _core.U64 else type


#: Python's own, which have no width.
NUMBERS = (bool, int, float, complex)


def with_number(type: Type, number: Type) -> Type:
    """What NumPy 2 gives for an array of `type` with a Python number, whose own type is given."""
    if number.kind <= type.kind:
        return type
    return promote(type, BY_NAME["complex64"]) if type.kind == Kind.FLOAT else number


def common_float(operands: Sequence[tuple[Type, int]]) -> Type:
    """A recurrence's type, from each operand's and the say that its framework gives it.

    Those with the most say decide the width. The others can only make it float or complex.
    """
    most = max(say for _, say in operands)
    leaders = [type for type, say in operands if say == most]
    common = functools.reduce(promote, leaders) if most else FLOAT64
    for type, _ in operands:
        common = with_number(common, type)
    return common if common.kind >= Kind.FLOAT else FLOAT64


_FLOATS = {type.name for type in BY_NAME.values() if Kind.FLOAT <= type.kind <= Kind.COMPLEX}

#: The Python integers that each type takes as they are.
RANGES = dict.fromkeys(_FLOATS, range(-(2**53), 2**53)) | {
    name: range(np.iinfo(name).min, np.iinfo(name).max + 1) for name in BY_NAME if "int" in name
}


def convert(values: object, type: Type, name: str) -> NDArray[Any]:
    """Host values as `type`, in memory of their own. Floats may round; nothing else is lost."""
    kind = values.__class__
    is_float = type.name in _FLOATS
    fits = values in RANGES.get(type.name, ()) if kind is int else kind is float and is_float
    if fits or type.kind == Kind.CUSTOM:
        return np.array(values, type.layout)
    given = np.asarray(values)
    if is_float:
        if np.can_cast(given.dtype, type.layout, "same_kind") or isinstance(values, int):
            return given.astype(type.layout)
    elif given.dtype == type.layout:
        return given.copy()
    elif given.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            converted = given.astype(type.layout)
        if np.array_equal(converted, given):
            return converted
    raise ValueError(f"{name}={values!r} does not fit {type.name}; give a dtype that holds it")
