"""Everything that people are made from, as named arrays that fit in one small file."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import cv2
import numpy as np

from relight.stage.stored import check_version, reading
from runtimes.atomic import atomic_file

FORMAT_VERSION = 1


@dataclass
class Library:
    """Names are paths such as `clothes/suit/quads`. Pictures are held as WebP bytes."""

    arrays: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def names(self, folder: str) -> list[str]:
        """The full names of a folder's children, sorted."""
        depth = folder.count("/") + 2
        inside = (name for name in self.arrays if name.startswith(f"{folder}/"))
        return sorted({"/".join(name.split("/")[:depth]) for name in inside})

    def choose(self, folder: str, rng: np.random.Generator) -> str | None:
        names = self.names(folder)
        return names[rng.integers(len(names))] if names else None

    def picture(self, name: str) -> np.ndarray:
        return np.asarray(cv2.imdecode(self[name], cv2.IMREAD_UNCHANGED))

    def add_picture(self, name: str, pixels: np.ndarray, quality: int = 92) -> None:
        self.arrays[name] = cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1]

    @cached_property
    def fingerprint(self) -> str:
        """Tells libraries with different contents apart, whichever machine built them."""
        return sha256(json.dumps(sorted(self.arrays)).encode()).hexdigest()[:16]

    def save(self, path: Path) -> None:
        with atomic_file(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, version=FORMAT_VERSION, **self.arrays)

    @classmethod
    def load(cls, path: Path) -> "Library":
        with reading(path, "asset pack"), np.load(path) as file:
            check_version(path, int(file["version"]), FORMAT_VERSION)
            return cls({name: file[name] for name in file.files if name != "version"})
