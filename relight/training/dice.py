"""Random numbers for one batch, drawn on the device that trains, so nothing waits on a copy."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

_PER_PORTRAIT = (1, 1, 1)


@dataclass(frozen=True)
class Dice:
    """Each draw has one row for each portrait, and follows `torch.manual_seed`."""

    batch: int
    device: torch.device

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = _PER_PORTRAIT) -> Tensor:
        return torch.empty(self.batch, *shape, device=self.device).uniform_(low, high)

    def normal(self, spread: float, shape: tuple[int, ...] = _PER_PORTRAIT) -> Tensor:
        return torch.empty(self.batch, *shape, device=self.device).normal_(0, spread)

    def chance(self, odds: float, shape: tuple[int, ...] = _PER_PORTRAIT) -> Tensor:
        return self.uniform(0, 1, shape) < odds

    def index(self, count: int | Tensor) -> Tensor:
        return torch.randint(2**30, (self.batch,), device=self.device) % count

    def field(self, channels: int, cells: int, size: int) -> Tensor:
        """(B, channels, size, size) smooth noise of about unit variance."""
        impulses = torch.eye(cells + 1, device=self.device)[None]
        rounded = F.avg_pool1d(F.interpolate(impulses, scale_factor=4, mode="linear"), 3, 1)
        spread = F.interpolate(rounded, size, mode="linear")[0]
        return spread.T @ self.normal(1.5, (channels, cells + 1, cells + 1)) @ spread
