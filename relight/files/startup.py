"""Tunes the process of a command that relights files: one photo's time is mostly start-up."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MALLOC_OPTIONS = {-1: 128 << 20, -3: 32 << 20, -8: 1}  # TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX


@contextmanager
def short_lived() -> Iterator[None]:
    """Wraps all that a process does. It must come before NumPy and OpenCV are imported."""
    # Each of them brings an OpenBLAS whose idle threads spin on the other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    if platform.libc_ver()[0] == "glibc":
        # Fresh pages are slow, so what one thread frees is kept for any other (see mallopt(3)).
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
    succeeded = False

    @atexit.register  # It runs after every handler that is registered later.
    def skip_teardown() -> None:
        """The kernel frees modules and models faster than Python does."""
        if succeeded:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)

    gc.disable()  # Until the end of `starting_up`.
    try:
        yield
    except SystemExit as stop:
        succeeded = not stop.code
        raise


@contextmanager
def starting_up() -> Iterator[None]:
    """Wraps a command's imports and the opening of its models.

    What they create lives to the end, so the garbage collector need never look at it.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
