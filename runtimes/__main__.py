"""`python3 -m runtimes`: check a bundle on the device itself, without torch."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from runtimes.bundle import Bundle, BundleError, staged_folder
from runtimes.console import run_command
from runtimes.manifest import ParityResult
from runtimes.replay import ReplayError, replay, replay_misses
from runtimes.runner import RunOptions, run_in_order

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.command("replay")
def replay_bundle(
    folder: Path,
    accelerator: Annotated[str | None, typer.Option(help="A provider or compute unit.")] = None,
) -> None:
    """Run a bundle's reference inputs here, and compare the outputs with PyTorch's."""
    _check(Bundle.load(folder), RunOptions(accelerator=accelerator))


@app.command()
def rebuild(folder: Path) -> None:
    """Rebuild a TensorRT bundle's engines for this GPU. They stay only if they replay well."""
    from runtimes.tensorrt_engines import build_engine, local_engine

    old = Bundle.load(folder).manifest
    if old.engine is None:
        raise BundleError(f"{folder} is a bundle for {old.target}, and has no engine to rebuild")
    with staged_folder(folder) as staging:
        shutil.copytree(folder, staging, dirs_exist_ok=True)
        for spec in old.graphs.values():
            build_engine(staging / spec.file)
        manifest = old.model_copy(update={"engine": local_engine()})
        result = _check(Bundle(staging, manifest), RunOptions())
        kept = [entry for entry in old.parity if not entry.backend.startswith("TensorRT")]
        Bundle.seal(staging, manifest.model_copy(update={"parity": (*kept, result)}))
    print(f"{folder} now holds engines from {manifest.engine}")


def _check(bundle: Bundle, options: RunOptions) -> ParityResult:
    runners = bundle.open(options)
    backend = next(iter(runners.values())).backend
    scores = replay(bundle, partial(run_in_order, runners))
    if misses := replay_misses(bundle.manifest, scores):
        raise ReplayError(f"on {backend}, " + "; ".join(misses))
    print(f"{backend} (run) passed: " + ", ".join(f"{n} {s:.1f} dB" for n, s in scores.items()))
    return ParityResult(
        backend=f"{backend} replay",
        evidence="run",
        passed=True,
        images=len(bundle.manifest.references),
        worst_psnr=min(scores.values()),
    )


if __name__ == "__main__":
    run_command(app)
