"""A Mamba layer. Its selective scan is one kernel, and never stores a state for every step."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus

import akscan


class Mamba(nn.Module):
    def __init__(self, width: int, size: int = 16) -> None:
        super().__init__()
        self.splits = [width, size, size]
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.convolve = nn.Conv1d(width, width, 4, padding=3, groups=width)
        self.select = nn.Linear(width, sum(self.splits))
        self.log_rates = nn.Parameter(torch.arange(1.0, size + 1).log().repeat(width, 1))
        self.skip = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        """Of shape (batch, length, width)."""
        u, gate = self.widen(x).chunk(2, -1)
        u = silu(self.convolve(u.mT)[..., : x.shape[1]].mT).contiguous()
        dt, b, c = self.select(u).split(self.splits, -1)
        a = -self.log_rates.exp()

        def step(h: Tensor, x: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
            u, dt, b, c = x
            h = torch.exp(dt[..., None] * a) * h + (dt * u)[..., None] * b[:, None]
            return h, (h * c[:, None]).sum(-1)

        y, _ = akscan.loop((u, softplus(dt), b, c), step, axis=1, initial=0.0)
        return self.narrow((y + u * self.skip) * silu(gate))


torch.manual_seed(0)
layer = Mamba(64)
layer(torch.randn(2, 200, 64)).square().sum().backward()
result = layer.log_rates.grad
print("the gradient of the decay rates has the norm", result.norm().item())
