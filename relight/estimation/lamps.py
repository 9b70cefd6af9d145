"""From an environment map to point lights: those that stand for it, and the fill that it lacks."""

from dataclasses import replace
from itertools import product

import numpy as np

from relight.contract import GAMMA, TRAINED_OFF_AXIS_DEGREES
from relight.estimation import sphere
from relight.light import Light

MOST_LIGHTS = 8
_NEGLIGIBLE = 0.01  # Of the light on the face.
_SAME_LAMP = np.cos(np.radians(25))  # Nearer than this, a second light only splits the first.
_BALL = 16
_FACE_FACING = 0.45  # Normals nearer the camera's axis than this cosine stand for a face.
_FILL_RATIO = 0.6  # The shadow side's least brightness, over the lit side's.
_FILL_PLACES = list(product(range(-50, 51, 5), range(0, 21, 5)))


def as_light(direction: np.ndarray, power: np.ndarray) -> Light:
    """`power` is linear RGB."""
    x, y, z = direction.tolist()
    gel = tuple(((power / power.max()) ** (1 / GAMMA)).tolist())
    return replace(Light.from_position(x, y, z, float(power.max())), distance=1, colour=gel)


def _clusters(directions: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted k-means on the sphere, from the brightest texel: centres, and each texel's."""
    centres = directions[[weights.argmax()]]
    while True:
        for _ in range(8):
            members = np.eye(len(centres))[(directions @ centres.T).argmax(1)]
            sums = members.T @ (directions * weights[:, None]) + 1e-9 * centres
            centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        unserved = weights * (_SAME_LAMP - (directions @ centres.T).max(1))
        if len(centres) == MOST_LIGHTS or unserved.max() <= 0:
            return centres, members
        centres = np.vstack([centres, directions[unserved.argmax()]])


def fit(radiance: np.ndarray) -> tuple[Light, ...]:
    """Brightest on the face first. What is further back than the networks can light is left out."""
    reaches = sphere.DIRECTIONS[:, 1] > np.cos(np.radians(TRAINED_OFF_AXIS_DEGREES))
    directions = sphere.DIRECTIONS[reaches]
    energy = (radiance.reshape(-1, 3) * sphere.AREAS[:, None])[reaches] + 1e-9
    centres, members = _clusters(directions, energy @ sphere.LUMINANCE * (1 + directions[:, 1]))
    powers = members.T @ energy
    on_face = powers @ sphere.LUMINANCE * sphere.phase(centres[:, 1])
    kept = [i for i in np.argsort(-on_face) if on_face[i] > _NEGLIGIBLE * on_face.sum()]
    # A sun behind the head would otherwise be scaled up until its rim burnt out.
    scale = 1 / max(on_face[kept].sum(), 0.3 * (powers[kept] @ sphere.LUMINANCE).sum())
    return tuple(as_light(centres[i], powers[i] * scale) for i in kept)


def fill(radiance: np.ndarray, lift: float = 1.0) -> Light:
    """The white light that best raises the shadow side, and makes the face `lift` times as bright.

    An evenly lit face with a `lift` of 1 gets an intensity of about 0.
    """
    normals = sphere.ball_normals(_BALL)
    facing = normals[:, 1] > _FACE_FACING
    shading = sphere.matte_transport(_BALL)[facing] @ radiance.reshape(-1, 3) @ sphere.LUMINANCE
    # Exposure follows the lit side, as it does for a light's intensity.
    shading /= (shading @ shading / shading.sum()) / normals[facing, 1].mean()
    lacking = lift * np.maximum(shading, _FILL_RATIO * np.percentile(shading, 90)) - shading
    lights = [Light(*place) for place in _FILL_PLACES]
    gives = np.maximum(np.array([light.position for light in lights]) @ normals[facing].T, 0)
    intensities = gives @ lacking / (gives * gives).sum(1)
    best = (intensities * (gives @ lacking)).argmax()
    return replace(lights[best], intensity=float(intensities[best]))
