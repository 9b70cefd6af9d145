"""TFLite graphs, through LiteRT's CompiledModel: the API that reaches the GPU on Android."""

import math
import os
import weakref
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.options import CpuOptions, GpuOptions, Options

from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec
from runtimes.quiet import silenced
from runtimes.runner import BackendError, Runner, RunOptions, Tensors

_BACKENDS = {"cpu": "LiteRT CPU", "gpu": "LiteRT GPU fp16", "gpu-fp32": "LiteRT GPU fp32"}


def accelerators() -> list[str]:
    return list(_BACKENDS)


def compile_model(content: bytes, options: RunOptions) -> CompiledModel:
    """A GPU takes the whole graph or refuses it: nothing falls back to the CPU."""
    accelerator = options.accelerator or "cpu"
    if accelerator not in _BACKENDS:
        raise BackendError(f"LiteRT has no {accelerator}: choose from {accelerators()}")
    settings = Options(
        HardwareAccelerator.CPU if accelerator == "cpu" else HardwareAccelerator.GPU,
        CpuOptions(num_threads=options.threads or os.cpu_count() or 1),
        GpuOptions(enforce_f32=accelerator == "gpu-fp32"),
    )
    with silenced() as log:
        try:
            return CompiledModel.from_buffer(content, options=settings)
        except RuntimeError as error:
            cause = str(error)
    cause = next((line for line in log if line.startswith("ERROR")), cause).splitlines()[0]
    raise BackendError(f"{_BACKENDS[accelerator]} cannot compile the graph here ({cause})")


def _release(native: dict[str, Any]) -> None:
    with silenced():  # LiteRT also logs as it shuts down.
        native.clear()


class LiteRtRunner(Runner):
    def __init__(self, path: Path, spec: GraphSpec, options: RunOptions) -> None:
        super().__init__(spec)
        self._content = path.read_bytes()  # LiteRT reads it for as long as the model lives.
        model = compile_model(self._content, options)
        self.backend = _BACKENDS[options.accelerator or "cpu"]
        key = self._signature = next(iter(model.get_signature_list()))
        inputs = {t.name: model.create_input_buffer_by_name(key, t.name) for t in spec.inputs}
        outputs = {t.name: model.create_output_buffer_by_name(key, t.name) for t in spec.outputs}
        self._native: dict[str, Any] = {"inputs": inputs, "outputs": outputs, "model": model}
        self._has_run = False
        weakref.finalize(self, _release, self._native)

    def _run(self, feed: Tensors) -> Tensors:
        inputs, outputs, model = self._native.values()
        with nullcontext() if self._has_run else silenced():  # The first run logs, too.
            self._has_run = True
            for name, array in feed.items():
                inputs[name].write(array)
            model.run_by_name(self._signature, inputs, outputs)
            return {
                spec.name: outputs[spec.name].read(math.prod(spec.shape), np.float32)
                for spec in self.spec.outputs
            }


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    return LiteRtRunner(bundle.folder / spec.file, spec, options)
