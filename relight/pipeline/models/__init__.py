"""Google's MediaPipe models, which the package's build puts in this folder (see NOTICE)."""

import threading
from functools import cached_property
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from relight.errors import RelightError
from runtimes.quiet import silenced


class MediaPipeModel:
    """One model with one image input. It loads on first use, and threads may share it."""

    def __init__(self, name: str) -> None:
        self.path = Path(__file__).with_name(f"{name}.tflite")
        self._lock = threading.Lock()

    @cached_property
    def _interpreter(self) -> Interpreter:
        if not self.path.is_file():
            raise RelightError(f"{self.path} is missing: install relight with pip to get it")
        # These take a millisecond or two, and a thread pool would spin against the network's.
        interpreter = Interpreter(str(self.path), num_threads=1)
        with silenced():  # LiteRT announces XNNPACK on stderr.
            interpreter.allocate_tensors()
        return interpreter

    @cached_property
    def _tensors(self) -> list[int]:
        details = self._interpreter.get_input_details() + self._interpreter.get_output_details()
        return [detail["index"] for detail in details]

    def run(self, image: np.ndarray) -> list[np.ndarray]:
        with self._lock:
            source, *results = self._tensors
            self._interpreter.set_tensor(source, image[None])
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(result)[0] for result in results]
