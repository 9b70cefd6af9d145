"""Bilinear doubling of height and width."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def _interpolate(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")


def _gather_gradient(gradient: Tensor, axis: int) -> Tensor:
    """Each pixel collects from the four that it was spread over, along one axis."""
    even, odd = gradient.unflatten(axis, (-1, 2)).unbind(axis + 1)
    last = even.shape[axis] - 1
    before = torch.cat([even.narrow(axis, 0, 1), odd.narrow(axis, 0, last)], axis)
    after = torch.cat([even.narrow(axis, 1, last), odd.narrow(axis, last, 1)], axis)
    return torch.lerp(even + odd, before + after, 0.25)


class GatheringDouble(torch.autograd.Function):
    """PyTorch's own gradient scatters with atomic adds, which a GPU is slow at."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return _interpolate(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _gather_gradient(_gather_gradient(gradient, 2), 3)


def double(features: Tensor) -> Tensor:
    gathers = features.requires_grad and (features.is_cuda or torch.compiler.is_compiling())
    return GatheringDouble.apply(features) if gathers else _interpolate(features)
