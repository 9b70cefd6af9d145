"""Native libraries that log to the terminal and have no switch for it."""

import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STDOUT, STDERR = 1, 2
_lock = threading.RLock()


@contextmanager
def silenced(descriptor: int = STDERR) -> Iterator[list[str]]:
    """Hold back what the process writes to a stream. The list has its lines after the block."""
    lines: list[str] = []
    stream = sys.stdout if descriptor == STDOUT else sys.stderr
    with _lock, tempfile.TemporaryFile() as log:
        stream.flush()
        original = os.dup(descriptor)
        os.dup2(log.fileno(), descriptor)
        try:
            yield lines
        finally:
            stream.flush()
            os.dup2(original, descriptor)
            os.close(original)
            log.seek(0)
            lines += log.read().decode(errors="replace").splitlines()
