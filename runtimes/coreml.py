"""Core ML packages, through `predict`. It needs macOS."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from runtimes.bundle import Bundle
from runtimes.extras import needs_extra
from runtimes.manifest import GraphSpec
from runtimes.runner import Array, BackendError, Runner, RunOptions, Tensors


def accelerators() -> list[str]:
    return ["ALL", "CPU_ONLY", "CPU_AND_GPU", "CPU_AND_NE"]


def to_pixels(image: Array) -> Image.Image:
    return Image.fromarray(np.rint(image[0].clip(0, 1) * 255).astype(np.uint8).transpose(1, 2, 0))


class CoreMlRunner(Runner):
    def __init__(self, path: Path, spec: GraphSpec, options: RunOptions) -> None:
        super().__init__(spec)
        if sys.platform != "darwin":
            raise BackendError("Core ML runs only on macOS")
        self._load(path, options.accelerator or "ALL")

    def _load(self, path: Path, units: str) -> None:
        if units not in accelerators():
            raise BackendError(f"Core ML has no {units}: choose from {accelerators()}")
        with needs_extra("coreml"):
            import coremltools as ct

        self._model = ct.models.MLModel(str(path), compute_units=ct.ComputeUnit[units])
        self.backend = f"Core ML {units}"

    def _run(self, feed: Tensors) -> Tensors:
        images = {t.name: to_pixels(feed[t.name]) for t in self.spec.inputs if t.layout == "RGB8"}
        return self._model.predict({**feed, **images})

    def placement(self) -> dict[str, int]:
        from coremltools.models.compute_plan import MLComputePlan

        plan = MLComputePlan.load_from_path(
            self._model.get_compiled_model_path(), self._model.compute_unit
        )
        counts = Counter[str]()
        for op in plan.model_structure.program.functions["main"].block.operations:
            if usage := plan.get_compute_device_usage_for_mlprogram_operation(op):
                device = type(usage.preferred_compute_device).__name__
                device = device.removeprefix("ML").removesuffix("ComputeDevice")
                counts[f"{op.operator_name} on {device}"] += 1
        return dict(counts)


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    return CoreMlRunner(bundle.folder / spec.file, spec, options)
