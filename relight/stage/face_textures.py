"""Unwraps real portraits onto the face map, so that synthetic heads wear real skin."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from relight.contract import GAMMA
from relight.errors import DatasetError
from relight.pipeline.faces import FaceFinder
from relight.pipeline.geometry import Grid, Pyramid
from relight.stage import face_map
from relight.stage.geometry import length, ramp
from relight.stage.library import Library
from relight.stage.real_photos import face_landmarks, read_photos
from relight.stage.textures import to_linear

_CROP = 448
_MAX_ASYMMETRY = 0.22  # A turned head hides one cheek.

# Points of MediaPipe's face mesh, and their (x, y) on the resting head.
_MIDLINE = {10: 5.6, 9: 2.0, 168: 0.4, 4: -3.2, 2: -4.7, 0: -6.05, 17: -7.8, 152: -11.2}
_PAIRED = {  # On the image's left and right.
    (33, 263): (4.45, 0.0),
    (133, 362): (1.7, -0.1),
    (159, 386): (3.1, 0.45),
    (145, 374): (3.1, -0.45),
    (105, 334): (3.8, 2.0),
    (129, 358): (1.85, -3.8),
    (61, 291): (2.5, -6.75),
    (54, 284): (6.1, 3.9),
    (234, 454): (7.2, -1.6),
    (172, 397): (5.3, -7.6),
    (149, 378): (3.0, -10.2),
}


def _anchors() -> dict[int, tuple[float, float]]:
    anchors = {index: (0.0, y) for index, y in _MIDLINE.items()}
    for (left, right), (x, y) in _PAIRED.items():
        anchors |= {left: (-x, y), right: (x, y)}
    return anchors


def _landmarked_faces(folder: Path) -> Iterator[tuple[Path, np.ndarray, np.ndarray]]:
    """Each photo's largest face as a uint8 crop, and its landmarks in that crop's pixels."""
    finder = FaceFinder()
    for path, pixels in read_photos(folder):
        photo = Pyramid(pixels)
        for face in finder.find(photo)[:1]:
            window = face.around(1.5)
            crop = (photo.sample(Grid(window, _CROP, _CROP)) * 255).round().astype(np.uint8)
            yield path, crop, face_landmarks(photo, face, window, _CROP)


def _detail(crop: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The face map of a photo, divided by its own broad light and colour: 1 is plain skin."""
    anchors = _anchors()
    to_photo = RBFInterpolator(list(anchors.values()), landmarks[list(anchors)])
    coarse = cv2.resize(face_map.resting_positions(), None, fx=1 / 6, fy=1 / 6)
    source = to_photo(coarse.reshape(-1, 2)).reshape(coarse.shape).astype(np.float32)
    source = cv2.resize(source, face_map.SHAPE[::-1])
    unwrapped = cv2.remap(crop, source[..., 0], source[..., 1], cv2.INTER_CUBIC)
    logs = np.log(to_linear(unwrapped) + 0.004)
    skin = (face_map.skin_area() * ramp(face_map.spot(3.2, 1, 2.4, 1.6), 0.8, 1.1))[
        ..., None
    ] + 1e-4
    broad = face_map.blur(logs * skin, 0.8) / face_map.blur(skin, 0.8)[..., None]
    detail = logs - broad
    # What is brighter than the skin around it is mostly the photo's own highlights.
    shine = np.maximum(detail.mean(2, keepdims=True), 0)
    return np.exp(np.minimum(detail - 0.5 * shine, 0.4))


def add_face_textures(library: Library, folder: Path) -> None:
    for path, crop, landmarks in _landmarked_faces(folder):
        left, right = length(landmarks[[234, 454]] - landmarks[168])
        if abs(left - right) / (left + right) > _MAX_ASYMMETRY:
            continue
        grins = length(landmarks[13] - landmarks[14]) > 0.04 * (left + right)
        encoded = face_map.PLAIN_SKIN * _detail(crop, landmarks) ** (1 / GAMMA)
        mood = "smiling" if grins else "calm"
        library.add_picture(f"faces/{mood}/{path.stem}", encoded.round().astype(np.uint8), 88)
    if not library.names("faces"):
        raise DatasetError(f"{folder} holds no portrait that faces the camera")
