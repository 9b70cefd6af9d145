"""`relight render-test`."""

from pathlib import Path
from typing import Annotated

import typer

from relight.errors import DatasetError
from runtimes.extras import needs_extra


def render_test(
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder for the pairs.")],
    blender: Annotated[Path, typer.Option(exists=True, help="A Python that has bpy 4.5.")],
    people: Annotated[int, typer.Option(min=0, help="Validation people of seed 0.")] = 6,
    assets: Annotated[Path | None, typer.Option(exists=True, help="As for render.")] = None,
    scan: Annotated[Path | None, typer.Option(help="The Lee Perry-Smith scan's folder.")] = None,
    lights: Annotated[int, typer.Option(min=1, help="On each of the six planes.")] = 12,
    size: Annotated[int, typer.Option(min=32, max=1024)] = 512,
) -> None:
    """Render the paper's test protocol with Blender Cycles, as pairs for `relight eval`."""
    if out.exists() and any(out.iterdir()):
        raise DatasetError(f"{out} is not empty: choose another --out")
    with needs_extra("render,eval"):
        from rich.progress import track

        from relight.cycles.protocol import protocol_lights, render_subject, write_pairs
        from relight.cycles.scenes import person_scene, scan_scene
        from relight.evaluation.pairs import skin_tone
        from relight.stage.assets import open_library
        from relight.stage.capture import draw_person
        from relight.stage.dataset import VALIDATION_EVERY

        library = open_library(assets)
    positions = protocol_lights(lights)
    if scan:
        pictures = render_subject(blender, scan_scene(scan), positions, size)
        write_pairs(out, "scan", "scan", pictures, positions)
    for index in track(range(0, people * VALIDATION_EVERY, VALIDATION_EVERY), "Rendering"):
        traits, person, _ = draw_person(index, library, seed=0)
        pictures = render_subject(blender, person_scene(person, size), positions, size)
        write_pairs(out, f"{index:06}", skin_tone(traits.darkness), pictures, positions)
    typer.echo(f"The pairs are in {out}")
