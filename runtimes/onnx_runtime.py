"""ONNX graphs, through ONNX Runtime."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec
from runtimes.runner import Array, BackendError, Runner, RunOptions, Tensors

# We handle faces, and ONNX Runtime reads this switch as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as ort

CPU = "CPUExecutionProvider"
_ERRORS_ONLY = 3


def accelerators() -> list[str]:
    """The installed providers that compute on this machine."""
    return [name for name in ort.get_available_providers() if name != "AzureExecutionProvider"]


def session_options(options: RunOptions) -> ort.SessionOptions:
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = options.threads or 0
    settings.log_severity_level = _ERRORS_ONLY
    # Idle workers would otherwise spin on the cores that the caller needs next.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    return settings


def open_session(
    model: Path | bytes, options: RunOptions, settings: ort.SessionOptions | None = None
) -> ort.InferenceSession:
    provider = options.accelerator or CPU
    if provider not in accelerators():
        raise BackendError(f"ONNX Runtime has no {provider} here: choose from {accelerators()}")
    return ort.InferenceSession(model, settings or session_options(options), providers=[provider])


def random_feed(session: ort.InferenceSession) -> dict[str, np.ndarray]:
    """Inputs for timing any model. An open axis has length one."""
    random = np.random.default_rng(0)
    feed = {}
    for tensor in session.get_inputs():
        kind = tensor.type.removeprefix("tensor(").removesuffix(")")
        shape = [axis if isinstance(axis, int) else 1 for axis in tensor.shape]
        feed[tensor.name] = random.random(shape).astype("float32" if kind == "float" else kind)
    return feed


class OnnxRunner(Runner):
    def __init__(
        self,
        path: Path,
        spec: GraphSpec,
        options: RunOptions,
        weights: Mapping[str, Array] | None = None,
    ) -> None:
        """`weights` fills the external initialisers of a graph that was saved without them."""
        super().__init__(spec)
        settings = session_options(options)
        if weights:
            values = [ort.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
            settings.add_external_initializers(list(weights), values)
        self._session = open_session(path, options, settings)
        provider = self._session.get_providers()[0].removesuffix("ExecutionProvider")
        self.backend = f"ONNX Runtime {provider}"

    def _run(self, feed: Tensors) -> Tensors:
        names = [spec.name for spec in self.spec.outputs]
        return dict(zip(names, self._session.run(names, feed), strict=True))


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    return OnnxRunner(bundle.folder / spec.file, spec, options)
