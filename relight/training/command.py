"""`relight train`."""

from pathlib import Path
from typing import Annotated

import typer

from runtimes.extras import needs_extra


def train(
    recipe: Annotated[str, typer.Argument(help="A shipped recipe, such as full, or a file.")],
    data: Annotated[Path, typer.Option(help="A folder from `relight render`.")] = Path("data"),
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The run's folder.", show_default="runs/RECIPE"),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(help="A shipped model or a checkpoint, for a new run's weights.")
    ] = None,
    photos: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Portraits, for a consistency recipe."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Replaces the recipe's.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Finish the schedule in this time.")] = None,
    batch: Annotated[int | None, typer.Option(help="Replaces the recipe's.")] = None,
    bf16: Annotated[bool, typer.Option(help="Mixed precision.")] = False,
    compile: Annotated[
        bool, typer.Option(help="Compile the losses; on one GPU, use a CUDA graph.")
    ] = False,
    gigabytes: Annotated[float, typer.Option(min=0, help="Device memory for renders.")] = 8.0,
    save_seconds: Annotated[float, typer.Option(min=0, help="Time between checkpoints.")] = 120.0,
    environments: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="HDR maps, for the estimator."),
    ] = None,
) -> None:
    """Train a network on rendered people. Run it again to resume."""
    from relight.training.recipe import load_recipe

    settings = load_recipe(recipe, steps=steps, minutes=minutes, batch=batch)
    with needs_extra("train"):
        from relight.training.loop import Trainer
        from relight.training.run_folder import WEIGHTS
        from relight.training.tasks import Machine, Sources

    folder = out or Path("runs", Path(recipe).stem)
    machine = Machine(bf16, compile, gigabytes, save_seconds)
    Trainer(settings, Sources(data, start_from, photos, environments), folder, machine).run()
    typer.echo(f"The weights are in {folder / WEIGHTS}")
