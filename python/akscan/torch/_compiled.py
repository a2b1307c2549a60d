"""Only `torch.compile` imports this, since it loads the compiler."""

from typing import Any

import torch

from .._transforms.loops import Loop
from .._transforms.scans import Scan
from ._dispatch import apply


def call(name: str, fields: tuple[Any, ...], *tensors: Any) -> Any:
    """Traced as Python, it would not see the transforms around it, and would lose tangents."""
    return apply((Scan if name == "Scan" else Loop)(*fields), *tensors)


torch.compiler.allow_in_graph(call)
