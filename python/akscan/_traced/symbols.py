"""Stand-ins for arrays, which write on a tape what a function does with them.

This runs in every call, and under `torch.compile` too, so it keeps to plain Python.
"""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _types
from .._frameworks import is_tensor
from .._frameworks.numpy import as_array
from .._types import Array, DType
from .inference import FLOATING, WIDEST, Kind, Shape, infer, is_exact, name_of, refuse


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


def name_given(dtype: DType) -> str:
    if isinstance(dtype, str) and dtype in _types.BY_NAME:
        return dtype
    return str(name_of(dtype if type(dtype).__module__ == "torch" else np.dtype(dtype)))


def array_of(value: Array, name: str) -> Array:
    is_ready = isinstance(value, Symbol) or type(value) in _types.NUMBERS or hasattr(value, "dtype")
    return value if is_ready else as_array(value, name)


class Trace:
    def __init__(self, arrays: Sequence[Array]) -> None:
        self.tape: list[Entry] = []
        self.closed: list[Array] = []  # What the function closes over.
        self.closed_symbols: list[Symbol] = []
        #: What is carried beside the user's carry, before and after a step. It begins as False.
        self.carried: list[tuple[Symbol, Symbol]] = []
        self.divisions = 0  # So many of those, the last, tell of an integer divided by zero.
        self.torch_float = ""
        self.device: Any = "cpu"
        for array in arrays:
            self._notice(array)

    def _notice(self, array: Array) -> None:
        if not self.torch_float and is_tensor(array):
            self.torch_float = name_of(sys.modules["torch"].get_default_dtype())
            self.device = array.device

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
            seen = self.input((operands[1].shape, "bool"))
            self.carried.append((seen, apply("bitwise_or", seen, apply("equal", operands[1], 0))))
            self.divisions += 1
        return self._add(op, tuple([each.entry for each in operands]), detail, *found)

    def as_step(self, xs: Any, ys: Any, carry: list[tuple[Symbol, Symbol]]) -> Any:
        """A `kernels.Step` of plain tuples. `xs` and `ys` are pairs of a symbol and its axis."""
        xs = [*xs, *[(symbol, None) for symbol in self.closed_symbols]]
        timed = [tuple([(symbol.entry, time) for symbol, time in each]) for each in (xs, ys)]
        pairs = tuple([(before.entry, after.entry) for before, after in carry])
        return tuple([tuple(entry) for entry in self.tape]), *timed, pairs


def _refusing(what: str, advice: str) -> Callable[..., Any]:
    return lambda *_, **__: refuse(what, advice)


class Symbol:
    def __init__(self, trace: Trace, entry: int, shape: Shape, type: str) -> None:
        self.trace, self.entry, self.shape, self.type = trace, entry, shape, type
        self.ndim, self.kind = len(shape), (shape, type)

    def is_number_for(self, dtype: str) -> bool:
        """Whether it is a Python number, which an array of that type can take."""
        if dtype in WIDEST or self.type not in WIDEST or self.shape:
            return False
        return _types.named(WIDEST[self.type]).kind <= _types.named(dtype).kind

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("T", "mT", "real", "imag", "dtype", "device"):
            return _call(name, (self,), {})
        return lambda *operands, **options: _call(name, (self, *operands), options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _call(name, operands, options)

    def __array_function__(self, function: Any, _: Any, operands: Any, options: Any) -> Any:
        return _call(function.__name__, operands, options)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, operands: Any, options: Any = None) -> Any:
        return _call(function.__name__, operands, options or {})

    def __getitem__(self, key: Any) -> Symbol:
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
    __float__ = __index__ = __complex__ = _refusing(
        "turning a value into a Python number", "use NumPy's or PyTorch's functions, not math's"
    )


# ---- What functions may use, by the names that NumPy and PyTorch have for it


def _call(name: str, operands: Sequence[Any], options: dict[str, Any]) -> Any:
    if name not in _FUNCTIONS:
        refuse(name)
    for option, value in options.items():
        if option not in _OPTIONS and value is not None and value is not False:
            refuse(f"{name} with {option}")
    return _FUNCTIONS[name](*operands, **{k: v for k, v in options.items() if k in _OPTIONS})


def _lifted(*values: Any) -> list[Any]:
    trace = next(value for value in values if isinstance(value, Symbol)).trace
    return [trace.lift(value) for value in values]


def apply(op: str, *values: Any, detail: Any = None) -> Any:
    return next(v for v in values if isinstance(v, Symbol)).trace.record(op, values, detail)


def _cast(x: Any, dtype: DType) -> Any:
    return apply("cast", x, detail=name_given(dtype))


def _filled(x: Any, value: Any, dtype: DType = None) -> Any:
    filling = _cast(x.trace.lift(value), x.dtype if dtype is None else dtype)
    return apply("where", _cast(x, "bool"), filling, filling)


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise np.exceptions.AxisError(axis, rank)
    return axis % rank


def _unsqueeze(x: Any, axis: Any = None, dim: Any = None) -> Any:
    return x[(slice(None),) * _axis(dim if axis is None else axis, x.ndim + 1) + (None,)]


def _squeeze(x: Any, axis: Any = None, dim: Any = None) -> Any:
    axis = dim if axis is None else axis
    axes = range(x.ndim) if axis is None else [_axis(axis, x.ndim)]
    return x[tuple([0 if k in axes and n == 1 else slice(None) for k, n in enumerate(x.shape)])]


def _swap(x: Any, one: int, other: int) -> Any:
    one, other = _axis(one, x.ndim), _axis(other, x.ndim)
    order = [other if k == one else one if k == other else k for k in range(x.ndim)]
    return apply("permute", x, detail=tuple(order))


def _transpose(x: Any, *axes: Any) -> Any:
    if x.trace.torch_float and axes:
        return _swap(x, *axes)
    order = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes
    return apply(
        "permute", x, detail=tuple([_axis(k, x.ndim) for k in order or range(x.ndim)[::-1]])
    )


def _concatenate(parts: Sequence[Any], axis: int = 0, dim: Any = None) -> Any:
    parts = _lifted(*parts)
    return apply("concatenate", *parts, detail=_axis(axis if dim is None else dim, parts[0].ndim))


def _stack(parts: Sequence[Any], axis: int = 0, dim: Any = None) -> Any:
    axis = axis if dim is None else dim
    return _concatenate([_unsqueeze(part, axis) for part in _lifted(*parts)], axis)


def _fold(op: str, x: Any, axis: Any = None, keepdim: bool = False, **options: Any) -> Any:
    if type(keepdim) is not bool or options.get("dtype") is not None:
        refuse("a reduction with a dtype", "cast its operand")
    axis = options.get("dim", axis)
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, (tuple, list)) else [axis]
    for axis in sorted([_axis(k, x.ndim) for k in axes], reverse=True):
        x = apply("fold", x, detail=(op, axis))
        x = _unsqueeze(x, axis) if keepdim or options.get("keepdims") else x
    return x


class _Extreme(NamedTuple):
    values: Symbol
    indices: None = None


def _extreme(op: str, x: Any, *rest: Any, **options: Any) -> Any:
    """PyTorch's `max` also takes two tensors, and along an axis it gives a pair."""
    if not _lifted(x, *[r for r in rest if isinstance(r, Symbol)])[0].trace.torch_float:
        return _fold(op, x, *rest, **options)
    if rest and not isinstance(rest[0], int):
        return apply(op, x, *rest)
    result = _fold(op, x, *rest, **options)
    return _Extreme(result) if rest or options else result


def _mean(x: Any, *rest: Any, **options: Any) -> Any:
    total = _fold("add", x, *rest, **options)
    return total / (math.prod(x.shape) // math.prod(total.shape))


def _matmul(a: Any, b: Any) -> Any:
    a, b = _lifted(a, b)
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"@ cannot multiply shapes {a.shape} and {b.shape}")
    terms = a * b if b.ndim == 1 else a[..., None] * (b if a.ndim == 1 else b[..., None, :, :])
    return _cast(_fold("add", terms, -min(b.ndim, 2)), terms.type)


def _power(x: Any, exponent: Any) -> Any:
    is_product = type(exponent) is int and 1 <= exponent <= 64
    if is_product and (exponent <= 3 or is_exact(x.type) or "complex" in x.type):
        return functools.reduce(operator.mul, [x] * exponent)
    if type(exponent) is float and exponent == 0.5:
        return apply("sqrt", x)
    return apply("power", x, exponent)


def _clip(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else apply("at_least", x, min)
    return x if max is None else apply("at_most", x, max)


def _where(*values: Any) -> Any:
    return apply("where", *values) if len(values) == 3 else refuse("where without three operands")


def _logical(op: str, *values: Any) -> Any:
    return apply(op, *[_cast(value, "bool") for value in _lifted(*values)])


_OPTIONS = ("axis", "dim", "keepdim", "keepdims", "dtype", "min", "max")
_PLAIN = """add subtract multiply negative floor_divide remainder fmod absolute sign floor ceil trunc
    rint maximum minimum fmax fmin bitwise_and bitwise_or bitwise_xor invert left_shift right_shift
    less less_equal equal not_equal conjugate real imag""".split()  # noqa: SIM905
_FOLDS = {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}
_CASTS = {"float": "float32", "double": "float64", "half": "float16", "int": "int32"}
_CASTS |= {"long": "int64", "bool": "bool", "bfloat16": "bfloat16"}

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{op: functools.partial(apply, op) for op in _PLAIN + FLOATING},
    **{name: functools.partial(_fold, op) for name, op in _FOLDS.items()},
    **{name: functools.partial(_cast, dtype=dtype) for name, dtype in _CASTS.items()},
    **{
        f"logical_{op}": functools.partial(_logical, f"bitwise_{op}") for op in ("and", "or", "xor")
    },
    "logical_not": functools.partial(_logical, "invert"),
    "max": functools.partial(_extreme, "maximum"),
    "min": functools.partial(_extreme, "minimum"),
    "any": lambda x, *rest, **options: _fold("maximum", x != 0, *rest, **options),
    "all": lambda x, *rest, **options: _fold("minimum", x != 0, *rest, **options),
    "greater": lambda a, b: apply("less", b, a),
    "greater_equal": lambda a, b: apply("less_equal", b, a),
    "isnan": lambda x: x != x,  # noqa: PLR0124
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / x.sqrt(),
    "relu": lambda x: apply("where", x <= 0, 0, x),
    "silu": lambda x: x * x.sigmoid(),
    "log_sigmoid": lambda x: -(-x).softplus(),
    "lerp": lambda a, b, share: a + share * (b - a),
    "linear": lambda x, w, bias=None: _matmul(x, w.T) if bias is None else _matmul(x, w.T) + bias,
    "zeros_like": lambda x, dtype=None: _filled(x, 0, dtype),
    "ones_like": lambda x, dtype=None: _filled(x, 1, dtype),
    "detach": functools.partial(apply, "detach"),
    "mT": lambda x: _swap(x, -1, -2),
    "dtype": lambda x: x.trace.dtype(x.type),
    "device": lambda x: x.trace.device,
    "astype": _cast,
    "clip": _clip,
    "concatenate": _concatenate,
    "expand_dims": _unsqueeze,
    "full_like": _filled,
    "matmul": _matmul,
    "mean": _mean,
    "power": _power,
    "squeeze": _squeeze,
    "stack": _stack,
    "swapaxes": _swap,
    "transpose": _transpose,
    "where": _where,
}

#: Other names, and last those of Python's operators.
_SYNONYMS = """sub=subtract mul=multiply div=divide true_divide=divide neg=negative abs=absolute
    fabs=absolute pow=power round=rint atan=arctan atan2=arctan2 lt=less le=less_equal gt=greater
    ge=greater_equal eq=equal ne=not_equal bitwise_not=invert bitwise_left_shift=left_shift
    bitwise_right_shift=right_shift conj=conjugate clamp=clip cat=concatenate unsqueeze=expand_dims
    to=astype T=transpose clone=positive copy=positive expit=sigmoid"""
_OPERATORS = """add=add sub=subtract mul=multiply truediv=divide floordiv=floor_divide mod=remainder
    pow=power matmul=matmul and=bitwise_and or=bitwise_or xor=bitwise_xor lshift=left_shift
    rshift=right_shift lt=less le=less_equal gt=greater ge=greater_equal eq=equal ne=not_equal
    neg=negative pos=positive abs=absolute invert=invert"""


def _give_operator(name: str, same: str) -> None:
    _FUNCTIONS[f"__{name}__"] = lambda *operands: _call(same, operands, {})
    _FUNCTIONS[f"__r{name}__"] = lambda b, a: _call(same, (a, b), {})
    _FUNCTIONS.setdefault(
        name + "_" * (name in ("and", "or")), _FUNCTIONS[same]
    )  # As in `operator`.
    for method in (f"__{name}__", f"__r{name}__"):
        setattr(Symbol, method, _FUNCTIONS[method])


for _name, _same in (pair.split("=") for pair in _SYNONYMS.split()):
    _FUNCTIONS[_name] = _FUNCTIONS[_same]
for _name, _same in (pair.split("=") for pair in _OPERATORS.split()):
    _give_operator(_name, _same)
