"""The things that can be timed. A subject is a recipe, so that a fresh process can load it too."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from export.bench.results import Row
from export.errors import ExportError
from relight.shipped import open_shipped
from relight.weights import SHIPPED
from runtimes.bundle import BACKENDS, Bundle
from runtimes.extras import needs_extra
from runtimes.replay import read_reference, replay, replay_misses
from runtimes.runner import OPENVINO, Runner, RunOptions, Tensors, run_in_order
from runtimes.timing import Work


@dataclass
class Loaded:
    backend: str
    works: dict[str, Work]
    """By the suffix of the row's name. The first is the whole."""
    runners: dict[str, Runner] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject(ABC):
    source: str
    options: RunOptions

    @property
    def name(self) -> str:
        return Path(self.source).absolute().name

    def import_backend(self) -> None:  # noqa: B027
        """So that the load time is the model's, and not Python's."""

    @abstractmethod
    def load(self) -> Loaded: ...

    def onnx_files(self) -> list[Path]:
        """The graphs that can be profiled by op."""
        return []

    def annotate(self, row: Row, loaded: Loaded) -> None:  # noqa: B027
        """Add what is known about the whole apart from its speed."""


def _plain_inputs(size: int) -> Tensors:
    image = np.random.default_rng(0).random((1, 3, size, size), np.float32)
    return {"image": image, "light": np.array([[0.6, 0.7, 0.3, 1]], np.float32)}


def _graph_works(runners: dict[str, Runner], inputs: Tensors) -> Loaded:
    first, *later = runners
    tensors = dict(inputs)

    def run(chosen: dict[str, Runner]) -> float | None:
        tensors.update(run_in_order(chosen, tensors))
        return sum(runner.device_seconds or 0 for runner in chosen.values()) or None

    works: dict[str, Work] = {"": partial(run, runners)}
    if later:
        works[", each further light"] = partial(run, {name: runners[name] for name in later})
    return Loaded(runners[first].backend, works, runners)


def annotate_bundle(row: Row, bundle: Bundle, scores: dict[str, float]) -> None:
    manifest = bundle.manifest
    misses = replay_misses(manifest, scores)
    row.model, row.file_mb = f"{manifest.model} at {manifest.size}", bundle.model_bytes() / 1e6
    row.psnr = min((it.mean_psnr for it in manifest.parity if it.mean_psnr), default=None)
    row.passed = not misses
    row.notes += misses


class BundleSubject(Subject):
    @property
    def _on_openvino(self) -> bool:
        return self.options.accelerator == OPENVINO

    def import_backend(self) -> None:
        _backend(self.source)
        if self._on_openvino:
            import_module("runtimes.openvino")

    def load(self) -> Loaded:
        bundle = Bundle.load(self.source)
        inputs = read_reference(bundle, bundle.manifest.references[0], bundle.manifest.inputs)
        return _graph_works(bundle.open(self.options), inputs)

    def onnx_files(self) -> list[Path]:
        if self._on_openvino:
            return []
        files = (spec.file for spec in Bundle.load(self.source).manifest.graphs.values())
        return [Path(self.source, file) for file in files if file.endswith(".onnx")]

    def annotate(self, row: Row, loaded: Loaded) -> None:
        bundle = Bundle.load(self.source)
        annotate_bundle(row, bundle, replay(bundle, partial(run_in_order, loaded.runners)))
        for runner in loaded.runners.values():
            row.notes += [f"{count} x {op}" for op, count in runner.placement().items()]


class ShippedSubject(Subject):
    """`full`, `mobile` or `estimator`, as the package runs it without an export."""

    def import_backend(self) -> None:
        import_module(BACKENDS["onnx"])

    def load(self) -> Loaded:
        runners = open_shipped(self.source, self.options)
        image = next(iter(runners.values())).spec.inputs[0]
        return _graph_works(runners, _plain_inputs(image.shape[-1]))


class EagerSubject(Subject):
    """A checkpoint in plain PyTorch."""

    def import_backend(self) -> None:
        with needs_extra("onnx"):
            import_module("relight.networks.checkpoint")

    def load(self) -> Loaded:
        import torch

        from relight.networks.checkpoint import load_network

        network = load_network(self.source)
        image, light = map(torch.from_numpy, _plain_inputs(network.config.size).values())
        inputs = (image,) if network.config.architecture == "estimator" else (image, light)
        torch.set_num_threads(self.options.threads or torch.get_num_threads())

        @torch.inference_mode()
        def run() -> None:
            network(*inputs)

        return Loaded("PyTorch eager", {"": run})


class FileSubject(Subject):
    """Anyone's ONNX or TFLite model, on the CPU with random inputs. Open axes have length one."""

    def import_backend(self) -> None:
        import_module(BACKENDS[Path(self.source).suffix[1:]])

    def load(self) -> Loaded:
        try:
            return self._load_onnx() if self.source.endswith(".onnx") else self._load_tflite()
        except Exception as error:  # ONNX Runtime's errors share no narrower base class.
            cause = str(error).splitlines()[0]
            raise ExportError(f"{self.source} does not load: {cause}") from error

    def onnx_files(self) -> list[Path]:
        return [Path(self.source)] if self.source.endswith(".onnx") else []

    def annotate(self, row: Row, loaded: Loaded) -> None:
        row.file_mb = Path(self.source).stat().st_size / 1e6

    def _load_onnx(self) -> Loaded:
        from runtimes.onnx_runtime import open_session, random_feed

        session = open_session(Path(self.source), self.options)
        feed = random_feed(session)

        def run() -> None:
            session.run(None, feed)

        return Loaded("ONNX Runtime CPU", {"": run})

    def _load_tflite(self) -> Loaded:
        from ai_edge_litert.interpreter import Interpreter

        from runtimes.quiet import silenced

        with silenced():
            interpreter = Interpreter(self.source, num_threads=self.options.threads)
            interpreter.allocate_tensors()
        for tensor in interpreter.get_input_details():
            values = np.random.default_rng(0).random(tensor["shape"]).astype(tensor["dtype"])
            interpreter.set_tensor(tensor["index"], values)
        return Loaded("LiteRT CPU", {"": interpreter.invoke})


def _backend(folder: str) -> ModuleType:
    return import_module(BACKENDS[Bundle.load(folder).manifest.target])


def each_accelerator(
    models: list[str], accelerators: list[str], threads: int | None
) -> list[Subject]:
    """Each model on those of `accelerators` that it offers, or else on all that it offers."""
    from runtimes.onnx_runtime import providers

    subjects: list[Subject] = []
    known: set[str] = set()
    for model in models:
        kind = ShippedSubject if model in SHIPPED else BundleSubject
        offered = providers() if model in SHIPPED else _backend(model).accelerators()
        known |= set(offered)
        chosen = [name for name in offered if name in accelerators] or offered
        subjects += [kind(model, RunOptions(threads, name)) for name in chosen]
    if unknown := set(accelerators) - known:
        raise ExportError(
            f"none of these bundles runs on an accelerator named {min(unknown)}: "
            f"choose from {', '.join(sorted(known))}"
        )
    return subjects
