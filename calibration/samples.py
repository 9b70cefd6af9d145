"""The lights and exposures under which a set's faces are shown to the network."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from relight.contract import TRAINED_DISTANCE, TRAINED_OFF_AXIS_DEGREES
from runtimes.manifest import Record
from runtimes.runner import Array

Exposure = Literal["normal", "dim", "harsh"]

_MIN_SAMPLES = 32
_EXPOSURES: tuple[Exposure, ...] = ("normal", "dim", "normal", "harsh")
_INTENSITY = (0.4, 2.0)
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Sample(Record):
    face: int
    exposure: Exposure
    light: tuple[float, float, float, float]


def spread_samples(faces: int, seed: int) -> list[Sample]:
    """Use each face equally often, with lights spread evenly over the trained directions."""
    count = max(faces, _MIN_SAMPLES)
    random = np.random.default_rng(seed)
    furthest = math.cos(math.radians(TRAINED_OFF_AXIS_DEGREES))
    samples = []
    for index, spot in enumerate(random.permutation(count).tolist()):
        toward = 1 - (1 - furthest) * (spot + 0.5) / count
        aside, turn = math.sqrt(1 - toward**2), spot * _GOLDEN_ANGLE
        distance = random.uniform(*TRAINED_DISTANCE)
        position = distance * np.array([aside * math.cos(turn), toward, aside * math.sin(turn)])
        # Set at the face, so that a near light does not merely burn the picture out.
        intensity = math.exp(random.uniform(*np.log(_INTENSITY))) * distance**2
        x, y, z = position.round(4).tolist()
        round_number, face = divmod(index, faces)
        exposure = _EXPOSURES[(face + round_number) % len(_EXPOSURES)]
        samples.append(Sample(face=face, exposure=exposure, light=(x, y, z, round(intensity, 4))))
    return samples


def expose(rgb: NDArray[np.uint8], exposure: Exposure) -> NDArray[np.uint8]:
    values = np.arange(256) / 255
    curves = {"normal": values, "dim": 0.3 * values, "harsh": 1.9 * values**1.7}
    return np.rint(curves[exposure].clip(0, 1) * 255).astype(np.uint8)[rgb]


def image_tensor(rgb: NDArray[np.uint8]) -> Array:
    return np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], np.float32) / np.float32(255)


def light_tensor(light: Sequence[float]) -> Array:
    return np.array([light], np.float32)
