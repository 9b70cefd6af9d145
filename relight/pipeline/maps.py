"""The arithmetic of light on gain and offset maps: adding lights, and rolling off highlights."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from relight.contract import GAMMA
from relight.light import Triple
from relight.pipeline.rasters import tripled

KNEE = 0.7
"""Relit values above this are compressed."""

_DARKEST = 1e-2


class Maps(NamedTuple):
    """relit = pixels * gain + offset, on gamma-encoded values. Each is (rows, columns, 3)."""

    gain: np.ndarray
    offset: np.ndarray

    def applied_to(self, pixels: np.ndarray) -> np.ndarray:
        return pixels * self.gain + self.offset


def add_lights(pixels: np.ndarray, lights: Sequence[tuple[Maps, Triple]], ambient: float) -> Maps:
    """One pair of maps for a sum of lights, each with its power in linear red, green and blue.

    Light adds in linear values. The maps are that sum's tangent at `pixels`, so they give it
    exactly there, and the composite needs no powers at full size.
    """
    pixels = np.maximum(pixels, _DARKEST)
    gain = ambient * pixels ** (GAMMA - 1)
    offset = np.zeros_like(pixels)
    for maps, power in lights:
        relit = np.maximum(maps.applied_to(pixels), 0)
        weight = cv2.transform(relit ** (GAMMA - 1), np.diag(power))
        gain += weight * maps.gain
        offset += weight * maps.offset
    scale = np.maximum(pixels * gain + offset, 1e-9) ** (1 / GAMMA - 1)
    return Maps(gain * scale, offset * scale)


def _brightest(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return np.maximum(np.maximum(red, green, out=red), blue, out=red)


def roll_off(pixels: np.ndarray, maps: Maps) -> np.ndarray:
    """A scale for the maps, such that what they do to white ends at white and nothing clips.

    The curve is Reinhard's with a white point, above the knee. It is the identity where the
    light brightens nothing, and scales all channels alike, so hue stays.
    """
    peak = np.maximum(_brightest(maps.applied_to(pixels)), KNEE)
    white = np.maximum(_brightest(maps.gain + maps.offset), 1)
    excess = peak - KNEE
    squeeze = excess * (1 / (1 - KNEE) - 1 / (white - KNEE))
    return 1 - excess * squeeze / ((1 + squeeze) * peak)


def finish(pixels: np.ndarray, maps: Maps, weight: np.ndarray) -> Maps:
    """The maps with highlights rolled off, fading to the identity as `weight` falls to 0."""
    scale = tripled(roll_off(pixels, maps) * weight)
    gain = tripled(1 - weight)
    cv2.accumulateProduct(maps.gain, scale, gain)
    return Maps(gain, np.multiply(maps.offset, scale, out=scale))
