"""Keep the converters' chatter out of a command's output."""

from collections.abc import Iterator
from contextlib import contextmanager

from runtimes.quiet import STDOUT, silenced


@contextmanager
def quiet_converters() -> Iterator[None]:
    """They print hundreds of lines about themselves. What goes wrong still raises."""
    with silenced(), silenced(STDOUT):
        yield
