"""`relight eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relight.errors import RelightError
from runtimes.atomic import atomic_file, write_atomically
from runtimes.extras import needs_extra

if TYPE_CHECKING:
    from PIL.Image import Image

    from relight.evaluation.light_report import LightReport
    from relight.evaluation.report import Report

_SHEET_ENVIRONMENTS = 5


def _relighting(pairs: Path, model: str, lpips: bool) -> tuple["Report", "Image"]:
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
    return measured, measured.sheet()


def _estimation(
    data: Path, model: str, environments: Path, plots: Path | None
) -> tuple["LightReport", "Image"]:
    from rich.progress import track

    from relight.estimation.estimator import Estimator

    with needs_extra("eval"):
        from relight.evaluation.light_report import evaluate_light, fairness_sheet
        from relight.evaluation.lit_people import LitPeople
        from relight.evaluation.models import open_estimator_model

    estimator, people = Estimator(open_estimator_model(model)), LitPeople(data, environments)
    measured = evaluate_light(estimator, track(people, "Measuring", transient=True))
    if plots:
        with atomic_file(plots) as partial:
            measured.box_plots().savefig(partial, format="png")
    return measured, fairness_sheet(estimator, people.side_by_side(_SHEET_ENVIRONMENTS))


def evaluate(
    pairs: Annotated[Path, typer.Argument(help="A rendered data set, or a folder of pairs.")],
    model: Annotated[
        str | None,
        typer.Option(help="A shipped model, a checkpoint or a bundle.", show_default="full"),
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the figures.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a PNG of results and truths.")] = None,
    lpips: Annotated[bool, typer.Option(help="Downloads VGG-16 on first use.")] = True,
    environments: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Measure an estimator in these HDR maps."),
    ] = None,
    plots: Annotated[Path | None, typer.Option(help="Write an estimator's box plots.")] = None,
) -> None:
    """Measure a model against true pictures or true light, overall and by skin tone."""
    from rich import print as show

    if environments is None and (plots or model == "estimator"):
        raise RelightError("an estimator is measured in HDR maps: pass --environments")
    measured, pictures = (
        _estimation(pairs, model or "estimator", environments, plots)
        if environments
        else _relighting(pairs, model or "full", lpips)
    )
    show(measured.table())
    if json_file:
        write_atomically(json_file, json.dumps(measured.as_json(), indent=2).encode())
    if sheet:
        with atomic_file(sheet) as partial:
            pictures.save(partial, "PNG")
