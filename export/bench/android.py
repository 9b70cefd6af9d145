"""Time TFLite bundles on a phone, and replay their references there."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from export.bench.results import Row
from export.bench.subjects import annotate_bundle
from export.errors import ExportError
from runtimes.adb import AdbError, Device
from runtimes.bundle import Bundle
from runtimes.litert_android import ACCELERATOR_FLAGS, AndroidRunner
from runtimes.replay import replay
from runtimes.runner import run_in_order


def measure_on_android(
    device: Device,
    binary: Path,
    bundles: Sequence[Bundle],
    accelerators: Sequence[str],
    threads: int,
    flags: Sequence[str],
) -> tuple[list[Row], list[str]]:
    """Return the rows, and why any accelerator refused a bundle."""
    if unknown := set(accelerators) - set(ACCELERATOR_FLAGS):
        raise ExportError(f"Android has no {min(unknown)}: choose from {list(ACCELERATOR_FLAGS)}")
    rows, skipped = [], []
    with device.scratch_folder() as folder:
        remote = f"{folder}/benchmark_model"
        device.push(binary, remote)
        device.shell("chmod", "+x", remote)
        for bundle in bundles:
            for accelerator in accelerators or ACCELERATOR_FLAGS:
                chosen = [*ACCELERATOR_FLAGS[accelerator], f"--num_threads={threads}", *flags]
                row = Row(
                    bundle.folder.absolute().name, f"Android {accelerator.upper()}", threads, 0
                )
                try:
                    _fill(row, bundle, device, remote, chosen)
                    rows.append(row)
                except AdbError as error:
                    skipped.append(f"{row.name} on {row.backend}: {error}")
    return rows, skipped


def _fill(row: Row, bundle: Bundle, device: Device, binary: str, flags: Sequence[str]) -> None:
    """A split bundle's graphs run apart, so its times are sums."""
    runners = {
        name: AndroidRunner(bundle.folder / spec.file, spec, device, binary, flags)
        for name, spec in bundle.manifest.graphs.items()
    }
    before = device.thermal_state()
    annotate_bundle(row, bundle, replay(bundle, partial(run_in_order, runners)))
    runs = {name: runner.last for name, runner in runners.items()}
    row.median_ms = sum(run.median_ms for run in runs.values())
    row.p95_ms = sum(run.p95_ms for run in runs.values())
    row.load_ms = sum(run.load_ms for run in runs.values())
    row.first_ms = sum(run.first_ms for run in runs.values())
    row.peak_mb = max(run.peak_mb for run in runs.values())
    row.parts_ms = {name: run.median_ms for name, run in runs.items()}
    row.notes += [f"{name} delegates {run.delegated}" for name, run in runs.items()]
    row.notes.append(f"thermal throttling: {before} before, {device.thermal_state()} after")
