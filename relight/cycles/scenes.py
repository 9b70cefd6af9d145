"""Subjects as the arrays that `blender_script.py` reads."""

from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.ndimage import distance_transform_edt

from relight.errors import DatasetError
from relight.stage.geometry import dot, vector
from relight.stage.person import Person
from relight.stage.surface import Surface
from relight.stage.textures import to_linear
from relight.stage.visibility import trace_camera

Scene = dict[str, np.ndarray | float | str]

_REFLECTANCE_AT_LEVEL_ONE = 0.08  # Of Blender's specular input.
_SCAN_FILES = ("LeePerrySmith.glb", "Map-COL.jpg", "Infinite-Level_02_Tangent_SmoothUV.jpg")
_SCAN_FACE_CENTRE = vector(-0.1, 1.0, 1.0)
_SCAN_METRES_PER_UNIT = 0.05
_SCAN_GLOSS = (0.5, 0.35, 0)


def _facing(surface: Surface, camera: np.ndarray) -> np.ndarray:
    """Cycles turns the normal map over on a back face, so open sheets must face the camera."""
    triangles = surface.triangles
    first, second, third = surface.vertices[triangles.T]
    away = dot(np.cross(second - first, third - first), camera - first) < 0
    return np.where((away & (not surface.scatters))[:, None], triangles[:, ::-1], triangles)


def person_scene(person: Person, size: int) -> Scene:
    """Their paint is procedural, so it is projected from the camera as textures."""
    points = trace_camera(person, 2 * size)
    empty = points.picture(np.ones(len(points.samples))) == 0
    nearest = tuple(distance_transform_edt(empty, return_distances=False, return_indices=True))
    gloss = [points.roughness, points.reflectance / _REFLECTANCE_AT_LEVEL_ONE, 0 * points.roughness]

    surfaces = person.surfaces
    vertices = np.concatenate([surface.vertices for surface in surfaces])
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)])
    camera = vector(0, 0, person.camera_distance)
    triangles = [_facing(s, camera) + start for s, start in zip(surfaces, starts, strict=False)]
    return {
        "vertices": vertices / 100,
        "normals": np.concatenate([surface.normals for surface in surfaces]),
        "triangles": np.concatenate(triangles),
        "scatters": np.repeat([s.scatters for s in surfaces], list(map(len, triangles))),
        "uv": points.project(vertices) * vector(1, -1) + vector(0, 1),
        "albedo": points.picture(points.albedo)[nearest],
        "gloss": points.picture(np.stack(gloss, 1))[nearest],
        "normal_map": points.picture(points.normals / 2 + 0.5)[nearest],
        "normal_space": "WORLD",
        "camera_distance": person.camera_distance / 100,
    }


def scan_scene(folder: Path) -> Scene:
    """Lee Perry-Smith's head scan, as three.js distributes it."""
    if missing := [name for name in _SCAN_FILES if not (folder / name).is_file()]:
        raise DatasetError(f"{folder} lacks {', '.join(missing)}")
    model, *textures = (folder / name for name in _SCAN_FILES)
    (mesh,) = trimesh.load_scene(model, process=False).geometry.values()
    colour, normal_map = (np.asarray(Image.open(path).convert("RGB")) for path in textures)
    return {
        "vertices": (mesh.vertices - _SCAN_FACE_CENTRE) * _SCAN_METRES_PER_UNIT,
        "normals": mesh.vertex_normals,
        "triangles": mesh.faces,
        "scatters": np.ones(len(mesh.faces), bool),
        "uv": mesh.visual.uv * vector(1, -1) + vector(0, 1),
        "albedo": to_linear(colour),
        "gloss": np.full((2, 2, 3), _SCAN_GLOSS),
        "normal_map": normal_map / 255,
        "normal_space": "TANGENT",
        "camera_distance": 1.2,
    }
