"""Masked crops, as the network sees them, and how they are taken from photos."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from relight.files.formats import files_under
from relight.skin import SkinTone
from runtimes.bundle import sha256
from runtimes.errors import UserError

_LIGHT_ABOVE_DEGREES, _DARK_BELOW_DEGREES = 41, -10


class CalibrationError(UserError):
    pass


@dataclass(frozen=True)
class Face:
    name: str
    source_sha256: str
    """Of the photo, to keep parity images apart from calibration images."""
    rgba: NDArray[np.uint8]
    """The masked crop, with its mask as alpha."""

    def resized(self, size: int) -> NDArray[np.uint8]:
        method = cv2.INTER_AREA if size < len(self.rgba) else cv2.INTER_LINEAR
        return np.asarray(cv2.resize(self.rgba, (size, size), interpolation=method), np.uint8)

    @property
    def skin_tone(self) -> SkinTone:
        """By the individual typology angle of the cheeks, as photographed."""
        cheeks = self.resized(64)[30:36, 24:40, :3].astype(np.float32) / 255
        lightness, _, yellow = np.median(cv2.cvtColor(cheeks, cv2.COLOR_RGB2Lab), (0, 1))
        angle = np.degrees(np.arctan2(lightness - 50, abs(yellow)))
        if angle > _LIGHT_ABOVE_DEGREES:
            return "light"
        return "dark" if angle < _DARK_BELOW_DEGREES else "medium"


def subject_of(rgba: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return rgba[..., 3] > 127


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """The given files, and every photo under the given folders."""
    photos = []
    for path in paths:
        if not path.exists():
            raise CalibrationError(f"{path} does not exist")
        inside = files_under(path) if path.is_dir() else [path]
        if not inside:
            raise CalibrationError(f"{path} holds no photos")
        photos += inside
    return photos


def faces_in(photos: Iterable[Path], size: int) -> Iterator[Face]:
    """The largest face of each photo that has one, through the preprocessing of inference."""
    from relight.files.photo import read_photo
    from relight.pipeline.subject import SubjectFinder

    finder = SubjectFinder()
    for path in photos:
        try:
            photo = read_photo(path)
        except UserError as error:
            raise CalibrationError(f"{path}: {error}") from error
        for crop in finder.crops(photo.srgb, size)[:1]:
            rgba = np.rint(np.dstack([crop.image, crop.mask]).clip(0, 1) * 255).astype(np.uint8)
            if subject_of(rgba).any():
                yield Face(path.name, sha256(path), rgba)
