"""The arithmetic of light on gain and offset maps: adding lights, and rolling off highlights."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from relight.contract import GAMMA
from relight.light import Triple
from relight.pipeline.rasters import brightest, tripled

KNEE = 0.7
"""Relit values above this are compressed."""

BLEACH = 0.9
"""How far a highlight moves toward white, for each part of its brightness that it loses."""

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


def roll_off(peak: np.ndarray, white: np.ndarray) -> np.ndarray:
    """A scale for values whose brightest channel is `peak`, which takes `white` to 1.

    The curve is Reinhard's with a white point, above the knee, and the identity if `white` is 1.
    """
    peak = np.maximum(peak, KNEE)
    excess = peak - KNEE
    squeeze = excess * (1 / (1 - KNEE) - 1 / (np.maximum(white, 1) - KNEE))
    return 1 - excess * squeeze / ((1 + squeeze) * peak)


def finish(pixels: np.ndarray, maps: Maps, weight: np.ndarray) -> Maps:
    """The maps with highlights rolled off, fading to the identity as `weight` falls to 0.

    All channels are scaled alike, so hue stays. That alone would flatten a bright cheek into one
    colour, so what is compressed also pales, as it does on film.
    """
    peak = brightest(maps.applied_to(pixels))
    scale = roll_off(peak, brightest(maps.gain + maps.offset))
    pale = (1 - scale) * BLEACH
    scale *= weight
    coloured = tripled(scale * (1 - pale))
    gain, offset = tripled(1 - weight), tripled(scale * pale * peak)
    cv2.accumulateProduct(maps.gain, coloured, gain)
    cv2.accumulateProduct(maps.offset, coloured, offset)
    return Maps(gain, offset)
