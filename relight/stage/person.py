"""Assembles and poses one person."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from relight.stage.accessories import glasses_surfaces, hat_surface
from relight.stage.body import Body
from relight.stage.clothes import clothes_surface, in_strapped_top
from relight.stage.features import eye_surfaces, teeth_surface
from relight.stage.geometry import ramp, vector
from relight.stage.growth import Growth
from relight.stage.hair import hair_surfaces
from relight.stage.library import Library
from relight.stage.skin import skin_surface
from relight.stage.surface import Surface
from relight.stage.traits import Traits

MAX_TURN_DEGREES = 60
MAX_CAMERA_SHIFT = 0.3  # Of the camera's distance.
_FACE_CENTRE = vector(0, -3.7, -3)  # Where a face detector centres its box.
_NECK_PIVOT = vector(0, -6, -8)


@dataclass
class Person:
    """In the camera's axes, with the face's centre at the origin."""

    surfaces: list[Surface]
    head_rotation: np.ndarray
    camera_distance: float


def _rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    return (
        Rotation.from_euler("zxy", [roll, pitch, yaw], degrees=True).as_matrix().astype(np.float32)
    )


def _pose(surfaces: list[Surface], rng: np.random.Generator) -> Person:
    turn = rng.uniform(-1, 1) * MAX_TURN_DEGREES if rng.random() < 0.35 else rng.normal(0, 11)
    # A shifted camera that still looks at the face sees the whole person turned.
    shift = np.degrees(np.arctan(rng.triangular(-1, 0, 1, 2) * MAX_CAMERA_SHIFT))
    head = _rotation(turn, shift[1] + rng.normal(0, 5), rng.normal(0, 4))
    torso = _rotation(
        turn * rng.uniform(0.3, 1) + shift[0] + rng.normal(0, 8), shift[1], rng.normal(0, 2)
    )
    origin = head @ (_FACE_CENTRE - _NECK_PIVOT)

    def posed(surface: Surface) -> Surface:
        _, y, z = surface.vertices.T
        with_head = ramp(y + 0.45 * z, -20, -12.5)[:, None]  # The neck twists between the two.

        def turned(vectors: np.ndarray) -> np.ndarray:
            return vectors @ torso.T + with_head * (vectors @ (head - torso).T)

        vertices = turned(surface.vertices - _NECK_PIVOT) - origin
        return replace(surface, vertices=vertices, normals=turned(surface.normals))

    distance = float(np.exp(rng.uniform(np.log(35), np.log(300))))
    return Person([posed(surface) for surface in surfaces], head, distance)


def build_person(traits: Traits, library: Library, rng: np.random.Generator) -> Person:
    body, growth = Body.draw(traits, library, rng), Growth.draw(traits, rng)
    if traits.bare_shoulders:
        bust = [in_strapped_top(skin_surface(traits, body, growth, np.empty(0), rng), rng)]
    else:
        clothes, hidden = clothes_surface(body, rng)
        bust = [clothes, skin_surface(traits, body, growth, hidden, rng)]
    surfaces = [
        *bust,
        teeth_surface(body, rng),
        *eye_surfaces(body, rng),
        *hair_surfaces(traits, body, growth, rng),
    ]
    if traits.glasses:
        surfaces += glasses_surfaces(body, rng)
    if traits.hat:
        surfaces.append(hat_surface(body, rng))
    return _pose(surfaces, rng)
