"""What every command shares: a mistake is one line on stderr and exit status 1."""

import sys

import typer

from runtimes.errors import UserError


def run_command(app: typer.Typer) -> None:
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
