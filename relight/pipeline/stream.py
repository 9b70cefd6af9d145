"""Relights the frames of a camera or a video, without flicker."""

import math
from typing import TypeVar

import cv2
import numpy as np

from relight.errors import ImageError
from relight.light import Lighting, Lights, as_lighting
from relight.pipeline.arrays import checked_image, eight_bit
from relight.pipeline.composite import composite
from relight.pipeline.geometry import Pyramid, Window
from relight.pipeline.maps import Maps
from relight.pipeline.matte import Matte, refine
from relight.pipeline.portrait import Shader, change_within
from relight.pipeline.rasters import luma, ramp, resized, shrunk, tripled
from relight.pipeline.segmentation import body_window, feather, with_faces
from relight.pipeline.subject import Canvas, Subject, SubjectFinder
from relight.pipeline.timing import stage
from relight.pipeline.tracking import FADE_SECONDS, Tracker, approach
from relight.shipped import Network

Value = TypeVar("Value", float, np.ndarray)

_USUAL_FRAME_SECONDS = 1 / 30
_CANVAS_PER_CROP = 1.25  # The canvas's longer side, at least, over the network's size.
_STILL_SECONDS = 0.25
_MOTION = (
    0.008,
    0.05,
)  # The change in local brightness at which smoothing starts and ends to yield.
_CUT = 0.12  # A mean change in the pattern of brightness that only a new shot brings.


class _Shot:
    """What is remembered from one frame to the next, until a cut."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.view: Window | None = None
        self.rough: np.ndarray | None = None
        self.change: Maps | None = None
        self.lighting: Lighting | None = None


class Stream:
    """Made by `Relighter.stream`, for one sequence of frames, fed from one thread at a time."""

    def __init__(self, network: Network, finder: SubjectFinder) -> None:
        self._network, self._finder = network, finder
        self._shot: _Shot | None = None
        self._frame: Window | None = None
        self._glimpse = np.zeros((1, 1), np.float32)
        self._timestamp: float | None = None

    @property
    def face_count(self) -> int:
        """How many faces the last frame lit."""
        return len(self._shot.tracker.tracks) if self._shot else 0

    def relight(
        self,
        frame: np.ndarray,
        lights: Lights = None,
        ambient: float | None = None,
        *,
        timestamp: float | None = None,
    ) -> np.ndarray:
        """A frame with no face comes back unchanged. `timestamp` is in seconds; 30 Hz if None."""
        frame, lighting = checked_image(frame), as_lighting(lights, ambient)
        seconds = self._elapsed(timestamp)
        with stage("find"):
            photo = Pyramid(eight_bit(frame))
            reduction = max(frame.shape[:2]) / (_CANVAS_PER_CROP * self._network.size)
            canvas = Canvas.of(photo, photo.window, reduction)
            shot, motion = self._track(photo, canvas, seconds)
        tracks = shot.tracker.tracks
        if not tracks:
            shot.view = shot.rough = shot.change = None
            return frame.copy()
        presence = max(track.presence for track in tracks)
        with stage("mask"):
            # What stands still is averaged over time. What moves is taken from this frame alone.
            slow = approach(seconds, _STILL_SECONDS)
            renewal = resized(slow + (1 - slow) * ramp(motion, *_MOTION), canvas.image)
            matte = self._matte(shot, photo, canvas, renewal, seconds)
        subject = Subject(photo, [track.face for track in tracks], canvas, matte)
        shader = Shader(self._network, subject, [track.presence / presence for track in tracks])
        maps = shader(lighting)
        with stage("mix"):
            change = change_within(maps, canvas.image, matte.share)
            if shot.change is not None and shot.lighting == lighting:
                rate = tripled(renewal)
                change = Maps(
                    *(_towards(*pair, rate) for pair in zip(shot.change, change, strict=True))
                )
            shot.change, shot.lighting = change, lighting
            visible = (luma(abs(change.gain) + abs(change.offset)) > 1e-3).astype(np.float32)
            weight = tripled(visible * presence)
        with stage("composite"):
            return composite(frame, canvas.grid, Maps(*(m * weight for m in change)), visible)

    def _elapsed(self, timestamp: float | None) -> float:
        if timestamp is not None and not math.isfinite(timestamp):
            raise ImageError(f"the timestamp must be a finite number of seconds, not {timestamp}")
        previous, self._timestamp = self._timestamp, timestamp
        if previous is None or timestamp is None or timestamp <= previous:
            return _USUAL_FRAME_SECONDS
        return timestamp - previous

    def _track(self, photo: Pyramid, canvas: Canvas, seconds: float) -> tuple[_Shot, np.ndarray]:
        """The shot, moved on or begun anew, and how much each place in the frame has changed."""
        previous, self._glimpse = self._glimpse, shrunk(luma(canvas.image), 2)
        resized_frame, self._frame = self._frame != photo.window, photo.window
        difference = np.ones_like(self._glimpse) if resized_frame else self._glimpse - previous
        if self._shot is None or resized_frame or abs(difference - difference.mean()).mean() > _CUT:
            self._shot = _Shot(Tracker(self._finder.faces, photo))
        else:
            self._shot.tracker.advance(photo, seconds)
        return self._shot, cv2.blur(abs(cv2.blur(difference, (3, 3))), (5, 5))

    def _matte(
        self, shot: _Shot, photo: Pyramid, canvas: Canvas, renewal: np.ndarray, seconds: float
    ) -> Matte:
        """One look at everybody, so that a frame costs the same however many there are."""
        tracks = shot.tracker.tracks
        view = Window.enclosing(body_window(track.face, photo.window) for track in tracks)
        if shot.view is not None:
            rate = approach(seconds, FADE_SECONDS)
            view = Window(*(_towards(*pair, rate) for pair in zip(shot.view, view, strict=True)))
        rough = self._finder.segmenter.look(photo, view, canvas.grid)
        rough *= feather(canvas.grid, view, photo.window)
        in_sight = [track.face for track in tracks if not track.lost_for]
        rough = with_faces(rough, in_sight, canvas.grid, photo.window)
        shot.view = view
        shot.rough = rough if shot.rough is None else _towards(shot.rough, rough, renewal)
        return refine(canvas.image, shot.rough)


def _towards(old: Value, new: Value, rate: Value) -> Value:
    return old + (new - old) * rate
