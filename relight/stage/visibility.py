"""Traces the camera's rays once, and keeps what every light will need about each visible point."""

from dataclasses import dataclass

import numpy as np
from embreex import mesh_construction, rtcore_scene

from relight.stage.geometry import along_surface, dot, unit, vector
from relight.stage.person import Person
from relight.stage.rig import FIELD_OF_VIEW


@dataclass
class VisiblePoints:
    """One row for each sample of the camera's grid that hits the person."""

    scene: rtcore_scene.EmbreeScene
    grid: int
    camera_distance: float
    samples: np.ndarray  # Indices into the flattened grid.
    owners: np.ndarray  # Indices into the person's surfaces.
    positions: np.ndarray
    to_camera: np.ndarray
    ray_origins: np.ndarray
    normals: np.ndarray
    albedo: np.ndarray
    roughness: np.ndarray
    reflectance: np.ndarray
    scatters: np.ndarray
    fibrous: np.ndarray

    def picture(self, values: np.ndarray) -> np.ndarray:
        flat = np.zeros((self.grid**2, *values.shape[1:]), np.float32)
        flat[self.samples] = values
        return flat.reshape(self.grid, self.grid, *values.shape[1:])

    def values(self, picture: np.ndarray) -> np.ndarray:
        return picture.reshape(self.grid**2, *picture.shape[2:]).take(self.samples, 0)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) columns and rows, from 0 to 1 across the picture."""
        scale = self.camera_distance / np.maximum(self.camera_distance - points[:, 2:], 1)
        return points[:, :2] * scale * vector(1, -1) / FIELD_OF_VIEW + 0.5


def trace_camera(person: Person, grid: int) -> VisiblePoints:
    scene = rtcore_scene.EmbreeScene()
    triangles = [surface.triangles for surface in person.surfaces]
    for surface, indices in zip(person.surfaces, triangles, strict=True):
        vertices = np.ascontiguousarray(surface.vertices, np.float32)
        mesh_construction.TriangleMesh(scene, vertices, np.ascontiguousarray(indices, np.int32))

    steps = ((np.arange(grid, dtype=np.float32) + 0.5) / grid - 0.5) * FIELD_OF_VIEW
    x, y = np.meshgrid(steps, -steps)
    camera = vector(0, 0, person.camera_distance)
    rays = unit(np.stack([x.ravel(), y.ravel(), np.zeros(grid**2, np.float32)], 1) - camera)
    hits = scene.run(np.tile(camera, (grid**2, 1)), rays, output=1)
    samples = np.flatnonzero(hits["primID"] >= 0)
    owner, triangle, u, v, depth = (
        hits[key][samples] for key in ("geomID", "primID", "u", "v", "tfar")
    )
    weights = np.stack([1 - u - v, u, v], 1)
    to_camera, flat_normals = -rays[samples], unit(hits["Ng"][samples])

    normals, bumps, albedo = np.zeros((3, len(samples), 3), np.float32)
    roughness, reflectance = np.zeros((2, len(samples)), np.float32)
    for index in np.unique(owner):
        surface, on_it = person.surfaces[index], np.flatnonzero(owner == index)
        corners, weight = triangles[index][triangle[on_it]], weights[on_it]
        normals[on_it] = unit(np.einsum("nc,ncd->nd", weight, surface.normals[corners]))
        paint = surface.paint(np.einsum("nc,ncd->nd", weight, surface.attributes[corners]))
        albedo[on_it], roughness[on_it] = paint.albedo, paint.roughness
        reflectance[on_it] = paint.reflectance
        if paint.bump is not None:
            bumps[on_it] = paint.bump @ person.head_rotation.T

    normals[dot(normals, to_camera) < -0.15] *= -1  # The inside of a collar, a brim or a lock.
    flat_normals[dot(flat_normals, to_camera) < 0] *= -1
    scatters, fibrous = np.array([(s.scatters, s.fibrous) for s in person.surfaces])[owner].T
    positions = camera - to_camera * depth[:, None]
    clearance = np.where(fibrous, np.float32(0.2), np.float32(0.015))[:, None]
    return VisiblePoints(
        scene=scene,
        grid=grid,
        camera_distance=person.camera_distance,
        samples=samples,
        owners=owner,
        positions=positions,
        to_camera=to_camera,
        ray_origins=positions + normals * clearance + flat_normals * 0.01,
        normals=unit(normals + along_surface(bumps, normals)),
        albedo=albedo,
        roughness=roughness,
        reflectance=reflectance,
        scatters=scatters,
        fibrous=fibrous,
    )
