"""Unlabelled videos and photos, as runs of masked crops framed like the light stage's renders."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from relight.errors import DatasetError, NoFaceError
from relight.files.formats import VIDEO_SUFFIXES
from relight.pipeline.subject import SubjectFinder
from relight.stage.real_photos import read_photos
from relight.training.real_portraits import as_rendered
from runtimes.extras import needs_extra

_MOST_FRAMES = 600


def _frames(folder: Path) -> Iterator[Iterable[np.ndarray]]:
    yield from ([photo] for _, photo in read_photos(folder))
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in VIDEO_SUFFIXES:
            with needs_extra("video"):
                from relight.video.frames import read_frames
            yield islice(read_frames(path), _MOST_FRAMES)


def read_clips(folder: Path, size: int) -> list[torch.Tensor]:
    """Each is (frames, 3, size, size) uint8, of the largest face. A photo is a clip of one."""
    finder, clips = SubjectFinder(), []
    for frames in _frames(folder):
        crops = []
        for frame in frames:
            with suppress(NoFaceError):
                subject = finder.find(frame, size)
                crops.append(subject.crop(as_rendered(subject.faces[0]), size).tensor[0])
        if crops:
            clips.append(torch.from_numpy(np.stack(crops) * 255).round().byte())
    if not clips:
        raise DatasetError(f"{folder} holds no video or photo with a face")
    return clips
