"""A calibration set: one zip file of masked crops and the samples to make from them."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import ValidationError

from calibration.faces import CalibrationError, Face, subject_of
from calibration.samples import Sample, expose, image_tensor, light_tensor, spread_samples
from relight.skin import SKIN_TONES
from runtimes.atomic import atomic_file
from runtimes.bundle import sha256
from runtimes.manifest import Record, Versioned
from runtimes.runner import Array

FORMAT_VERSION = 1
CROP_SIZE = 512
DEFAULT_CALIBRATION = Path(__file__).parent / "data" / "calibration.zip"
DEFAULT_PARITY = Path(__file__).parent / "data" / "parity.zip"
_INDEX = "set.json"


class _Entry(Record):
    name: str
    source_sha256: str


class _Index(Versioned):
    faces: list[_Entry]
    samples: list[Sample]


@dataclass(frozen=True)
class CalibrationSet:
    name: str
    sha256: str
    faces: list[Face]
    samples: list[Sample]

    def inputs(self, size: int) -> Iterator[tuple[Array, Array, NDArray[np.bool_]]]:
        """Each sample's image, its light, and where its subject is."""
        for sample in self.samples:
            rgba = self.faces[sample.face].resized(size)
            image = image_tensor(expose(rgba[..., :3], sample.exposure))
            yield image, light_tensor(sample.light), subject_of(rgba)


def choose_faces(faces: Iterable[Face], limit: int) -> list[Face]:
    """Take skin tones in turn, whatever the order or the duplicates among the photos."""
    kept: dict[str, dict[str, Face]] = {tone: {} for tone in SKIN_TONES}
    for face in faces:
        group = kept[face.skin_tone]
        group[face.source_sha256] = face
        if len(group) > limit:  # So that memory does not grow with the number of photos.
            del group[max(group)]
    groups = [[group[key] for key in sorted(group)] for group in kept.values()]
    return list(islice(filter(None, chain(*zip_longest(*groups))), limit))


def write_set(path: Path, faces: list[Face], seed: int = 0) -> None:
    """The same faces and seed give the same bytes."""
    if not faces:
        raise CalibrationError("none of the photos shows a face")
    index = _Index(
        format_version=FORMAT_VERSION,
        faces=[_Entry(name=face.name, source_sha256=face.source_sha256) for face in faces],
        samples=spread_samples(len(faces), seed),
    )
    with atomic_file(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index.model_dump_json(indent=1))
        for number, face in enumerate(faces):
            webp = io.BytesIO()
            Image.fromarray(face.rgba).save(webp, "WEBP", quality=92, exact=True)
            archive.writestr(zipfile.ZipInfo(f"{number}.webp"), webp.getvalue())


def read_set(path: Path) -> CalibrationSet:
    try:
        with zipfile.ZipFile(path) as archive:
            index = _Index.read(archive.read(_INDEX), FORMAT_VERSION, path)
            faces = [
                Face(entry.name, entry.source_sha256, _decode(archive.read(f"{number}.webp")))
                for number, entry in enumerate(index.faces)
            ]
    except (zipfile.BadZipFile, KeyError, ValidationError, IsADirectoryError) as error:
        raise CalibrationError(f"{path} is not a whole set from relight-calibrate") from error
    return CalibrationSet(path.name, sha256(path), faces, index.samples)


def _decode(webp: bytes) -> NDArray[np.uint8]:
    rgba = np.array(Image.open(io.BytesIO(webp)).convert("RGBA"))
    rgba[rgba[..., 3] == 0] = 0  # Compression rings into the background.
    return rgba
