"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_FACES = 48

Images = Annotated[
    Path | None, typer.Option(help="Judge on these photos, not on the built-in renders.")
]
Faces = Annotated[int, typer.Option(min=1, help="The most faces to judge on.")]
JsonFile = Annotated[Path | None, typer.Option("--json", help="Write the results here.")]
HtmlFile = Annotated[Path | None, typer.Option("--html", help="Write a self-contained page here.")]
