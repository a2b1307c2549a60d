"""Importing this registers PyTorch's custom operators, `torch.ops.akscan.*`.

The first call with a tensor does so too. Import it before loading an exported program.
"""

from . import _operators  # noqa: F401
