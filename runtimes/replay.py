"""A bundle's reference cases: raw little-endian float32 files that any device can replay."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from runtimes.bundle import Bundle
from runtimes.compare import scaled_psnr
from runtimes.errors import UserError
from runtimes.manifest import Manifest, TensorSpec
from runtimes.runner import Array, Tensors, from_file_layout, to_file_layout

Pipeline = Callable[[Tensors], Tensors]
"""From a bundle's inputs to at least its outputs."""


class ReplayError(UserError):
    pass


def write_tensor(path: Path, array: Array, spec: TensorSpec) -> None:
    to_file_layout(array, spec).astype("<f4").tofile(path)


def write_reference(bundle: Bundle, case: str, tensors: Tensors) -> None:
    for spec in (*bundle.manifest.inputs, *bundle.manifest.outputs):
        path = _path(bundle, case, spec)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_tensor(path, tensors[spec.name], spec)


def read_reference(bundle: Bundle, case: str, specs: Iterable[TensorSpec]) -> Tensors:
    return {
        spec.name: from_file_layout(np.fromfile(_path(bundle, case, spec), "<f4"), spec)
        for spec in specs
    }


def replay(bundle: Bundle, run: Pipeline) -> dict[str, float]:
    """Each output's worst PSNR."""
    scores: dict[str, list[float]] = {}
    for case in bundle.manifest.references:
        actual = run(read_reference(bundle, case, bundle.manifest.inputs))
        for name, expected in read_reference(bundle, case, bundle.manifest.outputs).items():
            scores.setdefault(name, []).append(scaled_psnr(actual[name], expected))
    return {name: min(values) for name, values in scores.items()}


def replay_misses(manifest: Manifest, scores: dict[str, float]) -> list[str]:
    return [
        f"{name} replays at {scores[name]:.1f} dB, under {least:.1f}"
        for name, least in manifest.replay_psnr.items()
        if scores[name] < least
    ]


def _path(bundle: Bundle, case: str, spec: TensorSpec) -> Path:
    return bundle.folder / "reference" / case / f"{spec.name}.bin"
