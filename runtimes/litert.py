"""TFLite graphs, through LiteRT's CompiledModel: the API that reaches the GPU on Android."""

import math
import os
from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.options import CpuOptions, Options

from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec
from runtimes.runner import BackendError, Runner, RunOptions, Tensors

_HARDWARE = {"cpu": HardwareAccelerator.CPU, "gpu": HardwareAccelerator.GPU}


def accelerators() -> list[str]:
    return list(_HARDWARE)


class LiteRtRunner(Runner):
    """On `gpu` it computes in fp16, and refuses a graph that would partly fall back to the CPU."""

    def __init__(self, path: Path, spec: GraphSpec, options: RunOptions) -> None:
        super().__init__(spec)
        accelerator = options.accelerator or "cpu"
        if accelerator not in _HARDWARE:
            raise BackendError(f"LiteRT has no {accelerator}: choose from {accelerators()}")
        self.backend = f"LiteRT {accelerator.upper()}"
        cpu = CpuOptions(num_threads=options.threads or os.cpu_count() or 1)
        try:
            model = CompiledModel.from_file(str(path), options=Options(_HARDWARE[accelerator], cpu))
        except RuntimeError as error:
            raise BackendError(f"{self.backend} cannot compile {path.name} here") from error
        self._model = model
        (self._signature,) = model.get_signature_list()
        self._inputs = {
            tensor.name: model.create_input_buffer_by_name(self._signature, tensor.name)
            for tensor in spec.inputs
        }
        self._outputs = {
            tensor.name: model.create_output_buffer_by_name(self._signature, tensor.name)
            for tensor in spec.outputs
        }

    def _run(self, feed: Tensors) -> Tensors:
        for name, array in feed.items():
            self._inputs[name].write(array)
        self._model.run_by_name(self._signature, self._inputs, self._outputs)
        return {
            spec.name: self._outputs[spec.name].read(math.prod(spec.shape), np.float32)
            for spec in self.spec.outputs
        }


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    return LiteRtRunner(bundle.folder / spec.file, spec, options)
