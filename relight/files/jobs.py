"""Pairs each input with an output, so that no file is lost."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from relight.errors import OutputError, RelightError
from relight.files.formats import (
    PHOTO_FORMATS,
    VIDEO_OUTPUTS,
    VIDEO_STAND_INS,
    VIDEO_SUFFIXES,
    files_under,
)


class Job(NamedTuple):
    source: Path
    target: Path

    @property
    def is_video(self) -> bool:
        return self.source.suffix.lower() in VIDEO_SUFFIXES


def plan(inputs: Sequence[Path], output: Path, photo_suffix: str | None = None) -> list[Job]:
    """`output` is a file if one file goes in and it has a suffix. Otherwise it is a folder."""
    if len(inputs) == 1 and not inputs[0].is_dir() and output.suffix and not output.is_dir():
        job = Job(inputs[0], output)
        writable = VIDEO_OUTPUTS if job.is_video else PHOTO_FORMATS
        if output.suffix.lower() not in writable:
            raise OutputError(f"{output} must end in one of {', '.join(writable)}")
        return [job]
    if output.is_file() or (
        output.suffix.lower() in (*PHOTO_FORMATS, *VIDEO_OUTPUTS) and not output.is_dir()
    ):
        raise OutputError(f"{output} names a file, and these inputs need a folder")
    jobs: dict[Path, Job] = {}
    taken: set[str] = set()
    for source, name in _sources(inputs, output):
        if source.resolve() not in jobs:
            target = _unused(output / _renamed(name, photo_suffix), taken)
            jobs[source.resolve()] = Job(source, target)
    if not jobs:
        raise RelightError(f"there is no photo or video in {', '.join(map(str, inputs))}")
    return list(jobs.values())


def _sources(inputs: Sequence[Path], output: Path) -> Iterator[tuple[Path, Path]]:
    """Each file, and its name below the output folder."""
    for given in inputs:
        if not given.is_dir():
            yield given, Path(given.name)
            continue
        nested = given.resolve() in output.resolve().parents
        for path in files_under(given, (*PHOTO_FORMATS, *VIDEO_SUFFIXES)):
            earlier_result = nested and path.resolve().is_relative_to(output.resolve())
            if not earlier_result:
                yield path, path.relative_to(given)


def _renamed(name: Path, photo_suffix: str | None) -> Path:
    suffix = name.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return name.with_suffix(VIDEO_STAND_INS.get(suffix, name.suffix))
    return name.with_suffix(photo_suffix or (name.suffix if suffix in PHOTO_FORMATS else ".png"))


def _unused(target: Path, taken: set[str]) -> Path:
    """Names that differ only in case are one name on macOS and Windows."""
    numbered = (target.with_stem(f"{target.stem}-{number}") for number in itertools.count(2))
    free = next(p for p in itertools.chain([target], numbered) if str(p).casefold() not in taken)
    taken.add(str(free).casefold())
    return free


class Guard:
    """Refuses to write over an input by any name, or over any other file unless forced."""

    def __init__(self, inputs: Iterable[Path], *, force: bool) -> None:
        self._inputs = {_identity(path.stat()) for path in inputs if path.exists()}
        self._force = force

    def check(self, target: Path) -> None:
        if not target.exists():
            return
        if _identity(target.stat()) in self._inputs:
            raise OutputError(f"{target} is an input, and is never overwritten")
        if not self._force:
            raise OutputError(f"{target} exists: pass --force to replace it")


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
