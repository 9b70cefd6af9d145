"""`relight-calibrate`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from calibration.coverage import coverage
from calibration.faces import CalibrationError, faces_in, find_photos
from calibration.sets import CROP_SIZE, choose_faces, read_set, write_set
from runtimes.console import run_command

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def calibrate(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The set's zip file.")],
    faces: Annotated[int, typer.Option(min=1, help="The most faces to keep.")] = 48,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the lights.")] = 0,
) -> None:
    """Build a set for `relight-export --precision int8 --calibration SET` from your photos."""
    if output.exists():
        try:
            read_set(output)
        except CalibrationError as error:
            raise CalibrationError(
                f"{output} exists and is not a set: choose another -o"
            ) from error
    paths = find_photos(photos)
    progress = track(paths, "Finding faces", console=Console(stderr=True), transient=True)
    write_set(output, choose_faces(faces_in(progress, CROP_SIZE), faces), seed)
    written = read_set(output)
    print(
        f"{output}: {len(written.faces)} faces from {len(paths)} photos, "
        f"{len(written.samples)} samples"
    )
    for aspect, counts in coverage(written).items():
        print(f"  {aspect}: " + ", ".join(f"{name} {count}" for name, count in counts.items()))
        for name in (name for name, count in counts.items() if not count):
            print(f"  warning: no sample has a {name} {aspect}, so int8 may do worse there")


def main() -> None:
    run_command(app)
