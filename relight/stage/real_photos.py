"""A folder of unlabelled portraits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from relight.files.formats import files_under
from relight.files.photo import read_photo
from relight.pipeline.faces import Face
from relight.pipeline.geometry import Grid, Pyramid, Window
from relight.pipeline.models import MediaPipeModel

_FACE_MESH = MediaPipeModel("face_landmark")
_MESH_INPUT = 192
_MESH_WINDOW = 1.5  # In face boxes.


def read_photos(folder: Path) -> Iterator[tuple[Path, np.ndarray]]:
    """In name order, as upright 8-bit sRGB."""
    for path in files_under(folder):
        yield path, read_photo(path).srgb


def face_landmarks(photo: Pyramid, face: Face, window: Window, size: int) -> np.ndarray:
    """(468, 2) points of MediaPipe's face mesh, in the pixels of `window` sampled at `size`."""
    seen = face.around(_MESH_WINDOW)
    points = _FACE_MESH.run(photo.sample(Grid(seen, _MESH_INPUT, _MESH_INPUT)))[0].reshape(-1, 3)
    in_photo = points[:, :2] * seen.width / _MESH_INPUT + seen[:2]
    return (in_photo - window[:2]) * size / window.width
