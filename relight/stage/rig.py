"""Where the lights stand. Positions are the paper's (x, y, z), in rig radii: y faces the camera."""

import numpy as np

from relight.contract import TRAINED_DISTANCE, TRAINED_OFF_AXIS_DEGREES

FIELD_OF_VIEW = 42.0  # Centimetres across the picture, at the face.
FACE_BOX = 15.0  # The side of a face detector's box around these people.
POINT_RADIUS = 0.06  # Of the light's distance: the softness of every target's shadows.
PANEL_RADIUS = 0.6
PANELS = 10
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def _spiral(cosines: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Directions at these cosines from the camera's axis, spread evenly around it."""
    around = np.arange(len(cosines)) * _GOLDEN_ANGLE + rng.uniform(0, 2 * np.pi)
    sines = np.sqrt(1 - cosines**2)
    return np.stack([sines * np.cos(around), cosines, sines * np.sin(around)], 1)


def point_lights(count: int, rng: np.random.Generator) -> np.ndarray:
    """The first stands by the camera. The rest thin out toward rim light."""
    strata = (np.arange(count - 1) + rng.random(count - 1)) / (count - 1)
    lowest = np.cos(np.radians(TRAINED_OFF_AXIS_DEGREES))
    cosines = np.interp(strata, [0, 0.6, 0.85, 1], [1, 0.35, -0.1, lowest])
    directions = _spiral(np.r_[rng.uniform(0.997, 1), cosines], rng)
    distances = np.where(rng.random(count) < 0.4, 1, rng.uniform(*TRAINED_DISTANCE, count))
    distances[0] = 1
    return (directions * distances[:, None]).astype(np.float32)


def panel_lights(rng: np.random.Generator) -> np.ndarray:
    """Broad lights that add up to any environment, except for what is straight behind."""
    cosines = 1 - 1.7 * (np.arange(PANELS) + 0.3) / PANELS
    return (2 * _spiral(cosines, rng)).astype(np.float32)
