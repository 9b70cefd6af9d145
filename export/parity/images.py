"""The faces that parity is judged on."""

from collections.abc import Collection
from pathlib import Path

from calibration.faces import Face, faces_in, find_photos
from calibration.sets import CROP_SIZE, DEFAULT_PARITY, choose_faces, read_set
from export.errors import ExportError


def parity_faces(images: Path | None, limit: int, calibrated_on: Collection[str]) -> list[Face]:
    """A photo that set the ranges would flatter them, so those are left out."""
    found = faces_in(find_photos([images]), CROP_SIZE) if images else read_set(DEFAULT_PARITY).faces
    faces = choose_faces((face for face in found if face.source_sha256 not in calibrated_on), limit)
    if not faces:
        raise ExportError(f"{images} shows no face that is not also in the calibration set")
    return faces
