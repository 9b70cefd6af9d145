"""Unlabelled photos, framed like the light stage's renders."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import torch

from relight.contract import CROP_PER_FACE
from relight.errors import DatasetError, NoFaceError
from relight.pipeline.faces import Face
from relight.pipeline.subject import Subject, SubjectFinder
from relight.stage.real_photos import face_landmarks, read_photos
from relight.stage.rig import FACE_BOX, FIELD_OF_VIEW

_INNER_LIPS = [78, 80, 82, 13, 312, 310, 308, 318, 317, 14, 87, 88]


def as_rendered(face: Face) -> Face:
    """The face whose crop is as wide as a render."""
    return face._replace(side=face.side * FIELD_OF_VIEW / (CROP_PER_FACE * FACE_BOX))


def _portrait(subject: Subject, size: int) -> np.ndarray:
    face = subject.faces[0]
    wider = as_rendered(face)
    lips = face_landmarks(subject.photo, face, wider.crop, size)[_INNER_LIPS]
    mouth = np.zeros((size, size), np.float32)
    cv2.fillPoly(mouth, [lips.astype(np.int32)], 1.0)
    mouth = np.minimum(2 * cv2.GaussianBlur(mouth, (0, 0), size / 300), 1)
    return (np.dstack([*subject.crop(wider, size), mouth]) * 255).round().astype(np.uint8)


def read_portraits(folder: Path, size: int) -> torch.Tensor:
    """(N, 5, size, size) uint8: each photo's largest face as masked RGB, mask and open mouth."""
    finder, portraits = SubjectFinder(), []
    for _, photo in read_photos(folder):
        with suppress(NoFaceError):
            portraits.append(_portrait(finder.find(photo, size), size))
    if not portraits:
        raise DatasetError(f"{folder} holds no photo with a face")
    return torch.from_numpy(np.stack(portraits)).permute(0, 3, 1, 2)
