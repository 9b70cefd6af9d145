"""Times a subject in a process of its own, while it still takes turns with the others.

Beside the pipeline a rival finds freed memory to reuse. Alone, it waits for fresh pages.
"""

import multiprocessing
import weakref
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache

from export.bench.subjects import Loaded, Subject
from runtimes.timing import Work, seconds_of


@dataclass(frozen=True)
class Apart(Subject):
    subject: Subject

    @classmethod
    def of(cls, subject: Subject) -> "Apart":
        return cls(subject.source, subject.options, subject)

    def load(self) -> Loaded:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

        def work() -> float:
            return process.submit(_seconds, self.subject).result()

        # Left to itself the executor winds down late, and a process that exits meanwhile hangs.
        weakref.finalize(work, process.shutdown)
        return Loaded("own process", {", apart": work})


@cache
def _whole(subject: Subject) -> Work:
    return next(iter(subject.load().works.values()))


def _seconds(subject: Subject) -> float:
    return seconds_of(_whole(subject))
