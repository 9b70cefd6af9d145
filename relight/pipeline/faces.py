"""Finds faces of any size, by scanning with one BlazeFace model and checking with the other."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from relight.contract import CROP_PER_FACE
from relight.pipeline.geometry import Grid, Pyramid, Window
from relight.pipeline.models import MediaPipeModel
from relight.pipeline.rasters import ramp
from relight.pipeline.threads import for_each

_CANDIDATE_SCORE = 0.4
_CONFIRMED_SCORE = 0.6
_STRICTER_PER_ZOOM = 0.015  # Finer scans have more tiles, and so more chances to be wrong.
_SAME_FACE_OVERLAP = 0.4
_CLOSE_UP = 0.5  # A face's side over the picture's shorter one.
_ZOOMS = (1, 1.8, 3.5, 7)  # 2, 4 and 8 tiles along the longer side.
GROUP_ZOOM = _ZOOMS[1]
_EASILY_SEEN = 0.11  # A face's side over its tile's.
_TILE_OVERLAP = 0.15


class Face(NamedTuple):
    """The detector's square box, from about the brows to the chin."""

    x: float
    y: float
    side: float
    score: float = 1.0

    def around(self, sides: float) -> Window:
        return Window.square(self.x, self.y, self.side * sides)

    @property
    def crop(self) -> Window:
        return self.around(CROP_PER_FACE)

    def disc(self, grid: Grid, inner: float, outer: float) -> np.ndarray:
        """1 within `inner` sides of the centre and 0 beyond `outer`."""
        x, y = grid.centres()
        return ramp(np.sqrt((x - self.x) ** 2 + (y - self.y) ** 2) / self.side, outer, inner)

    def overlaps(self, other: "Face") -> bool:
        smaller, reach = min(self.side, other.side), (self.side + other.side) / 2
        across = min(reach - abs(self.x - other.x), smaller)
        down = min(reach - abs(self.y - other.y), smaller)
        return across > 0 and across * down > _SAME_FACE_OVERLAP * smaller**2


def distinct(faces: Iterable[Face]) -> list[Face]:
    """The surest of each group of overlapping faces."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(map(face.overlaps, kept)):
            kept.append(face)
    return kept


class _BlazeFace:
    def __init__(self, name: str, size: int, anchors_by_cells: dict[int, int], view: float) -> None:
        """`view` is how many face sides the model likes to see."""
        self._view = view
        self._model = MediaPipeModel(name)
        self.size = size
        self._anchors = np.concatenate(
            [
                np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, n, 0)
                for cells, n in anchors_by_cells.items()
            ]
        )

    def detect(self, photo: Pyramid, window: Window) -> list[Face]:
        boxes, logits = self._model.run(photo.sample(Grid(window, self.size, self.size)) * 2 - 1)
        scores = 1 / (1 + np.exp(-np.clip(logits[:, 0], -30, 30)))
        found = np.flatnonzero((scores > _CANDIDATE_SCORE) & (boxes[:, 2] > 1))
        centres = (self._anchors[found] + boxes[found, :2] / self.size) * window.width + window[:2]
        sides = boxes[found, 2] / self.size * window.width
        votes = [Face(*row) for row in np.column_stack([centres, sides, scores[found]]).tolist()]
        return [_average(best, votes) for best in distinct(votes)]

    def look_again(self, photo: Pyramid, face: Face) -> Face | None:
        """Centred on a face, the box depends little on how the picture was framed."""
        seen = self.detect(photo, face.around(self._view))
        return next((s for s in seen if s.overlaps(face) and 0.5 < s.side / face.side < 2), None)


def _average(best: Face, votes: list[Face]) -> Face:
    """Weights fall to zero at the threshold, so a vote that comes or goes moves nothing."""
    agreeing = np.array([vote for vote in votes if vote.overlaps(best)])
    x, y, side, _ = np.average(agreeing, 0, agreeing[:, 3] - _CANDIDATE_SCORE + 1e-6).tolist()
    return Face(x, y, side, best.score)


def tiles(photo: Window, zoom: float) -> Iterator[Window]:
    """Overlapping squares that cover the photo. At zoom 1 there is one."""
    side = max(photo.width, photo.height) / zoom

    def centres(length: float) -> list[float]:
        if length <= side:
            return [length / 2]
        count = math.ceil((length - side) / (side * (1 - _TILE_OVERLAP))) + 1
        return np.linspace(side / 2, length - side / 2, count).tolist()

    return (Window.square(x, y, side) for y in centres(photo.height) for x in centres(photo.width))


class FaceFinder:
    def __init__(self) -> None:
        self._far = _BlazeFace("face_detection_full_range_sparse", 192, {48: 1}, view=5)
        self._near = _BlazeFace("face_detection_short_range", 128, {16: 2, 8: 6}, view=2.5)

    def find(self, photo: Pyramid) -> list[Face]:
        """Every face, largest first. Finer scans run if nothing is found, or only just."""
        longest = max(photo.window.width, photo.window.height)
        faces: list[Face] = []
        for zoom in _ZOOMS:
            if zoom > 1 and longest / zoom < self._far.size / 2:
                break
            squares = list(tiles(photo.window, zoom))
            candidates = for_each(partial(self._far.detect, photo), squares, photo.window)
            for tile, seen in zip(squares, candidates, strict=True):
                faces += self._confirmed(photo, tile, seen, faces)
            if zoom == 1:
                faces += self.scan_close_up(photo, faces)
            elif min((face.side for face in faces), default=0) > _EASILY_SEEN * longest / zoom:
                break
        return sorted(faces, key=lambda face: -face.side)

    def scan(self, photo: Pyramid, tile: Window, known: list[Face]) -> list[Face]:
        """The new faces in one square."""
        return self._confirmed(photo, tile, self._far.detect(photo, tile), known)

    def _confirmed(
        self, photo: Pyramid, tile: Window, candidates: list[Face], known: list[Face]
    ) -> list[Face]:
        """Either model alone takes some tie knots for faces."""
        zoom = max(photo.window.width, photo.window.height) / tile.width
        needed, found = _CONFIRMED_SCORE + _STRICTER_PER_ZOOM * zoom, []
        for candidate in _unknown(candidates, known):
            near = self._near.look_again(photo, candidate)
            far = near and self._far.look_again(photo, near)
            if near and far and (near.score + far.score) / 2 > needed:
                found.append(near)
        return _unknown(found, known)

    def scan_close_up(self, photo: Pyramid, known: list[Face]) -> list[Face]:
        """Both models miss a face that fills the picture, unless it has room around it."""
        _, _, width, height = photo.window
        padded = Window.square(width / 2, height / 2, 1.6 * max(width, height))
        seen = _unknown(self._near.detect(photo, padded), known)
        large = (face for face in seen if face.side > _CLOSE_UP * min(width, height))
        return _unknown(filter(None, (self.follow(photo, face) for face in large)), known)

    def follow(self, photo: Pyramid, face: Face) -> Face | None:
        """Where a face is now, if either model is sure of it."""
        sightings = (model.look_again(photo, face) for model in (self._near, self._far))
        return next((seen for seen in sightings if seen and seen.score > _CONFIRMED_SCORE), None)


def _unknown(faces: Iterable[Face], known: list[Face]) -> list[Face]:
    return [face for face in distinct(faces) if not any(map(face.overlaps, known))]
