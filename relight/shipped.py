"""A network that runs without torch: a shipped model, or any exported bundle."""

from pathlib import Path
from typing import Literal

from safetensors.numpy import load_file

from relight.errors import CheckpointError
from relight.networks.config import NetworkConfig
from relight.weights import RELIGHTERS, SHIPPED, checkpoint_path, read_config
from relight.weights.folding import fold_weights
from runtimes.bundle import Bundle, BundleError
from runtimes.manifest import GraphSpec, Record
from runtimes.runner import Array, Runner, RunOptions, Tensors

GRAPHS = Path(__file__).parent / "weights" / "graphs"


class ShippedGraphs(Record):
    """Describes ONNX graphs that hold no weights: the checkpoint fills them at load."""

    format_version: Literal[1] = 1
    config: NetworkConfig
    graphs: dict[str, GraphSpec]
    weights: dict[str, list[str]]


class Network:
    """`encode` a crop once, then `shade` it for each light. Threads may share it."""

    def __init__(self, runners: dict[str, Runner]) -> None:
        *encoders, self._shader = runners.values()
        self._encoder = encoders[0] if encoders else None
        self.size = (self._encoder or self._shader).spec.inputs[0].shape[-1]

    def encode(self, image: Array) -> Tensors:
        """Take a masked crop, (1, 3, S, S) in [0, 1]. An unsplit bundle can only keep it."""
        return self._encoder.run({"image": image}) if self._encoder else {"image": image}

    def shade(self, encoding: Tensors, light: Array) -> tuple[Array, Array]:
        """Return the gain and the offset, each (1, 3, S/2, S/2), for a (1, 4) light."""
        maps = self._shader.run({**encoding, "light": light})
        return maps["gain"], maps["offset"]


class EstimatorModel:
    """From a crop to the light on it. Threads may share it."""

    def __init__(self, runners: dict[str, Runner]) -> None:
        (self._runner,) = runners.values()
        self.size = self._runner.spec.inputs[0].shape[-1]

    def __call__(self, image: Array) -> Array:
        """Take a masked crop, (1, 3, S, S) in [0, 1]. Return a log-encoded map, (3, 32, 64)."""
        return self._runner.run({"image": image})["environment"][0]


def open_network(model: str | Path, options: RunOptions | None = None) -> Network:
    """Open `full`, `mobile` or a bundle's folder."""
    return Network(_open(model, options or RunOptions(), estimator=False))


def open_estimator(
    model: str | Path = "estimator", options: RunOptions | None = None
) -> EstimatorModel:
    """Open `estimator` or a bundle's folder."""
    return EstimatorModel(_open(model, options or RunOptions(), estimator=True))


def _open(model: str | Path, options: RunOptions, estimator: bool) -> dict[str, Runner]:
    if model not in SHIPPED and not Path(model).is_dir():
        names = "`estimator`" if estimator else "`full`, `mobile`"
        raise BundleError(f"{model} is not {names} or a folder from relight-export")
    bundle = None if model in SHIPPED else Bundle.load(model)
    if estimator != (bundle.manifest.estimates_light if bundle else model not in RELIGHTERS):
        raise BundleError(
            f"{model} relights, and does not estimate light"
            if estimator
            else f"{model} estimates light, and does not relight"
        )
    return bundle.open(options) if bundle else open_shipped(str(model), options)


def open_shipped(model: str, options: RunOptions) -> dict[str, Runner]:
    from runtimes.onnx_runtime import OnnxRunner

    index = ShippedGraphs.model_validate_json((GRAPHS / f"{model}.json").read_bytes())
    checkpoint = checkpoint_path(model)
    if read_config(checkpoint) != index.config:
        raise CheckpointError(
            f"the graphs of {model} were made for another network config: "
            "run python -m export.shipped_graphs"
        )
    weights = fold_weights(load_file(checkpoint))
    return {
        name: OnnxRunner(
            GRAPHS / spec.file, spec, options, {key: weights[key] for key in index.weights[name]}
        )
        for name, spec in index.graphs.items()
    }
