"""Rectangles in a photo, and resampling between rasters that cover them."""

import math
import threading
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np


class Window(NamedTuple):
    """In the photo's pixels. Pixel (0, 0) covers 0 to 1 on both axes."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Window":
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def square(cls, x: float, y: float, side: float) -> "Window":
        return cls(x - side / 2, y - side / 2, side, side)

    @classmethod
    def enclosing(cls, windows: Iterable["Window"]) -> "Window":
        left, top, right, bottom = zip(*(window.edges for window in windows), strict=True)
        return cls.between(min(left), min(top), max(right), max(bottom))

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.left + self.width, self.top + self.height

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def within(self, other: "Window") -> "Window":
        ours, theirs = self.edges, other.edges
        return Window.between(*map(max, ours[:2], theirs[:2]), *map(min, ours[2:], theirs[2:]))


class Grid(NamedTuple):
    """The pixels of a raster that covers a window."""

    window: Window
    columns: int
    rows: int

    @property
    def pitch(self) -> tuple[float, float]:
        return self.window.width / self.columns, self.window.height / self.rows

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column and the y of each row, shaped to broadcast together."""
        across, down = self.pitch
        x = self.window.left + (np.arange(self.columns) + 0.5) * across
        y = self.window.top + (np.arange(self.rows) + 0.5) * down
        return x.astype(np.float32)[None], y.astype(np.float32)[:, None]

    def part(self, window: Window) -> tuple["Grid", tuple[slice, slice]]:
        """The pixels that touch `window`, at least one, and their index into the raster."""
        across, down = self.pitch
        left, top, right, bottom = window.edges
        x, y = self.window.left, self.window.top
        columns = _span((left - x) / across, (right - x) / across, self.columns)
        rows = _span((top - y) / down, (bottom - y) / down, self.rows)
        width, height = columns.stop - columns.start, rows.stop - rows.start
        part = Window(
            x + columns.start * across, y + rows.start * down, width * across, height * down
        )
        return Grid(part, width, height), (rows, columns)


def _span(start: float, stop: float, count: int) -> slice:
    first = min(max(math.floor(start), 0), count - 1)
    return slice(first, min(max(math.ceil(stop), first + 1), count))


def resample(raster: np.ndarray, window: Window, onto: Grid, *, pad: bool = False) -> np.ndarray:
    """Bilinear samples of a raster that covers `window`. Beyond it: its edge, or zero if `pad`."""
    across, down = window.width / raster.shape[1], window.height / raster.shape[0]
    x_step, y_step = onto.pitch[0] / across, onto.pitch[1] / down
    x = (onto.window.left - window.left) / across + (x_step - 1) / 2
    y = (onto.window.top - window.top) / down + (y_step - 1) / 2
    return cv2.warpAffine(
        raster,
        np.array([[x_step, 0, x], [0, y_step, y]]),
        (onto.columns, onto.rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if pad else cv2.BORDER_REPLICATE,
    )


class Pyramid:
    """An 8-bit RGB photo and its halvings, made on demand, so that no sample aliases."""

    def __init__(self, image: np.ndarray) -> None:
        self._levels = [image]
        self._lock = threading.Lock()
        self.window = Window(0, 0, image.shape[1], image.shape[0])

    def level(self, reduction: float) -> tuple[np.ndarray, Grid]:
        """The smallest halving that is reduced by no more than `reduction`."""
        reduction = min(reduction, self.window.width, self.window.height)
        index = max(math.floor(math.log2(reduction)), 0)
        with self._lock:
            while len(self._levels) <= index:
                rows, columns = (side // 2 for side in self._levels[-1].shape[:2])
                even = self._levels[-1][: 2 * rows, : 2 * columns]
                self._levels.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        rows, columns = self._levels[index].shape[:2]
        return self._levels[index], Grid(
            Window(0, 0, columns << index, rows << index), columns, rows
        )

    def sample(self, onto: Grid, *, pad: bool = True) -> np.ndarray:
        """Float32 in [0, 1]. What lies outside the photo is black if `pad`."""
        image, grid = self.level(math.sqrt(math.prod(onto.pitch)))
        return to_unit(resample(image, grid.window, onto, pad=pad))


def to_unit(pixels: np.ndarray) -> np.ndarray:
    values = pixels.astype(np.float32)
    values *= 1 / np.iinfo(pixels.dtype).max
    return values
