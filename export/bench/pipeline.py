"""The whole photo pipeline around a network, stage by stage."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import cv2

from export.bench.results import Row
from export.bench.subjects import Loaded, Subject
from relight import Relighter
from relight.files.photo import read_photo
from relight.pipeline.timing import record_stages


@dataclass(frozen=True)
class PhotoSubject(Subject):
    photo: Path
    stages: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return f"{super().name}, all of {self.photo.name}"

    def load(self) -> Loaded:
        cv2.setNumThreads(self.options.threads or -1)
        relighter, image = Relighter(self.source, self.options), read_photo(self.photo).srgb

        def run() -> None:
            with record_stages() as seconds:
                relighter.relight(image)
            for stage, taken in seconds.items():
                self.stages[stage].append(taken)

        return Loaded("pipeline", {"": run})

    def annotate(self, row: Row, loaded: Loaded) -> None:
        row.parts_ms = {stage: 1000 * median(taken) for stage, taken in self.stages.items()}
