"""The entry points. Heavy imports wait until the arguments are known to be good."""

from collections.abc import Callable

import typer

from export.commands.bench import bench
from export.commands.export import export
from export.commands.parity import parity
from runtimes.console import run_command


def _app(command: Callable[..., None]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    return app


def export_main() -> None:
    run_command(_app(export))


def parity_main() -> None:
    run_command(_app(parity))


def bench_main() -> None:
    run_command(_app(bench))
