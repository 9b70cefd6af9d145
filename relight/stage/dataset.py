"""The rendered data set on disk (docs/light-stage.md). Needs neither torch nor the renderer."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from relight.contract import GAMMA
from relight.errors import DatasetError
from relight.stage.stored import check_version, reading
from runtimes.atomic import atomic_file, write_atomically

FORMAT_VERSION = 1
VALIDATION_EVERY = 20
Split = Literal["train", "validation"]

_WHITE_PERCENTILE = 99.97  # Above it are only glints, which would waste the 8 bits.


@dataclass(frozen=True)
class Settings:
    """All that must match for two runs to add to one data set."""

    seed: int
    size: int
    lights: int
    assets: str  # The library's fingerprint.
    bare_shoulders: float = 0.0  # The share of adults.


@dataclass
class Capture:
    """One person under each point light, and then under each panel."""

    pictures: np.ndarray  # (L, S, S, 3) uint8, gamma-encoded and premultiplied by alpha
    whites: np.ndarray  # (L,) the linear value of 255 in each picture
    alpha: np.ndarray  # (S, S) uint8
    positions: np.ndarray  # (L, 3), the paper's (x, y, z)
    traits: dict[str, float | bool | str]

    def save(self, path: Path) -> None:
        strip = self.pictures.reshape(-1, *self.pictures.shape[2:])
        with atomic_file(path) as partial:
            np.savez(
                partial,
                pictures=cv2.imencode(".png", strip)[1],
                whites=self.whites,
                alpha=cv2.imencode(".png", self.alpha)[1],
                positions=self.positions,
                traits=json.dumps(self.traits),
            )

    @classmethod
    def load(cls, path: Path) -> "Capture":
        with reading(path, "capture"), np.load(path) as file:
            strip, alpha = (
                np.asarray(cv2.imdecode(file[name], cv2.IMREAD_UNCHANGED))
                for name in ("pictures", "alpha")
            )
            pictures = strip.reshape(-1, *alpha.shape, 3)
            traits = json.loads(str(file["traits"]))
            return cls(pictures, file["whites"], alpha, file["positions"], traits)


def encode_picture(linear: np.ndarray) -> tuple[np.ndarray, float]:
    white = max(float(np.percentile(linear[::2, ::2], _WHITE_PERCENTILE)), 1e-3)
    encoded = cv2.pow(np.maximum(linear, 1e-9), 1 / GAMMA)
    return cv2.convertScaleAbs(encoded, alpha=255 / white ** (1 / GAMMA)), white


@dataclass(frozen=True)
class Dataset:
    folder: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        path = folder / "dataset.json"
        if not path.is_file():
            raise DatasetError(f"{folder} holds no data set: make one with `relight render`")
        with reading(path, "data set description"):
            description = json.loads(path.read_bytes())
            check_version(path, description["format_version"], FORMAT_VERSION)
            return cls(folder, Settings(**description["settings"]))

    @classmethod
    def open_or_create(
        cls, folder: Path, settings: Settings, environments: np.ndarray
    ) -> "Dataset":
        if not (folder / "dataset.json").exists():
            with atomic_file(folder / "environments.npy") as partial:
                np.save(partial, environments)
            description = {"format_version": FORMAT_VERSION, "settings": asdict(settings)}
            write_atomically(folder / "dataset.json", json.dumps(description, indent=2).encode())
        dataset = cls.open(folder)
        for name, value in asdict(dataset.settings).items():
            if value != getattr(settings, name):
                raise DatasetError(
                    f"{folder} was rendered with {name} {value}, not {getattr(settings, name)}: "
                    "use the same options, or another folder"
                )
        return dataset

    def path(self, person: int) -> Path:
        split = "train" if person % VALIDATION_EVERY else "validation"
        return self.folder / split / f"{person:06}.npz"

    def people(self, split: Split) -> list[Path]:
        return sorted(self.folder.glob(f"{split}/[0-9]*.npz"))

    def environments(self) -> np.ndarray:
        """(E, 32, 64, 3) latitude-longitude radiance. E may be zero."""
        path = self.folder / "environments.npy"
        with reading(path, "set of environments"):
            return np.load(path)
