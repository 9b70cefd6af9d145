"""Lets a benchmark see how long each stage of the pipeline takes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def record_stages() -> Iterator[dict[str, float]]:
    """Yield a dict that fills with the seconds that this thread spends in each stage."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    if (seconds := _seconds.get()) is not None:
        seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start
