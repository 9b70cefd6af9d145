"""ONNX graphs, through ONNX Runtime."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec
from runtimes.runner import OPENVINO, Array, BackendError, Runner, RunOptions, Tensors

# We handle faces, and ONNX Runtime reads this switch as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as ort

CPU = "CPUExecutionProvider"
_ERRORS_ONLY = 3


def providers() -> list[str]:
    """Those installed that compute on this machine."""
    return [name for name in ort.get_available_providers() if name != "AzureExecutionProvider"]


def accelerators() -> list[str]:
    """What can run an ONNX bundle."""
    return providers() + ([OPENVINO] if find_spec("openvino") else [])


def _permitted_cores() -> int:
    """Zero, for its own count, unless we are confined: ONNX Runtime would take every core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    return 0 if cores == os.cpu_count() else cores


def session_options(options: RunOptions) -> ort.SessionOptions:
    settings = ort.SessionOptions()
    settings.intra_op_num_threads = options.threads or _permitted_cores()
    settings.log_severity_level = _ERRORS_ONLY
    # Idle workers would otherwise spin on the cores that the caller needs next.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    return settings


def open_session(
    model: Path | bytes, options: RunOptions, settings: ort.SessionOptions | None = None
) -> ort.InferenceSession:
    provider = options.accelerator or CPU
    if provider == OPENVINO:
        raise BackendError("OpenVINO runs bundles only: make one with relight-export --target onnx")
    if provider not in providers():
        raise BackendError(f"ONNX Runtime has no {provider} here: choose from {providers()}")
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


@cache
def _loader(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(1)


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
        # What an arena holds is lost to the rest of the process, which then takes fresh pages.
        settings.enable_cpu_mem_arena = not weights

        def load() -> ort.InferenceSession:
            if weights:
                values = [ort.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
                settings.add_external_initializers(list(weights), values)
            return open_session(path, options, settings)

        self._session: Callable[[], ort.InferenceSession]
        if weights and options == RunOptions():
            # Our own graphs are sure to load on the CPU, so the caller need not wait for them.
            self._session, provider = _loader(os.getpid()).submit(load).result, CPU
        else:
            session = load()
            self._session, provider = lambda: session, session.get_providers()[0]
        self.backend = f"ONNX Runtime {provider.removesuffix('ExecutionProvider')}"

    def _run(self, feed: Tensors) -> Tensors:
        names = [spec.name for spec in self.spec.outputs]
        return dict(zip(names, self._session().run(names, feed), strict=True))


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    if options.accelerator == OPENVINO:
        from runtimes.openvino import OpenVinoRunner

        return OpenVinoRunner(bundle, spec, options)
    return OnnxRunner(bundle.folder / spec.file, spec, options)
