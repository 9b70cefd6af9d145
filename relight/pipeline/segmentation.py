"""A rough mask of the people whose faces were found."""

import cv2
import numpy as np

from relight.pipeline.faces import Face
from relight.pipeline.geometry import Grid, Pyramid, Window, resample
from relight.pipeline.models import MediaPipeModel
from relight.pipeline.rasters import ramp, resized, shrunk

_SIZE = 256
_HEAD_SIDES = 3.2
_BODY_REACH = (4.0, 2.5, 11.0)  # To each side, above and below, in face sides.
_WORTH_A_CLOSER_LOOK = 2.0  # The body window's area over the head window's.
_FEATHER = 0.1
_FLOODED = 0.5  # The part of what lies beyond people that a failed mask covers.


def body_window(face: Face, photo: Window) -> Window:
    aside, above, below = (reach * face.side for reach in _BODY_REACH)
    body = Window.between(face.x - aside, face.y - above, face.x + aside, face.y + below)
    return body.within(photo)


def feather(grid: Grid, window: Window, photo: Window) -> np.ndarray:
    """1 inside `window`, falling to 0 toward each of its edges that lies inside the photo."""
    x, y = grid.centres()
    width = _FEATHER * min(window.width, window.height)
    insets = x - window.left, y - window.top, window.edges[2] - x, window.edges[3] - y
    gaps = np.subtract(window.edges, photo.edges) * (1, 1, -1, -1)
    left, top, right, bottom = (
        ramp(inset + 4 * max(width / 4 - max(gap, 0), 0), 0, width)
        for inset, gap in zip(insets, gaps.tolist(), strict=True)
    )
    return (left * right) * (top * bottom)


class Segmenter:
    def __init__(self) -> None:
        self._model = MediaPipeModel("selfie_segmentation")

    def people(self, photo: Pyramid, faces: list[Face], canvas: Grid) -> np.ndarray:
        """The model sees 256 pixels, so it looks at each body, then more closely at each head."""
        mask = np.zeros((canvas.rows, canvas.columns), np.float32)
        bodies = [body_window(face, photo.window) for face in faces]
        for body in set(bodies):
            part, index = canvas.part(body)
            seen = self.look(photo, body, part, faces) * feather(part, body, photo.window)
            np.maximum(mask[index], seen, out=mask[index])
        heads, nearness = np.zeros_like(mask), np.zeros_like(mask)
        for face, body in zip(faces, bodies, strict=True):
            head = face.around(_HEAD_SIDES).within(photo.window)
            if body.area > _WORTH_A_CLOSER_LOOK * head.area:
                part, index = canvas.part(head)
                seen = self.look(photo, head, part, faces)
                # A closer look may take a neighbour for background, so it rules only its own head.
                near = feather(part, head, photo.window) * face.disc(part, 1.0, 1.5)
                np.maximum(heads[index], seen * near, out=heads[index])
                np.maximum(nearness[index], near, out=nearness[index])
        mask = mask * (1 - nearness) + heads
        return _joined_to_faces(with_faces(mask, faces, canvas, photo.window), faces, canvas)

    def look(self, photo: Pyramid, window: Window, onto: Grid, faces: list[Face]) -> np.ndarray:
        """The window is stretched, since the model takes black padding for clothes."""
        (mask,) = self._model.run(photo.sample(Grid(window, _SIZE, _SIZE), pad=False))
        beyond = _beyond_people(Grid(window, _SIZE // 8, _SIZE // 8), faces)
        if (shrunk(mask, 8) * beyond).mean() > _FLOODED * max(beyond.mean(), _FLOODED):
            # It has taken a dark, colourless backdrop for hair. Only the outline is left to go by.
            mask = mask[..., 0] * resized(1 - beyond, mask)
        return resample(mask, window, onto)


def _beyond_people(grid: Grid, faces: list[Face]) -> np.ndarray:
    """1 outside the usual outline of each head and body."""
    x, y = grid.centres()
    beyond = np.ones((grid.rows, grid.columns), np.float32)
    for face in faces:
        body = ramp((y - face.y) / face.side, 0.5, 1.2) * ramp(
            abs(x - face.x) / face.side, 2.0, 1.2
        )
        beyond *= (1 - body) * (1 - face.disc(grid, 0.7, 1.3))
    return beyond


def with_faces(mask: np.ndarray, faces: list[Face], canvas: Grid, photo: Window) -> np.ndarray:
    """A face is always subject. The model misses some, above all those that fill the picture."""
    for face in faces:
        missed = 1 - mask[canvas.part(face.around(0.4))[1]].mean()
        filling = face.around(1).within(photo).area / photo.area
        radius = max(
            np.interp(missed, (0.2, 0.6), (0.15, 0.4)), np.interp(filling, (0.5, 0.9), (0, 0.75))
        )
        part, index = canvas.part(face.around(2 * radius + 0.2))
        np.maximum(
            mask[index], face.disc(part, float(radius), float(radius) + 0.1), out=mask[index]
        )
    return mask


def _joined_to_faces(mask: np.ndarray, faces: list[Face], canvas: Grid) -> np.ndarray:
    """Drops the islands that the model sees in a busy background."""
    count, islands = cv2.connectedComponents((mask > 0.1).view(np.uint8))
    labels = np.asarray(islands, np.int32)
    kept = np.zeros(count, np.float32)
    for face in faces:
        kept[labels[canvas.part(face.around(0.2))[1]]] = 1
    kept[0] = 0
    return mask * kept.take(labels)
