"""Relights the frames of a camera or a video, without flicker."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event

import cv2
import numpy as np

from relight import shipped
from relight.light import Lighting, Lights, as_lighting
from relight.pipeline.arrays import checked_image
from relight.pipeline.composite import composite
from relight.pipeline.following import Follower, towards
from relight.pipeline.maps import Maps, finish
from relight.pipeline.portrait import Shader
from relight.pipeline.rasters import tripled
from relight.pipeline.subject import SubjectFinder
from relight.pipeline.timing import stage
from relight.shipped import Network
from relight.weights import RELIGHTERS
from runtimes.runner import RunOptions

_Lit = tuple[np.ndarray, int]  # A frame, and how many faces it has.


def network_for_pairs(model: object, options: RunOptions | None) -> Network | None:
    """A shipped model with half the threads, since it is to run for two frames at once.

    With all of them, its workers spin on the cores that the other frame needs.
    """
    options = options or RunOptions()
    if model not in RELIGHTERS or options.accelerator or options.threads == 1:
        return None
    threads = max((options.threads or cv2.getNumThreads()) // 2, 1)
    return shipped.open_network(str(model), RunOptions(threads))


class _Progress:
    """Whether a frame is past each of the two steps that the next frame builds on."""

    def __init__(self) -> None:
        self.seen, self.blended = Event(), Event()


class Stream:
    """Made by `Relighter.stream`, for one sequence of frames, fed from one thread at a time."""

    def __init__(
        self,
        network: Network,
        finder: SubjectFinder,
        for_pairs: Callable[[], Network | None] = lambda: None,
    ) -> None:
        self._network, self._for_pairs = network, for_pairs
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
        frame, lighting = checked_image(frame).copy(), as_lighting(lights, ambient)
        relit, self.face_count = self._light(
            self._network, frame, lighting, timestamp, None, _Progress()
        )
        return relit

    def relight_all(
        self,
        frames: Iterable[np.ndarray],
        lights: Lights = None,
        ambient: float | None = None,
        *,
        timestamps: Iterable[float | None] | None = None,
    ) -> Iterator[np.ndarray]:
        """The same pictures as `relight` gives, more of them a second, one frame late.

        Two threads take alternate frames. Each timestamp is read just after its frame.
        """
        lighting = as_lighting(lights, ambient)
        times = iter(() if timestamps is None else timestamps)
        light = partial(self._light, self._for_pairs() or self._network)
        with ThreadPoolExecutor(2) as pool:
            waiting = progress = None
            for source in frames:
                frame = checked_image(source).copy()  # A camera may reuse its buffer.
                previous, progress, timestamp = progress, _Progress(), next(times, None)
                task = pool.submit(light, frame, lighting, timestamp, previous, progress)
                ready, waiting = waiting, task
                if ready:
                    yield self._collect(ready)
            if waiting:
                yield self._collect(waiting)

    def _collect(self, future: Future[_Lit]) -> np.ndarray:
        relit, self.face_count = future.result()
        return relit

    def _light(
        self,
        network: Network,
        frame: np.ndarray,
        lighting: Lighting,
        timestamp: float | None,
        previous: _Progress | None,
        progress: _Progress,
    ) -> _Lit:
        """In place. `previous` is the frame before, if another thread has it."""
        try:
            if previous:
                previous.seen.wait()
            sighting = self._follower.see(frame, timestamp)
            progress.seen.set()
            if sighting is None:
                return frame, 0
            subject, presences, renewal = sighting
            strongest = max(presences)
            shader = Shader(network, subject, [each / strongest for each in presences])
            maps = shader(lighting)
            if previous:
                previous.blended.wait()
            with stage("mix"):
                maps = self._blended(maps, lighting, renewal)
        finally:
            progress.seen.set()
            progress.blended.set()
        with stage("mix"):
            maps = finish(subject.canvas.image, maps, subject.matte.share * strongest)
        with stage("composite"):
            composite(frame, subject.canvas.grid, maps, subject.matte.share, in_place=True)
        return frame, len(presences)

    def _blended(self, maps: Maps, lighting: Lighting, renewal: np.ndarray | None) -> Maps:
        if renewal is not None and self._past and self._past[0] == lighting:
            rate = tripled(renewal)
            maps = Maps(*(towards(*pair, rate) for pair in zip(self._past[1], maps, strict=True)))
        self._past = lighting, maps
        return maps
