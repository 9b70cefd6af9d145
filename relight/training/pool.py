"""Keeps rendered people in the training device's memory."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from typing import Self

import cv2
import numpy as np
import torch
from torch import Tensor

from relight.contract import GAMMA
from relight.errors import DatasetError
from relight.stage.dataset import Capture, Dataset, Split
from relight.stage.rig import PANELS
from relight.training.dice import Dice

_FIELD_PER_CROP = 1.25  # A render is wider than a crop, so it needs more pixels.
_IDLE_SECONDS = 1.0
# Panels are held as square roots of linear light: a square costs far less than any other power.
_SQUARE_ROOTS = np.rint(255 * np.linspace(0, 1, 256) ** (GAMMA / 2)).astype(np.uint8)


class People:
    """Batches are mixed from these tensors, so a step never waits for the disk.

    Inside a `with` block, a thread brings in people who were rendered since, or who did not fit.
    With no `gigabytes`, all are held, in the order of their files.
    """

    def __init__(
        self,
        dataset: Dataset,
        split: Split,
        crop: int,
        gigabytes: float | None,
        device: torch.device,
    ) -> None:
        self._dataset, self._split = dataset, split
        paths = dataset.people(split)
        if not paths:
            raise DatasetError(f"{dataset.folder} has no {split} people yet: render more")
        self.size = size = min(dataset.settings.size, round(crop * _FIELD_PER_CROP))
        self.points = dataset.settings.lights
        lights = self.points + PANELS
        fitting = len(paths) if gigabytes is None else gigabytes * 1e9 / (lights * 3 * size**2)
        capacity = max(1, int(fitting))
        self.pictures = torch.empty(
            capacity, lights, 3, size, size, dtype=torch.uint8, device=device
        )
        self.alphas = torch.empty(capacity, 1, size, size, dtype=torch.uint8, device=device)
        self.whites = torch.empty(capacity, lights, device=device)
        self.darkness = torch.empty(capacity, device=device)
        self.positions = torch.empty(capacity, lights, 3, device=device)
        self.environments = torch.from_numpy(dataset.environments()).to(device)
        self.count = torch.zeros((), dtype=torch.long, device=device)  # A CUDA graph can read it.

        self._arrivals = 0
        self._held = list[Path | None]([None] * capacity)
        self._ready = Queue[tuple[Path, list[Tensor]] | Exception]()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read_ahead, daemon=True)
        with ThreadPoolExecutor(4) as readers:
            for path, tensors in zip(
                paths, readers.map(self._read, paths[:capacity]), strict=False
            ):
                self._store(path, tensors)

    def __len__(self) -> int:
        return min(self._arrivals, len(self._held))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def draw(self, dice: Dice) -> Tensor:
        """(B,) people. Dark skin shows more highlights, which are hard, so it comes up more."""
        one, other = dice.index(self.count), dice.index(self.count)
        return torch.where(self.darkness[one] > self.darkness[other], one, other)

    def encoded(self, people: Tensor, lights: Tensor) -> Tensor:
        """(B,) people and (B, K) point lights to (B, K, 3, S, S) gamma-encoded pictures."""
        chosen = (people[:, None], lights)
        whites = self.whites[chosen][..., None, None, None] ** (1 / GAMMA) / 255
        return self.pictures[chosen].float().mul_(whites)

    def under_panels(self, people: Tensor, weights: Tensor) -> Tensor:
        """(B,) people and (B, M, PANELS, 3) weights to (B, M, 3, S, S) linear pictures."""
        panels = self.pictures[:, self.points :].index_select(0, people).flatten(3).flatten(1, 2)
        weights = weights * self.whites[people][:, None, self.points :, None] / 255**2
        matrix = torch.diag_embed(weights).transpose(2, 3).flatten(3).flatten(1, 2)
        at_once = len(people) if panels.is_cuda else 1  # One person's floats fit a CPU's cache.
        parts = zip(matrix.split(at_once), panels.split(at_once), strict=True)
        mixed = torch.cat([rows @ part.float().square_() for rows, part in parts])
        return mixed.reshape(len(people), -1, 3, self.size, self.size)

    def refresh(self) -> None:
        """Replace the longest-held people with those that have been read."""
        for _ in range(self._ready.qsize()):
            arrival = self._ready.get()
            if isinstance(arrival, Exception):
                raise arrival
            self._store(*arrival)

    def _read(self, path: Path) -> list[Tensor]:
        capture = Capture.load(path)
        pictures, alpha = (
            np.stack(
                [cv2.resize(one, (self.size,) * 2, interpolation=cv2.INTER_AREA) for one in many]
            )
            for many in (capture.pictures, capture.alpha[None])
        )
        pictures[self.points :] = cv2.LUT(pictures[self.points :], _SQUARE_ROOTS)
        darkness = np.array(capture.traits["darkness"], np.float32)
        arrays = (pictures, alpha, capture.whites, capture.positions, darkness)
        return [torch.from_numpy(array) for array in arrays]

    def _store(self, path: Path, tensors: list[Tensor]) -> None:
        slot = self._arrivals % len(self._held)
        pictures, alpha, whites, positions, darkness = (t.to(self.pictures.device) for t in tensors)
        self.pictures[slot] = pictures.permute(0, 3, 1, 2)
        self.alphas[slot], self.whites[slot], self.positions[slot] = alpha, whites, positions
        self.darkness[slot] = darkness
        self._held[slot] = path
        self._arrivals += 1
        self.count.fill_(len(self))

    def _read_ahead(self) -> None:
        try:
            while not self._stop.wait(_IDLE_SECONDS):
                if not self._ready.empty():
                    continue
                absent = list(set(self._dataset.people(self._split)) - set(self._held))
                # A GPU gets through its pool in seconds. A CPU has no cores to spare for this.
                wanted = 12 if self.pictures.is_cuda else 1
                chosen = random.sample(absent, min(wanted, len(absent)))
                with ThreadPoolExecutor(2) as readers:
                    arrivals = list(zip(chosen, readers.map(self._read, chosen), strict=True))
                for arrival in arrivals:
                    self._ready.put(arrival)
        except Exception as error:  # Raised again on the training thread.
            self._ready.put(error)
