"""Google's MediaPipe models, which the package's build puts in this folder (see NOTICE)."""

from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from relight.errors import RelightError
from runtimes.quiet import silenced

_Instance = tuple[Interpreter, list[int]]  # With the indices of its input and outputs.


class MediaPipeModel:
    """One model with one image input. It loads on first use, and threads may share it."""

    def __init__(self, name: str) -> None:
        self.path = Path(__file__).with_name(f"{name}.tflite")
        self._idle: list[_Instance] = []

    def run(self, image: np.ndarray) -> list[np.ndarray]:
        try:
            instance = self._idle.pop()
        except IndexError:  # Each caller that overlaps with another gets one of its own.
            instance = self._load()
        interpreter, (source, *results) = instance
        interpreter.set_tensor(source, image[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(result)[0] for result in results]
        self._idle.append(instance)
        return outputs

    def _load(self) -> _Instance:
        if not self.path.is_file():
            raise RelightError(f"{self.path} is missing: install relight with pip to get it")
        # These take a millisecond or two, and a thread pool would spin against the network's.
        interpreter = Interpreter(str(self.path), num_threads=1)
        with silenced():  # LiteRT announces XNNPACK on stderr.
            interpreter.allocate_tensors()
        details = interpreter.get_input_details() + interpreter.get_output_details()
        return interpreter, [detail["index"] for detail in details]
