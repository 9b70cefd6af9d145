"""The resting face seen from the front: one flat map for wrinkles, brows, make-up and photos."""

import cv2
import numpy as np

from relight.stage.geometry import ramp, vector
from relight.stage.textures import sample

CORNER = vector(-9, 9)  # Its top left, in resting centimetres.
EXTENT = vector(18, -22)
PIXELS_PER_CENTIMETRE = 18
PLAIN_SKIN = 170  # The stored value of a photo's texture where it changes nothing.
SHAPE = (22 * PIXELS_PER_CENTIMETRE, 18 * PIXELS_PER_CENTIMETRE)


def blank() -> np.ndarray:
    return np.zeros(SHAPE, np.float32)


def resting_positions() -> np.ndarray:
    """(H, W, 2): the x and y of each pixel."""
    rows, columns = np.indices(SHAPE, np.float32) + 0.5
    return CORNER + EXTENT * np.stack([columns / SHAPE[1], rows / SHAPE[0]], -1)


def look_up(face_map: np.ndarray, rest: np.ndarray) -> np.ndarray:
    return sample(face_map, (rest[:, :2] - CORNER) / EXTENT)


def blur(face_map: np.ndarray, centimetres: float) -> np.ndarray:
    return cv2.GaussianBlur(face_map, (0, 0), centimetres * PIXELS_PER_CENTIMETRE)


def spot(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """Elliptical distance from a point and its mirror image: 1 on the outline."""
    across, up = np.moveaxis(resting_positions(), -1, 0)
    return np.hypot((abs(across) - x) / half_width, (up - y) / half_height)


def stroke(face_map: np.ndarray, through: np.ndarray, strength: float, width: float = 0) -> None:
    """Draw the parabola through three (x, y) points, fading toward both ends."""
    t = np.linspace(-1, 1, 11)[:, None]
    start, middle, end = through
    points = middle + t * (end - start) / 2 + t * t * ((start + end) / 2 - middle)
    pixels = ((points - CORNER) / EXTENT * SHAPE[::-1]).round().astype(int).tolist()
    thickness = max(1, round(width * PIXELS_PER_CENTIMETRE))
    for first, second, fade in zip(pixels, pixels[1:], np.hanning(14)[2:], strict=False):
        cv2.line(face_map, first, second, float(strength * fade**0.6), thickness)


def skin_area() -> np.ndarray:
    """Where a photo's texture can be trusted: the face, less the eyes, nostrils and lips."""
    face = ramp(spot(0, -2.4, 6.7, 8.6), 1.0, 0.8)
    eyes = ramp(spot(3.1, 0, 1.5, 0.5), 0.9, 1.3)
    nostrils = ramp(spot(0, -4.3, 1.7, 0.7), 0.8, 1.4)
    lips = ramp(spot(0, -6.9, 2.6, 1.0), 0.9, 1.3)
    return face * eyes * nostrils * lips
