"""The pipeline around a network: a photo stage by stage, a video frame, and a whole process."""

import compileall
import io
import os
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from PIL import Image, ImageOps

from export.bench.results import Row
from export.bench.subjects import Loaded, Subject
from export.errors import ExportError
from relight import ImageError, Relighter, Stream
from relight.files.photo import read_photo
from relight.pipeline.timing import record_stages
from runtimes.extras import needs_extra
from runtimes.timing import Work, seconds_of

_FRAME_SIZE = (1280, 720)
_FRAMES_A_RUN = 30  # The tracker spreads some work across frames, so one frame says little.


@dataclass(frozen=True)
class _OnFile(Subject):
    file: Path

    def _relighter(self) -> Relighter:
        cv2.setNumThreads(self.options.threads or -1)
        return Relighter(self.source, self.options)


@dataclass(frozen=True)
class PhotoSubject(_OnFile):
    """From array to array, beside what Pillow takes for the same photo as a JPEG."""

    stages: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def load(self) -> Loaded:
        relighter, image = self._relighter(), read_photo(self.file).srgb

        def relight() -> None:
            with record_stages() as seconds:
                relighter.relight(image)
            for stage, taken in seconds.items():
                self.stages[stage].append(taken)

        pixels, recode = f"{image.size / 3e6:.1f} MP", _recoding(image)
        return Loaded("pipeline", {f", {pixels} photo": relight, f": Pillow, {pixels}": recode})

    def annotate(self, row: Row, loaded: Loaded) -> None:
        row.parts_ms = {stage: 1000 * median(taken) for stage, taken in self.stages.items()}


class PillowSubject(_OnFile):
    def load(self) -> Loaded:
        return Loaded("Pillow", {"": _recoding(read_photo(self.file).srgb)})


def _recoding(image: np.ndarray) -> Work:
    jpeg = io.BytesIO()
    Image.fromarray(image).save(jpeg, "JPEG", quality=90)
    return lambda: Image.open(jpeg).save(io.BytesIO(), "JPEG", quality=90)


class VideoSubject(_OnFile):
    """Tracking, mask, network and composite for a decoded frame at 720p."""

    def load(self) -> Loaded:
        with needs_extra("video"):
            from relight.video.frames import read_frames

        try:
            decoded = map(Image.fromarray, islice(read_frames(self.file), _FRAMES_A_RUN))
            clip = [np.array(ImageOps.fit(frame, _FRAME_SIZE)) for frame in decoded]
        except ImageError as error:
            raise ExportError(f"{self.file}: {error}") from error
        if not clip:
            raise ExportError(f"{self.file} is not a video")
        relighter = self._relighter()

        def timed(call: Callable[[Stream, Iterable[np.ndarray]], Iterator[np.ndarray]]) -> Work:
            stream, frames = relighter.stream(), cycle(clip + clip[::-1])

            def relight() -> None:
                deque(call(stream, islice(frames, _FRAMES_A_RUN)), maxlen=0)
                if not stream.face_count:
                    raise ExportError(f"{self.file} shows no face at its start: nothing is relit")

            return lambda: seconds_of(relight) / _FRAMES_A_RUN

        works = {", 720p frame by relight": timed(lambda stream, it: map(stream.relight, it))}
        if self.options.threads != 1:
            works = {", 720p frame by relight_all": timed(Stream.relight_all), **works}
        return Loaded("pipeline", works)


class ProcessSubject(_OnFile):
    """`relight apply` from start to exit, beside the imports that it cannot do without."""

    def load(self) -> Loaded:
        # pip compiles what it installs, as it did the bare imports, but not an editable checkout.
        for package in ("relight", "runtimes"):
            compileall.compile_dir(str(files(package)), quiet=2)

        def apply() -> None:
            with tempfile.TemporaryDirectory() as scratch:
                options = ("-o", f"{scratch}/relit.jpg", "--model", self.source)
                self._python(
                    "from relight.cli import main; main()", "apply", str(self.file), *options
                )

        def imports() -> None:
            self._python("import onnxruntime, cv2, PIL.Image")

        return Loaded("process", {", relight apply": apply, ": bare imports": imports})

    def annotate(self, row: Row, loaded: Loaded) -> None:
        row.load_ms = row.peak_mb = None  # They would be those of the process that waits for it.

    def _python(self, code: str, *arguments: str) -> None:
        with _confined(self.options.threads):
            done = subprocess.run(
                [sys.executable, "-c", code, *arguments], capture_output=True, text=True
            )
        if done.returncode:
            raise ExportError(done.stderr.strip().rpartition("\n")[2].removeprefix("error: "))


@contextmanager
def _confined(cores: int | None) -> Iterator[None]:
    """A process has no thread count, so it gets that many cores. Only Linux can do this."""
    if sys.platform != "linux":
        yield
        return
    permitted = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(permitted)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, permitted)
