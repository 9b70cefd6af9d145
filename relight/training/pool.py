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

_FIELD_PER_CROP = 1.25  # A render is wider than a crop, so it needs more pixels.
_IDLE_SECONDS = 1.0


class People:
    """Batches are mixed from these tensors, so a step never waits for the disk.

    Inside a `with` block, a thread brings in people who were rendered since, or who did not fit.
    """

    def __init__(
        self, dataset: Dataset, split: Split, crop: int, gigabytes: float, device: torch.device
    ) -> None:
        self._dataset, self._split = dataset, split
        paths = dataset.people(split)
        if not paths:
            raise DatasetError(f"{dataset.folder} has no {split} people yet: render more")
        self.size = size = min(dataset.settings.size, round(crop * _FIELD_PER_CROP))
        self.points = dataset.settings.lights
        lights = self.points + PANELS
        capacity = max(1, int(gigabytes * 1e9 / (lights * 3 * size**2)))
        self.pictures = torch.empty(
            capacity, lights, 3, size, size, dtype=torch.uint8, device=device
        )
        self.alphas = torch.empty(capacity, 1, size, size, dtype=torch.uint8, device=device)
        self.whites = torch.empty(capacity, lights, device=device)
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

    def linear(self, people: Tensor, lights: Tensor) -> Tensor:
        """(B,) people and (B, K) lights to (B, K, 3, S, S) linear pictures."""
        chosen = (people[:, None], lights)
        whites = self.whites[chosen][..., None, None, None] / 255**GAMMA
        return self.pictures[chosen].float().pow_(GAMMA).mul_(whites)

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
        arrays = (pictures, alpha, capture.whites, capture.positions)
        return [torch.from_numpy(array) for array in arrays]

    def _store(self, path: Path, tensors: list[Tensor]) -> None:
        slot = self._arrivals % len(self._held)
        pictures, alpha, whites, positions = (t.to(self.pictures.device) for t in tensors)
        self.pictures[slot] = pictures.permute(0, 3, 1, 2)
        self.alphas[slot], self.whites[slot], self.positions[slot] = alpha, whites, positions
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
