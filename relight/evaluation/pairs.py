"""Where test pairs come from: a data set's validation people, or a user's own folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, ValidationError

from relight.contract import GAMMA
from relight.errors import DatasetError, ImageError
from relight.files.photo import read_mask, read_photo
from relight.light import Light
from relight.networks.network import face_level
from relight.skin import SKIN_TONES
from relight.stage.dataset import Capture, Dataset

PAIRS_FILE = "pairs.json"
_LIGHTS_PER_PERSON = 4
_SOFT_PANELS = 5


@dataclass(frozen=True)
class Pair:
    """One portrait in its own light, and under each of some lights alone. All are uint8."""

    name: str
    group: str | None
    image: np.ndarray
    mask: np.ndarray | None
    targets: list[tuple[Light, np.ndarray]]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Entry(_Strict):
    input: str
    target: str
    azimuth: float
    elevation: float
    distance: float = 1
    intensity: float = 1
    mask: str | None = None
    group: str | None = None


class _Listing(_Strict):
    format_version: Literal[1] = 1
    pairs: list[_Entry]


def _listed_pairs(folder: Path) -> Iterator[Pair]:
    path = folder / PAIRS_FILE
    try:
        listing = _Listing.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise DatasetError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    for entry in listing.pairs:
        try:
            image, target = (read_photo(folder / name).srgb for name in (entry.input, entry.target))
            mask = read_mask(folder / entry.mask) if entry.mask else None
        except ImageError as error:
            raise DatasetError(f"the pair of {entry.target}: {error}") from error
        if image.shape != target.shape:
            raise DatasetError(f"{entry.input} and {entry.target} differ in size")
        light = Light(entry.azimuth, entry.elevation, entry.intensity, entry.distance)
        yield Pair(entry.target, entry.group, image, mask, [(light, target)])


def encoded(linear: np.ndarray) -> np.ndarray:
    return (linear.clip(0, 1) ** (1 / GAMMA) * 255).round().astype(np.uint8)


def as_bright_as(linear: np.ndarray, frontal: np.ndarray) -> np.ndarray:
    """Scales a portrait so that the frontal light is one of intensity 1 for it."""
    both = torch.from_numpy(np.stack([frontal, linear]).clip(0) ** (1 / GAMMA)).permute(0, 3, 1, 2)
    wanted, level = face_level(both).flatten().tolist()
    return linear * (wanted / level) ** GAMMA


def skin_tone(darkness: float) -> str:
    return SKIN_TONES[int(darkness * len(SKIN_TONES))]


def _rendered_pair(path: Path, points: int) -> Pair:
    """The input has a key light and soft fill, and is as bright as under the frontal light."""
    capture, rng = Capture.load(path), np.random.default_rng(int(path.stem))

    def linear(light: int) -> np.ndarray:
        return (capture.pictures[light] / np.float32(255)) ** GAMMA * capture.whites[light]

    fill = (rng.uniform(0.05, 0.5) * linear(points + panel) for panel in range(_SOFT_PANELS))
    source = sum(fill, rng.uniform(0, 0.8) * linear(int(rng.integers(points // 2))))
    source = as_bright_as(source, linear(0))
    targets = []
    for index in np.linspace(1, points * 0.75, _LIGHTS_PER_PERSON).astype(int):
        x, y, z = capture.positions[index].tolist()
        targets.append(
            (Light.from_position(x, y, z, x * x + y * y + z * z), encoded(linear(index)))
        )
    tone = skin_tone(float(capture.traits["darkness"]))
    return Pair(path.stem, tone, encoded(source), capture.alpha, targets)


def read_pairs(folder: Path) -> Iterator[Pair]:
    if (folder / PAIRS_FILE).exists():
        return _listed_pairs(folder)
    if not (folder / "dataset.json").exists():
        raise DatasetError(f"{folder} holds neither {PAIRS_FILE} nor a rendered data set")
    dataset = Dataset.open(folder)
    return (_rendered_pair(path, dataset.settings.lights) for path in dataset.people("validation"))
