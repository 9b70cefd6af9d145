"""Texture look-ups and procedural noise at scattered points."""

import cv2
import numpy as np

from relight.contract import GAMMA

_REMAP_ROW = 4096  # OpenCV's remap takes no side above 32,767.
_NOISE_TILE = 128


def sample(texture: np.ndarray, uv: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """Bilinear values of an (H, W) or (H, W, C) texture at (N, 2) points in [0, 1]."""
    count = len(uv)
    pixels = np.zeros((count // _REMAP_ROW + 1, _REMAP_ROW, 2), np.float32)
    pixels.reshape(-1, 2)[:count] = uv * np.array(texture.shape[1::-1], np.float32) - 0.5
    values = cv2.remap(texture, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR, None, border)
    return values.reshape(-1, *texture.shape[2:])[:count]


def to_linear(encoded: np.ndarray) -> np.ndarray:
    return ((np.arange(256, dtype=np.float32) / 255) ** GAMMA)[encoded]


def noise(rng: np.random.Generator, points: np.ndarray, cell: float | np.ndarray) -> np.ndarray:
    """Smooth noise of about unit variance at (N, 3) points, with features `cell` wide."""
    tile = rng.standard_normal((_NOISE_TILE, _NOISE_TILE), np.float32)
    tile = np.asarray(cv2.resize(tile, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
    scaled = points / (np.asarray(cell, np.float32) * _NOISE_TILE) + 0.5
    front = sample(tile, scaled[:, :2], cv2.BORDER_REFLECT)
    side = sample(tile, scaled[:, :0:-1] + 0.2, cv2.BORDER_REFLECT)
    return 0.85 * (front + side)


def random_colour(rng: np.random.Generator) -> np.ndarray:
    """A fabric's linear albedo, as often near black or white as colourful."""
    lightness = rng.choice([0.02, 0.75, rng.uniform(0.03, 0.7)], p=[0.2, 0.2, 0.6])
    saturation = rng.choice([0.1, 0.97])
    return (lightness * (1 - saturation * rng.random(3))).astype(np.float32)
