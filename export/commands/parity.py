"""`relight-parity`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from export.commands.options import DEFAULT_FACES, Faces, HtmlFile, Images, JsonFile
from export.errors import ExportError
from export.quiet import quiet_converters
from export.reports.files import write_parity
from export.reports.terminal import print_parity
from relight.weights import SHIPPED, checkpoint_path
from runtimes.bundle import Bundle, sha256
from runtimes.extras import needs_extra

if TYPE_CHECKING:
    from export.parity.judge import Judgement


def parity(
    folders: Annotated[list[Path], typer.Argument(metavar="BUNDLE...")],
    images: Images = None,
    faces: Faces = DEFAULT_FACES,
    model: Annotated[
        list[Path] | None, typer.Option(help="The checkpoint, if it is not a shipped one.")
    ] = None,
    accelerator: Annotated[
        str | None, typer.Option(help="Run only on this provider or compute unit.")
    ] = None,
    json: JsonFile = None,
    html: HtmlFile = None,
) -> None:
    """Check bundles against PyTorch on this machine. Exit with 1 if any misses its gate."""
    bundles = [Bundle.load(folder) for folder in folders]
    known = [*map(checkpoint_path, SHIPPED), *map(checkpoint_path, model or [])]
    checkpoints = {sha256(path): path for path in known}
    for bundle in bundles:
        if bundle.manifest.checkpoint_sha256 not in checkpoints:
            raise ExportError(
                f"{bundle.folder} was exported from other weights: name them with --model"
            )
    with needs_extra("onnx"):
        from export.parity.images import parity_faces
        from export.parity.judge import judge
        from export.parity.reference import Reference

    plans = [bundle.manifest.quantisation for bundle in bundles]
    calibrated_on = {photo for plan in plans if plan for photo in plan.calibration_photos}
    judged = parity_faces(images, faces, calibrated_on)
    references: dict[tuple[Path, int], Reference] = {}
    judgements = []
    for bundle in bundles:
        key = checkpoints[bundle.manifest.checkpoint_sha256], bundle.manifest.size
        if key not in references:
            references[key] = Reference(*key, judged)
        print(f"{bundle.folder} ...", end=" ", flush=True)
        with quiet_converters():
            judgements.append(judge(bundle, references[key], accelerator))
        print("failed" if judgements[-1].failures else "passed")
    finish(judgements, json, html)


def finish(judgements: list["Judgement"], json: Path | None, html: Path | None) -> None:
    print_parity(judgements)
    write_parity(judgements, json, html)
    if html:
        print(f"Report: {html}")
    if failures := [f"{it.bundle}: {failure}" for it in judgements for failure in it.failures]:
        raise ExportError("\nerror: ".join(failures))
