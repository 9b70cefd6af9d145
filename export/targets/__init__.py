"""One module for each target. A module is imported only when its target is asked for."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from runtimes.bundle import Bundle
from runtimes.extras import needs_extra
from runtimes.manifest import Engine, GraphSpec, Precision, Target
from runtimes.runner import Array, Runner

if TYPE_CHECKING:
    from calibration.quantise import Scheme
    from export.programs import Program

Spy = Callable[[Array], None]
"""Is shown each tensor inside a graph, channels first."""

Check = dict[str, Runner] | str
"""A way to run a bundle, or the reason why one way is closed on this machine."""


class Exporter(Protocol):
    SCHEME: "Scheme"
    PACKAGES: tuple[str, ...]
    """Their versions go into the manifest."""

    def engine(self) -> Engine | None: ...

    def write(self, program: "Program", precision: Precision, folder: Path) -> GraphSpec: ...

    def lint(self, path: Path) -> list[str]:
        """The target's known traps that a model file falls into."""

    def int8_convolutions(self, path: Path) -> int: ...

    def checks(self, bundle: Bundle) -> Iterator[Check]: ...

    def spied(self, bundle: Bundle, spy: Spy) -> dict[str, Runner]: ...


def exporter(target: Target) -> Exporter:
    with needs_extra(target):
        return cast(Exporter, import_module(f"export.targets.{target}"))
