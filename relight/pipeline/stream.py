"""Relights the frames of a camera or a video, without flicker."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from relight.light import Lighting, Lights, as_lighting
from relight.pipeline.arrays import checked_image
from relight.pipeline.composite import composite
from relight.pipeline.following import Follower, Sighting, towards
from relight.pipeline.maps import Maps, finish
from relight.pipeline.portrait import Shader
from relight.pipeline.rasters import tripled
from relight.pipeline.subject import SubjectFinder
from relight.pipeline.timing import stage
from relight.shipped import Network


class Stream:
    """Made by `Relighter.stream`, for one sequence of frames, fed from one thread at a time."""

    def __init__(self, network: Network, finder: SubjectFinder) -> None:
        self._network = network
        self._follower = Follower(finder, network.size)
        self._past: tuple[Lighting, Maps] | None = None
        self.face_count = 0
        """How many faces the last frame lit."""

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
        return self._light(frame, self._follower.see(frame, timestamp), lighting)

    def relight_all(
        self, frames: Iterable[np.ndarray], lights: Lights = None, ambient: float | None = None
    ) -> Iterator[np.ndarray]:
        """The same pictures as `relight` gives at 30 Hz, more of them a second, one frame late.

        A second thread finds the people in the next frame while this one is lit.
        """
        lighting = as_lighting(lights, ambient)
        with ThreadPoolExecutor(1) as worker:
            waiting = None
            for source in frames:
                frame = checked_image(source).copy()  # A camera may reuse its buffer.
                ready, waiting = waiting, (frame, worker.submit(self._follower.see, frame, None))
                if ready:
                    yield self._light(ready[0], ready[1].result(), lighting)
            if waiting:
                yield self._light(waiting[0], waiting[1].result(), lighting)

    def _light(
        self, frame: np.ndarray, sighting: Sighting | None, lighting: Lighting
    ) -> np.ndarray:
        self.face_count = len(sighting.presences) if sighting else 0
        if sighting is None:
            return frame.copy()
        subject, presences, renewal = sighting
        strongest = max(presences)
        shader = Shader(self._network, subject, [presence / strongest for presence in presences])
        maps = shader(lighting)
        with stage("mix"):
            if renewal is not None and self._past and self._past[0] == lighting:
                rate = tripled(renewal)
                maps = Maps(
                    *(towards(*pair, rate) for pair in zip(self._past[1], maps, strict=True))
                )
            self._past = lighting, maps
            maps = finish(subject.canvas.image, maps, subject.matte.share * strongest)
        with stage("composite"):
            return composite(frame, subject.canvas.grid, maps, subject.matte.share)
