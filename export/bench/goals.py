"""`python -m export.bench.goals` measures each speed goal of docs/benchmarks.md."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import typer
from PIL import Image

from export.bench.apart import Apart
from export.bench.host import measure
from export.bench.pipeline import PhotoSubject, PillowSubject, ProcessSubject, VideoSubject
from export.bench.results import Row
from export.bench.subjects import (
    EagerSubject,
    FileSubject,
    ShippedSubject,
    Subject,
    each_accelerator,
)
from export.commands.options import JsonFile
from export.errors import ExportError
from export.reports.files import write_json
from export.reports.terminal import print_table
from relight.files.photo import read_photo
from runtimes.console import run_command
from runtimes.extras import needs_extra
from runtimes.runner import RunOptions

_MEGAPIXELS = (1, 12, 120)
_GOAL_MEGAPIXELS = 12
_MOST_MB = 600
_FULL = "full at 512"


@dataclass(frozen=True)
class Goal:
    work: str
    measure: str
    bound: Literal["at least", "at most"]
    limit: float
    value: float

    @property
    def met(self) -> bool:
        return self.value >= self.limit if self.bound == "at least" else self.value <= self.limit


def _speed(work: str, row: Row, rival: Row, name: str, limit: float) -> Goal:
    return Goal(work, f"speed over {name}", "at least", limit, rival.median_ms / row.median_ms)


def _over_eager(work: str, row: Row, eager: Row, apart: Row) -> Iterator[Goal]:
    for rival, name in ((eager, "eager PyTorch's"), (apart, "eager PyTorch's, apart")):
        yield _speed(work, row, rival, name, 3)


class _Session:
    """The goals at one thread count. Both sides of a ratio take turns in the same run."""

    def __init__(self, threads: int, runs: int) -> None:
        self._options, self._runs = RunOptions(threads), runs
        self.rows: list[Row] = []

    def networks(self, peer: Path, clip: Path) -> Iterator[Goal]:
        options = self._options
        dpr, eager, eager_apart, full, further, mobile, _, frame, *_ = self._measure(
            FileSubject(str(peer), options),
            EagerSubject("full", options),
            Apart.of(EagerSubject("full", options)),
            ShippedSubject("full", options),
            ShippedSubject("mobile", options),
            VideoSubject("mobile", options, clip),
        )
        yield _speed("mobile, network", mobile, dpr, "DPR's", 15)
        yield _speed("full, network", full, dpr, "DPR's", 1)
        yield from _over_eager("full, network", full, eager, eager_apart)
        yield _speed("full, each further light", further, dpr, "DPR's", 4)
        yield _speed("mobile, 720p frame", frame, dpr, "DPR's", 5)

    def fastest_bundle(self, folders: list[Path]) -> Iterator[Goal]:
        """Of the bundles of `full` that pass parity here, on any accelerator."""
        eager = EagerSubject("full", self._options)
        bundles = each_accelerator([str(it) for it in folders], [], self._options.threads)
        rival, apart, *rows = self._measure(eager, Apart.of(eager), *bundles)
        passing = [row for row in rows if row.passed and row.model == _FULL]
        if not passing:
            raise ExportError(f"no --bundle is one of {_FULL} that passes parity here")
        best = min(passing, key=lambda row: row.median_ms)
        yield from _over_eager(f"{best.name}, {best.backend}", best, rival, apart)

    def photo(self, name: str, file: Path) -> Iterator[Goal]:
        ours, pillow, apart = self._measure(
            PhotoSubject("mobile", self._options, file),
            Apart.of(PillowSubject("Pillow", self._options, file)),
        )
        work = f"mobile, {name} at {_GOAL_MEGAPIXELS} MP"
        for rival, label in ((pillow, "Pillow's"), (apart, "Pillow's, apart")):
            yield Goal(work, f"time over {label}", "at most", 1, ours.median_ms / rival.median_ms)
        yield Goal(work, "peak MB", "at most", _MOST_MB, ours.peak_mb or 0)

    def process(self, file: Path) -> Iterator[Goal]:
        for model in ("full", "mobile"):
            ours, imports = self._measure(ProcessSubject(model, self._options, file))
            ratio = ours.median_ms / imports.median_ms
            yield Goal(f"{model}, relight apply", "time over the imports'", "at most", 3, ratio)

    def scaling(self, files: dict[int, Path]) -> Iterator[Goal]:
        subjects = (PhotoSubject("mobile", self._options, file) for file in files.values())
        sizes = zip(files, self._measure(*subjects, fewer=3)[::2], strict=True)
        for (few, small), (many, large) in pairwise(sizes):
            work, limit = f"mobile, {few} to {many} MP", many / few
            yield Goal(work, "growth in time", "at most", limit, large.median_ms / small.median_ms)
            growth = (large.peak_mb or 0) / (small.peak_mb or 1)
            yield Goal(work, "growth in peak memory", "at most", limit, growth)

    def _measure(self, *subjects: Subject, fewer: int = 1) -> list[Row]:
        rows, skipped = measure(subjects, max(self._runs // fewer, 1), profile=False)
        if skipped:
            raise ExportError(skipped[0])
        self.rows += rows
        return rows


def _enlarged(image: Image.Image, megapixels: int, file: Path) -> Path:
    scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
    image.resize((round(image.width * scale), round(image.height * scale))).save(file, quality=90)
    return file


def goals(
    against: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="DPR-512, as ONNX.")],
    video: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A clip of a face.")],
    photo: Annotated[
        list[Path] | None, typer.Option(help="Also judge this portrait, resized to 12 MP.")
    ] = None,
    bundle: Annotated[
        list[Path] | None, typer.Option(help="Also judge the fastest of these bundles of full.")
    ] = None,
    threads: Annotated[list[int] | None, typer.Option(min=1, help="Default: 1, then 2.")] = None,
    runs: Annotated[int, typer.Option(min=1)] = 10,
    json: JsonFile = None,
) -> None:
    """Print each ratio beside its goal."""
    with needs_extra("onnx"):
        from skimage.data import astronaut

    results: dict[int, list[Goal]] = {}
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        image, small = Image.fromarray(astronaut()), Path(scratch, "small.jpg")
        image.save(small, quality=90)
        top = image.crop((0, 0, 512, 384))
        sizes = {size: _enlarged(top, size, Path(scratch, f"{size}.jpg")) for size in _MEGAPIXELS}
        photos = [("astronaut", sizes[_GOAL_MEGAPIXELS])]
        for index, path in enumerate(photo or []):
            own, copy = Image.fromarray(read_photo(path).srgb), Path(scratch, f"own{index}.jpg")
            photos.append((path.stem, _enlarged(own, _GOAL_MEGAPIXELS, copy)))
        for count in threads or [1, 2]:
            session = _Session(count, runs)
            results[count] = [
                *session.networks(against, video),
                *(session.fastest_bundle(bundle) if bundle else ()),
                *(goal for name, file in photos for goal in session.photo(name, file)),
                *session.process(small),
                *session.scaling(sizes),
            ]
            rows += session.rows
    print_table(
        ["Work", "Measure"],
        ["Goal", *(f"{count} thread{'s' * (count > 1)}" for count in results)],
        map(_cells, zip(*results.values(), strict=True)),
    )
    peer = {row.threads: row.median_ms for row in rows if row.name == against.name}
    if peer[max(peer)] > peer[min(peer)]:
        print("More threads made DPR slower: the machine is busy, so these ratios are void.")
    if json:
        write_json(json, goals=results, rows=rows)


def _cells(each: tuple[Goal, ...]) -> list[str]:
    """One goal, at each thread count."""
    values = (f"{'' if goal.met else 'MISSED '}{goal.value:.2f}" for goal in each)
    return [each[0].work, each[0].measure, f"{each[0].bound} {each[0].limit:g}", *values]


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(goals)
    run_command(app)
