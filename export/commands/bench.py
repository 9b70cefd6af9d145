"""`relight-bench`."""

import os
import platform
from pathlib import Path
from typing import Annotated, Literal

import typer

from export.bench.host import measure
from export.bench.results import Row
from export.bench.subjects import EagerSubject, FileSubject, Subject, each_accelerator
from export.commands.options import HtmlFile, JsonFile
from export.errors import ExportError
from export.reports.bench import read_rows, report_bench
from runtimes.bundle import Bundle
from runtimes.extras import needs_extra
from runtimes.runner import RunOptions


def bench(
    models: Annotated[
        list[str], typer.Argument(metavar="BUNDLE...", help="Or full, mobile or estimator.")
    ],
    against: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="Any ONNX or TFLite model, to compare."),
    ] = None,
    eager: Annotated[
        list[str] | None, typer.Option(help="A shipped model or a checkpoint, in plain PyTorch.")
    ] = None,
    photo: Annotated[
        list[Path] | None, typer.Option(help="Also time each stage of relighting this photo.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(help="Also time this clip's frames, at 720p.")
    ] = None,
    process: Annotated[
        Path | None, typer.Option(help="Also time all of `relight apply` on this photo.")
    ] = None,
    threads: Annotated[
        list[int] | None, typer.Option(min=1, help="Repeat it for several. Default: every core.")
    ] = None,
    accelerator: Annotated[
        list[str] | None, typer.Option(help="A provider or compute unit. Default: each in turn.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1)] = 50,
    profile: Annotated[bool, typer.Option("--profile", help="Time ONNX graphs by op.")] = False,
    device: Literal["host", "android"] = "host",
    serial: Annotated[str | None, typer.Option(help="Android: which device.")] = None,
    benchmark_binary: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Android: LiteRT's benchmark_model."),
    ] = None,
    flag: Annotated[
        list[str] | None, typer.Option(help="Android: one more flag for benchmark_model.")
    ] = None,
    include: Annotated[
        list[Path] | None, typer.Option(help="Add the rows of another run's JSON, as from a phone.")
    ] = None,
    json: JsonFile = None,
    html: HtmlFile = None,
) -> None:
    """Time bundles side by side, and name the fastest that passes parity on this hardware."""
    included = [row for path in include or [] for row in read_rows(path)]
    results: list[tuple[list[Row], list[str]]] = []
    if device == "android":
        if any((against, eager, photo, video, process, profile)):
            raise ExportError("--device android times bundles only: the other work needs the host")
        if benchmark_binary is None:
            raise ExportError("--device android needs --benchmark-binary: see docs/benchmarks.md")
        bundles = [_tflite_bundle(model) for model in models]
        with needs_extra("tflite"):
            from export.bench.android import measure_on_android
            from runtimes.adb import Device

        phone = Device.find(serial)
        hardware, flags = phone.describe(), [f"--num_runs={runs}", *(flag or [])]
        for count in threads or [4]:
            results.append(
                measure_on_android(
                    phone, benchmark_binary, bundles, accelerator or [], count, flags
                )
            )
    else:
        cores = os.cpu_count() or 1
        hardware = f"{platform.system()} {platform.machine()}, {cores} cores"
        for count in threads or [cores]:
            subjects = each_accelerator(models, accelerator or [], count)
            subjects += _pipelines(models, count, photo or [], video, process)
            subjects += [_peer(path, count) for path in against or []]
            subjects += [EagerSubject(model, RunOptions(count)) for model in eager or []]
            results.append(measure(subjects, runs, profile))
    rows = [row for measured, _ in results for row in measured]
    skipped = list(dict.fromkeys(reason for _, reasons in results for reason in reasons))
    if not rows:
        raise ExportError("nothing can run here: " + "; ".join(skipped))
    report_bench(hardware, rows + included, skipped, json, html)


def _tflite_bundle(folder: str) -> Bundle:
    bundle = Bundle.load(folder)
    if bundle.manifest.target != "tflite":
        raise ExportError(f"{folder} is for {bundle.manifest.target}, and Android needs tflite")
    return bundle


def _peer(path: Path, threads: int) -> Subject:
    if path.suffix not in (".onnx", ".tflite"):
        raise ExportError(f"--against takes a .onnx or .tflite file, not {path}")
    return FileSubject(str(path), RunOptions(threads))


def _pipelines(
    models: list[str], threads: int, photos: list[Path], video: Path | None, process: Path | None
) -> list[Subject]:
    """Each runs on its backend's default accelerator, as `Relighter` does."""
    if not (photos or video or process):
        return []
    from export.bench.pipeline import PhotoSubject, ProcessSubject, VideoSubject

    uses = [
        *((PhotoSubject, it) for it in photos),
        (VideoSubject, video),
        (ProcessSubject, process),
    ]
    return [
        kind(model, RunOptions(threads), file) for model in models for kind, file in uses if file
    ]
