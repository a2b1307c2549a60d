"""The shape and type of what an operation gives, by NumPy's rules or PyTorch's."""

import functools
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np

from .._types import DType

Shape: TypeAlias = tuple[int, ...]
#: With the name of a dtype; or "int", "float" or "complex" for a Python number, which has no width.
Kind: TypeAlias = tuple[Shape, str]

WIDEST = {"int": "int64", "float": "float64", "complex": "complex128"}
NUMBERS = {"int": 1, "float": 1.0, "complex": 1j}
REAL = {"complex": "float", "complex64": "float32", "complex128": "float64"}

#: The most values of an axis, or of an array, inside one lane.
MOST_INNER = 512

HALVES = ("float16", "bfloat16")
FLOATING = """divide exp exp2 expm1 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh arctan arctan2
    hypot copysign erf sigmoid softplus logaddexp angle""".split()  # noqa: SIM905
_TESTS = ("less", "less_equal", "equal", "not_equal")


def refuse(what: str, advice: str = "see the manual for what a function may use") -> NoReturn:
    """Names the innermost line that is not ours or a framework's."""
    libraries = tuple(
        os.path.dirname(sys.modules[name].__file__ or "") + os.sep
        for name in ("akscan", "numpy", "torch")
        if name in sys.modules
    )
    frame = [f for f in traceback.extract_stack() if not f.filename.startswith(libraries)][-1]
    place = f"{frame.filename}:{frame.lineno}: {frame.line}"
    raise TypeError(f"akscan cannot trace {what}; {advice}\n  {place}")


def remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """Also has `torch.compile` call it rather than look inside, as `assume_constant_result` does."""
    cached = functools.lru_cache(4096)(function)

    def call(*arguments: Any) -> Any:
        return cached(*arguments)

    vars(call)["_dynamo_marked_constant"] = True
    return call


@remembered
def name_of(dtype: DType) -> str:
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def is_exact(dtype: str) -> bool:
    return dtype == "bool" or "int" in dtype


def placed(op: str, detail: Any, shapes: list[Shape]) -> tuple[Shape, list[list[int | None]]]:
    """The result's shape, and where each axis of each operand goes: None if it is taken apart."""
    first = shapes[0]
    if op == "index":  # Each item is an integer, None, () for a whole axis, or a slice's numbers.
        kept = [k for k, item in enumerate(detail) if not isinstance(item, int)]
        taken = [k for k, item in enumerate(detail) if item is not None]
        places = [kept.index(k) if detail[k] == () else None for k in taken]
        return np.broadcast_to(0, first)[as_index(detail)].shape, [places]
    if op == "permute":
        return tuple(first[k] for k in detail), [[*map(detail.index, range(len(first)))]]
    if op == "fold":
        axis = detail[1]
        places = [None if k == axis else k - (k > axis) for k in range(len(first))]
        return first[:axis] + first[axis + 1 :], [places]
    if op == "concatenate":
        if not first or len({(len(v), v[:detail], v[detail + 1 :]) for v in shapes}) > 1:
            raise ValueError(f"shapes {shapes} cannot be joined along axis {detail}")
        shape = (*first[:detail], sum(each[detail] for each in shapes), *first[detail + 1 :])
        return shape, [[None if k == detail else k for k in range(len(first))]] * len(shapes)
    shape = np.broadcast_shapes(*shapes)
    return shape, [[*range(len(shape) - len(each), len(shape))] for each in shapes]


def as_index(detail: Any) -> tuple[Any, ...]:
    return (*(slice(*item or (None,)) if isinstance(item, tuple) else item for item in detail), ...)


def _common(torch_float: str, kinds: tuple[Kind, ...]) -> str:
    if all(dtype in NUMBERS for _, dtype in kinds):
        return max((dtype for _, dtype in kinds), key=[*NUMBERS].index)
    if not torch_float:
        return np.result_type(*(NUMBERS.get(dtype, dtype) for _, dtype in kinds)).name
    torch = sys.modules["torch"]

    def example(rank: int, dtype: DType) -> Any:
        return torch.empty([1] * min(rank, 1), dtype=dtype, device="cpu")

    def promoted(a: Any, b: Any) -> Any:
        return example(max(a.ndim, getattr(b, "ndim", 0)), torch.result_type(a, b))

    tensors = [example(len(shape), getattr(torch, t)) for shape, t in kinds if t not in NUMBERS]
    numbers = [NUMBERS[dtype] for _, dtype in kinds if dtype in NUMBERS]
    return str(name_of(functools.reduce(promoted, tensors + numbers).dtype))


@remembered
def infer(torch_float: str, op: str, detail: Any, kinds: tuple[Kind, ...]) -> tuple[Any, ...]:
    """The result's shape and type, and the type that it is worked out in.

    `torch_float` is PyTorch's default dtype, or "" for NumPy's rules.
    """
    shape, places = placed(op, detail, [shape for shape, _ in kinds])
    for (extents, _), each in zip(kinds, places):
        for extent in (n for n, place in zip(extents, each) if place is None):
            if not 0 < extent <= MOST_INNER:
                what = f"indexing, joining or reducing an axis of {extent}"
                refuse(what, f"such an axis has 1 to {MOST_INNER} values")
    working = detail if op == "cast" else _common(torch_float, kinds[op == "where" :])
    if is_exact(working) and working not in NUMBERS:
        if op in FLOATING:
            least = "float64" if op == "divide" else "float16"
            working = torch_float or np.result_type(working, least).name
        elif op == "fold" and detail[0] in ("add", "multiply"):
            working = "uint64" if working[0] == "u" and not torch_float else "int64"
    elif op in FLOATING and working == "int":
        working = "float"
    if op in _TESTS and not is_exact(working) and all(is_exact(dtype) for _, dtype in kinds):
        refuse("a comparison of uint64 with a signed integer", "cast one of them")
    if op in _TESTS or op == "fold" and detail[0].startswith("arg"):
        return shape, "bool" if op in _TESTS else "int64", working
    is_real = op in ("real", "imag", "absolute", "angle")
    return shape, REAL.get(working, working) if is_real else working, working
