"""The `relight` command. Each subcommand imports what it needs only when it runs."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from relight.cycles.command import render_test
from relight.errors import ImageError, OutputError
from relight.estimation.command import estimate
from relight.evaluation.command import evaluate
from relight.files.formats import PHOTO_FORMATS
from relight.files.startup import short_lived, starting_up
from relight.light import PRESETS, as_lighting
from relight.stage.command import render
from relight.training.command import train
from runtimes.console import run_command

app = typer.Typer(
    help="Relight portraits, and train the networks that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _light(description: str, *names: str) -> typer.models.OptionInfo:
    return Option(*names, help=description, rich_help_panel="Light", show_default=False)


@app.command()
def apply(
    inputs: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.")],
    output: Annotated[Path, Option("--output", "-o", help="A file for one input, or a folder.")],
    model: Annotated[str, Option(help="full, mobile, or a bundle's folder.")] = "full",
    preset: Annotated[str | None, _light(f"One of {', '.join(PRESETS)}.")] = None,
    lights: Annotated[Path | None, _light("A TOML file of lights.")] = None,
    like: Annotated[Path | None, _light("Borrow the light of this portrait.")] = None,
    env: Annotated[Path | None, _light("Light with this .hdr panorama.")] = None,
    turn: Annotated[float | None, _light("Degrees to turn --like or --env to the right.")] = None,
    auto: Annotated[bool, _light("Add the fill light that each face needs.", "--auto")] = False,
    azimuth: Annotated[float | None, _light("Degrees to the image's right.")] = None,
    elevation: Annotated[float | None, _light("Degrees above the camera.")] = None,
    intensity: Annotated[float | None, _light("1 is about as bright as the face was.")] = None,
    distance: Annotated[float | None, _light("In units of 1.5 m. Nearer is brighter.")] = None,
    colour: Annotated[str | None, _light("A gel, as #rrggbb.", "--colour", "--color")] = None,
    kelvin: Annotated[float | None, _light("Colour temperature. 6500 is white.")] = None,
    ambient: Annotated[float | None, _light("How much of the photo's own light stays.")] = None,
    mask: Annotated[Path | None, Option(help="Your own mask: white is relit.")] = None,
    photo_format: Annotated[
        str | None, Option("--format", help="Write a folder's photos as jpg, png, webp and so on.")
    ] = None,
    keep_location: Annotated[bool, Option("--keep-location", help="Keep GPS data.")] = False,
    force: Annotated[bool, Option("--force", help="Replace outputs that exist.")] = False,
) -> None:
    """Relight photos and videos. Light options change the first light of the preset or file."""
    with starting_up():
        from relight.shipped import open_network

        network = open_network(model)  # It goes on loading on a second thread.
        from relight.files.batch import Batch
        from relight.files.jobs import Guard, plan
        from relight.files.light_options import LightOptions
        from relight.files.photo import read_mask
        from relight.pipeline.relighter import Relighter

    key = {
        "azimuth": azimuth,
        "elevation": elevation,
        "intensity": intensity,
        "distance": distance,
        "colour": colour,
        "kelvin": kelvin,
    }
    changes = {name: value for name, value in key.items() if value is not None}
    options = LightOptions(preset, lights, like, env, auto, turn, changes)
    chosen = options.lighting()
    as_lighting(None, ambient)  # A bad value is reported once, and not for each file.
    suffix = photo_format and f".{photo_format.lower().lstrip('.')}"
    if suffix and suffix not in PHOTO_FORMATS:
        raise OutputError(f"--format must be one of {', '.join(PHOTO_FORMATS)}")
    try:
        own_mask = read_mask(mask) if mask else None
    except ImageError as error:
        raise ImageError(f"{mask}: {error}") from error

    jobs = plan(inputs, output, suffix)
    read = [*(job.source for job in jobs), *options.files, *filter(None, [mask])]
    guard = Guard(read, force=force)
    # Given a name, a video can share the threads between two frames.
    relighter = Relighter(model if any(job.is_video for job in jobs) else network)
    failed = Batch(relighter, chosen, ambient, guard, own_mask, keep_location).run(jobs)
    if len(jobs) > 1:
        typer.echo(f"Relit {len(jobs) - failed} of {len(jobs)} files into {output}")
    if failed:
        raise typer.Exit(1)


@app.command()
def studio(
    photo: Annotated[Path | None, Argument(help="A photo to start with.")] = None,
    model: Annotated[str, Option(help="full, mobile, or a bundle's folder.")] = "full",
    compare: Annotated[str | None, Option(help="A second model, to show beside the first.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Drag lights around a photo, on a page that only this machine can reach."""
    from relight.studio.server import serve

    serve([model, *filter(None, [compare])], photo, port, open_browser=browser)


app.command()(estimate)
app.command()(render)
app.command()(render_test)
app.command()(train)
app.command("eval")(evaluate)


def main() -> None:
    # A caller that is not a script, such as a test, has more to do in this process.
    is_script = sys._getframe(1).f_globals["__name__"] == "__main__"
    with short_lived() if is_script and sys.argv[1:2] == ["apply"] else nullcontext():
        run_command(app)
