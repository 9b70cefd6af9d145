"""Relights files one after another. One that fails is reported, and the rest go on."""

import errno
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from relight.errors import ImageError, NoFaceError
from relight.files.encoding import write_photo
from relight.files.jobs import Guard, Job
from relight.files.light_options import FittedLighting
from relight.files.photo import read_photo
from relight.light import Lighting, as_lighting
from relight.pipeline.relighter import Relighter
from runtimes.errors import UserError
from runtimes.extras import needs_extra

OnProgress = Callable[[float], None]


@dataclass(frozen=True)
class Batch:
    relighter: Relighter
    lighting: Lighting | FittedLighting | None
    ambient: float | None
    guard: Guard
    mask: np.ndarray | None = None
    keep_location: bool = False

    def run(self, jobs: Sequence[Job]) -> int:
        """Returns how many failed."""
        finished = 0
        with _progress_bar(jobs) as show:
            for index, job in enumerate(jobs):
                show(index, 0)
                try:
                    self._relight(job, partial(show, index))
                    finished += 1
                except (UserError, OSError, MemoryError) as error:
                    print(f"error: {_explain(job, error)}", file=sys.stderr)
                    if getattr(error, "errno", None) == errno.ENOSPC:
                        break
        return len(jobs) - finished

    def _relight(self, job: Job, on_progress: OnProgress) -> None:
        self.guard.check(job.target)
        if not job.is_video:
            photo = read_photo(job.source, keep_location=self.keep_location)
            lighting = self.lighting
            if callable(lighting):
                lighting = lighting(photo.editable, self.mask)
            relit = self.relighter.relight(photo.editable, lighting, self.ambient, mask=self.mask)
            write_photo(photo.edited(relit), job.target)
            return
        if self.mask is not None:
            raise ImageError("--mask is for photos, and this is a video")
        with needs_extra("video"):
            from relight.video.transcode import relight_video
        lighting = _for_video(self.lighting, job) if callable(self.lighting) else self.lighting
        relight_video(
            self.relighter,
            job.source,
            job.target,
            as_lighting(lighting, self.ambient),
            keep_location=self.keep_location,
            on_progress=on_progress,
        )


def _for_video(fitted: FittedLighting, job: Job) -> Lighting:
    """That of the first frame with a face. A light that followed each frame would pulse."""
    from relight.video.frames import read_frames

    for frame in read_frames(job.source):
        with suppress(NoFaceError):
            return fitted(frame, None)
    raise NoFaceError("no face was found in any frame")


def _explain(job: Job, error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"{job.source}: there is not enough memory for it"
    if isinstance(error, OSError) and error.strerror:
        reading = str(error.filename) == str(job.source) and error.errno != errno.EEXIST
        return f"{job.source}: {'' if reading else f'cannot write {job.target}: '}{error.strerror}"
    return f"{job.source}: {error}"


@contextmanager
def _progress_bar(jobs: Sequence[Job]) -> Iterator[Callable[[int, float], None]]:
    """One photo is done before a bar could load."""
    if not sys.stderr.isatty() or (len(jobs) == 1 and not jobs[0].is_video):
        yield lambda index, fraction: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True) as bar:
        task = bar.add_task("", total=len(jobs))

        def show(index: int, fraction: float) -> None:
            label = f"{index + 1}/{len(jobs)} {jobs[index].source.name}"
            bar.update(task, completed=index + fraction, description=label)

        yield show
