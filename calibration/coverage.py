"""What a calibration set covers, and what it lacks."""

import math
from collections import Counter
from typing import get_args

from calibration.samples import Exposure, Sample
from calibration.sets import CalibrationSet
from relight.skin import SKIN_TONES

_DIRECTIONS = ("front", "left", "right", "above", "below", "rim")
_INTENSITIES = ("weak", "medium", "strong")


def coverage(calibration: CalibrationSet) -> dict[str, dict[str, int]]:
    """How many samples fall in each class of each aspect."""
    tones = [face.skin_tone for face in calibration.faces]
    samples = calibration.samples
    aspects = {
        "skin tone": (SKIN_TONES, Counter[str](tones[sample.face] for sample in samples)),
        "exposure": (get_args(Exposure), Counter[str](sample.exposure for sample in samples)),
        "light direction": (_DIRECTIONS, Counter(map(_direction, samples))),
        "light intensity": (_INTENSITIES, Counter(map(_intensity, samples))),
    }
    return {
        aspect: {name: counts[name] for name in names}
        for aspect, (names, counts) in aspects.items()
    }


def _direction(sample: Sample) -> str:
    x, y, z, _ = sample.light
    if y < 0:
        return "rim"
    if y > math.hypot(x, z):
        return "front"
    if abs(x) > abs(z):
        return "right" if x > 0 else "left"
    return "above" if z > 0 else "below"


def _intensity(sample: Sample) -> str:
    *position, intensity = sample.light
    at_face = intensity / math.hypot(*position) ** 2
    return "weak" if at_face < 0.7 else "medium" if at_face < 1.2 else "strong"
