"""Takes an operation to JAX's `grad`, and then to a primitive that has `vmap` and a handler."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from .. import _types
from .._frameworks.dlpack import CPU, CUDA
from .._frameworks.xla import Buffer, Run
from .._operators import BY_NAME, CUMULATIVE
from .._replay import Given
from .._traced.kernels import Step
from .._traced.launch import Launch
from .._transforms import Arrays, Operation, Side, batch, placed
from .._transforms.loops import Loop
from .._transforms.scans import Scan, Sweep, has_compiler
from .._types import Array

#: Each chunk of a loop's backward pass is a part of the compiled program.
_MOST_CHUNKS = 32


def builtin(given: Given) -> Array:
    x, given = jnp.asarray(given["x" if given["name"] else "b"]), given | marks_of(given)
    others = [given[name] for name in ("a", "initial", "keys", "heads", "offsets")]
    a, *options = [each if each is None else jnp.asarray(each) for each in others]
    if (dtype := given["dtype"]) is None and a is None:
        dtype = BY_NAME[CUMULATIVE[given["name"]]].result_type(_types.of(x.dtype), {}).dtype
    dtype = jax.dtypes.canonicalize_dtype(jnp.result_type(x, a, float) if dtype is None else dtype)
    return apply(Scan.of(given, dtype), x, a, *options)[0]


def marks_of(given: Given) -> Given:
    """JAX may cut 64 bits to 32, and has no dates, so the host's keys become their ranks."""
    keys, heads = given.get("keys"), given.get("heads")
    if not (keys is None or isinstance(keys, jax.Array)):
        keys = jnp.asarray(np.unique(keys, return_inverse=True)[1].reshape(np.shape(keys)))
    return {"keys": keys, "heads": heads if heads is None else jnp.asarray(heads, bool)}


def loop(step: Step, given: list[Array], length: int, reverse: bool, algorithm: Any) -> Any:
    operation = Loop(step, False, length, reverse, algorithm, length // _MOST_CHUNKS)
    results = apply(operation, *map(jnp.asarray, given))  # NumPy's types may be too wide.
    return [each.astype(jax.dtypes.canonicalize_dtype(each.dtype)) for each in results]


def run(launch: Launch, given: list[Array]) -> Any:
    return apply(launch, *map(jnp.asarray, jax.lax.stop_gradient(given)))


#: For two ways to the same values, of which the second has a gradient. XLA drops the unused one.
either = jax.custom_jvp(lambda quick, differentiable: quick)
either.defjvp(lambda values, tangents: (values[1], tangents[1]))


def apply(operation: Operation, *arrays: Array) -> Any:
    if isinstance(operation, Sweep) and SIDE.is_cpu(None) and not has_compiler():
        return operation.formula(SIDE, *arrays)
    return _differentiable(operation, _varying(arrays, arrays))


def _varying(arrays: Any, models: Arrays) -> Any:
    """Inside `shard_map`, with types that say that they differ among devices as any model does."""
    if not jax.sharding.get_abstract_mesh().manual_axes:
        return arrays
    true = sum(each.ravel()[:0].all() for each in jax.tree.leaves(models))
    return jax.tree.map(lambda x: jnp.where(true, x, x), arrays)


def _like(operand: Array, gradient: Array) -> Array:
    shape = (1,) * (gradient.ndim - operand.ndim) + operand.shape
    total = gradient.sum([k for k, n in enumerate(shape) if n == 1]).reshape(operand.shape)
    total = total if jnp.iscomplexobj(operand) else total.real
    return jnp.zeros_like(operand) + total.astype(operand.dtype)  # So that it is sharded alike.


SIDE = Side(
    xp=jnp,
    apply=apply,
    cast=jnp.astype,
    move_axes=jnp.moveaxis,
    detach=jax.lax.stop_gradient,
    like=_like,
    device_of=lambda x: None,
    is_cpu=lambda x: jax.default_backend() == "cpu",
    vjp=jax.vjp,
    for_each=lambda function, count: jax.lax.map(function, jnp.arange(count)),
)


# ---- Gradients


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def _differentiable(operation: Operation, arrays: Sequence[Array]) -> Any:
    if isinstance(operation, Loop):
        return operation.run(SIDE, *arrays)
    present = tuple(each is not None for each in arrays)
    results = _primitive.bind(*jax.tree.leaves(arrays), operation=operation, present=present)
    return _varying(results, arrays)


def _forward(operation: Operation, primals: Sequence[Any]) -> Any:
    arrays = [each and each.value for each in primals]
    wanted = [() if each and each.perturbed else None for each in primals]  # A tree with no leaves.
    if not isinstance(operation, Loop):
        results = _differentiable(operation, tuple(arrays))
        return results, (wanted, arrays + results)
    results = replace(operation, saves=True).run(SIDE, *arrays)
    return results[: len(results) - len(operation.step[3])], (wanted, arrays + results)


def _backward(operation: Operation, saved: Any, gradients: Sequence[Any]) -> Any:
    # Only JAX's own derivative of a sweep has JAX's complex gradients already.
    flip = jnp.asarray if isinstance(operation, Sweep) else jnp.conj
    seeds = [flip(g) if isinstance(g, jax.Array) else None for g in gradients]
    wanted = [each is not None for each in saved[0]]
    if all(each is None for each in seeds):
        return ((None,) * len(wanted),)
    found = operation.backward(SIDE, wanted, saved[1], seeds)
    return (tuple(g if g is None else flip(g) for g in found),)


_differentiable.defvjp(_forward, _backward, symbolic_zeros=True)


# ---- The primitive


def handle(run: Run, arrays: Sequence[Array], operation: Operation, present: Any) -> Any:
    return operation.run(SIDE, *placed((Buffer(run, each) for each in arrays), present))


def _kinds(*arrays: Array, **call: Any) -> list[Any]:
    results = handle(Run((CPU, 0)), arrays, **call)
    return [jax.core.ShapedArray(each.shape, each.dtype) for each in results]


def lowered(kind: int, *arrays: Array, **call: Any) -> list[Array]:
    rehearsal = Run((kind, 0))
    results, made = handle(rehearsal, arrays, **call), rehearsal.made

    def handler(context: Any, outputs: Any, *inputs: Array) -> None:
        stream = context.stream if kind == CUDA else 0
        handle(Run(inputs[0].__dlpack_device__(), stream, outputs), inputs, **call)

    kinds = [v if v in results else jax.ShapeDtypeStruct([v.nbytes], "uint8") for v in made]
    outputs = buffer_callback(handler, kinds)(*arrays)
    return [outputs[made.index(each)] for each in results]


def _batch(arrays: Any, axes: Any, operation: Operation, present: Any) -> Any:
    size = next(x.shape[axis] for x, axis in zip(arrays, axes) if axis is not None)
    results = batch(SIDE, operation, size, placed(arrays, present), placed(axes, present))
    return results, [0] * len(results)


_primitive = Primitive("akscan")
_primitive.multiple_results = True
_primitive.def_impl(jax.jit(_primitive.bind, static_argnames=("operation", "present")))
_primitive.def_abstract_eval(_kinds)
batching.primitive_batchers[_primitive] = _batch
for _kind, _platform in ((CPU, "cpu"), (CUDA, "cuda")):
    mlir.register_lowering(_primitive, mlir.lower_fun(functools.partial(lowered, _kind)), _platform)
