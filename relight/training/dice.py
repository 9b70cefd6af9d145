"""Random numbers for one batch, drawn on the device that trains, so nothing waits on a copy."""

import torch
import torch.nn.functional as F
from torch import Tensor


class Dice:
    """Each draw has one row for each portrait, and by default broadcasts over its pixels."""

    def __init__(self, seed: int, batch: int, device: torch.device) -> None:
        self.batch, self.device = batch, device
        self._generator = torch.Generator(device).manual_seed(seed)

    def _empty(self, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(self.batch, *shape, device=self.device)

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self._empty(shape).uniform_(low, high, generator=self._generator)

    def normal(self, spread: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self._empty(shape).normal_(0, spread, generator=self._generator)

    def chance(self, odds: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self.uniform(0, 1, shape) < odds

    def index(self, count: int, shape: tuple[int, ...] = ()) -> Tensor:
        size = (self.batch, *shape)
        return torch.randint(count, size, device=self.device, generator=self._generator)

    def field(self, channels: int, cells: int, size: int) -> Tensor:
        """(B, channels, size, size) smooth noise of about unit variance."""
        coarse = F.interpolate(
            self.normal(1, (channels, cells, cells)), scale_factor=4, mode="bicubic"
        )
        return F.interpolate(coarse, size, mode="bilinear")
