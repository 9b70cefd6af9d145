"""What the renderer is given: opaque quads, and a function that paints their visible points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from relight.stage.geometry import subdivide, vertex_normals


@dataclass
class Paint:
    albedo: np.ndarray  # (N, 3) or (3,), linear
    roughness: float | np.ndarray
    reflectance: float | np.ndarray  # Specular, at normal incidence.
    bump: np.ndarray | None = None  # (N, 3), added to the normal in the head's axes


Painter = Callable[[np.ndarray], Paint]


@dataclass
class Surface:
    vertices: np.ndarray  # (V, 3)
    normals: np.ndarray  # (V, 3)
    quads: np.ndarray  # (Q, 4)
    attributes: np.ndarray  # (V, K), interpolated and handed to `paint`
    paint: Painter
    scatters: bool = False  # Light spreads under it, as under skin.
    fibrous: bool = False  # Light gets a little way into it, as into hair.

    @property
    def triangles(self) -> np.ndarray:
        return self.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def plain_surface(vertices: np.ndarray, quads: np.ndarray, paint: Painter) -> Surface:
    """Its painter is given positions."""
    vertices = vertices.astype(np.float32)
    return Surface(vertices, vertex_normals(vertices, quads), quads, vertices, paint)


def smooth_surface(
    vertices: np.ndarray, rest: np.ndarray, quads: np.ndarray, uv: np.ndarray, paint: Painter
) -> Surface:
    """Subdivided once. Its painter is given (rest x, y, z, u, v)."""
    used, compact = np.unique(quads, return_inverse=True)
    points, quads, uv = subdivide(np.hstack([vertices, rest])[used], compact.reshape(-1, 4), uv)
    normals = vertex_normals(points[:, :3], quads)
    corners = quads.ravel()  # Texture seams need a vertex for each corner.
    attributes = np.hstack([points[corners, 3:], uv.reshape(-1, 2)])
    separate = np.arange(corners.size).reshape(-1, 4)
    return Surface(points[corners, :3], normals[corners], separate, attributes, paint)
