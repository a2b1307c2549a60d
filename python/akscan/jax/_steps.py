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

from .._replay import Function, Given
from .._traced.inference import HALVES, WIDEST, refuse
from .._traced.symbols import Symbol
from .._traced.vocabulary import apply, operate
from .._types import NUMBERS
from ._calls import as_heads, as_keys


def as_leaf(path: str, value: Any) -> Any:
    """As one of JAX's arrays, and so of one of its types; but a number stays one."""
    return value if type(value) in NUMBERS else jnp.asarray(value)


def adapted(given: Given, name: str) -> Given:
    """The call with JAX's marks, and with the function of that name taking stand-ins."""
    marks = {"keys": as_keys(given.get("keys")), "heads": as_heads(given.get("heads"))}
    return {**given, **marks, name: functools.partial(_traced, given[name])}


def _traced(function: Function, *trees: Any) -> Any:
    def kind(x: Symbol) -> Any:
        dtype = jax.dtypes.canonicalize_dtype(x.dtype)
        return jax.ShapeDtypeStruct(x.shape, dtype, weak_type=x.type in WIDEST)

    try:  # JAX would remember what the function itself closed over in an earlier call.
        trace = jax.make_jaxpr(lambda *given: function(*given), return_shape=True)
        program, kinds = trace(*jax.tree.map(kind, trees))
    except jax.errors.TracerArrayConversionError:  # It is written with NumPy.
        return function(*trees)
    inputs = jax.tree.leaves(trees)
    results = zip(_follow(inputs, program, inputs), program.out_avals)
    return jax.tree.unflatten(
        jax.tree.structure(kinds), [_whole(inputs, *each) for each in results]
    )


def _follow(inputs: list[Symbol], program: Any, operands: Sequence[Any]) -> list[Any]:
    """A value that no stand-in goes into is worked out by JAX. A broadcast waits until `_whole`."""
    jaxpr = getattr(program, "jaxpr", program)
    values = dict(zip(jaxpr.constvars + jaxpr.invars, [*getattr(program, "consts", ()), *operands]))

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, Literal) else values[atom]

    for each in jaxpr.eqns:
        name, given, options = each.primitive.name, [*map(read, each.invars)], each.params
        kinds, inner = [atom.aval for atom in each.invars], options.get("call_jaxpr")
        if own := inner and re.match(
            r"(relu|logaddexp) at .*jax/_src", str(inner.jaxpr.debug_info.func_src_info)
        ):
            name = own[1]  # Any other derivative of a function's own would be lost.
        is_constant = not (
            inner or name == "broadcast_in_dim" or any(type(v) is Symbol for v in given)
        )
        if name in ("jit", "pjit", "checkpoint", "remat2"):
            results = _follow(inputs, options["jaxpr"], given)
        elif is_constant:
            results = each.primitive.bind(*given, **options)
        elif name in _ELEMENTWISE or name == "broadcast_in_dim":
            lifted = [_lifted(inputs, *pair) for pair in zip(given, kinds)]
            results = _ELEMENTWISE.get(name, _broadcast)(*lifted, **options)
        elif name in _ON_AXES:
            results = _ON_AXES[name](
                *(_whole(inputs, *pair) for pair in zip(given, kinds)), **options
            )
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


def _reshape(x: Any, *, new_sizes: Any, **_: Any) -> Any:
    result = x.squeeze()
    if result.shape != tuple(n for n in new_sizes if n != 1):
        refuse("a reshape that joins or splits axes", "use stack, concatenate and indices")
    return result[tuple(None if n == 1 else slice(None) for n in new_sizes)]


def _slice(x: Any, *, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    bounds = zip(start_indices, limit_indices, strides or [1] * x.ndim)
    return x[
        tuple(
            slice(None) if each == (0, n, 1) else slice(*each) for each, n in zip(bounds, x.shape)
        )
    ]


def _split(x: Any, *, sizes: Any, axis: int) -> list[Any]:
    return [x[*[slice(None)] * axis, end - n : end] for n, end in zip(sizes, np.cumsum(sizes))]


def _dot(a: Any, b: Any, *, dimension_numbers: Any, **_: Any) -> Any:
    """Each operand's axes go in the order: shared, its own, summed."""
    (summed, shared), terms, rank = dimension_numbers, [], a.ndim + b.ndim
    rank -= len(summed[0]) + len(shared[0])
    first = len(shared[0])
    for x, last, front in zip((a, b), summed, shared):
        own = [k for k in range(x.ndim) if k not in (*last, *front)]
        places = [
            *range(len(front)),
            *range(first, first + len(own)),
            *range(rank - len(last), rank),
        ]
        x, first = x.transpose([*front, *own, *last]), first + len(own)
        terms.append(
            _broadcast(
                x.float() if x.type in HALVES else x, shape=[1] * rank, broadcast_dimensions=places
            )
        )
    return (terms[0] * terms[1]).sum(tuple(range(first, rank)))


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
}
_ON_AXES: dict[str, Function] = {
    **{f"reduce_{name}": _fold(name) for name in ("sum", "prod", "max", "min")},
    **{name: _fold(name) for name in ("argmax", "argmin")},
    "reduce_or": _fold("any"),
    "reduce_and": _fold("all"),
    "concatenate": lambda *parts, dimension: operate("concatenate", parts, dimension),
    "stack": lambda *parts, axis: operate("stack", parts, axis),
    "unstack": lambda x, axis: [x[*[slice(None)] * axis, k] for k in range(x.shape[axis])],
    "transpose": lambda x, permutation: x.transpose(permutation),
    "squeeze": lambda x, dimensions: x[
        tuple(0 if k in dimensions else slice(None) for k in range(x.ndim))
    ],
    "rev": lambda x, dimensions: x[
        tuple(slice(None, None, -1 if k in dimensions else None) for k in range(x.ndim))
    ],
    "dot_general": _dot,
    "reshape": _reshape,
    "slice": _slice,
    "split": _split,
}
