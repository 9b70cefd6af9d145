"""Optional dependencies, and the command that installs them."""

from collections.abc import Iterator
from contextlib import contextmanager

from runtimes.errors import UserError


class MissingDependencyError(UserError):
    pass


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in a clone of relight'
        ) from error
