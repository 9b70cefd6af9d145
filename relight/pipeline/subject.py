"""Who is in a photo: their faces, their matte, and the crops that the network takes."""

from typing import NamedTuple

import cv2
import numpy as np

from relight.contract import MAP_STRIDE
from relight.errors import NoFaceError
from relight.pipeline.faces import Face, FaceFinder
from relight.pipeline.geometry import Grid, Pyramid, Window, resample, to_unit
from relight.pipeline.matte import Matte, refine
from relight.pipeline.rasters import tripled
from relight.pipeline.segmentation import Segmenter, body_window
from relight.pipeline.timing import stage

# The least that the canvas may have, as multiples of the network's size.
_MATTE_DETAIL = 1.4  # Pixels along its longer side.
_MAP_DETAIL = 0.7 / MAP_STRIDE  # Pixels across the smallest crop.
_MOST_CANVAS_PIXELS = 4e6
_MARGIN = 24


class Crop(NamedTuple):
    image: np.ndarray  # (S, S, 3), masked, in [0, 1]
    mask: np.ndarray  # (S, S)

    @property
    def tensor(self) -> np.ndarray:
        return np.ascontiguousarray(self.image.transpose(2, 0, 1)[None])


class Canvas(NamedTuple):
    """The part of the photo that holds people, at the size that most work is done."""

    grid: Grid
    image: np.ndarray

    @classmethod
    def of(cls, photo: Pyramid, window: Window, reduction: float) -> "Canvas":
        pixels, whole = photo.level(reduction)
        grid, index = whole.part(window)
        return cls(grid, to_unit(pixels[index]))


class Subject(NamedTuple):
    photo: Pyramid
    faces: list[Face]
    canvas: Canvas
    matte: Matte

    def crop(self, face: Face, size: int) -> Crop:
        grid = Grid(face.crop, size, size)
        mask = resample(self.matte.alpha, self.canvas.grid.window, grid, pad=True)
        return Crop(self.photo.sample(grid) * tripled(mask), mask)


class SubjectFinder:
    def __init__(self) -> None:
        self.faces = FaceFinder()
        self.segmenter = Segmenter()

    def find(self, image: np.ndarray, size: int, mask: np.ndarray | None = None) -> Subject:
        """`size` is the network's. `mask`, 8-bit and as large as `image`, replaces the matte."""
        photo = Pyramid(image)
        with stage("find"):
            faces = self.faces.find(photo)
        if not faces:
            raise NoFaceError("no face was found")
        with stage("mask"):
            bodies = Window.enclosing(body_window(face, photo.window) for face in faces)
            window = bodies if mask is None else photo.window
            canvas = Canvas.of(photo, window, _reduction(window, faces, size))
            if mask is None:
                rough = self.segmenter.people(photo, faces, canvas.grid)
                grid, index = canvas.grid.part(_extent(rough, canvas.grid))
                canvas = Canvas(grid, canvas.image[index])
                matte = refine(canvas.image, rough[index], grid.window, faces)
            else:
                alpha = Pyramid(mask).sample(canvas.grid, pad=False)
                matte = Matte(alpha, alpha)
        return Subject(photo, faces, canvas, matte)

    def crops(self, image: np.ndarray, size: int) -> list[Crop]:
        """What the network sees of each face, largest first. Empty if there is no face."""
        try:
            subject = self.find(image, size)
        except NoFaceError:
            return []
        return [subject.crop(face, size) for face in subject.faces]


def _extent(mask: np.ndarray, grid: Grid) -> Window:
    """Around the mask, with enough background for the matte to learn its colours."""
    left, top, width, height = cv2.boundingRect((mask > 0).view(np.uint8))
    edges = np.add((left, top, left + width, top + height), np.multiply(_MARGIN, (-1, -1, 1, 1)))
    return Window.between(*(edges * grid.pitch[0] + np.tile(grid.window[:2], 2)).tolist())


def _reduction(window: Window, faces: list[Face], size: int) -> float:
    """As much as keeps the detail of the matte and of the smallest face's maps."""
    for_matte = max(window.width, window.height) / (size * _MATTE_DETAIL)
    for_maps = min(face.crop.width for face in faces) / (size * _MAP_DETAIL)
    return max(min(for_matte, for_maps), 2 * (window.area / _MOST_CANVAS_PIXELS) ** 0.5)
