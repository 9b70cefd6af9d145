"""Arithmetic on latitude-longitude maps. Directions are the rig's (x, y, z): y faces the camera."""

from functools import cache
from typing import Any

import numpy as np

from relight.contract import ENVIRONMENT_FLOOR, ENVIRONMENT_SHAPE
from relight.light import LINEAR_LUMINANCE

_KEY_SHARPNESS = 3
_KEY_BLUR = 40.0  # A lobe's concentration: about 9 degrees, so that a window outvotes a glint.
_GLOSS = 50
_BRIGHTEST_LOG = 20.0


def _texels() -> tuple[np.ndarray, np.ndarray]:
    rows, columns = ENVIRONMENT_SHAPE
    polar = (np.arange(rows)[:, None] + 0.5) * np.pi / rows
    around = ((np.arange(columns) + 0.5) / columns - 0.5) * 2 * np.pi
    axes = np.sin(polar) * np.sin(around), -np.sin(polar) * np.cos(around), np.cos(polar)
    areas = np.sin(polar).repeat(columns) * 2 * np.pi**2 / (rows * columns)
    directions = np.stack(np.broadcast_arrays(*axes), 2).reshape(-1, 3)
    return directions.astype(np.float32), areas.astype(np.float32)


DIRECTIONS, AREAS = _texels()  # (T, 3) and (T,) steradians, row by row.
LUMINANCE = np.array(LINEAR_LUMINANCE, np.float32)


def phase(cosine: np.ndarray) -> np.ndarray:
    """How bright a matte ball looks, lit at this cosine from the camera's axis. Frontal is 1."""
    angle = np.arccos(cosine.clip(-1, 1))
    return (np.sin(angle) + (np.pi - angle) * cosine) / np.pi


FRONTAL_BALL = 2 / (3 * np.pi)
"""A white matte ball's mean radiance, under a frontal light of unit irradiance."""

SEEN = (AREAS * phase(DIRECTIONS[:, 1]) * FRONTAL_BALL).astype(np.float32)
"""(T,): weights that give a matte ball's mean brightness. Maps are scaled so that it is 1."""


def decode(encoded: np.ndarray) -> np.ndarray:
    """The estimator's (3, 32, 64) to (32, 64, 3) radiance."""
    radiance = np.exp(np.minimum(encoded.astype(np.float32), _BRIGHTEST_LOG)) - ENVIRONMENT_FLOOR
    return np.maximum(radiance, 1e-6).transpose(1, 2, 0)


def ball_normals(size: int, *, whole_square: bool = False) -> np.ndarray:
    """(N, 3), of a ball that fills a square picture. Pixels beyond it may take its rim's."""
    steps = (np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1
    x, z = (axis.ravel() for axis in np.meshgrid(steps, -steps))
    normals = np.stack([x, np.sqrt(np.maximum(1 - x * x - z * z, 0)), z], 1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return normals if whole_square else normals[normals[:, 1] > 0]


def reflections(normals: np.ndarray) -> np.ndarray:
    return 2 * normals[:, 1:2] * normals - np.array([0, 1, 0], np.float32)


def _averaging(lobes: np.ndarray) -> np.ndarray:
    return lobes * AREAS / (lobes @ AREAS)[:, None]


def matte_lobes(normals: np.ndarray) -> np.ndarray:
    return _averaging(np.maximum(normals @ DIRECTIONS.T, 0))


def glossy_lobes(normals: np.ndarray) -> np.ndarray:
    # The floor keeps the power clear of denormal numbers, which are slow.
    return _averaging(np.maximum(reflections(normals) @ DIRECTIONS.T, 0.3) ** _GLOSS)


@cache
def matte_transport(size: int) -> np.ndarray:
    """(N, T): from a map's texels to the pixels of a white matte ball."""
    return matte_lobes(ball_normals(size))


@cache
def glossy_transport(size: int) -> np.ndarray:
    """(N, T): the same for a ball with a Phong highlight."""
    return glossy_lobes(ball_normals(size))


@cache
def key_transport() -> tuple[np.ndarray, np.ndarray]:
    """(K, 3) even directions, and (K, T) weights of the light that reaches a face from each."""
    count = 300
    heights = 1 - (2 * np.arange(count) + 1) / count
    around, rings = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - heights**2)
    axes = np.stack([rings * np.cos(around), heights, rings * np.sin(around)], 1).astype(np.float32)
    blur = np.exp(_KEY_BLUR * (axes @ DIRECTIONS.T - 1)) * AREAS
    return axes, blur * np.sqrt((1 + DIRECTIONS[:, 1]) / 2)


def key_votes(brightness: Any) -> Any:
    """(..., K) weights of the key light's directions, from an array or a tensor."""
    return (brightness / brightness.mean(-1)[..., None]) ** _KEY_SHARPNESS


def key_light(radiance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit direction and the linear RGB, of luminance 1, of a map's key light.

    It is a vote and not a maximum, so a small change in the map never flips it.
    """
    axes, transport = key_transport()
    arriving = transport @ radiance.reshape(-1, 3)
    votes = key_votes(arriving @ LUMINANCE)
    direction, colour = votes @ axes, votes @ arriving
    return direction / np.linalg.norm(direction), colour / (colour @ LUMINANCE)


def degrees_between(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second)), first @ second)))
