"""Time subjects on this machine."""

import multiprocessing
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from export.bench.results import Row
from export.bench.subjects import FileSubject, Subject
from runtimes.quiet import silenced
from runtimes.runner import BackendError
from runtimes.timing import interleave, seconds_of


@dataclass(frozen=True)
class _ColdStart:
    load_ms: float
    first_ms: float
    peak_mb: float


def _peak_megabytes() -> float:
    if sys.platform == "linux":  # Its getrusage would also count the process that started us.
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _start_cold(subject: Subject) -> _ColdStart:
    subject.import_backend()
    start = time.perf_counter()
    whole, *_ = subject.load().works.values()
    loading = time.perf_counter() - start
    return _ColdStart(1000 * loading, 1000 * seconds_of(whole), _peak_megabytes())


def measure(subjects: Sequence[Subject], runs: int, profile: bool) -> tuple[list[Row], list[str]]:
    """Return the rows, and why any subject cannot run here. All share one thread count."""
    cold, skipped = [], []
    for subject in subjects:
        with (
            silenced(),
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process,
        ):
            try:
                cold.append((subject, fresh_process.submit(_start_cold, subject).result()))
            except BackendError as error:
                skipped.append(f"{subject.name}: {error}")
    loaded = [subject.load() for subject, _ in cold]
    latencies = iter(interleave([work for it in loaded for work in it.works.values()], runs))
    rows, peers = [], []
    for (subject, start), it in zip(cold, loaded, strict=True):
        whole, *parts = (
            Row(
                name=subject.name + suffix,
                backend=it.backend,
                threads=subject.options.threads or 0,
                median_ms=latency.median_ms,
                p90_ms=latency.p90_ms,
                p99_ms=latency.p99_ms,
            )
            for suffix, latency in zip(it.works, latencies, strict=False)
        )
        whole.load_ms, whole.first_ms, whole.peak_mb = start.load_ms, start.first_ms, start.peak_mb
        subject.annotate(whole, it)
        if profile and (graphs := subject.onnx_files()):
            from export.bench.profile import milliseconds_by_op

            whole.parts_ms = milliseconds_by_op(graphs, subject.options)
        rows += [whole, *parts]
        peers += [whole] if isinstance(subject, FileSubject) else []
    for row in rows if peers else ():
        row.speedup = peers[0].median_ms / row.median_ms
    return rows, skipped
