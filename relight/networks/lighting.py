"""From a raw (x, y, z, intensity) to the embedding that steers the decoder."""

import torch
from torch import Tensor, nn

from relight.contract import GAMMA, TRAINED_DISTANCE

LIGHT_CODE_SIZE = 10
_MIN_SQUARED_DISTANCE = 1e-2


def _squared_distance(light: Tensor) -> Tensor:
    position = light[:, :3]
    return (position * position).sum(1, keepdim=True).clamp(min=_MIN_SQUARED_DISTANCE)


def light_code(light: Tensor) -> Tensor:
    """(B, 4) to the paper's ten numbers: nine spherical harmonics, then the intensity.

    The position is not normalised, so the harmonics carry its distance too.
    """
    squared = _squared_distance(light)
    nearest, furthest = TRAINED_DISTANCE
    position = light[:, :3] * torch.sqrt(squared.clamp(nearest**2, furthest**2) / squared)
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    constant = x * 0 + 0.282
    linear = [0.489 * y, 0.489 * z, 0.489 * x]
    quadratic = [
        1.093 * x * y,
        1.093 * y * z,
        0.315 * (2 * z * z - x * x - y * y),
        1.093 * x * z,
        0.546 * (x * x - y * y),
    ]
    return torch.cat([constant, *linear, *quadratic, light[:, 3:4]], 1)


def at_unit_intensity(light: Tensor) -> Tensor:
    return torch.cat([light[:, :3], light[:, 3:4] * 0 + 1], 1)


def encoded_brightness(light: Tensor) -> Tensor:
    """(B, 1, 1, 1): intensity over squared distance, as a multiplier of gamma-encoded pixels."""
    brightness = (light[:, 3:4] / _squared_distance(light)) ** (1 / GAMMA)
    return brightness.reshape(-1, 1, 1, 1)


class LightingNetwork(nn.Module):
    """The paper's autoencoder of the light code. Only the light loss runs `reconstruct`."""

    def __init__(self, hidden: int, embedding: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            nn.Linear(LIGHT_CODE_SIZE, hidden), nn.ReLU(), nn.Linear(hidden, embedding), nn.ReLU()
        )
        self.reconstruct = nn.Sequential(
            nn.Linear(embedding, hidden), nn.ReLU(), nn.Linear(hidden, LIGHT_CODE_SIZE)
        )


class LightModulation(nn.Module):
    """Scales and shifts each channel by the light.

    The shift is the paper's concatenation, in the form that every converter takes. The scale lets
    one layer form normal-times-light products.
    """

    def __init__(self, embedding: int, channels: int) -> None:
        super().__init__()
        self.scale = nn.Linear(embedding, channels)
        self.shift = nn.Linear(embedding, channels, bias=False)
        nn.init.ones_(self.scale.bias)

    def forward(self, features: Tensor, embedding: Tensor) -> Tensor:
        shape = (-1, features.shape[1], 1, 1)
        return features * self.scale(embedding).reshape(shape) + self.shift(embedding).reshape(
            shape
        )
