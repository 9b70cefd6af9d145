"""Follows faces from frame to frame, steadily, and fades them in and out."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from relight.pipeline.faces import GROUP_ZOOM, Face, FaceFinder, tiles
from relight.pipeline.geometry import Pyramid, Window

FADE_SECONDS = 0.4
_HOLD_SECONDS = 0.4  # A lost face keeps its light this long: a hand or a turn often hides it.
_LOOK_SECONDS = 0.05  # The network forgives a crop that is a frame late.
_SCAN_SECONDS = 0.25
_SETTLE_SECONDS = 0.5
_FOLLOW_AT_ONCE = 0.15  # A move of this many face sides is no jitter.


def approach(seconds: float, settling_time: float) -> float:
    """The share of the way to its target that a smoothed value goes in `seconds`."""
    return 1 - math.exp(-seconds / settling_time)


@dataclass
class Track:
    face: Face
    seen: Face | None
    """The detector's latest box, which `face` follows."""

    presence: float
    lost_for: float = 0.0

    def advance(self, seconds: float) -> None:
        seen = self.seen
        self.lost_for = 0.0 if seen else self.lost_for + seconds
        step = seconds / FADE_SECONDS * (1 if self.lost_for <= _HOLD_SECONDS else -1)
        self.presence = min(max(self.presence + step, 0.0), 1.0)
        if seen:
            x, y, side, _ = self.face
            slow = approach(seconds, _SETTLE_SECONDS)
            moved = math.hypot(seen.x - x, seen.y - y) / side / _FOLLOW_AT_ONCE
            grown = abs(seen.side / side - 1) / (2 * _FOLLOW_AT_ONCE)
            move, grow = (min(slow + change**2, 1) for change in (moved, grown))
            x, y = x + (seen.x - x) * move, y + (seen.y - y) * move
            self.face = Face(x, y, side + (seen.side - side) * grow, seen.score)


class Tracker:
    """Follows the faces of one shot. Those in its first frame are lit from the start."""

    def __init__(self, finder: FaceFinder, photo: Pyramid) -> None:
        self._finder = finder
        self.tracks = [Track(face, face, 1.0) for face in finder.find(photo)]
        self._scans = _scan_order(photo.window)
        self._since_look = self._since_scan = 0.0

    def advance(self, photo: Pyramid, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look >= _LOOK_SECONDS:
            self._look(photo, self._since_look)
            self._since_look = 0.0
        for track in self.tracks:
            track.advance(seconds)
        self.tracks = [track for track in self.tracks if track.presence > 0]

    def _look(self, photo: Pyramid, seconds: float) -> None:
        sightings: list[Face] = []
        for track in self.tracks:
            seen = self._finder.follow(photo, track.seen or track.face)
            if seen and any(map(seen.overlaps, sightings)):
                seen = None  # Two tracks have met on one face, and the older keeps it.
            sightings += [seen] if seen else []
            track.seen = seen
        self._since_scan += seconds
        if self._since_scan >= _SCAN_SECONDS or not sightings:
            self._since_scan = 0.0
            for face in self._scan(photo, sightings):
                self._admit(face)

    def _scan(self, photo: Pyramid, known: list[Face]) -> list[Face]:
        tile = next(self._scans)
        faces = self._finder.scan(photo, tile, known)
        return faces if faces or known else self._finder.scan_close_up(photo, known)

    def _admit(self, face: Face) -> None:
        """A face near one that was just lost is the same person, who moved quickly."""
        for track in self.tracks:
            if not track.seen and face.crop.within(track.face.around(1)).area:
                track.seen = face
                return
        self.tracks.append(Track(face, face, 0.0))


def _scan_order(frame: Window) -> Iterator[Window]:
    """The whole frame every other time, and between those one finer tile, for small faces."""
    (whole,) = tiles(frame, 1)
    return itertools.cycle(
        [window for tile in tiles(frame, GROUP_ZOOM) for window in (whole, tile)]
    )
