"""A minGRU cell, whose gate and mixing run inside the scan, in both passes."""

import torch
from torch import Tensor, nn

import akscan


def step(h: Tensor, x: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    gate, candidate = x
    z = torch.sigmoid(gate)
    h = (1 - z) * h + z * candidate
    return h, h


torch.manual_seed(0)
project, x = nn.Linear(8, 2 * 32), torch.randn(100, 4, 8)  # (length, batch, features)
states, last = akscan.loop(project(x).chunk(2, -1), step, axis=0, initial=0.0)
states.mean().backward()
result = project.weight.grad
print("the gradient of the weights has the norm", result.norm().item())
