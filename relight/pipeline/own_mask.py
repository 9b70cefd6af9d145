"""A caller's own mask, which is followed at the photo's full size."""

from typing import NamedTuple

import cv2
import numpy as np

from relight.pipeline.rasters import luma, ramp

_OUTLINE = 3.0  # In canvas pixels. A wider fade is the caller's design, not the subject's edge.
_BLACK = 0.002


class OwnMask(NamedTuple):
    alpha: np.ndarray
    """8-bit, and as large as the photo."""

    backlight: np.ndarray
    """On the canvas: the background's brightness over the subject's at the outline, else 1."""

    @classmethod
    def of(cls, alpha: np.ndarray, canvas: np.ndarray, canvas_alpha: np.ndarray) -> "OwnMask":
        brightness = luma(canvas)
        front, near_front = _nearby(brightness, ramp(canvas_alpha, 0.98, 1))
        back, near_back = _nearby(brightness, ramp(canvas_alpha, 0.02, 0))
        on_outline = ramp(np.minimum(near_front, near_back), 0, 0.03)
        return cls(alpha, ((back + _BLACK) / (front + _BLACK)) ** on_outline)


def _nearby(values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the known values around each pixel, and how much is known there."""
    total, cover = (cv2.GaussianBlur(one, (0, 0), _OUTLINE) for one in (values * known, known))
    return total / (cover + 1e-12), cover
