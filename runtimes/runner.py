"""The one contract that every backend meets."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runtimes.errors import UserError
from runtimes.manifest import Evidence, GraphSpec, TensorSpec

Array = NDArray[np.float32]
Tensors = dict[str, Array]
OPENVINO = "openvino"


class BackendError(UserError):
    """A backend cannot load or run a graph on this machine."""


class TensorError(UserError):
    pass


@dataclass(frozen=True)
class RunOptions:
    threads: int | None = None
    """CPU threads. The default is one for each core."""
    accelerator: str | None = None
    """An ONNX Runtime provider, `openvino`, `gpu` for LiteRT, or a Core ML compute unit."""


def to_file_layout(array: Array, spec: TensorSpec) -> Array:
    return np.ascontiguousarray(array.transpose(0, 2, 3, 1) if spec.layout == "NHWC" else array)


def from_file_layout(array: Array, spec: TensorSpec) -> Array:
    array = np.asarray(array, np.float32).reshape(spec.file_shape)
    return array.transpose(0, 3, 1, 2) if spec.layout == "NHWC" else array


class Runner(ABC):
    """Runs one graph on named, channels-first float32 arrays. Threads may share it."""

    backend: str
    evidence: Evidence = "run"
    device_seconds: float | None = None
    """The last run's time by the device's own clock, where the backend has one."""

    def __init__(self, spec: GraphSpec) -> None:
        self.spec = spec
        self._lock = threading.Lock()

    def run(self, inputs: Mapping[str, Array]) -> Tensors:
        """Return arrays that the caller owns. They may be strided views."""
        self._check(inputs)
        feed = {spec.name: to_file_layout(inputs[spec.name], spec) for spec in self.spec.inputs}
        with self._lock:
            outputs = self._run(feed)
        return {spec.name: from_file_layout(outputs[spec.name], spec) for spec in self.spec.outputs}

    def placement(self) -> dict[str, int]:
        """How many ops of each kind run on each device, where the backend tells."""
        return {}

    @abstractmethod
    def _run(self, feed: Tensors) -> Tensors:
        """Take and return arrays in the file's layout."""

    def _check(self, inputs: Mapping[str, Array]) -> None:
        names = [spec.name for spec in self.spec.inputs]
        if set(inputs) != set(names):
            raise TensorError(f"{self.spec.file} takes {names}, not {list(inputs)}")
        for spec in self.spec.inputs:
            array = inputs[spec.name]
            if array.shape != spec.shape or array.dtype != np.float32:
                raise TensorError(
                    f"{spec.name} must be float32 {spec.shape}, not {array.dtype} {array.shape}"
                )


def run_in_order(runners: Mapping[str, Runner], inputs: Mapping[str, Array]) -> Tensors:
    """Feed each graph from the inputs and the graphs before it. Return every tensor."""
    tensors = dict(inputs)
    for runner in runners.values():
        tensors |= runner.run({spec.name: tensors[spec.name] for spec in runner.spec.inputs})
    return tensors
