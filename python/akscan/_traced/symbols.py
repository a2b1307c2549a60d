"""Stand-ins for arrays, which write on a tape what a function does with them.

This runs in every call, and under `torch.compile` too, so it keeps to plain Python.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _types
from .._frameworks import is_tensor
from .._frameworks.numpy import as_array
from .._types import Array, DType
from .inference import WIDEST, Kind, Shape, infer, is_exact, name_of, refuse
from .vocabulary import OPERATORS, StandIn, apply, call, operate


class Entry(NamedTuple):
    op: str
    operands: tuple[int, ...]  # Earlier entries.
    detail: Any
    shape: Shape
    dtype: str
    working: str  # The type that it is worked out in.


Tape: TypeAlias = tuple[Entry, ...]


def kind_of(value: Array, dropped_axis: int = -1) -> Kind:
    if type(value) in _types.NUMBERS:
        return (), type(value).__name__
    shape = [operator.index(n) for axis, n in enumerate(value.shape) if axis != dropped_axis]
    return tuple(shape), name_of(value.dtype)


def array_of(value: Array, name: str) -> Array:
    is_ready = isinstance(value, Symbol) or type(value) in _types.NUMBERS or hasattr(value, "dtype")
    return value if is_ready else as_array(value, name)


class NotElementwise(Exception):
    """A function asks about axes, where it is given single elements."""


class Trace:
    def __init__(self, arrays: Sequence[Array], *, is_elementwise: bool = False) -> None:
        self.is_elementwise = is_elementwise
        self.tape: list[Entry] = []
        self.closed: list[Array] = []  # What the function closes over.
        self.closed_symbols: list[Symbol] = []
        #: What is carried beside the user's carry, before and after a step. It begins as False.
        self.carried: list[tuple[Symbol, Symbol]] = []
        self.divisions = 0  # So many of those, the last, tell of an integer divided by zero.
        self.torch_float, self.records = "", False
        self.device: Any = "cpu"
        for array in arrays:
            self._notice(array)

    def _notice(self, array: Array) -> None:
        if not self.torch_float and is_tensor(array):
            self.torch_float = name_of(sys.modules["torch"].get_default_dtype())
            self.device, self.records = array.device, sys.modules["torch"].is_grad_enabled()

    def dtype(self, name: str) -> DType:
        name = WIDEST.get(name, name)
        return getattr(sys.modules["torch"], name) if self.torch_float else np.dtype(name)

    def _add(self, *fields: Any) -> Symbol:
        self.tape.append(entry := Entry(*fields))
        return Symbol(self, len(self.tape) - 1, entry.shape, entry.dtype)

    def input(self, kind: Kind) -> Symbol:
        return self._add("input", (), None, kind[0], kind[1], kind[1])

    def lift(self, value: Any) -> Symbol:
        if isinstance(value, Symbol):
            if value.trace is not self:
                refuse("a value that was kept from another call of the function")
            return value
        if isinstance(value, np.number):  # To PyTorch it is a Python number.
            number = self.lift(value.item())
            return number if self.torch_float else self.record("cast", [number], value.dtype.name)
        if type(value) in _types.NUMBERS:
            return self._add("number", (), repr(value), (), type(value).__name__, "")
        value = array_of(value, "a value in the function")
        for array, symbol in zip(self.closed, self.closed_symbols):
            if array is value:
                return symbol
        self._notice(value)
        self.closed.append(value)
        self.closed_symbols.append(self.input(kind_of(value)))
        return self.closed_symbols[-1]

    def record(self, op: str, values: Sequence[Any], detail: Any = None) -> Symbol:
        operands = [self.lift(value) for value in values]
        found = infer(self.torch_float, op, detail, tuple([each.kind for each in operands]))
        for value in values if "int" in found[2] and not self.torch_float else ():
            if type(value) is int and value not in _types.RANGES[WIDEST.get(found[2], found[2])]:
                if found[1] != "bool":
                    raise OverflowError(f"the Python integer {value} does not fit {found[2]}")
                found = *found[:2], "float64"  # NumPy compares with any integer.
        divides = op in ("floor_divide", "remainder", "fmod") and is_exact(found[1])
        if divides and self.torch_float and not (type(values[1]) is int and values[1]):
            seen = self.input((operands[1].kind[0], "bool"))
            self.carried.append((seen, apply("bitwise_or", seen, apply("equal", operands[1], 0))))
            self.divisions += 1
        result = self._add(op, tuple([each.entry for each in operands]), detail, *found)
        is_cut = self.records and op != "detach" and not sys.modules["torch"].is_grad_enabled()
        return self.record("detach", [result]) if is_cut else result

    def as_step(self, xs: Any, ys: Any, carry: list[tuple[Symbol, Symbol]]) -> Any:
        """A `kernels.Step` of plain tuples. `xs` and `ys` are pairs of a symbol and its axis."""
        inputs = [(x.origin, time) for x, time in xs] + [
            (x.entry, None) for x in self.closed_symbols
        ]
        outputs = tuple([(y.entry, time) for y, time in ys])
        pairs = tuple([(before.origin, after.entry) for before, after in carry])
        return tuple([tuple(entry) for entry in self.tape]), tuple(inputs), outputs, pairs


def _refusing(what: str, advice: str) -> Callable[..., Any]:
    return lambda *_, **__: refuse(what, advice)


class Symbol(StandIn):
    def __init__(self, trace: Trace, entry: int, shape: Shape, type: str) -> None:
        self.trace, self.type, self.kind = trace, type, (shape, type)
        self.entry = self.origin = entry  # An operator such as += changes the first.

    @property
    def shape(self) -> Shape:
        if self.trace.is_elementwise:
            raise NotElementwise
        return self.kind[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def is_number_for(self, dtype: str) -> bool:
        """Whether it is a Python number, which an array of that type can take."""
        if dtype in WIDEST or self.type not in WIDEST or self.kind[0]:
            return False
        return _types.named(WIDEST[self.type]).kind <= _types.named(dtype).kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("T", "mT", "real", "imag", "dtype", "device"):
            return operate(name, self)
        name = "Tensor.where" if name == "where" else name
        return lambda *operands, **options: call(name, (self, *operands), options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return call(name, operands, options)

    def __array_function__(self, function: Any, _: Any, operands: Any, options: Any) -> Any:
        return call(function.__name__, operands, options)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, operands: Any, options: Any = None) -> Any:
        is_method = function is sys.modules["torch"].Tensor.where
        return call("Tensor.where" if is_method else function.__name__, operands, options or {})

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        whole = [()] * (self.ndim - sum([item is not None and item is not ... for item in items]))
        detail: list[Any] = []
        for item in items:
            if item is ...:
                detail, whole = detail + whole, []
            elif isinstance(item, slice):
                bounds = item.start, item.stop, item.step
                numbers = [None if n is None else operator.index(n) for n in bounds]
                detail.append(() if numbers == [None] * 3 else tuple(numbers))
            elif item is None or (isinstance(item, (int, np.integer)) and type(item) is not bool):
                detail.append(item if item is None else int(item))
            else:
                refuse("an index that is no constant integer or slice", "use where")
        return self.trace.record("index", [self], tuple(detail + whole))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Symbol]:
        return iter([self[k] for k in range(len(self))])

    __bool__ = _refusing("a branch on a value", "use where, maximum or minimum")
    __setitem__ = _refusing("assignment to a part of an array", "use stack or concatenate")
    __array__ = _refusing("numpy.array of a value, or indexing by one", "use stack or where")
    __float__ = __index__ = __complex__ = _refusing("a conversion to a number", "do not use math")


def _give_operator(name: str, same: str) -> None:
    def in_place(target: Symbol, other: Any) -> Any:
        """NumPy's numbers, like Python's, are replaced. An array keeps its type, and its aliases."""
        result = operate(same, target, other)
        if target.type in WIDEST or not (target.kind[0] or target.trace.torch_float):
            return result
        if result.kind[0] != target.kind[0] or is_exact(target.type) > is_exact(result.type):
            refuse(f"an in-place {same} that changes a shape or makes floats of integers")
        target.entry = apply("cast", result, detail=target.type).entry
        return target

    setattr(Symbol, f"__{name}__", lambda *operands: operate(same, *operands))
    setattr(Symbol, f"__r{name}__", lambda b, a: operate(same, a, b))
    setattr(Symbol, f"__i{name}__", in_place)


for _name, _same in OPERATORS.items():
    _give_operator(_name, _same)
