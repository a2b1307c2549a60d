"""Built-in scans and traced loops on tensors, and their custom operators.

`builtin` and `loop` are traced by `torch.compile`, so they only turn arguments into tensors. The
operators' kernels do the rest.
"""

import ast
import functools
import math
from collections.abc import Sequence
from dataclasses import astuple
from itertools import compress
from typing import Any

import torch

from .. import _types
from .._frameworks.base import order_of
from .._frameworks.torch import Torch, as_tensor, dtype_of, has_tangent, is_transformed, type_of
from .._operators import BY_NAME, CUMULATIVE
from .._replay import Function
from .._traced import kernels
from .._transforms import batch, placed
from .._transforms.loops import Loop
from .._transforms.scans import Scan, Sweep
from .._types import SIGNED_SUMS, Array, DType
from .._view import normalize_axis
from . import _dispatch
from ._dispatch import SIDE, apply, is_eager, operators, records

_HALVES = (torch.float16, torch.bfloat16)
_parsed = functools.lru_cache(256)(ast.literal_eval)

_SEGMENTS = "Tensor? initial, Tensor? keys, Tensor? heads, Tensor? offsets"
_CUMULATIVE = (
    "(Tensor x, int? axis, ScalarType? dtype, bool reverse, bool exclusive, "
    f"{_SEGMENTS}, bool skipna, str? algorithm) -> Tensor"
)
_RECURRENCE = (
    "(Tensor a, Tensor b, int? axis, ScalarType dtype, bool reverse, "
    f"{_SEGMENTS}, str? algorithm) -> Tensor"
)


def builtin(given: dict[str, Any]) -> Array:
    x, a, dtype = given.get("x"), None, given["dtype"]
    if x is None:
        tensors = [given[k] for k in ("b", "a", "initial") if isinstance(given[k], torch.Tensor)]
        leader, *_ = [v for v in tensors if v.is_cuda] or [v for v in tensors if v.ndim] or tensors
        a, x = as_tensor(given["a"], leader), as_tensor(given["b"], leader, leader.device)
        x = x.to(leader.device) if x.is_cpu and not leader.is_cpu else x
        dtype = _common_float((given["a"], a), (given["b"], x)) if dtype is None else dtype
    elif dtype is None and x.dtype in _HALVES and given["name"] in ("cumsum", "cumprod"):
        dtype = torch.float32 if x.is_cuda and torch.is_autocast_enabled("cuda") else None
    is_ready = dtype is None or isinstance(dtype, torch.dtype)
    scan = Scan.of(given, dtype if is_ready else dtype_of(type_of(dtype)))
    options = _start_and_marks(x, *[given[k] for k in ("initial", "keys", "heads", "offsets")])
    return applied(scan, x, a, *options)[0]


def is_seen(values: Sequence[Array]) -> bool:
    """Whether autograd or a tracer must see what is done with these."""
    tensors = [each for each in values if isinstance(each, torch.Tensor)]
    return not is_eager(tensors) or records(tensors) or any(map(is_transformed, tensors))


def loop(step: kernels.Step, given: list[Array], divisions: int, *options: Any) -> Any:
    """As a `Launch` of the forward kernel. The last `divisions` carries tell of a zero divisor."""
    tensors = [each for each in given if isinstance(each, torch.Tensor)]
    leader = ([each for each in tensors if not each.is_cpu] or tensors)[0]
    given = [as_tensor(each, leader, leader.device) for each in given]
    given = [each if each.ndim else each.to(leader.device) for each in given]
    # A batch hides whether what is in it requires a gradient.
    is_hidden = not torch.compiler.is_dynamo_compiling() and any(map(is_transformed, given))
    saves = records(given) or is_hidden and torch.is_grad_enabled()
    results = applied(Loop(step, saves, *options), *given)[: len(step[2]) + len(step[3])]
    for flags in results[len(results) - divisions :] if leader.is_cpu else ():
        torch._assert_async(~flags.any(), "ZeroDivisionError")  # On a GPU, PyTorch does not look.
    return results


def applied(operation: Any, *arrays: Array) -> Any:
    """As `apply`, where `torch.compile` may be tracing."""
    if not torch.compiler.is_dynamo_compiling():
        return apply(operation, *arrays)
    if any(has_tangent(each) for each in arrays if each is not None):
        raise NotImplementedError("akscan has no forward-mode derivatives under torch.compile")
    from . import _compiled

    fields = tuple([getattr(operation, name) for name in operation.__match_args__])
    return _compiled.call(type(operation).__name__, fields, *arrays)


def record(scan: Scan, result: Array, x: Array, a: Array, *options: Array) -> Array:
    """For a call that has run already, on tensors that nothing but autograd watches."""
    a = a if a is None else as_tensor(a, x)
    return _dispatch.record((scan, [result]), x, a, *_start_and_marks(x, *options))[0]


def _start_and_marks(leader: Array, initial: Array, *segments: Array) -> Sequence[Array]:
    """Marks have no derivative. A state is often updated in place before the backward pass."""
    if initial is not None:
        is_kept = isinstance(initial, torch.Tensor) and torch.is_grad_enabled()
        initial = as_tensor(initial.clone() if is_kept else initial, leader)
    marks = [each if each is None else as_tensor(each, leader) for each in segments]
    return initial, *[v.detach() if v is not None and v.is_floating_point() else v for v in marks]


def _common_float(*operands: tuple[Array, Array]) -> DType:
    """For (value, it as a tensor) pairs."""
    types = [
        (type_of(tensor.dtype), tensor.ndim, isinstance(value, _types.NUMBERS))
        for value, tensor in operands
    ]
    return dtype_of(_types.common_float([(t, Torch.say(t.kind, *rest)) for t, *rest in types]))


# ---- The operators


def _define(name: str, schema: str, run: Function, fake: Function, *autograd: Function) -> None:
    """`autograd` is a backward pass, and what saves for that."""
    qualified = f"akscan::{name}"
    torch.library.define(qualified, schema, tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(qualified, "default", run)
    torch.library.register_fake(qualified, fake)
    if autograd:
        torch.library.register_autograd(qualified, autograd[0], setup_context=autograd[1])


def _call(scan: Scan, x: Array, a: Array, *options: Array) -> list[Array]:
    operator, first = getattr(torch.ops.akscan, scan.name), (scan.axis, scan.dtype, scan.reverse)
    if a is None:
        return [operator(x, *first, scan.exclusive, *options, scan.skipna, scan.algorithm)]
    return [operator(a, x, *first, *options, scan.algorithm)]


def _unpacked(name: str, inputs: Sequence[Any]) -> tuple[Scan, list[Array]]:
    """Autocast has had its say before an operator is called, so the type is decided here."""
    if name == "recurrence":
        a, b, axis, dtype, reverse, *options, algorithm = inputs
        return Scan(name, axis, dtype, reverse, algorithm=algorithm), [b, a, *options]
    x, axis, dtype, reverse, exclusive, *options, skipna, algorithm = inputs
    dtype = dtype or dtype_of(BY_NAME[CUMULATIVE[name]].result_type(type_of(x.dtype), SIGNED_SUMS))
    return Scan(name, axis, dtype, reverse, exclusive, skipna, algorithm), [x, None, *options]


def _run(name: str, *inputs: Any) -> Array:
    scan, arrays = _unpacked(name, inputs)
    return scan.run(SIDE, *arrays)[0]


def _fake(name: str, *inputs: Any) -> Array:
    scan, (x, a, *options) = _unpacked(name, inputs)
    # One meta tensor among real ones brings a call here too, and must not get real memory.
    if not x.is_meta and any(each is not None and each.is_meta for each in (a, *options)):
        raise ValueError(f"an argument is on another device (meta) than the call ({x.device})")
    x = x if a is None else x.expand(torch.broadcast_shapes(a.shape, x.shape))
    if scan.axis is None:
        return x.new_empty(math.prod(x.shape), dtype=scan.dtype)
    normalize_axis(scan.axis, x.ndim)
    return _unwritten(x, scan.dtype)


def _unwritten(like: Array, dtype: DType) -> Array:
    """With the strides that `Torch.empty` gives."""
    order = range(like.ndim) if like.is_cpu else order_of(like.shape, like.stride())
    return torch.empty_permuted(like.shape, [*order], dtype=dtype, device=like.device)


def _save(name: str, ctx: Any, inputs: Sequence[Any], output: Array) -> None:
    scan, arrays = _unpacked(name, inputs)
    ctx.wanted = [each is not None and each.requires_grad for each in arrays]
    _dispatch.save(ctx, scan, ctx.wanted, (*arrays, output))


def _backward(name: str, ctx: Any, gradient: Array) -> tuple[Array, ...]:
    of_x, of_a, of_initial, *_ = _dispatch.backward(ctx, ctx.wanted, [gradient])
    if name == "recurrence":
        return of_a, of_x, None, None, None, of_initial, *[None] * 4
    return of_x, None, None, None, None, of_initial, *[None] * 5


def _batch(name: str, info: Any, axes: Any, *inputs: Any) -> tuple[Array, int]:
    scan, arrays = _unpacked(name, inputs)
    axes = *(axes[1::-1] if name == "recurrence" else (axes[0], None)), *axes[5:9]
    return batch(SIDE._replace(apply=_call), scan, info.batch_size, arrays, axes)[0], 0


for _name in (*CUMULATIVE, "recurrence"):
    _parts = [functools.partial(part, _name) for part in (_run, _fake, _backward, _save)]
    _define(_name, _CUMULATIVE if _name in CUMULATIVE else _RECURRENCE, *_parts)
    torch.library.register_vmap(f"akscan::{_name}", functools.partial(_batch, _name))
operators[Scan] = _call


def _fake_sweep(fields: str, arrays: list[Array]) -> list[Array]:
    sweep, (first, *others) = Sweep(*_parsed(fields)), arrays
    like = next((v for v in others if v is not None and v.shape == first.shape), first)
    results = [_unwritten(like, getattr(torch, name)) for name in sweep.dtypes if name]
    if sweep.has_carry:
        results[-1] = results[-1].new_empty(first.sum(sweep.axis).shape)
    return results


def _run_sweep(fields: str, arrays: list[Array]) -> list[Array]:
    return [*_dispatch.run(Sweep(*_parsed(fields)), *arrays)]


_define("sweep", "(str fields, Tensor?[] arrays) -> Tensor[]", _run_sweep, _fake_sweep)
operators[Sweep] = lambda sweep, *arrays: torch.ops.akscan.sweep(repr(astuple(sweep)), [*arrays])


def _call_loop(loop: Loop, *given: Array) -> Any:
    options = loop.saves, loop.length, loop.reverse, loop.algorithm
    return torch.ops.akscan.loop([*given], repr(loop.step), *options)


def _run_loop(given: list[Array], step: str, *options: Any) -> Any:
    return Loop(_parsed(step), *options).run(SIDE, *given)


def _fake_loop(given: list[Array], step: str, saves: bool, length: int, *rest: Any) -> Any:
    kernel = kernels.forward(_parsed(step))
    saved = kernels.forward(_parsed(step), False, saves).outputs
    if saves and (size := Loop(_parsed(step), saves, length, *rest).chunk_length):
        count = torch.sym_max((length + size - 1) // size, 1)
        saved = [port._replace(shape=(count, *port.shape)) for port in kernel.carry]
    ports = [*kernel.outputs, *kernel.carry, *saved]
    return [given[0].new_empty(p.shape_for(length), dtype=getattr(torch, p.dtype)) for p in ports]


def _save_loop(ctx: Any, inputs: tuple[Any, ...], output: list[Array]) -> None:
    given, step, saves, *options = inputs
    if not saves:  # A program may be traced without gradients, and then run with them.
        output = torch.ops.akscan.loop(given, step, True, *options)
    ctx.options = [each.requires_grad for each in given], step, True, *options
    ctx.save_for_backward(*given, *output[len(output) - len(_parsed(step)[3]) :])
    ctx.set_materialize_grads(False)


def _call_backward(ctx: Any, gradients: list[Array]) -> tuple[Any, ...]:
    if torch.is_grad_enabled():
        raise RuntimeError("a Python step or operator has no second derivative")
    found = torch.ops.akscan.loop_backward([*ctx.saved_tensors], gradients, *ctx.options)
    return placed(found, ctx.options[0]), *[None] * 5


def _run_backward(kept: list[Array], gradients: Any, wanted: Any, step: str, *options: Any) -> Any:
    """Gives the gradients of what is `wanted` among the inputs and the first carry."""
    found = Loop(_parsed(step), *options).backward(SIDE, wanted, kept, gradients)
    return [each.contiguous() for each in compress(found, wanted)]


def _fake_backward(kept: list[Array], gradients: Any, wanted: Any, *_: Any) -> Any:
    return [each.new_empty(each.shape) for each in compress(kept, wanted)]


_LOOP = "str step, bool saves, SymInt length, bool reverse, str? algorithm"
_FORWARD = f"(Tensor[] given, {_LOOP}) -> Tensor[]"
_BACKWARD = f"(Tensor[] kept, Tensor?[] gradients, bool[] wanted, {_LOOP}) -> Tensor[]"
_define("loop", _FORWARD, _run_loop, _fake_loop, _call_backward, _save_loop)
_define("loop_backward", _BACKWARD, _run_backward, _fake_backward)
operators[Loop] = _call_loop
