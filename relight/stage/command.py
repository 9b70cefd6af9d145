"""`relight render`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from relight.errors import DatasetError
from runtimes.extras import needs_extra


def _share_of(people: int, shard: str) -> range:
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise DatasetError(f"--shard takes K/N with K from 1 to N, such as 2/4, not {shard!r}")
    return range(int(match[1]) - 1, people, int(match[2]))


def render(
    out: Annotated[Path, typer.Option("--out", "-o", help="The data set's folder.")] = Path("data"),
    assets: Annotated[
        Path | None, typer.Option(exists=True, help="A folder of assets, or a pack of them.")
    ] = None,
    faces: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Portraits to use as skin textures."),
    ] = None,
    people: Annotated[int, typer.Option(min=1)] = 1200,
    lights: Annotated[int, typer.Option(min=4, help="Point lights for each person.")] = 20,
    size: Annotated[int, typer.Option(min=32, max=1024)] = 256,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    shard: Annotated[str, typer.Option(help="K/N renders the K-th of N equal shares.")] = "1/1",
    workers: Annotated[int, typer.Option(min=1, help="Processes.")] = os.cpu_count() or 1,
    pack: Annotated[
        Path | None, typer.Option(help="Write the assets to this one file, and render nothing.")
    ] = None,
    bare_shoulders: Annotated[
        float, typer.Option(min=0, max=1, help="The share of adults in a top with straps or none.")
    ] = 0.0,
) -> None:
    """Render synthetic people, one light at a time. Run it again to resume or to add people."""
    share = _share_of(people, shard)
    with needs_extra("render"):
        from rich.progress import track

        from relight.stage.assets import environments, open_library
        from relight.stage.capture import render_people
        from relight.stage.dataset import Dataset, Settings

        library = open_library(assets)
    if faces:
        from relight.stage.face_textures import add_face_textures

        add_face_textures(library, faces)
    if pack:
        library.save(pack)
        typer.echo(f"Packed the assets into {pack}")
        return
    settings = Settings(seed, size, lights, library.fingerprint, bare_shoulders)
    dataset = Dataset.open_or_create(out, settings, environments(library))
    missing = [person for person in share if not dataset.path(person).exists()]
    for _ in track(render_people(missing, library, dataset, workers), "Rendering", len(missing)):
        pass
    typer.echo(f"Rendered {len(missing)} people into {out}; {len(share) - len(missing)} were there")
