"""Lets a function in `jax.numpy` take stand-ins: JAX traces it, and they follow its primitives."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import source_info_util
from jax.extend.core import Literal

from .._replay import Function
from .._traced.inference import HALVES, WIDEST, refuse
from .._traced.symbols import Symbol
from .._traced.vocabulary import apply, name_given, operate
from .._types import NUMBERS

#: JAX's functions with a derivative of their own that stand-ins share. Any other would be lost.
_KNOWN = re.compile(r"(relu|logaddexp) at .*jax/_src")


def as_leaf(path: str, value: Any) -> Any:
    """As one of JAX's arrays, and so of one of its types; but a number stays one."""
    return value if type(value) in NUMBERS else jnp.asarray(value)


def traced(function: Function, *trees: Any) -> Any:
    def kind(x: Symbol) -> Any:
        dtype = jax.dtypes.canonicalize_dtype(x.dtype)
        return jax.ShapeDtypeStruct(x.shape, dtype, weak_type=x.type in WIDEST)

    try:  # JAX would remember what the function itself closed over in an earlier call.
        trace = jax.make_jaxpr(lambda *given: function(*given), return_shape=True)
        program, kinds = trace(*jax.tree.map(kind, trees))
    except jax.errors.TracerArrayConversionError:  # It is written with NumPy.
        return function(*trees)
    inputs = jax.tree.leaves(trees)
    results = jax.tree.unflatten(jax.tree.structure(kinds), _follow(inputs, program, inputs))
    return jax.tree.map(functools.partial(_whole, inputs), results, kinds)


def _follow(inputs: list[Symbol], program: Any, operands: Sequence[Any]) -> list[Any]:
    """A value that no stand-in goes into is worked out by JAX. A broadcast waits until `_whole`."""
    jaxpr = getattr(program, "jaxpr", program)
    values = dict(zip(jaxpr.constvars + jaxpr.invars, [*getattr(program, "consts", ()), *operands]))

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, Literal) else values[atom]

    for each in jaxpr.eqns:
        given, options = [*map(read, each.invars)], each.params
        inner = options.get("call_jaxpr")
        known = inner and _KNOWN.match(str(inner.jaxpr.debug_info.func_src_info))
        name = known[1] if known else each.primitive.name
        if name in ("jit", "pjit", "checkpoint", "remat2"):
            results = _follow(inputs, options["jaxpr"], given)
        elif not (inner or name == "broadcast_in_dim" or Symbol in map(type, given)):
            results = each.primitive.bind(*given, **options)
        elif rule := _ELEMENTWISE.get(name) or _ON_AXES.get(name):
            lift = _whole if name in _ON_AXES else _lifted
            lifted = [lift(inputs, value, atom.aval) for value, atom in zip(given, each.invars)]
            results = rule(*lifted, **options)
        else:
            refuse(f"JAX's {name}, at {source_info_util.summarize(each.source_info)}")
        values |= zip(each.outvars, results if isinstance(results, (list, tuple)) else [results])
    return [*map(read, jaxpr.outvars)]


def _lifted(inputs: list[Symbol], value: Any, kind: Any) -> Any:
    if not isinstance(value, (Symbol, jax.Array)):
        value = jnp.asarray(value, kind.dtype) if kind.shape else np.asarray(value).item()
    symbol = inputs[0].trace.lift(value)
    return symbol if symbol.type == kind.dtype.name else symbol.astype(kind.dtype)


def _whole(inputs: list[Symbol], value: Any, kind: Any) -> Any:
    """An input of that shape keeps the value's axes from becoming lanes of their own."""
    if (symbol := _lifted(inputs, value, kind)).shape == kind.shape:
        return symbol
    model = next((x.bool() for x in inputs if x.shape == kind.shape), None)
    return apply("where", np.ones(kind.shape, bool) if model is None else model, symbol, symbol)


def _broadcast(x: Any, *, shape: Any, broadcast_dimensions: Any, **_: Any) -> Any:
    return x[tuple(slice(None) if k in broadcast_dimensions else None for k in range(len(shape)))]


def _indexed(x: Any, items: dict[int, Any]) -> Any:
    """The other axes stay whole, so they may still be lanes."""
    return x[tuple(items.get(k, slice(None)) for k in range(x.ndim))]


def _reshape(x: Any, *, new_sizes: Any, dimensions: Any, **_: Any) -> Any:
    result = (x.transpose(dimensions) if dimensions else x).squeeze()
    if result.shape != tuple(n for n in new_sizes if n != 1):
        refuse("a reshape that joins or splits axes", "use stack, concatenate and indices")
    return result[tuple(None if n == 1 else slice(None) for n in new_sizes)]


def _slice(x: Any, *, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    bounds = enumerate(zip(start_indices, limit_indices, strides or [1] * x.ndim))
    return _indexed(x, {k: slice(*each) for k, each in bounds if each != (0, x.shape[k], 1)})


def _split(x: Any, *, sizes: Any, axis: int) -> list[Any]:
    return [_indexed(x, {axis: slice(end - n, end)}) for n, end in zip(sizes, np.cumsum(sizes))]


def _dot(*pair: Any, dimension_numbers: Any, preferred_element_type: Any, **_: Any) -> Any:
    """The terms' axes go in the order: summed, shared, the first operand's own, the second's."""
    common = [[*summed, *shared] for summed, shared in zip(*dimension_numbers)]
    a, b = (x.transpose(v + sorted({*range(x.ndim)} - {*v})) for x, v in zip(pair, common))
    count, dtype = len(common[0]), name_given(preferred_element_type or a.type)
    a, b = a[..., *[None] * (b.ndim - count)], b[*[slice(None)] * count, *[None] * (a.ndim - count)]
    terms = a.astype("float32" if dtype in HALVES else dtype) * b
    return terms.sum(tuple(range(len(dimension_numbers[0][0]))))


def _same(name: str) -> Function:
    return lambda *operands, **_: operate(name, *operands)


def _fold(name: str) -> Function:
    return lambda x, *, axes, **_: operate(name, x, tuple(axes))


_NAMES = """add sub mul neg pow square sqrt rsqrt exp exp2 expm1 log log1p sin cos tan sinh cosh tanh
    atan atan2 erf floor ceil sign real imag conj copy lt le gt ge eq ne and_ or_ xor relu logaddexp
    max=maximum min=minimum logistic=sigmoid rem=fmod not=invert is_finite=isfinite add_any=add
    stop_gradient=detach convert_element_type=copy pvary=copy shift_left=lshift
    shift_right_arithmetic=rshift""".split()  # noqa: SIM905
_ELEMENTWISE: dict[str, Function] = {
    **{each.partition("=")[0].rstrip("_"): _same(each.rpartition("=")[2]) for each in _NAMES},
    "abs": lambda x: abs(x) if "complex" in x.type else apply("where", x >= 0, x + 0, -x),
    "div": lambda a, b: (a - a.fmod(b)) // b if "int" in a.type else a / b,
    "integer_pow": lambda x, y: x**y,
    "round": lambda x, rounding_method: x.rint() if rounding_method else refuse("lax.round"),
    "select_n": lambda which, no, yes: apply("where", which, yes, no),
    "shift_right_logical": lambda x, n: x.astype("u" + x.type.lstrip("u")) >> n.astype("uint8"),
    "complex": lambda real, imaginary: real + 1j * imaginary,
    "broadcast_in_dim": _broadcast,
}
_ON_AXES: dict[str, Function] = {
    **{f"reduce_{name}": _fold(name) for name in ("sum", "prod", "max", "min")},
    **{name: _fold(name) for name in ("argmax", "argmin")},
    "reduce_or": _fold("any"),
    "reduce_and": _fold("all"),
    "concatenate": lambda *parts, dimension: operate("concatenate", parts, dimension),
    "stack": lambda *parts, axis: operate("stack", parts, axis),
    "unstack": lambda x, axis: [_indexed(x, {axis: k}) for k in range(x.shape[axis])],
    "transpose": lambda x, permutation: x.transpose(permutation),
    "squeeze": lambda x, dimensions: _indexed(x, dict.fromkeys(dimensions, 0)),
    "rev": lambda x, dimensions: _indexed(x, dict.fromkeys(dimensions, slice(None, None, -1))),
    "dot_general": _dot,
    "reshape": _reshape,
    "slice": _slice,
    "split": _split,
}
