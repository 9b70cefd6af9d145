"""Shades a traced person under one light: soft shadows, GGX highlights, skin scatter, a bounce."""

import cv2
import numpy as np

from relight.contract import RIG_RADIUS_METRES
from relight.stage.bounce import Bounce
from relight.stage.geometry import unit, vector
from relight.stage.person import Person
from relight.stage.rig import FIELD_OF_VIEW
from relight.stage.visibility import trace_camera

_SCATTER_RADIUS = 0.12  # Centimetres.
_SCATTERED_SHARE = vector(0.45, 0.1, 0.05)  # Red light travels furthest under skin.
_TILE = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
_TILE_FILTER = vector(1, 2, 2, 2, 1) / 8  # Weighs each place in the tile alike, and is centred.
_FIBRE_WRAP = 0.35


def _disc(axis: np.ndarray) -> np.ndarray:
    """(16, 3) points that cover a unit disc facing along `axis`."""
    first = unit(np.cross(axis, vector(0.01, 1, 0.02)))
    order = np.arange(_TILE.size, dtype=np.float32)[:, None]
    around = np.cos(2.4 * order) * first + np.sin(2.4 * order) * np.cross(axis, first)
    return np.sqrt((order + 0.5) / _TILE.size) * around


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("in,in->n", first, second)


class Renderer:
    """Vectors are held as (3, N), which NumPy runs several times faster than (N, 3)."""

    def __init__(self, person: Person, size: int, rng: np.random.Generator) -> None:
        self.size = size
        self.points = points = trace_camera(person, min(2 * size, max(512, size * 5 // 4)))
        self.bounce = Bounce(points, rng)
        self.positions, self.normals, self.to_camera = (
            np.ascontiguousarray(rows.T)
            for rows in (points.positions, points.normals, points.to_camera)
        )
        rows, columns = np.divmod(points.samples, points.grid)
        self.disc_point = _TILE[rows % 4, columns % 4]
        self.facing_camera = np.clip(_dot(self.normals, self.to_camera), 0.05, 1)
        self.wrap = points.fibrous * np.float32(_FIBRE_WRAP)
        self.albedo = points.picture(points.albedo)
        self.skin = points.picture(points.scatters)
        self.skin_nearby = self._spread(self.skin) + 1e-6
        self.scattering_albedo = self.albedo * self.skin[..., None] * _SCATTERED_SHARE
        self.direct_albedo = self.albedo - self.scattering_albedo

    def alpha(self) -> np.ndarray:
        return self._shrink(self.points.picture(np.ones(len(self.points.samples))))

    def render(self, light: np.ndarray, radius: float) -> np.ndarray:
        """Linear RGB under a light at the paper's (x, y, z) that gives the face unit irradiance."""
        centre = light[[0, 2, 1]] * np.float32(100 * RIG_RADIUS_METRES)
        distance = np.linalg.norm(centre)
        to_light = centre[:, None] - self.positions
        squared = _dot(to_light, to_light)
        to_light /= np.sqrt(squared)
        cosine = _dot(self.normals, to_light)
        disc = centre + _disc(unit(centre)) * (radius * distance)
        lit = self._irradiance(disc, cosine, radius)
        lit *= distance**2 / squared

        irradiance = self.points.picture(lit)
        scattered = self._spread(irradiance * self.skin) / self.skin_nearby
        diffuse = self.direct_albedo * cv2.merge([irradiance] * 3)
        diffuse += self.scattering_albedo * cv2.merge([scattered] * 3)
        highlights = self.points.picture(lit * self._specular(to_light, cosine, radius))
        bounced = self.albedo * self.bounce.incoming(disc)
        return self._shrink(diffuse + bounced + cv2.merge([highlights] * 3))

    def _irradiance(self, disc: np.ndarray, cosine: np.ndarray, radius: float) -> np.ndarray:
        """Each point casts one ray at the disc, and shares the answer with its tile."""
        points = self.points
        rays = disc.T.take(self.disc_point, 1) - self.positions
        rays /= np.sqrt(_dot(rays, rays))
        sampled = np.maximum(_dot(self.normals, rays) + self.wrap, 0)
        cast = np.flatnonzero(sampled > 0)
        origins, directions = points.ray_origins.take(cast, 0), rays.T.take(cast, 0)
        sampled[cast[points.scene.run(origins, directions, query="OCCLUDED") >= 0]] = 0
        # Only the ratio to a smooth guess is filtered, which keeps pores and wrinkles sharp.
        wrapped = cosine + self.wrap
        guess = (wrapped + np.sqrt(wrapped**2 + 0.4 * radius**2)) / 2
        arrived, guessed = (
            cv2.sepFilter2D(points.picture(values), -1, _TILE_FILTER, _TILE_FILTER)
            for values in (sampled, guess)
        )
        return guess * points.values(arrived / (guessed + 1e-6)) / (1 + self.wrap)

    def _specular(self, to_light: np.ndarray, cosine: np.ndarray, radius: float) -> np.ndarray:
        halfway = to_light + self.to_camera
        halfway /= np.sqrt(_dot(halfway, halfway)) + 1e-6
        width = self.points.roughness**4 + radius**2 / 8  # A broad light blurs its highlight.
        distribution = width / (_dot(self.normals, halfway) ** 2 * (width - 1) + 1) ** 2
        grazing = 1 - _dot(halfway, to_light)
        head_on = self.points.reflectance
        fresnel = head_on + (np.minimum(25 * head_on, 1) - head_on) * (grazing**2) ** 2 * grazing
        seen, lit = (
            c + np.sqrt(width + (1 - width) * c * c)
            for c in (self.facing_camera, np.maximum(cosine, 0))
        )
        return distribution * fresnel / (seen * lit)

    def _spread(self, picture: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(picture, (0, 0), _SCATTER_RADIUS * len(picture) / FIELD_OF_VIEW)

    def _shrink(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, (self.size,) * 2, interpolation=cv2.INTER_AREA)
