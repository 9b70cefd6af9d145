"""`relight eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from runtimes.atomic import atomic_file, write_atomically
from runtimes.extras import needs_extra


def evaluate(
    pairs: Annotated[Path, typer.Argument(help="A rendered data set, or a folder of pairs.")],
    model: Annotated[str, typer.Option(help="full, mobile, a checkpoint or a bundle.")] = "full",
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the figures.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a PNG of results and truths.")] = None,
    lpips: Annotated[bool, typer.Option(help="Downloads VGG-16 on first use.")] = True,
) -> None:
    """Measure a model against true relit pictures, overall and by skin tone."""
    from rich import print as show
    from rich.progress import track

    from relight.pipeline.relighter import Relighter

    with needs_extra("eval"):
        from relight.evaluation import report
        from relight.evaluation.metrics import Lpips
        from relight.evaluation.models import open_model
        from relight.evaluation.pairs import read_pairs

        relighter, examples = Relighter(open_model(model)), read_pairs(pairs)
        perceptual = Lpips() if lpips else None
    measured = report.evaluate(relighter, track(examples, "Measuring", transient=True), perceptual)
    show(measured.table())
    if json_file:
        write_atomically(json_file, json.dumps(measured.as_json(), indent=2).encode())
    if sheet:
        with atomic_file(sheet) as partial:
            measured.sheet().save(partial, "PNG")
