"""A TFLite file, with every tensor inside it kept."""

from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from export.targets import Spy
from runtimes.manifest import GraphSpec
from runtimes.quiet import silenced
from runtimes.runner import Runner, Tensors


class SpiedTflite(Runner):
    backend = "LiteRT interpreter"

    def __init__(self, path: Path, spec: GraphSpec, spy: Spy) -> None:
        super().__init__(spec)
        self._spy = spy
        with silenced():
            self._interpreter = Interpreter(str(path), experimental_preserve_all_tensors=True)
            self._signature = self._interpreter.get_signature_runner()

    def _run(self, feed: Tensors) -> Tensors:
        with silenced():
            outputs = self._signature(**feed)
        for detail in self._interpreter.get_tensor_details():
            if detail["name"] and len(detail["shape"]) in (2, 4) and detail["shape"][0] == 1:
                values = self._interpreter.get_tensor(detail["index"]).astype(np.float32)
                scale, zero = detail["quantization"]
                self._spy(np.moveaxis((values - zero) * (scale or 1), -1, 1))
        return outputs
