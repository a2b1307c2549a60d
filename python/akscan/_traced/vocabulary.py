"""What a traced function may use, by the names that NumPy and PyTorch have for it."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _types
from .._types import DType
from .._view import normalize_axis
from .inference import FLOATING, HALVES, WIDEST, infer, is_exact, name_of, refuse


class StandIn:
    trace: Any
    type: str


def operate(name: str, *operands: Any) -> Any:
    """For Python's own operators, under which its numbers stay numbers."""
    return _FUNCTIONS[name](*operands)


def call(name: str, operands: Sequence[Any], options: dict[str, Any]) -> Any:
    """For the framework's functions, which give its own types."""
    if name not in _FUNCTIONS or name == "equal" and _lifted(*operands)[0].trace.torch_float:
        refuse(name)
    for option, value in options.items():
        is_idle = value is None or option in ("device", "copy") or (option, value) == _NOT_IN_PLACE
        if not (option in _OPTIONS or option in _OPERANDS or is_idle):
            refuse(f"{name} with {option}")
    operands = [*operands, *[options[each] for each in _OPERANDS if each in options]]
    named = {_OPTIONS[option]: options[option] for option in options if option in _OPTIONS}
    result = _FUNCTIONS[name](*operands, **named)
    if not isinstance(result, StandIn) or (dtype := result.type) not in WIDEST:
        return result
    return _cast(result, dtype == "float" and result.trace.torch_float or WIDEST[dtype])


def name_given(dtype: DType) -> str:
    if isinstance(dtype, str) and dtype in _types.BY_NAME:
        return dtype
    return str(name_of(dtype if type(dtype).__module__ == "torch" else np.dtype(dtype)))


def _lifted(*values: Any) -> list[Any]:
    trace = next(value for value in values if isinstance(value, StandIn)).trace
    return [trace.lift(value) for value in values]


def apply(op: str, *values: Any, detail: Any = None) -> Any:
    return next(v for v in values if isinstance(v, StandIn)).trace.record(op, values, detail)


def _plain(op: str, *values: Any) -> Any:
    count = 3 if op == "where" else 2 if op in _BINARY else 1
    if len(values) != count and not (op == "softplus" and values[1:] == (1, 20)):  # Its defaults.
        refuse(f"{op} with {len(values)} operands")
    return apply(op, *values[:count])


def _cast(x: Any, dtype: DType) -> Any:
    return apply("cast", x, detail=name_given(dtype))


def _filled(x: Any, value: Any, dtype: DType = None) -> Any:
    filling = _cast(x.trace.lift(value), x.dtype if dtype is None else dtype)
    return apply("where", _cast(x, "bool"), filling, filling)


def _unsqueeze(x: Any, axis: int) -> Any:
    return x[(slice(None),) * normalize_axis(axis, x.ndim + 1) + (None,)]


def _squeeze(x: Any, axis: int | None = None) -> Any:
    axes = range(x.ndim) if axis is None else [normalize_axis(axis, x.ndim)]
    return x[tuple([0 if k in axes and n == 1 else slice(None) for k, n in enumerate(x.shape)])]


def _swap(x: Any, one: int, other: int) -> Any:
    one, other = normalize_axis(one, x.ndim), normalize_axis(other, x.ndim)
    order = [other if k == one else one if k == other else k for k in range(x.ndim)]
    return apply("permute", x, detail=tuple(order))


def _transpose(x: Any, *axes: Any) -> Any:
    if x.trace.torch_float and axes:
        return _swap(x, *axes)
    order = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes
    order = [normalize_axis(k, x.ndim) for k in order or range(x.ndim)[::-1]]
    return apply("permute", x, detail=tuple(order))


def _concatenate(parts: Sequence[Any], axis: int = 0) -> Any:
    parts = _lifted(*parts)
    return apply("concatenate", *parts, detail=normalize_axis(axis, parts[0].ndim))


def _stack(parts: Sequence[Any], axis: int = 0) -> Any:
    arrays = [_cast(part, part.dtype) for part in _lifted(*parts)]
    return _concatenate([_unsqueeze(array, axis) for array in arrays], axis)


def _fold(op: str, x: Any, axis: Any = None, keepdim: Any = False, dtype: DType = None) -> Any:
    if not isinstance(keepdim, (int, np.bool_)) or dtype is not None:
        refuse("a reduction with a dtype", "cast its operand")
    if not x.ndim:  # One value is reduced too, since its type may change.
        return _fold(op, x[None], axis or 0)
    axis = None if x.trace.torch_float and axis in ((), []) else axis
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, (tuple, list)) else [axis]
    for axis in sorted([normalize_axis(k, x.ndim) for k in axes], reverse=True):
        x = apply("fold", x, detail=(op, axis))
        x = _unsqueeze(x, axis) if keepdim else x
    return x


def _along_one(op: str, x: Any, axis: Any = None, *rest: Any, **options: Any) -> Any:
    if x.ndim > 1 and axis is None:
        refuse(f"{op} of several axes", "name one")
    return _fold(op, x, axis, *rest, **options)


class _Extreme(NamedTuple):
    values: Any
    indices: Any


def _extreme(op: str, x: Any, *rest: Any, **options: Any) -> Any:
    """PyTorch's `max` also takes two tensors, and along an axis it gives a pair."""
    if rest and hasattr(rest[0], "dtype") and not isinstance(rest[0], np.integer):
        return apply(op, x, *rest)
    if not (x.trace.torch_float and (rest or options)):
        return _fold(op, x, *rest, **options)
    return _Extreme(*[_fold(each + op, x, *rest, **options) for each in ("first ", "arg")])


def _mean(x: Any, *rest: Any, **options: Any) -> Any:
    dtype = "float64" if is_exact(x.type) else x.type
    total = _fold("add", _cast(x, "float32" if dtype in HALVES else dtype), *rest, **options)
    return _cast(total / (math.prod(x.shape) // math.prod(total.shape)), dtype)


def _matmul(a: Any, b: Any) -> Any:
    a, b = _lifted(a, b)
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"@ cannot multiply shapes {a.shape} and {b.shape}")
    dtype = infer(a.trace.torch_float, "add", None, (((1,), a.type), ((1,), b.type)))[1]
    a = _cast(a, "float32" if dtype in HALVES else dtype)
    terms = a * b if b.ndim == 1 else a[..., None] * (b if a.ndim == 1 else b[..., None, :, :])
    return _cast(_fold("add", terms, -min(b.ndim, 2)), dtype)


def _power(x: Any, exponent: Any) -> Any:
    is_product = type(exponent) is int and 0 <= exponent <= 64
    if is_product and (exponent <= 3 or is_exact(x.type) or "complex" in x.type):
        return functools.reduce(operator.mul, [x] * exponent, 1) if exponent else _filled(x, 1)
    is_root = type(exponent) is float and exponent == 0.5
    result = apply("sqrt", x) if is_root else apply("power", x, exponent)
    return refuse("this power of integers", "use floats") if is_exact(result.type) else result


def _lerp(a: Any, b: Any, share: Any) -> Any:
    a, b, share = _lifted(a, b, share)
    return apply("where", share < 0.5, a + share * (b - a), b - (b - a) * (1 - share))


def _clip(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else apply("at_least", x, min)
    return x if max is None else apply("at_most", x, max)


def _logical(op: str, *values: Any) -> Any:
    return apply(op, *[_cast(value, "bool") for value in _lifted(*values)])


_OPTIONS = {name: name for name in ("axis", "keepdim", "dtype", "min", "max")}
_OPTIONS |= {"dim": "axis", "keepdims": "keepdim"}
_OPERANDS = """condition input other end weight bias exponent fill_value axes dim0 dim1
    axis1 axis2""".split()  # noqa: SIM905
_NOT_IN_PLACE = "inplace", False
_UNARY = "negative absolute floor ceil trunc rint invert conjugate real imag detach"
_BINARY = """add subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin arctan2
    hypot copysign logaddexp bitwise_and bitwise_or bitwise_xor left_shift right_shift less
    less_equal equal not_equal""".split()  # noqa: SIM905
_LOGICAL = "and", "or", "xor"
_FOLDS = {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}
_CASTS = {"float": "float32", "double": "float64", "half": "float16", "int": "int32"}
_CASTS |= {"long": "int64", "bool": "bool", "bfloat16": "bfloat16"}

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{op: functools.partial(_plain, op) for op in [*_UNARY.split(), *_BINARY, *FLOATING, "where"]},
    **{name: functools.partial(_fold, op) for name, op in _FOLDS.items()},
    **{name: functools.partial(_cast, dtype=dtype) for name, dtype in _CASTS.items()},
    **{f"logical_{op}": functools.partial(_logical, f"bitwise_{op}") for op in _LOGICAL},
    "logical_not": functools.partial(_logical, "invert"),
    "max": functools.partial(_extreme, "maximum"),
    "min": functools.partial(_extreme, "minimum"),
    "argmax": functools.partial(_along_one, "argmaximum"),
    "argmin": functools.partial(_along_one, "argminimum"),
    "any": lambda x, *rest, **options: _fold("maximum", x != 0, *rest, **options),
    "all": lambda x, *rest, **options: _fold("minimum", x != 0, *rest, **options),
    "greater": lambda a, b: apply("less", b, a),
    "greater_equal": lambda a, b: apply("less_equal", b, a),
    "isnan": lambda x: x != x,  # noqa: PLR0124
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "positive": lambda x: apply("cast", x, detail=x.type),
    "sign": lambda x: apply("sign", apply("where", x.isnan(), 0, x) if x.trace.torch_float else x),
    "square": lambda x: x * x,
    "rsqrt": lambda x: 1 / x.sqrt(),
    "relu": lambda x: apply("where", x <= 0, 0, x),
    "silu": lambda x: x * x.sigmoid(),
    "log_sigmoid": lambda x: -(-x).softplus(),
    "lerp": _lerp,
    "linear": lambda x, w, bias=None: _matmul(x, w.T) if bias is None else _matmul(x, w.T) + bias,
    "zeros_like": lambda x, dtype=None: _filled(x, 0, dtype),
    "ones_like": lambda x, dtype=None: _filled(x, 1, dtype),
    "Tensor.where": lambda x, condition, other: apply("where", condition, x, other),
    "size": lambda x, axis=None: x.shape if axis is None else x.shape[axis],
    "dim": lambda x: x.ndim,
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
}

#: Other names, and last those of Python's operators.
_SYNONYMS = """true_divide=divide round=rint atan=arctan atan2=arctan2 bitwise_not=invert clamp=clip
    bitwise_left_shift=left_shift bitwise_right_shift=right_shift conj=conjugate cat=concatenate
    unsqueeze=expand_dims to=astype T=transpose clone=positive copy=positive expit=sigmoid
    concat=concatenate"""
_OPERATORS = """add=add sub=subtract mul=multiply truediv=divide div=divide floordiv=floor_divide mod=remainder
    pow=power matmul=matmul and=bitwise_and or=bitwise_or xor=bitwise_xor lshift=left_shift
    rshift=right_shift lt=less le=less_equal gt=greater ge=greater_equal eq=equal ne=not_equal
    neg=negative pos=positive abs=absolute invert=invert"""


_FUNCTIONS |= {k: _FUNCTIONS[same] for k, same in (pair.split("=") for pair in _SYNONYMS.split())}
OPERATORS = dict(pair.split("=") for pair in _OPERATORS.split())
for _name, _same in OPERATORS.items():  # PyTorch passes on a tensor's operators by these names.
    _FUNCTIONS[f"__{_name}__"] = _FUNCTIONS[_same]
    _FUNCTIONS[f"__r{_name}__"] = functools.partial(lambda same, b, a: operate(same, a, b), _same)
    _FUNCTIONS.setdefault(_name + "_" * (_name in ("and", "or")), _FUNCTIONS[_same])
