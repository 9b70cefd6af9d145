"""`relight-export`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from export.apps import App
from export.commands.options import DEFAULT_FACES, Faces, Images
from export.commands.parity import finish
from export.errors import ExportError
from export.quiet import quiet_converters
from export.targets import exporter
from relight.contract import SIZE_MULTIPLE
from relight.weights import checkpoint_path, read_config
from runtimes.bundle import Bundle
from runtimes.extras import needs_extra
from runtimes.manifest import Precision, RangeMethod, Target

_SIZES = range(2 * SIZE_MULTIPLE, 2048 + 1, SIZE_MULTIPLE)


def export(
    target: Annotated[Literal[Target, "all"], typer.Option(help="What to write.")],
    precision: Annotated[
        Literal[Precision, "all"] | None, typer.Option(help="Default: fp16, or fp32 for ONNX.")
    ] = None,
    model: Annotated[str, typer.Option(help="full, mobile, estimator or a checkpoint.")] = "full",
    size: Annotated[int | None, typer.Option(help="The crop's side. Default: as trained.")] = None,
    split: Annotated[bool, typer.Option("--split", help="Encode and shade as two graphs.")] = False,
    calibration: Annotated[
        Path | None, typer.Option(help="For int8: a set from relight-calibrate.")
    ] = None,
    ranges: Annotated[RangeMethod, typer.Option(help="For int8: how to set ranges.")] = "error",
    images: Images = None,
    faces: Faces = DEFAULT_FACES,
    out: Annotated[Path, typer.Option(help="The folder for bundles and reports.")] = Path("dist"),
    app: Annotated[
        Path | None,
        typer.Option(help="Also put the bundle in this Android module or iOS app's folder."),
    ] = None,
) -> None:
    """Export a model, and check each bundle against PyTorch. A bundle that misses is not kept."""
    checkpoint = checkpoint_path(model)
    if read_config(checkpoint).architecture == "estimator":
        _check_estimator_options(size, split, app)
    if size is not None and size not in _SIZES:
        raise ExportError(
            f"--size must be a multiple of {_SIZES.step} from {_SIZES[0]} to {_SIZES[-1]}"
        )
    if calibration and precision not in ("int8", "all"):
        raise ExportError("--calibration is for int8: add --precision int8")
    suffix = (f"-{size}" if size else "") + ("-split" if split else "")
    wanted = {
        out / f"{checkpoint.stem}-{name}-{bits}{suffix}": (name, bits)
        for name, bits in _combinations(target, precision)
    }
    destination = _destination(app, target, wanted) if app else None
    with quiet_converters():
        for name, _ in wanted.values():  # A missing dependency stops the run before any work.
            exporter(name).engine()
    with needs_extra("onnx"):
        from calibration.sets import DEFAULT_CALIBRATION, read_set
        from export.build import Builder
        from export.parity.images import parity_faces
        from export.parity.reference import Reference

    samples = read_set(calibration or DEFAULT_CALIBRATION)
    judged = parity_faces(images, faces, {face.source_sha256 for face in samples.faces})
    builder = Builder(Reference(model, size, judged), samples, ranges, split)
    judgements = []
    for folder, (name, bits) in wanted.items():
        print(f"{folder} ...", end=" ", flush=True)
        judgements.append(builder.build(name, bits, folder))
        passed = not judgements[-1].failures
        print(_outcome(folder, name, passed))
        if destination and passed:
            print(f"  Also in the app: {destination.install(Bundle.load(folder))}")
    finish(judgements, out / "report.json", out / "report.html")


def _check_estimator_options(size: int | None, split: bool, app: Path | None) -> None:
    for option, given, reason in (
        ("--size", size is not None, "its weights fit one size of crop"),
        ("--split", split, "it takes no light, so there is nothing to run twice"),
        ("--app", app, "the phone libraries load only relighters"),
    ):
        if given:
            raise ExportError(f"{option} is not for an estimator: {reason}")


def _destination(folder: Path, target: str, bundles: Iterable[Path]) -> App:
    app = App.at(folder)
    if target != app.target:
        raise ExportError(f"{folder} is an {app.platform} app, which needs --target {app.target}")
    for bundle in bundles:
        app.check_room(bundle.name)
    return app


def _combinations(target: str, precision: str | None) -> list[tuple[Target, Precision]]:
    return [
        (name, bits)
        for name in get_args(Target)
        for bits in get_args(Precision)
        if target in (name, "all")
        and (precision or ("fp32" if name == "onnx" else "fp16")) in (bits, "all")
    ]


def _outcome(folder: Path, target: Target, passed: bool) -> str:
    if not passed:
        return "failed, and the earlier bundle there is unchanged" if folder.exists() else "failed"
    if target != "tensorrt":
        return "written"
    from runtimes.tensorrt_engines import rebuild_command

    return f"written\n  On a Jetson or another GPU, run: {rebuild_command(folder)}"
