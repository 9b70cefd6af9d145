"""Sharpens a rough mask against the photo, so that light stops where the person does."""

from typing import NamedTuple

import cv2
import numpy as np

from relight.pipeline.rasters import Filler, luma, ramp, resized, shrunk, tripled

_COLOUR_CELL = 4  # In canvas pixels.
_ALIKE = 0.02  # Below this squared distance between two colours, the rough mask decides.
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SUM = np.ones((1, 3), np.float32)


class Matte(NamedTuple):
    alpha: np.ndarray
    """How much of each pixel the subject covers."""

    share: np.ndarray
    """How much of each pixel's brightness comes from the subject.

    A gain weighted by alpha would also scale the bright wall between dark hairs: a halo.
    """


def refine(image: np.ndarray, rough: np.ndarray) -> Matte:
    """Near the edge, each pixel is read as a mix of the nearest subject and background colours."""
    cells, coverage = shrunk(image, _COLOUR_CELL), shrunk(rough, _COLOUR_CELL)
    inside = cv2.erode(ramp(coverage, 0.8, 0.95), _NEIGHBOURS)
    outside = cv2.erode(ramp(coverage, 0.3, 0.1), _NEIGHBOURS)
    front, back = Filler(inside)(cells), Filler(outside)(cells)

    contrast = front - back
    scale = 1 / (cv2.transform(contrast * contrast, _SUM) + _ALIKE)
    slope = contrast * tripled(scale)
    by_colour = cv2.transform(resized(slope, image) * image, _SUM)
    by_colour -= resized(cv2.transform(slope * back, _SUM), image)
    by_colour += resized(_ALIKE * scale, image) * ramp(rough, 0.2, 0.8)

    least = np.maximum(resized(inside, image), ramp(rough, 0.6, 1.0))
    most = np.minimum(1 - resized(outside, image), ramp(rough, 0.1, 0.4))
    alpha = np.maximum(np.minimum(ramp(by_colour, 0.05, 0.9), most), least)
    alpha = cv2.GaussianBlur(alpha, (3, 3), 0.6)

    backlight = resized((luma(back) + 0.02) / (luma(front) + 0.02), image)
    return Matte(alpha, alpha / (alpha + (1 - alpha) * np.maximum(backlight, 1)))
