"""Time several pieces of work so that their ratios hold on a noisy machine."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Work = Callable[[], float | None]
"""Runs once. It returns its seconds if it has a better clock than the host's."""

_BURST = 5


@dataclass(frozen=True)
class Latency:
    runs: int
    median_ms: float
    p90_ms: float
    p99_ms: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Latency":
        """No outlier is dropped: the tail is what a user feels."""
        return cls(len(seconds), *(1000 * np.percentile(seconds, (50, 90, 99))).tolist())


def seconds_of(work: Work) -> float:
    start = time.perf_counter()
    return work() or time.perf_counter() - start


def interleave(works: Sequence[Work], runs: int) -> list[Latency]:
    """Take turns in short bursts, so that a slow spell of the machine falls on all alike."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(math.ceil(runs / _BURST)):
        for work, taken in zip(works, seconds, strict=True):
            work()  # Refills the caches that the one before it emptied.
            taken += [seconds_of(work) for _ in range(min(_BURST, runs - len(taken)))]
    return [Latency.of(taken) for taken in seconds]
