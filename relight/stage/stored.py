"""Clear errors for the files that the light stage stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from relight.errors import DatasetError


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise DatasetError(f"{path} is not a whole relight {kind}") from error


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise DatasetError(
            f"{path} has format {found}, and this release reads up to {newest}: upgrade relight"
        )
