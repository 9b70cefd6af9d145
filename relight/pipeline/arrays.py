"""Checks the arrays that callers pass in."""

import cv2
import numpy as np

from relight.errors import ImageError

MAX_PIXELS = 200_000_000
MAX_SIDE = 32_000  # OpenCV's warps index with 16 bits.


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side"
        )


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return type(value).__name__


def checked_image(image: object) -> np.ndarray:
    if not (
        isinstance(image, np.ndarray)
        and image.dtype in (np.uint8, np.uint16)
        and image.shape[2:] == (3,)
        and image.size
    ):
        raise ImageError(
            "the image must be an RGB array, uint8 or uint16 of shape (height, width, 3), "
            f"not {_describe(image)}"
        )
    check_size(image.shape[1], image.shape[0])
    return np.ascontiguousarray(image)


def checked_mask(mask: object, image: np.ndarray) -> np.ndarray:
    """As uint8, from uint8, bool, or floats in [0, 1]."""
    if not isinstance(mask, np.ndarray) or mask.shape != image.shape[:2]:
        raise ImageError(f"the mask must have shape {image.shape[:2]}, not {_describe(mask)}")
    if mask.dtype == np.uint8:
        return mask.copy()
    if mask.dtype.kind not in "bf" or not 0 <= mask.min() <= mask.max() <= 1:
        raise ImageError(
            f"the mask must be uint8, bool or floats from 0 to 1, not {_describe(mask)}"
        )
    return np.rint(mask * np.float32(255)).astype(np.uint8, order="C")


def eight_bit(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)
