"""The fixed lights and the inputs on which every bundle is judged."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from calibration.faces import Face, subject_of
from calibration.samples import Exposure, expose, image_tensor, light_tensor
from relight.skin import SkinTone
from runtimes.runner import Tensors

LIGHTS = {
    "key": (0.60, 0.72, 0.34, 1.0),
    "left": (-0.94, 0.34, 0.0, 1.0),
    "near and below": (0.0, 0.57, -0.40, 0.5),
    "rim": (0.81, -0.47, 0.34, 1.5),
}
DARK_RAMP = "dark ramp"
COLOUR_CHART = "colour chart"
_PORTRAIT_CASES = 32


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    rgba: NDArray[np.uint8]
    light: str | None
    """None for an estimator, which takes no light."""
    skin_tone: SkinTone | None = None
    """None for a probe: an input that is no portrait."""

    @property
    def inputs(self) -> Tensors:
        light = {"light": light_tensor(LIGHTS[self.light])} if self.light else {}
        return {"image": image_tensor(self.rgba[..., :3]), **light}

    @property
    def subject(self) -> NDArray[np.bool_]:
        return subject_of(self.rgba)

    def __str__(self) -> str:
        return f"{self.name}, {self.light} light" if self.light else self.name


def portrait_cases(faces: list[Face], size: int) -> list[Case]:
    """A few faces each meet every light. Many faces take the lights in turn."""
    names = list(LIGHTS)
    each = min(math.ceil(_PORTRAIT_CASES / len(faces)), len(names))
    return [
        Case(face.name, face.resized(size), names[(index + turn) % len(names)], face.skin_tone)
        for index, face in enumerate(faces)
        for turn in range(each)
    ]


def exposure_cases(faces: list[Face], size: int) -> list[Case]:
    """For an estimator: each face at every exposure."""
    cases = []
    for face in faces:
        for exposure in get_args(Exposure):
            rgba = face.resized(size)
            rgba[..., :3] = expose(rgba[..., :3], exposure)
            cases.append(Case(f"{face.name}, {exposure} exposure", rgba, None, face.skin_tone))
    return cases


def probe_cases(size: int, light: str | None = "key") -> list[Case]:
    # Every mix of 32, 128 and 255 but the greys: no swap of channels or axes leaves it the same.
    levels = np.array([32, 128, 255])[np.indices((3, 3, 3)).reshape(3, -1).T]
    swatches = levels[np.ptp(levels, axis=1) > 0].reshape(4, 6, 3)
    along = np.arange(size)
    pictures = {
        "black": 0,
        "white": 255,
        "flat grey": 128,
        "saturated red": (255, 0, 0),
        DARK_RAMP: (along * 32 // size)[:, None],
        COLOUR_CHART: swatches[along * 4 // size][:, along * 6 // size],
    }
    cases = []
    for name, picture in pictures.items():
        rgba = np.full((size, size, 4), 255, np.uint8)
        rgba[..., :3] = picture
        cases.append(Case(name, rgba, light))
    return cases
