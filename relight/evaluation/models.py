"""Lets the photo pipeline run a checkpoint in PyTorch, as it would run a bundle."""

from pathlib import Path

import torch

from relight.errors import CheckpointError
from relight.networks.checkpoint import load_checkpoint, load_network
from relight.networks.network import Encoding
from relight.shipped import EstimatorModel, Network, open_estimator, open_network
from runtimes.runner import Array, Tensors


class CheckpointNetwork(Network):
    def __init__(self, path: Path) -> None:
        self._network = load_checkpoint(path).requires_grad_(False)
        self.size = self._network.config.size

    def encode(self, image: Array) -> Tensors:
        encoding = self._network.encode(torch.from_numpy(image))
        return {name: part.numpy() for name, part in encoding._asdict().items()}

    def shade(self, encoding: Tensors, light: Array) -> tuple[Array, Array]:
        parts = Encoding(**{name: torch.from_numpy(part) for name, part in encoding.items()})
        gain, offset = self._network.shade(parts, torch.from_numpy(light))
        return gain.numpy(), offset.numpy()


class CheckpointEstimator(EstimatorModel):
    def __init__(self, path: Path) -> None:
        self._network = load_network(path).requires_grad_(False)
        if self._network.config.architecture != "estimator":
            raise CheckpointError(f"{path} relights, and does not estimate light")
        self.size = self._network.config.size

    def __call__(self, image: Array) -> Array:
        return self._network(torch.from_numpy(image))[0].numpy()


def open_estimator_model(model: str) -> EstimatorModel:
    return CheckpointEstimator(Path(model)) if Path(model).is_file() else open_estimator(model)


def open_model(model: str) -> Network:
    return CheckpointNetwork(Path(model)) if Path(model).is_file() else open_network(model)
