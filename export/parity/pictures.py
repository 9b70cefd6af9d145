"""Small pictures of one case, ready to be embedded in a page."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np

from export.parity.cases import Case
from runtimes.runner import Array

_SIDE = 256


@dataclass(frozen=True)
class Pictures:
    case: str
    largest_difference: float
    """In 8-bit levels: the top of the difference map's scale."""
    jpegs: dict[str, str]
    """Base64, by caption."""


def compare_pictures(case: Case, actual: Array, expected: Array, judged: np.ndarray) -> Pictures:
    difference = np.abs(actual - expected).max(2) * judged
    largest = float(difference.max())
    heat = cv2.applyColorMap(_eight_bit(difference / (largest or 1)), cv2.COLORMAP_INFERNO)
    pictures = {
        "Input": case.rgba[..., :3],
        "PyTorch": _eight_bit(expected),
        "Bundle": _eight_bit(actual),
        "Difference": heat[..., ::-1],
    }
    return Pictures(str(case), 255 * largest, {name: _jpeg(it) for name, it in pictures.items()})


def _eight_bit(values: Array) -> np.ndarray:
    return np.rint(values * 255).astype(np.uint8)


def _jpeg(rgb: np.ndarray) -> str:
    bgr = cv2.resize(rgb[..., ::-1], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".jpg", bgr)[1].tobytes()).decode()
