"""Finds the subject of each frame of a stream, steadily."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from relight.errors import ImageError
from relight.pipeline.arrays import eight_bit
from relight.pipeline.geometry import Pyramid, Window
from relight.pipeline.matte import refine
from relight.pipeline.rasters import luma, ramp, resized, shrunk
from relight.pipeline.segmentation import body_window, feather, with_faces
from relight.pipeline.subject import Canvas, Subject, SubjectFinder
from relight.pipeline.timing import stage
from relight.pipeline.tracking import FADE_SECONDS, Tracker, approach

_USUAL_FRAME_SECONDS = 1 / 30
_CANVAS_PER_CROP = 1.25  # The canvas's longer side, at least, over the network's size.
_STILL_SECONDS = 0.25
_MOTION = (0.008, 0.05)  # Changes in local brightness: from mere noise to certain movement.
_CUT = 0.12  # A mean change in the pattern of brightness that only a new shot brings.


class Sighting(NamedTuple):
    subject: Subject
    presences: list[float]
    """How far each face has faded in."""

    renewal: np.ndarray | None
    """The weight of this frame against the past, for each canvas pixel. None if there is no past.

    What stands still is averaged over time, and what moves is taken from this frame alone.
    """


class Follower:
    def __init__(self, finder: SubjectFinder, size: int) -> None:
        self._finder, self._size = finder, size
        self._tracker: Tracker | None = None
        self._timestamp: float | None = None
        self._window: Window | None = None
        self._glimpse = np.zeros((1, 1), np.float32)
        self._past: tuple[Window, np.ndarray] | None = None  # The segmenter's view and mask.

    def see(self, frame: np.ndarray, timestamp: float | None) -> Sighting | None:
        seconds = self._elapsed(timestamp)
        with stage("find"):
            photo = Pyramid(eight_bit(frame))
            reduction = max(frame.shape[:2]) / (_CANVAS_PER_CROP * self._size)
            canvas = Canvas.of(photo, photo.window, reduction)
            motion = self._motion(photo, canvas)
            if self._tracker is None or motion is None:
                self._tracker, self._past = Tracker(self._finder.faces, photo), None
            else:
                self._tracker.advance(photo, seconds)
        tracks = self._tracker.tracks
        if not tracks:
            self._past = None
            return None
        with stage("mask"):
            # One look at everybody, so that a frame costs the same however many there are.
            faces = [track.face for track in tracks]
            view = Window.enclosing(body_window(face, photo.window) for face in faces)
            if self._past:
                rate = approach(seconds, FADE_SECONDS)
                view = Window(
                    *(np.array(view) * rate + np.array(self._past[0]) * (1 - rate)).tolist()
                )
            rough = self._finder.segmenter.look(photo, view, canvas.grid, faces)
            rough *= feather(canvas.grid, view, photo.window)
            in_sight = [track.face for track in tracks if track.seen]
            rough = with_faces(rough, in_sight, canvas.grid, photo.window)
            renewal = None
            if self._past and motion is not None:
                slow = approach(seconds, _STILL_SECONDS)
                renewal = resized(slow + (1 - slow) * ramp(motion, *_MOTION), rough)
                rough = towards(self._past[1], rough, renewal)
            self._past = view, rough
            matte = refine(canvas.image, rough, canvas.grid.window)
            subject = Subject(photo, faces, canvas, matte)
        return Sighting(subject, [track.presence for track in tracks], renewal)

    def _elapsed(self, timestamp: float | None) -> float:
        if timestamp is not None and not math.isfinite(timestamp):
            raise ImageError(f"the timestamp must be a finite number of seconds, not {timestamp}")
        previous, self._timestamp = self._timestamp, timestamp
        if previous is None or timestamp is None or timestamp <= previous:
            return _USUAL_FRAME_SECONDS
        return timestamp - previous

    def _motion(self, photo: Pyramid, canvas: Canvas) -> np.ndarray | None:
        """How much each place has changed since the last frame, or None at the start of a shot."""
        previous, self._glimpse = self._glimpse, shrunk(luma(canvas.image), 2)
        if photo.window != self._window:
            self._window = photo.window
            return None
        difference = self._glimpse - previous
        if abs(difference - difference.mean()).mean() > _CUT:
            return None
        return cv2.blur(abs(cv2.blur(difference, (3, 3))), (5, 5))


def towards(old: np.ndarray, new: np.ndarray, rate: np.ndarray) -> np.ndarray:
    blend = old.copy()
    cv2.accumulateProduct(new - old, rate, blend)
    return blend
