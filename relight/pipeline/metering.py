"""Fits the default light to a photo, as a photographer would.

Every rule is continuous, so that two copies of a photo never get opposite lights.
"""

from dataclasses import replace

import numpy as np

from relight.contract import GAMMA
from relight.light import DEFAULT_PRESET, PRESETS, Lighting
from relight.pipeline.geometry import Grid
from relight.pipeline.rasters import brightest, luma, percentile
from relight.pipeline.subject import Crop, Subject

_SAMPLES = 96
_BURNT = 0.92
_BACKLIT = (0.04, 0.12)  # The part of the head that is burnt out.
_LIT_FROM_THE_LEFT = (1.04, 1.16)  # Left cheek over right: from even to clearly so.
_WELL_EXPOSED = 0.8
_MOST_LIFT = 1.4
_BRIGHT_FACE = (0.7, 0.95)
_BRIGHT_FACE_INTENSITY = 0.75


def _lift(head: Crop) -> float:
    # Exposure is read from highlights, such as eyes and collars, so dark skin is not taken for dim.
    highlight = percentile(brightest(head.image), 99.8)
    return float(np.clip(_WELL_EXPOSED / max(highlight, 0.01), 1, _MOST_LIFT) ** GAMMA)


def exposure_lift(subject: Subject) -> float:
    """How many times as much light the largest face could do with. At least 1."""
    return _lift(subject.crop(subject.faces[0], _SAMPLES))


def meter(subject: Subject) -> Lighting:
    lighting = PRESETS[DEFAULT_PRESET]
    key, main = lighting.lights[0], subject.faces[0]
    head = subject.crop(main, _SAMPLES)
    face = subject.photo.sample(Grid(main.around(0.6), 16, 16), pad=False)

    # A key against the light that is there would cancel it, and leave the face flat.
    left, right = (half.mean() + 0.01 for half in np.hsplit(luma(face), 2))
    side = np.interp(left / right, _LIT_FROM_THE_LEFT, (1, -1))

    room = np.interp(percentile(brightest(face), 75), _BRIGHT_FACE, (1, _BRIGHT_FACE_INTENSITY))

    # Burnt-out hair turns grey if it is dimmed, so the sun stays and the key becomes a fill.
    above_the_chin = np.s_[: _SAMPLES * 2 // 3]
    burnt = (luma(head.image)[above_the_chin] > _BURNT).sum() / (
        head.mask[above_the_chin].sum() + 1
    )
    ambient = float(np.interp(burnt, _BACKLIT, (lighting.ambient, 1)))
    intensity = key.intensity * _lift(head) * room - (ambient - lighting.ambient)
    return Lighting((replace(key, azimuth=key.azimuth * side, intensity=intensity),), ambient)
