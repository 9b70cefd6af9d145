"""`relight estimate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from relight.errors import ImageError, NoFaceError, OutputError
from relight.light import Light

FORMAT_VERSION = 1


def _describe(light: Light) -> dict[str, Any]:
    angles = {"azimuth": round(light.azimuth, 2), "elevation": round(light.elevation, 2)}
    return angles | {"colour": light.hex}


def estimate(
    photo: Annotated[Path, typer.Argument(help="A portrait. Its largest face is read.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the map, as .hdr.")
    ] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the lights.")] = None,
    spheres: Annotated[
        Path | None,
        typer.Option(help="Write lit spheres, as .png.", show_default="MAP-spheres.png"),
    ] = None,
    model: Annotated[str, typer.Option(help="estimator, or a bundle's folder.")] = "estimator",
    force: Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")] = False,
) -> None:
    """Estimate the light that a portrait was taken in."""
    from PIL import Image

    from relight.estimation.estimator import Estimator
    from relight.files.jobs import Guard
    from relight.files.photo import read_photo
    from runtimes.atomic import atomic_file, write_atomically

    spheres = spheres or (output and output.parent / f"{output.stem}-spheres.png")
    for path, suffix in ((output, ".hdr"), (spheres, ".png")):
        if path and path.suffix.lower() != suffix:
            raise OutputError(f"{path} must end in {suffix}")
    targets, guard = [*filter(None, (output, spheres, json_file))], Guard([photo], force=force)
    if len({target.resolve() for target in targets}) < len(targets):
        raise OutputError("the map, the spheres and the JSON each need a file of their own")
    for target in targets:
        guard.check(target)

    try:
        environment = Estimator(model).estimate(read_photo(photo).srgb)
    except (ImageError, NoFaceError) as error:
        raise type(error)(f"{photo}: {error}") from error
    key = environment.key_light
    if output:
        environment.save(output)
    if spheres:
        with atomic_file(spheres) as partial:
            Image.fromarray(environment.spheres()).save(partial, "PNG")
    if json_file:
        lights = [
            _describe(light) | {"intensity": round(light.intensity, 4)}
            for light in environment.lighting().lights
        ]
        document = {"format_version": FORMAT_VERSION, "key_light": _describe(key), "lights": lights}
        write_atomically(json_file, json.dumps(document, indent=2).encode())
    typer.echo(
        f"Key light: azimuth {key.azimuth:.0f}, elevation {key.elevation:.0f}, colour {key.hex}"
    )
